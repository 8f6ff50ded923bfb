//! Reads string and number literals as ytt does, and rewrites them for the `starlark` crate.

use num_bigint::BigUint;

use crate::yaml::binary;

/// The value and length of the string literal that starts `code`.
pub(super) fn string(code: &str) -> Result<(String, usize), String> {
    let bytes = code.as_bytes();
    let raw = code.starts_with('r');
    let opening = &bytes[usize::from(raw)..];
    let quote = &opening[..if opening.starts_with(b"\"\"\"") || opening.starts_with(b"'''") { 3 } else { 1 }];
    let mut at = usize::from(raw) + quote.len();
    let mut value = Vec::new();
    while !bytes[at..].starts_with(quote) {
        at += match bytes[at..] {
            [] | [b'\\'] => return Err("this string is never closed".to_owned()),
            [b'\n' | b'\r', ..] if quote.len() == 1 => return Err("this string is not closed on its line".to_owned()),
            [b'\r', b'\n', ..] => 1,
            [b'\\', next, ..] if raw => {
                value.extend([b'\\', next]);
                2
            }
            [b'\\', ref escaped @ ..] => 1 + unescape(escaped, &mut value)?,
            [byte, ..] => {
                value.push(byte);
                1
            }
        };
    }
    Ok((binary::to_text(&value).into_owned(), at + quote.len()))
}

/// Decodes what follows a backslash, and returns its length. An unknown escape stays as it was typed.
fn unescape(escaped: &[u8], value: &mut Vec<u8>) -> Result<usize, String> {
    let coded = |digits: &[u8], radix| {
        u8::from_str_radix(str::from_utf8(digits).ok().filter(|digits| !digits.starts_with('+'))?, radix).ok()
    };
    let (byte, length) = match escaped {
        [b'\n', ..] => return Ok(1),
        [b'\r', b'\n', ..] => return Ok(2),
        [b'a', ..] => (Some(7), 1),
        [b'b', ..] => (Some(8), 1),
        [b't', ..] => (Some(b'\t'), 1),
        [b'n', ..] => (Some(b'\n'), 1),
        [b'v', ..] => (Some(11), 1),
        [b'f', ..] => (Some(12), 1),
        [b'r', ..] => (Some(b'\r'), 1),
        [byte @ (b'\\' | b'\'' | b'"'), ..] => (Some(*byte), 1),
        [b'x', ..] => (escaped.get(1..3).and_then(|digits| coded(digits, 16)), 3),
        [b'0'..=b'7', ..] => {
            let length = escaped.iter().take(3).take_while(|byte| matches!(byte, b'0'..=b'7')).count();
            (coded(&escaped[..length], 8), length)
        }
        _ => (Some(b'\\'), 0),
    };
    value.push(byte.ok_or("an escape in this string does not give a byte")?);
    Ok(length)
}

/// The rewritten text and the length of the number that starts `code`.
pub(super) fn number(code: &str) -> Result<(String, usize), String> {
    let bytes = code.as_bytes();
    let digits_end = |from: usize, radix| from + code[from..].chars().take_while(|c| c.is_digit(radix)).count();
    let integer = |from: usize, radix| {
        let end = digits_end(from, radix);
        let value = BigUint::parse_bytes(&bytes[from..end], radix).ok_or("this number has no digits")?;
        Ok((value.to_string(), end))
    };
    match bytes {
        [b'0', b'x' | b'X', ..] => return integer(2, 16),
        [b'0', b'o' | b'O', ..] => return integer(2, 8),
        [b'0', b'b' | b'B', ..] => return integer(2, 2),
        _ => {}
    }
    let whole = digits_end(0, 10);
    let mut end = if bytes.get(whole) == Some(&b'.') { digits_end(whole + 1, 10) } else { whole };
    match bytes[end..] {
        [b'e' | b'E', b'+' | b'-', ..] => end = digits_end(end + 2, 10),
        [b'e' | b'E', ..] => end = digits_end(end + 1, 10),
        _ => {}
    }
    if end > whole {
        let value = code[..end].parse::<f64>().ok().filter(|value| value.is_finite());
        return Ok((format!("{:e}", value.ok_or("this is not a valid float")?), end));
    }
    if code.starts_with('0') && bytes[..end].iter().any(|digit| *digit != b'0') {
        return Err("an integer cannot start with 0; an octal one starts with 0o".to_owned());
    }
    integer(0, 10)
}

/// A literal for `text` that fits on one line.
pub(super) fn quote(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len() + 2);
    quoted.push('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            _ if c.is_ascii_control() => quoted.push_str(&format!("\\x{:02x}", u32::from(c))),
            _ => quoted.push(c),
        }
    }
    quoted.push('"');
    quoted
}
