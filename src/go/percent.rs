//! Percent-encoding, with the characters that Go leaves alone in each part of a URL.

use std::fmt::Write;

/// The part of a URL that text is meant for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    User,
    Host,
    Path,
    PathSegment,
    /// A name or value in a query, where a space is `+`.
    QueryValue,
    Fragment,
}

impl Part {
    /// Whether a byte may stand for itself.
    pub(super) fn allows(self, byte: u8) -> bool {
        let marks: &[u8] = match self {
            Self::User => b"$&+,;=",
            Self::Host => b"!$&'()*+,;=:[]<>\"",
            Self::Path => b"$&+,/:;=@",
            Self::PathSegment => b"$&+:=@",
            Self::QueryValue => b"",
            Self::Fragment => b"$&+,/:;=?@!()*",
        };
        byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) || marks.contains(&byte)
    }
}

pub(crate) fn encode(text: impl AsRef<[u8]>, part: Part) -> String {
    let mut out = String::new();
    for &byte in text.as_ref() {
        match byte {
            _ if part.allows(byte) => out.push(byte.into()),
            b' ' if part == Part::QueryValue => out.push('+'),
            _ => drop(write!(out, "%{byte:02X}")),
        }
    }
    out
}

pub(crate) fn decode(text: &str, part: Part) -> Result<String, String> {
    String::from_utf8(decode_bytes(text, part)?).map_err(|_| "the `%` escapes do not spell UTF-8 text".to_owned())
}

pub(crate) fn decode_bytes(text: &str, part: Part) -> Result<Vec<u8>, String> {
    let mut bytes = text.bytes();
    let mut out = Vec::with_capacity(text.len());
    while let Some(byte) = bytes.next() {
        out.push(match byte {
            b'%' => {
                let mut digit = || char::from(bytes.next()?).to_digit(16).and_then(|digit| u8::try_from(digit).ok());
                let (high, low) = digit().zip(digit()).ok_or("a `%` is not followed by two hexadecimal digits")?;
                high << 4 | low
            }
            b'+' if part == Part::QueryValue => b' ',
            _ => byte,
        });
    }
    Ok(out)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_part_has_its_own_safe_characters() {
        assert_eq!(encode("a b/c+é@", Part::PathSegment), "a%20b%2Fc+%C3%A9@");
        assert_eq!(encode("a b/c+é@", Part::QueryValue), "a+b%2Fc%2B%C3%A9%40");
        assert_eq!(decode("a+%c3%a9", Part::PathSegment).unwrap(), "a+é");
        assert_eq!(decode("a+%c3%a9", Part::QueryValue).unwrap(), "a é");
        assert!(decode("100%", Part::QueryValue).is_err());
    }
}
