//! Makes text from users' files safe to print.
//!
//! The result cannot move a terminal's cursor, reorder or hide what is around it, or give a CI runner a command.

use std::fmt::Write;

/// GitHub's runner and Azure Pipelines act on these anywhere in a line.
const COMMAND_MARKS: [&str; 2] = ["##", "##vso"];

/// `text` on one line, with each control or invisible character as an escape such as `\n` or `\u{202e}`.
pub(crate) fn line(text: &str) -> String {
    escaped(text, is_invisible)
}

/// As [`line`], but line feeds and tabs stay.
pub(crate) fn lines(text: &str) -> String {
    let lines: Vec<_> = text.split('\n').map(|line| escaped(line, |c| c != '\t' && is_invisible(c))).collect();
    lines.join("\n")
}

/// The same JSON in ASCII alone.
pub(crate) fn json(text: &str) -> String {
    let mut ascii = String::with_capacity(text.len());
    for c in text.chars() {
        if c > '~' || (c == '[' && ends_in_command_mark(&ascii)) {
            c.encode_utf16(&mut [0; 2]).iter().for_each(|unit| _ = write!(ascii, "\\u{unit:04x}"));
        } else {
            ascii.push(c);
        }
    }
    ascii
}

/// For text that has styles of its own: breaks up the commands in it, and escapes nothing else.
pub(crate) fn without_commands(text: &str) -> String {
    text.split_inclusive('\n').map(|line| escaped(line, |_| false)).collect()
}

fn escaped(line: &str, needs_escape: impl Fn(char) -> bool) -> String {
    let mut shown = String::with_capacity(line.len());
    for c in line.chars() {
        if needs_escape(c) {
            shown.extend(c.escape_default());
        } else if c == '[' && ends_in_command_mark(&shown) {
            shown.push_str("\\[");
        } else {
            shown.push(c);
        }
    }
    // GitHub's runner skips white space before it looks for `::`.
    let indent = shown.len() - shown.trim_start().len();
    if shown[indent..].starts_with("::") {
        shown.insert(indent, '\\');
    }
    shown
}

fn ends_in_command_mark(text: &str) -> bool {
    COMMAND_MARKS.iter().any(|mark| text.ends_with(mark))
}

/// Whether a character has no shape of its own, or looks like a plain space and is none.
fn is_invisible(c: char) -> bool {
    match c {
        ' '..='~' => false,
        // Fillers, joiners and variation selectors, which Unicode counts as letters, marks or symbols.
        '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{180b}'..='\u{180f}' | '\u{2800}' => true,
        '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{ffa0}' | '\u{e0100}'..='\u{e01ef}' => true,
        // After a first character, `escape_debug` leaves accents alone and escapes only what cannot be printed.
        _ => String::from_iter(['a', c]).escape_debug().count() > 2,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_and_invisible_characters_become_escapes() {
        assert_eq!(line("a\u{1b}[2J\r\n\u{9b}\u{202e}\u{a0}\u{3164}"), r"a\u{1b}[2J\r\n\u{9b}\u{202e}\u{a0}\u{3164}");
        assert_eq!(line("café हिन्दी 日本 \"\\"), "café हिन्दी 日本 \"\\");
    }

    #[test]
    fn no_line_is_a_runner_command() {
        assert_eq!(lines("a::b\n \t::error::x\nsee ##[error]x"), "a::b\n \t\\::error::x\nsee ##\\[error]x");
    }

    #[test]
    fn json_keeps_its_value() {
        let value = serde_json::json!(["##[error]\u{7f}\u{202e}\u{1f600}"]);
        let text = json(&value.to_string());
        assert!(text.is_ascii() && !text.contains("##["));
        assert_eq!(serde_json::from_str::<serde_json::Value>(&text).unwrap(), value);
    }
}
