//! Chooses how a string is written, so that it reads back as that string.

use super::dialect::Dialect;
use super::scalar;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Style {
    Plain,
    Single,
    Double,
    Literal,
}

/// Classes of bytes. Text with none of them needs no closer look.
const SPACE: u8 = 1;
const COLON_OR_HASH: u8 = 2;
const NEWLINE: u8 = 4;
const TAB: u8 = 8;
const CONTROL: u8 = 16;
const NON_ASCII: u8 = 32;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < classes.len() {
        classes[byte] = match byte as u8 {
            b' ' => SPACE,
            b':' | b'#' => COLON_OR_HASH,
            b'\n' => NEWLINE,
            b'\t' => TAB,
            0..0x20 | 0x7F => CONTROL,
            0x80.. => NON_ASCII,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

pub(super) fn style(text: &str, dialect: Dialect) -> Style {
    let classes = text.bytes().fold(0, |classes, byte| classes | CLASSES[usize::from(byte)]);
    let has = |class: u8| classes & class != 0;
    // Manifests keep tabs inside blocks, so that a script or Makefile stays readable in a diff.
    // kustomize fails on a block that starts with one.
    let escapes_tab = has(TAB) && (dialect == Dialect::Ytt || !has(NEWLINE) || text.starts_with('\t'));
    let escapes_other = has(NON_ASCII) && text.chars().any(|other| !other.is_ascii() && !is_printable(other, dialect));
    if has(CONTROL) || escapes_tab || escapes_other {
        Style::Double
    } else if has(NEWLINE) {
        if has_blank_at_line_end(text, has(NON_ASCII)) { Style::Double } else { Style::Literal }
    } else if has(NON_ASCII) && text.contains(SEPARATORS) {
        let blank_beside_break = [" \u{2028}", " \u{2029}", "\u{2028} ", "\u{2029} "].iter().any(|s| text.contains(s));
        if blank_beside_break { Style::Double } else { Style::Single }
    } else if is_ambiguous(text, dialect) {
        Style::Double
    } else if has_marked_ends(text)
        || (has(SPACE) && has(COLON_OR_HASH) && (text.contains(": ") || text.contains(" #")))
    {
        Style::Single
    } else {
        Style::Plain
    }
}

/// Line breaks to YAML 1.1, but ordinary characters to YAML 1.2.
pub(super) const SEPARATORS: [char; 2] = ['\u{2028}', '\u{2029}'];
pub(super) const BREAKS: [char; 3] = ['\n', '\u{2028}', '\u{2029}'];

/// Whether a character may be written as itself.
pub(super) fn is_printable(character: char, dialect: Dialect) -> bool {
    match character {
        '\u{FEFF}' => false,
        '\u{2028}' | '\u{2029}' => dialect == Dialect::Ytt,
        ' '..='~' | '\u{A0}'..='\u{FFFD}' => true,
        '\u{10000}'.. => dialect == Dialect::Manifest,
        _ => false,
    }
}

fn has_blank_at_line_end(text: &str, non_ascii: bool) -> bool {
    let ends_blank = |line: &str| line.ends_with([' ', '\t']);
    if non_ascii { text.split(BREAKS).any(ends_blank) } else { text.split('\n').any(ends_blank) }
}

/// Whether the text starts or ends with something that YAML gives a meaning to.
fn has_marked_ends(text: &str) -> bool {
    matches!(
        text.as_bytes(),
        [b'#' | b',' | b'[' | b']' | b'{' | b'}' | b'&' | b'*' | b'!' | b'|' | b'>' | b'\'' | b'"' | b'%' | b'@', ..]
            | [b'`' | b' ', ..]
            | [b'-' | b'?']
            | [b'-' | b'?', b' ', ..]
            | [b'-', b'-', b'-', ..]
            | [b'.', b'.', b'.', ..]
            | [.., b' ' | b':']
    )
}

/// Whether a reader would take the unquoted text for something other than a string.
fn is_ambiguous(text: &str, dialect: Dialect) -> bool {
    let numeric_start = matches!(text.as_bytes(), [b'0'..=b'9' | b'+' | b'-' | b'.', ..]);
    match (dialect, numeric_start) {
        (Dialect::Ytt, false) => scalar::resolve(text).is_some(),
        (Dialect::Ytt, true) => scalar::resolve(text).is_some() || scalar::is_timestamp(text) || is_base_60(text),
        (Dialect::Manifest, false) => {
            const WORDS: [&str; 13] = ["", "~", "=", "<<", "y", "n", "no", "on", "yes", "off", "true", "null", "false"];
            text.len() <= "false".len() && WORDS.iter().any(|word| word.eq_ignore_ascii_case(text))
        }
        (Dialect::Manifest, true) => resembles_number(text) || resembles_date(text) || scalar::resolve(text).is_some(),
    }
}

fn is_digits(text: &str, also: &[u8]) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit() || also.contains(&byte))
}

/// Whether the text is a number such as `1:30`, which YAML 1.1 reads as 90.
fn is_base_60(text: &str) -> bool {
    let Some((first, rest)) = scalar::unsigned(text).split_once(':') else { return false };
    let (places, fraction) = rest.split_once('.').unwrap_or((rest, ""));
    first.starts_with(|digit: char| digit.is_ascii_digit())
        && is_digits(first, b"_")
        && places.split(':').all(|place| matches!(place.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']))
        && is_digits(fraction, b"_")
}

/// Readers disagree on the details of numbers, so this goes by shape alone, whatever the size.
fn resembles_number(text: &str) -> bool {
    let body = scalar::unsigned(text);
    if let [b'0', b'x' | b'X' | b'o' | b'O' | b'b' | b'B', digits @ ..] = body.as_bytes() {
        return digits.iter().all(|byte| byte.is_ascii_hexdigit() || *byte == b'_');
    }
    let (mantissa, exponent) = body.split_once(['e', 'E']).unwrap_or((body, ""));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let is_decimal =
        is_digits(whole, b"_:,") && is_digits(fraction, b"_") && is_digits(scalar::unsigned(exponent), b"_");
    (is_decimal && !mantissa.is_empty()) || body.eq_ignore_ascii_case(".inf") || body.eq_ignore_ascii_case(".nan")
}

/// An impossible date counts too: some readers fail on it.
fn resembles_date(text: &str) -> bool {
    let date = text.split(['T', 't', ' ']).next().unwrap_or(text);
    let mut widths = date.split('-').map(str::len);
    is_digits(date, b"-")
        && matches!(
            [widths.next(), widths.next(), widths.next(), widths.next()],
            [Some(4), Some(1 | 2), Some(1 | 2), None]
        )
}
