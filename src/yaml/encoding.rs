//! Turns the bytes of a file into text.

use std::borrow::Cow;

use crate::diagnostic::{Code, Diagnostic, FileName, Origin};

/// Reads UTF-8, or UTF-16 that starts with a byte order mark. The mark is not part of the text.
pub(crate) fn decode_text(file: FileName, bytes: &[u8]) -> Result<Cow<'_, str>, Diagnostic> {
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if !is_malformed {
        return Ok(text);
    }
    let line = text.lines().zip(1..).find(|(line, _)| line.contains(char::REPLACEMENT_CHARACTER));
    let origin = Origin::new(file, line.map_or(0, |(_, number)| number), 0);
    Err(Diagnostic::error(Code::InvalidEncoding, origin, format!("this line is not valid {}", encoding.name()))
        .with_hint("save the file as UTF-8"))
}

/// Whether [`decode_text`] takes the bytes for UTF-16, which some tools read only in part.
pub(crate) fn is_utf16(bytes: &[u8]) -> bool {
    encoding_rs::Encoding::for_bom(bytes).is_some_and(|(encoding, _)| encoding != encoding_rs::UTF_8)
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
