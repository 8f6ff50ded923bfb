//! Go's quoted strings.

use std::io::Write;

use crate::gotemplate::runes;

/// Appends `%q`.
pub(crate) fn quote(out: &mut Vec<u8>, text: &[u8]) {
    quote_with(out, text, b'"', false);
}

pub(super) fn quote_with(out: &mut Vec<u8>, text: &[u8], mark: u8, only_ascii: bool) {
    out.reserve(text.len() + 2);
    out.push(mark);
    for (rune, spelling) in runes::spelled(text) {
        let code = u32::from(rune);
        match *spelling {
            [byte] if byte == mark || byte == b'\\' => out.extend([b'\\', byte]),
            [byte @ b' '..=b'~'] => out.push(byte),
            [byte @ 7..=13] => out.extend([b'\\', b"abtnvfr"[usize::from(byte) - 7]]),
            [byte] => drop(write!(out, "\\x{byte:02x}")),
            _ if !only_ascii && runes::is_printable(rune) => out.extend_from_slice(spelling),
            _ if code < 0x1_0000 => drop(write!(out, "\\u{code:04x}")),
            _ => drop(write!(out, "\\U{code:08x}")),
        }
    }
    out.push(mark);
}

pub(super) fn fits_backquotes(text: &[u8]) -> bool {
    let fits = |rune: char| rune == '\t' || !(rune.is_ascii_control() || rune == '`' || rune == '\u{FEFF}');
    str::from_utf8(text).is_ok_and(|text| text.chars().all(fits))
}
