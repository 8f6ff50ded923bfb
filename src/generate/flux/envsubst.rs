//! Flux's dialect of shell variables in text: `${NAME}`, with defaults, cases, substrings, trims and replacements.

use crate::go::path::Pattern;

pub(super) const MOST_NESTED: usize = 50;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Fault {
    /// What is wrong. It never quotes the text.
    Syntax(&'static str),
    TooDeep,
    TooLarge,
}

pub(super) enum Variable {
    Set(String),
    Unset,
    /// Only the cluster knows it, so its expression stays as it is written.
    Open,
}

/// It gets a name, and whether the expression has a default for it.
pub(super) type Variables<'a> = dyn FnMut(&str, bool) -> Variable + 'a;

/// `room` is how many bytes the expressions may read from variables, insert as replacements and compare with patterns.
pub(super) fn substitute(text: &str, variables: &mut Variables, room: usize) -> Result<String, Fault> {
    let (mut reader, mut result) =
        (Reader { rest: text, variables, depth: 0, room }, String::with_capacity(text.len()));
    while let Some(dollar) = reader.rest.find('$') {
        result.push_str(&reader.rest[..dollar]);
        let start = &reader.rest[dollar..];
        reader.rest = &start[1..];
        if reader.eat("{") {
            let value = reader.expression()?;
            result.push_str(value.as_deref().unwrap_or(&start[..start.len() - reader.rest.len()]));
        } else {
            reader.eat("$");
            result.push('$');
        }
    }
    Ok(result + reader.rest)
}

/// `None` if it depends on an open variable.
type Value = Option<String>;

struct Reader<'a, 'v> {
    rest: &'a str,
    variables: &'a mut Variables<'v>,
    depth: usize,
    room: usize,
}

impl<'a> Reader<'a, '_> {
    fn eat(&mut self, start: &str) -> bool {
        self.rest.strip_prefix(start).map(|rest| self.rest = rest).is_some()
    }

    fn eat_one_of(&mut self, starts: &[&'static str]) -> Option<&'static str> {
        starts.iter().copied().find(|start| self.eat(start))
    }

    fn name(&mut self) -> Result<&'a str, Fault> {
        let name;
        (name, self.rest) =
            self.rest.split_at(self.rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(self.rest.len()));
        if name.is_empty() { Err(Fault::Syntax("`${` is not followed by a variable's name")) } else { Ok(name) }
    }

    /// What follows `${`, through its `}`.
    fn expression(&mut self) -> Result<Value, Fault> {
        const DEFAULTS: [&str; 5] = [":=", ":-", ":?", ":+", "="];
        const OTHERS: [&str; 15] = [":", "^^", ",,", "^,", ",^", "^", ",", "##", "#", "%%", "%", "//", "/#", "/%", "/"];
        self.depth += 1;
        if self.depth > MOST_NESTED {
            return Err(Fault::TooDeep);
        }
        let (is_length, name) = (self.eat("#"), self.name()?);
        let operator = if is_length {
            "length"
        } else {
            self.eat_one_of(&DEFAULTS).or_else(|| self.eat_one_of(&OTHERS)).unwrap_or("")
        };
        let has_default = DEFAULTS.contains(&operator);
        let mut arguments = Vec::new();
        match operator {
            _ if has_default => {
                while !self.rest.starts_with('}') {
                    arguments.push(self.argument("}", false)?);
                }
            }
            ":" => {
                arguments.push(self.argument(":}", false)?);
                arguments.extend(self.skip_all(':').then(|| self.argument("}", false)).transpose()?);
            }
            "#" | "##" | "%" | "%%" => arguments.push(self.argument("}", false)?),
            "/" | "//" | "/#" | "/%" => {
                arguments.push(self.argument("/", true)?);
                if !self.skip_all('/') {
                    return Err(Fault::Syntax("a replacement lacks its second `/`"));
                }
                arguments.extend((!self.rest.starts_with('}')).then(|| self.argument("}", true)).transpose()?);
            }
            _ => {}
        }
        if !self.eat("}") {
            return Err(Fault::Syntax("a variable lacks its `}`, or has an operator that Flux does not know"));
        }
        self.depth -= 1;
        let value = match (self.variables)(name, has_default) {
            Variable::Set(value) => value,
            Variable::Unset => String::new(),
            Variable::Open => return Ok(None),
        };
        spend(&mut self.room, value.len())?;
        if has_default && !value.is_empty() {
            return Ok(Some(value));
        }
        let Some(arguments) = arguments.into_iter().collect::<Option<Vec<_>>>() else { return Ok(None) };
        if has_default {
            Ok(Some(arguments.concat()))
        } else {
            apply(operator, value, &arguments, &mut self.room).map(Some)
        }
    }

    fn skip_all(&mut self, separator: char) -> bool {
        let before = self.rest.len();
        self.rest = self.rest.trim_start_matches(separator);
        self.rest.len() < before
    }

    /// One nested variable, or the text up to the next one or to one of `stops`.
    fn argument(&mut self, stops: &str, has_escapes: bool) -> Result<Value, Fault> {
        if self.eat("${") {
            return self.expression();
        }
        let mut text = String::new();
        while let Some(next) = self.rest.chars().next().filter(|_| !self.rest.starts_with("${")) {
            match has_escapes.then(|| self.eat_one_of(&["$$", r"\/", r"\\"])).flatten() {
                Some(escape) => text.push_str(&escape[1..]),
                None if stops.contains(next) => break,
                None => {
                    text.push(next);
                    self.rest = &self.rest[next.len_utf8()..];
                }
            }
        }
        if text.is_empty() {
            Err(Fault::Syntax("a variable's operator lacks its argument, or its `}`"))
        } else {
            Ok(Some(text))
        }
    }
}

fn spend(room: &mut usize, bytes: usize) -> Result<(), Fault> {
    *room = room.saturating_sub(bytes);
    if *room == 0 { Err(Fault::TooLarge) } else { Ok(()) }
}

fn apply(operator: &str, value: String, arguments: &[String], room: &mut usize) -> Result<String, Fault> {
    let (first, rest) = value.split_at(value.chars().next().map_or(0, char::len_utf8));
    let reversed = |text: &str| text.chars().rev().collect::<String>();
    Ok(match (operator, arguments) {
        ("length", _) => value.len().to_string(),
        ("^^", _) => value.to_uppercase(),
        (",,", _) => value.to_lowercase(),
        ("^", _) => first.to_uppercase() + rest,
        (",", _) => first.to_lowercase() + rest,
        (":", [start, length @ ..]) => substring(&value, start, length.first())?,
        ("#" | "##", [pattern]) => without_prefix(&value, pattern, operator.len() == 2, room)?,
        ("%" | "%%", [pattern]) => {
            reversed(&without_prefix(&reversed(&value), &reversed(pattern), operator.len() == 2, room)?)
        }
        ("/", [old, new @ ..]) => value.replacen(old, &new.concat(), 1),
        ("//", [old, new @ ..]) => {
            let new = new.concat();
            spend(room, value.matches(old).count().saturating_mul(new.len()))?;
            value.replace(old, &new)
        }
        ("/#", [old, new]) => value.strip_prefix(old).map_or(value.clone(), |rest| format!("{new}{rest}")),
        ("/%", [old, new]) => value.strip_suffix(old).map_or(value.clone(), |rest| format!("{rest}{new}")),
        _ => value,
    })
}

/// It counts bytes. What is no number leaves the value whole.
fn substring(value: &str, start: &str, length: Option<&String>) -> Result<String, Fault> {
    let (Ok(start), Ok(length)) = (start.parse::<i64>(), length.map(|length| length.parse::<i64>()).transpose()) else {
        return Ok(value.to_owned());
    };
    let size = value.len() as i64;
    let start = if start < 0 { (size + start).max(0) } else { start };
    let end = length.map_or(size, |length| start.saturating_add(length).min(size));
    match value.as_bytes().get(start as usize..end.max(0) as usize) {
        Some(part) if end >= 0 => Ok(String::from_utf8_lossy(part).into_owned()),
        _ if end == size => Ok(String::new()),
        _ => Err(Fault::Syntax("a substring has a negative length")),
    }
}

fn without_prefix(value: &str, pattern: &str, is_longest: bool, room: &mut usize) -> Result<String, Fault> {
    // Unlike in a path, `?` matches a slash.
    let plain = |text: &str| text.replace('/', "\u{1}");
    let Some(pattern) = Pattern::new(&plain(pattern)) else { return Ok(value.to_owned()) };
    let end = pattern.matching_start(&plain(value), is_longest, room);
    spend(room, 0).map(|()| value[end.unwrap_or(0)..].to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_expression_that_needs_an_open_variable_stays_whole() {
        let mut variables = |name: &str, _| match name {
            "OPEN" => Variable::Open,
            "SET" => Variable::Set("set".into()),
            _ => Variable::Unset,
        };
        let text = "${OPEN:=a} ${SET:=${OPEN}} ${NONE:=x${OPEN}} ${SET/e/${OPEN}} $${SET} $SET";
        let expected = "${OPEN:=a} set ${NONE:=x${OPEN}} ${SET/e/${OPEN}} ${SET} $SET";
        assert_eq!(substitute(text, &mut variables, 100).unwrap(), expected);
        assert_eq!(substitute(&"${A:=".repeat(100_000), &mut variables, 100), Err(Fault::TooDeep));
    }

    #[test]
    fn a_trim_compares_each_character_a_few_times() {
        let value = "x".repeat(10_000);
        let stars = format!("##{}y", "*x".repeat(30));
        for (trim, left) in [(&*stars, 10_000), ("%y", 10_000), ("%%y*", 10_000), ("#*xx", 9998), ("##*x", 0)] {
            let result =
                substitute(&format!("${{X{trim}}}"), &mut |_, _| Variable::Set(value.clone()), 4 * value.len());
            assert_eq!(result.map(|text| text.len()), Ok(left), "{trim}");
        }
    }
}
