//! Rewrites Python's f-strings, which Starlark lacks, as calls to `format`.

/// Each field may hold another f-string.
const MAX_DEPTH: usize = 8;

/// `f"a{b}"` becomes `"a{}".format((b))`. All other code stays as it is.
pub(super) fn translate(code: &str) -> Result<String, String> {
    let mut scanner = Scanner { rest: code, depth: 0 };
    scanner.code(false)
}

struct Scanner<'a> {
    rest: &'a str,
    depth: usize,
}

impl<'a> Scanner<'a> {
    fn take(&mut self, length: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(length);
        taken
    }

    fn take_char(&mut self) -> &'a str {
        self.take(self.rest.chars().next().map_or(0, char::len_utf8))
    }

    /// To the end of the text, or to the end of the expression in a field.
    fn code(&mut self, is_field: bool) -> Result<String, String> {
        let (mut code, mut open_brackets) = (String::new(), 0usize);
        while let Some(next) = self.rest.chars().next() {
            let ends_field = matches!(next, '}' | ':' | '!') && !self.rest.starts_with("!=");
            if is_field && open_brackets == 0 && ends_field {
                break;
            }
            let word = self.rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(self.rest.len());
            if self.rest[word..].starts_with(['"', '\'']) {
                let prefix = self.take(word);
                code += &match prefix.to_ascii_lowercase().as_str() {
                    "f" => self.string("", true)?,
                    "fr" | "rf" => self.string("r", true)?,
                    _ => self.string(prefix, false)?,
                };
                continue;
            }
            code += match next {
                '#' => self.take(self.rest.find('\n').unwrap_or(self.rest.len())),
                _ if word > 0 => self.take(word),
                _ => self.take_char(),
            };
            match next {
                '(' | '[' | '{' => open_brackets += 1,
                ')' | ']' | '}' => open_brackets = open_brackets.saturating_sub(1),
                _ => {}
            }
        }
        Ok(code)
    }

    /// From its opening quote.
    fn string(&mut self, prefix: &str, has_fields: bool) -> Result<String, String> {
        let is_long = self.rest.starts_with("\"\"\"") || self.rest.starts_with("'''");
        let quote = self.take(if is_long { 3 } else { 1 });
        let (mut text, mut arguments) = (String::new(), Vec::new());
        while !self.rest.starts_with(quote) {
            match self.rest.as_bytes() {
                [] => return Err("this string is never closed".to_owned()),
                [b'\\', b'\\' | b'"' | b'\'', ..] => text += self.take(2),
                [b'{', b'{', ..] | [b'}', b'}', ..] if has_fields => text += self.take(2),
                [b'}', ..] if has_fields => return Err("a `}` in an f-string is written `}}`".to_owned()),
                [b'{', ..] if has_fields => {
                    arguments.push(self.field()?);
                    text += "{}";
                }
                _ => text += self.take_char(),
            }
        }
        self.take(quote.len());
        let call = if has_fields { format!(".format({})", arguments.join(", ")) } else { String::new() };
        Ok(format!("{prefix}{quote}{text}{quote}{call}"))
    }

    /// From its `{`. Gives the argument for `format`.
    fn field(&mut self) -> Result<String, String> {
        self.take(1);
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(format!("f-strings are nested more than {MAX_DEPTH} deep"));
        }
        let unclosed = || "a `{` in an f-string is never closed; a plain one is written `{{`".to_owned();
        let expression = self.code(true).map_err(|cause| if self.rest.is_empty() { unclosed() } else { cause })?;
        self.depth -= 1;
        let (function, length) = match self.rest.as_bytes() {
            [] => return Err(unclosed()),
            _ if expression.trim().is_empty() => return Err("an f-string has an empty `{}`".to_owned()),
            [b'}', ..] => ("", 1),
            [b'!', b's', b'}', ..] => ("", 3),
            [b'!', b'r', b'}', ..] => ("repr", 3),
            _ => return Err("a field of an f-string takes `!r` or `!s`, but no format after `:`".to_owned()),
        };
        self.take(length);
        Ok(format!("{function}({expression})"))
    }
}

#[cfg(test)]
mod tests {
    use super::translate;

    #[test]
    fn only_f_strings_change() {
        for (code, expected) in [
            (r#"f"é{a.get('b', {})}:{c[1:2]!r}""#, r#""é{}:{}".format((a.get('b', {})), repr(c[1:2]))"#),
            (r#"F'{{{a != "}"}}}\''"#, r#"'{{{}}}\''.format((a != "}"))"#),
            (r#"rf"\d{f"{a}"}""#, r#"r"\d{}".format(("{}".format((a))))"#),
            (r#"f"""a"{b}""""#, r#""""a"{}""".format((b))"#),
        ] {
            assert_eq!(translate(code).unwrap(), expected);
        }
        for code in [r#"a if"{b}" else 'f"{c}"'"#, "a # it's f\"{b}\"\n+ {1: 2}[1]"] {
            assert_eq!(translate(code).unwrap(), code);
        }
    }

    #[test]
    fn mistakes_are_named() {
        let nested = "f'{".repeat(100);
        for (code, cause) in [
            ("f'{a'", "`{` in an f-string is never closed"),
            ("f'a}'", "`}}`"),
            ("f'{ }'", "empty"),
            ("f'{a:>4}'", "no format"),
            ("f'a", "never closed"),
            (&nested, "nested"),
        ] {
            assert!(translate(code).unwrap_err().contains(cause), "{code}");
        }
    }
}
