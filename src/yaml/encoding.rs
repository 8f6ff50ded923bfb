//! Turns the bytes of a file into text.

use std::borrow::Cow;

use crate::diagnostic::{Diagnostic, FileName, Origin};

/// Reads UTF-8, or UTF-16 that starts with a byte order mark. The mark is not part of the text.
pub(crate) fn decode_text(file: FileName, bytes: &[u8]) -> Result<Cow<'_, str>, Diagnostic> {
    match bytes {
        [0xFF, 0xFE, rest @ ..] => decode_utf16(file, rest, u16::from_le_bytes).map(Cow::Owned),
        [0xFE, 0xFF, rest @ ..] => decode_utf16(file, rest, u16::from_be_bytes).map(Cow::Owned),
        [0xEF, 0xBB, 0xBF, rest @ ..] | rest => match str::from_utf8(rest) {
            Ok(text) => Ok(Cow::Borrowed(text)),
            Err(error) => Err(invalid(file, "UTF-8", &rest[..error.valid_up_to()])),
        },
    }
}

fn decode_utf16(file: FileName, bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, Diagnostic> {
    let (pairs, odd_byte) = bytes.as_chunks::<2>();
    let mut text = String::with_capacity(pairs.len());
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(character.map_err(|_| invalid(file, "UTF-16", text.as_bytes()))?);
    }
    if odd_byte.is_empty() { Ok(text) } else { Err(invalid(file, "UTF-16", text.as_bytes())) }
}

fn invalid(file: FileName, encoding: &str, before: &[u8]) -> Diagnostic {
    let line = u32::try_from(memchr::memchr_iter(b'\n', before).count() + 1).unwrap_or(0);
    Diagnostic::error("invalid-encoding", Origin::new(file, line, 0), format!("this line is not valid {encoding}"))
        .with_hint("save the file as UTF-8")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Option<u32>> {
        decode_text("a.yaml".into(), bytes).map_err(|fault| fault.line())
    }

    #[test]
    fn byte_order_marks_choose_the_encoding() {
        assert_eq!(decode(b"\xEF\xBB\xBFa: 1"), Ok("a: 1".into()));
        assert_eq!(decode(b"\xFF\xFEa\0\xE9\0"), Ok("aé".into()));
        assert_eq!(decode(b"\xFE\xFF\0a\xD8\x3D\xDE\x00"), Ok("a😀".into()));
    }

    #[test]
    fn broken_text_is_reported_at_its_line() {
        assert_eq!(decode(b"a: 1\nb: caf\xE9\n"), Err(Some(2)));
        assert_eq!(decode(b"\xFF\xFE\n\0\n\0\x00\xD8a\0"), Err(Some(3)));
        assert_eq!(decode(b"\xFF\xFEa\0b"), Err(Some(1)));
    }
}
