//! Which style go-yaml gives a string.

use super::Library;
use crate::go::yaml::has_indicator;
use crate::yaml;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    Literal,
}

pub(super) fn is_break(rune: char) -> bool {
    matches!(rune, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// Characters past U+FFFF, such as emoji, are not.
pub(super) fn is_printable(rune: char) -> bool {
    matches!(rune, '\n' | ' '..='~' | '\u{A0}'..='\u{FFFD}') && rune != '\u{FEFF}'
}

/// Such as `1:20`, which YAML 1.1 reads as 80.
fn is_sexagesimal(text: &str) -> bool {
    let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_');
    let text = text.strip_prefix(['+', '-']).unwrap_or(text);
    text.starts_with(|first: char| first.is_ascii_digit()) && {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let is_group = |group: &str| matches!(group.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']);
        whole.split_once(':').is_some_and(|(first, rest)| is_digits(first) && rest.split(':').all(is_group))
            && is_digits(fraction)
    }
}

pub(super) fn style(text: &str, library: Library) -> Style {
    let (mut has_newline, mut has_break, mut has_tab, mut space_follows_break, mut before) =
        (false, false, false, false, '\0');
    for rune in text.chars() {
        match rune {
            '!'..='~' => {}
            ' ' => space_follows_break |= is_break(before),
            '\t' if library == Library::V3 => has_tab = true,
            _ if !is_printable(rune) || (is_break(rune) && before == ' ') => return Style::DoubleQuoted,
            _ => (has_newline, has_break) = (has_newline || rune == '\n', has_break || is_break(rune)),
        }
        before = rune;
    }
    if has_newline {
        return if before == ' ' { Style::DoubleQuoted } else { Style::Literal };
    }
    if has_tab || space_follows_break || !yaml::reads_as_string(text) || is_sexagesimal(text) {
        return Style::DoubleQuoted;
    }
    if has_break || has_indicator(text) { Style::SingleQuoted } else { Style::Plain }
}
