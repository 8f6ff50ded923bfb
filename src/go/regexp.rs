//! Go's regular expressions, rewritten for the regex crate.
//!
//! The two syntaxes are close. In Go the shorthand classes are ASCII, any escaped punctuation is
//! itself, a brace that starts no repetition is a brace, and classes have no set operations.

use std::fmt::Write;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use regex::{Captures, Regex};
use rustc_hash::FxHashMap;

/// Compiling costs far more than matching, and a template runs once per environment.
static COMPILED: LazyLock<Mutex<FxHashMap<String, Pattern>>> = LazyLock::new(Mutex::default);
const MOST_KEPT: usize = 256;

#[derive(Clone, Debug)]
pub(crate) struct Pattern(Arc<Regex>);

impl Pattern {
    pub fn new(source: &str) -> Result<Self, String> {
        let compiled = || COMPILED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(pattern) = compiled().get(source) {
            return Ok(pattern.clone());
        }
        let pattern = Self(Arc::new(Regex::new(&translate(source)).map_err(|error| {
            // Only the last line is the cause; the others show the pattern.
            let report = error.to_string();
            let cause = report.lines().last().unwrap_or_default().trim_start_matches("error: ");
            format!("invalid regular expression: {cause}")
        })?));
        let mut compiled = compiled();
        if compiled.len() >= MOST_KEPT {
            compiled.clear();
        }
        compiled.insert(source.to_owned(), pattern.clone());
        Ok(pattern)
    }

    /// Whether it matches anywhere in `text`.
    pub fn is_match(&self, text: &str) -> bool {
        self.0.is_match(text)
    }

    /// Where it matches, without overlaps.
    pub fn find_all(&self, text: &str) -> impl Iterator<Item = std::ops::Range<usize>> {
        self.0.find_iter(text).map(|found| found.range())
    }

    /// Replaces every match with `template`, in which `$1`, `$name` and `${name}` are groups and `$$` is `$`.
    pub fn replace(&self, text: &str, template: &str) -> String {
        self.0.replace_all(text, |groups: &Captures| expand(template, groups)).into_owned()
    }

    /// Replaces every match with what `replacement` returns for its text.
    pub fn replace_with<E>(
        &self,
        text: &str,
        mut replacement: impl FnMut(&str) -> Result<String, E>,
    ) -> Result<String, E> {
        let (mut out, mut copied) = (String::new(), 0);
        for found in self.0.find_iter(text) {
            out.push_str(&text[copied..found.start()]);
            out.push_str(&replacement(found.as_str())?);
            copied = found.end();
        }
        Ok(out + &text[copied..])
    }
}

/// Unlike the regex crate's own expansion, this leaves `${a.b}` alone.
fn expand(mut template: &str, groups: &Captures) -> String {
    let mut out = String::new();
    while let Some((before, after)) = template.split_once('$') {
        out.push_str(before);
        template = if let Some((name, rest)) = group_name(after) {
            let number = name.parse().ok().filter(|_| name == "0" || !name.starts_with('0'));
            out.extend(
                number.map_or_else(|| groups.name(name), |number| groups.get(number)).map(|group| group.as_str()),
            );
            rest
        } else {
            out.push('$');
            after.strip_prefix('$').unwrap_or(after)
        };
    }
    out + template
}

/// The name at the start of `text`, bare or in braces, and what follows it.
fn group_name(text: &str) -> Option<(&str, &str)> {
    let (text, closing) = text.strip_prefix('{').map_or((text, ""), |inner| (inner, "}"));
    let (name, rest) = text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len()));
    Some((name, rest.strip_prefix(closing)?)).filter(|_| !name.is_empty())
}

/// The same pattern in the regex crate's syntax.
pub(crate) fn translate(source: &str) -> String {
    let mut translator = Translator { rest: source, out: String::new() };
    while let Some(character) = translator.next() {
        match character {
            '\\' => drop(translator.escape()),
            '[' => translator.class(),
            '{' if !starts_repetition(translator.rest) => translator.literal('{'),
            other => translator.out.push(other),
        }
    }
    translator.out
}

/// Whether the text after a `{` is `n}`, `n,}` or `n,m}`.
fn starts_repetition(text: &str) -> bool {
    let is_count = |count: &str| count == "0" || (!count.starts_with(['0', '+']) && count.parse::<u32>().is_ok());
    text.split_once('}').is_some_and(|(counts, _)| {
        let (least, most) = counts.split_once(',').unwrap_or((counts, ""));
        is_count(least) && (most.is_empty() || is_count(most))
    })
}

struct Translator<'a> {
    rest: &'a str,
    out: String,
}

