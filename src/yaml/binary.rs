//! Lets strings carry arbitrary bytes, as `!!binary` values and ytt's strings do.
//!
//! Each byte that is not part of a UTF-8 sequence stands as one of the last 128 private-use characters.

use std::borrow::Cow;

const FIRST: u32 = 0x10_FF00;

pub(crate) fn to_text(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return text.into();
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().filter_map(|byte| char::from_u32(FIRST + u32::from(*byte))));
    }
    text.into()
}

/// The byte that `c` stands for, if it stands for one.
pub(crate) fn stray_byte(c: char) -> Option<u8> {
    u8::try_from(u32::from(c).checked_sub(FIRST)?).ok().filter(|byte| !byte.is_ascii())
}

pub(super) fn is_binary(text: &str) -> bool {
    // Every character that stands for a byte starts with this one.
    text.as_bytes().contains(&0xF4) && text.chars().any(|c| stray_byte(c).is_some())
}

pub(crate) fn to_bytes(text: &str) -> Cow<'_, [u8]> {
    if !is_binary(text) {
        return text.as_bytes().into();
    }
    let mut bytes = Vec::with_capacity(text.len());
    for c in text.chars() {
        match stray_byte(c) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    bytes.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_survive_a_round_trip() {
        let bytes: Vec<u8> = (0..=255).chain("é😀".bytes()).chain([0xF0, 0x9F]).collect();
        assert_eq!(to_bytes(&to_text(&bytes)), bytes);
    }
}
