//! Recognises what web pages, chats and input methods do to YAML. It looks right, so the usual messages would mislead.

use crate::diagnostic::{Code, Diagnostic, Origin};

/// The fault of a line that holds a code fence, a full-width colon or a look-alike of a space.
pub(super) fn fault_in(line: &str, origin: Origin) -> Option<Diagnostic> {
    if line.trim_start().starts_with("```") {
        Some(fault(origin, "this line is a Markdown code fence", "remove both fences"))
    } else if after_key(line).is_some_and(|rest| rest.starts_with('\u{FF1A}')) {
        Some(fault(origin, "a key ends in a full-width colon", "type `: ` in ASCII"))
    } else {
        let is_indented_so = line.trim_start_matches([' ', '-']).starts_with(is_false_space);
        (is_indented_so || is_beside_colon(line)).then(|| false_space(origin))
    }
}

/// The fault of plain text that was meant as a key, a key with its value, or a list item.
pub(super) fn fault_in_scalar(text: &str, is_key: bool, origin: Origin) -> Option<Diagnostic> {
    let visible = text.trim_matches(|c| c == ' ' || is_false_space(c));
    let is_meant_otherwise = match visible.strip_prefix('-') {
        _ if is_key && visible.len() < text.len() => true,
        Some(item) if item.starts_with(is_false_space) => true,
        Some(item) if item.starts_with(' ') && text.starts_with(is_false_space) => true,
        _ => is_beside_colon(visible),
    };
    is_meant_otherwise.then(|| false_space(origin))
}

fn is_beside_colon(line: &str) -> bool {
    after_key(line).is_some_and(|rest| match rest.strip_prefix(':') {
        Some(value) => value.starts_with(is_false_space),
        None => rest.strip_prefix(is_false_space).is_some_and(|rest| rest.starts_with(':')),
    })
}

fn false_space(origin: Origin) -> Diagnostic {
    let hint = "it comes with text copied from a web page; retype the spaces of this line, or quote text that needs it";
    fault(origin, "a no-break or invisible space stands where YAML needs a plain one", hint)
}

/// The text with plain spaces and colons in place of their look-alikes.
pub(crate) fn without_look_alikes(text: &str) -> String {
    text.chars()
        .map(|c| {
            if is_false_space(c) {
                ' '
            } else if c == '\u{FF1A}' {
                ':'
            } else {
                c
            }
        })
        .collect()
}

pub(super) fn is_false_space(c: char) -> bool {
    matches!(c, '\u{A0}' | '\u{2000}'..='\u{200B}' | '\u{202F}' | '\u{205F}' | '\u{2060}' | '\u{3000}')
}

/// What follows the word that starts a line or a list item.
fn after_key(line: &str) -> Option<&str> {
    let start = line.trim_start_matches([' ', '-']);
    let rest = start.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "._/-".contains(c));
    (rest.len() < start.len()).then_some(rest)
}

fn fault(origin: Origin, message: &str, hint: &str) -> Diagnostic {
    Diagnostic::error(Code::YamlSyntax, origin, format!("invalid YAML: {message}")).with_hint(hint)
}