impl Translator<'_> {
    fn next(&mut self) -> Option<char> {
        let mut characters = self.rest.chars();
        let next = characters.next();
        self.rest = characters.as_str();
        next
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    /// Copies up to and including the first `end`.
    fn copy_through(&mut self, end: &str) {
        let (copied, rest) = self.rest.split_at(self.rest.find(end).map_or(self.rest.len(), |at| at + end.len()));
        self.out.push_str(copied);
        self.rest = rest;
    }

    fn literal(&mut self, character: char) {
        let _ = write!(self.out, "\\x{{{:X}}}", u32::from(character));
    }

    /// Translates what follows a backslash, and says whether that is a single character.
    fn escape(&mut self) -> bool {
        let Some(character) = self.next() else {
            self.out.push('\\');
            return false;
        };
        match character {
            'd' => self.out.push_str("[0-9]"),
            'D' => self.out.push_str("[^0-9]"),
            'w' => self.out.push_str("[0-9A-Za-z_]"),
            'W' => self.out.push_str("[^0-9A-Za-z_]"),
            's' => self.out.push_str(r"[\t\n\f\r ]"),
            'S' => self.out.push_str(r"[^\t\n\f\r ]"),
            'b' => self.out.push_str(r"(?-u:\b)"),
            'B' => self.out.push_str(r"(?-u:\B)"),
            'Q' => {
                let (quoted, rest) = self.rest.split_once(r"\E").unwrap_or((self.rest, ""));
                self.out.push_str(&regex::escape(quoted));
                self.rest = rest;
            }
            'p' | 'P' if self.eat("{^") => {
                self.out.push_str(if character == 'p' { r"\P{" } else { r"\p{" });
                self.copy_through("}");
            }
            'p' | 'P' | 'x' => {
                self.out.extend(['\\', character]);
                self.escape_argument(if character == 'x' { 2 } else { 1 });
            }
            // A lone digit other than 0 would be a backreference, which the regex crate refuses too.
            '0'..='7' if character == '0' || self.rest.starts_with(|next: char| next.is_digit(8)) => {
                self.octal(character)
            }
            _ if character.is_ascii() && !character.is_ascii_alphanumeric() => self.literal(character),
            _ => self.out.extend(['\\', character]),
        }
        !"dDwWsSpP".contains(character)
    }

    /// Copies an argument that is in braces or has a fixed length.
    fn escape_argument(&mut self, length: usize) {
        if self.rest.starts_with('{') {
            return self.copy_through("}");
        }
        for _ in 0..length {
            let next = self.next();
            self.out.extend(next);
        }
    }

    fn octal(&mut self, first: char) {
        let (digits, rest) = self.rest.split_at(self.rest.chars().take(2).take_while(|next| next.is_digit(8)).count());
        let code = std::iter::once(first).chain(digits.chars()).filter_map(|digit| digit.to_digit(8));
        self.literal(char::from_u32(code.fold(0, |code, digit| code * 8 + digit)).unwrap_or_default());
        self.rest = rest;
    }

    /// Translates what follows a `[`. A `]` that comes first is a member.
    fn class(&mut self) {
        let negated = self.eat("^");
        self.out.push_str(if negated { "[^" } else { "[" });
        while !self.rest.is_empty() {
            if self.rest.starts_with("[:") && self.rest.contains(":]") {
                self.copy_through(":]");
            } else if self.class_member() && !self.rest.starts_with("-]") && self.eat("-") {
                self.out.push('-');
                self.class_member();
            }
            if self.eat("]") {
                return self.out.push(']');
            }
        }
    }

    /// Translates one member, and says whether it is a single character, which may start a range.
    fn class_member(&mut self) -> bool {
        match self.next() {
            Some('\\') => self.escape(),
            member => member.map(|member| self.literal(member)).is_some(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn replace(pattern: &str, text: &str, template: &str) -> String {
        Pattern::new(pattern).unwrap().replace(text, template)
    }

    #[test]
    fn follows_go_where_the_syntaxes_differ() {
        for (pattern, text, expected) in [
            (r"\w+", "café٣", "#é٣"),
            (r"\bé", "é aé", "é a#"),
            (r"{{\s*x}}", "{{ x}}", "#"),
            (r"a{2}b{,1}", "aab{,1}", "#"),
            (r"[\w-.]+", "a-b.c/d", "#/#"),
            (r"[][a&&b]+", "[a&]c", "#c"),
            (r"\<\Q.*\E\>", "<.*><a>", "#<a>"),
            (r"\101\x42\p{^Greek}[[:digit:]]", "ABc1", "#"),
            (r"a*", "baac", "#b#c#"),
        ] {
            assert_eq!(replace(pattern, text, "#"), expected, "{pattern}");
        }
    }

    #[test]
    fn expands_groups() {
        assert_eq!(replace(r"(\d)(?P<unit>\w)", "5s", "${1}x $unit $1x $$ ${a.b} $"), "5x s  $ ${a.b} $");
        let doubled = Pattern::new(r"\d").unwrap().replace_with("a1b2", |found| Ok::<_, ()>(found.repeat(2)));
        assert_eq!(doubled, Ok("a11b22".to_owned()));
    }

    #[test]
    fn an_invalid_pattern_names_its_cause() {
        assert_eq!(Pattern::new("(hunter2").unwrap_err(), "invalid regular expression: unclosed group");
    }
}
