//! Go's spellings of numbers and strings, in templates and in `strconv`.

use crate::gotemplate::runes;

/// A constant has no type until it is used.
#[derive(Debug)]
pub(in crate::gotemplate) enum Number {
    Integer(i128),
    /// Written with a point or an exponent. A whole one still fits an integer parameter.
    Float(f64),
    Complex(f64, f64),
}

pub(super) fn number(text: &str) -> Option<Number> {
    if let Some(text) = text.strip_suffix('i') {
        let mut splits = text.match_indices(['+', '-']).map(|(at, _)| text.split_at(at));
        let parts = splits.find_map(|(real, imaginary)| float(real).zip(float(imaginary)));
        return parts.or_else(|| Some((0.0, float(text)?))).map(|(real, imaginary)| Number::Complex(real, imaginary));
    }
    match integer(text) {
        Some(number) => Some(Number::Integer(number)),
        None => float(text).filter(|_| text.contains(['.', 'e', 'E', 'p', 'P'])).map(Number::Float),
    }
}

fn signed(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['+', '-']).unwrap_or(text))
}

/// An underscore may stand only between digits, or after a prefix such as `0x`.
fn without_underscores(text: &str) -> Option<String> {
    let (bytes, is_hexadecimal) = (text.as_bytes(), matches!(text.as_bytes(), [b'0', b'x' | b'X', ..]));
    let is_digit = |byte: &u8| byte.is_ascii_digit() || (is_hexadecimal && byte.is_ascii_hexdigit());
    let is_placed = |at: usize| {
        let follows_prefix = at == 2 && bytes[0] == b'0' && b"xXoObB".contains(&bytes[1]);
        at > 0 && (follows_prefix || is_digit(&bytes[at - 1])) && bytes.get(at + 1).is_some_and(is_digit)
    };
    text.match_indices('_').all(|(at, _)| is_placed(at)).then(|| text.replace('_', ""))
}

/// An integer in any base, from the least `int64` to the greatest `uint64`.
pub(in crate::gotemplate) fn integer(text: &str) -> Option<i128> {
    let (is_negative, text) = signed(text);
    let text = without_underscores(text)?;
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'o' | b'O', ..] => (8, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        [b'0', ..] => (8, &text[..]),
        _ => (10, &text[..]),
    };
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?);
    Some(if is_negative { -magnitude } else { magnitude }).filter(|number| *number >= i64::MIN.into())
}

/// Go's `ParseFloat`, to which a number out of range is an error.
pub(in crate::gotemplate) fn float(text: &str) -> Option<f64> {
    let (is_negative, body) = signed(text);
    let is_word = |word: &str| body.eq_ignore_ascii_case(word);
    let magnitude = if is_word("inf") || is_word("infinity") {
        f64::INFINITY
    } else if is_word("nan") && body == text {
        f64::NAN
    } else {
        let body = without_underscores(body).filter(|body| !body.starts_with(['+', '-']))?.to_ascii_lowercase();
        let read = body.strip_prefix("0x").map_or_else(|| body.parse().ok(), hexadecimal_float);
        read.filter(|number: &f64| number.is_finite())?
    };
    Some(if is_negative { -magnitude } else { magnitude })
}

fn hexadecimal_float(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.split_once('p')?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok().filter(|_| !mantissa.contains('+'))?;
    let exponent = exponent.parse::<i32>().ok()?.saturating_sub(4 * fraction.len() as i32);
    Some(digits as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}

/// The value of a literal in double quotes or backquotes.
pub(super) fn string(literal: &[u8]) -> Option<crate::gotemplate::value::Str> {
    let mut rest = &literal[1..literal.len() - 1];
    if literal[0] == b'`' {
        return Some(runes::replace(rest, b"\r", b"").into());
    }
    if rest.is_ascii() && !rest.contains(&b'\\') {
        return Some(rest.into());
    }
    let mut out = Vec::with_capacity(rest.len());
    while !rest.is_empty() {
        match unit(&mut rest, b'"')? {
            Unit::Byte(byte) => out.push(byte),
            Unit::Rune(rune) => runes::push(&mut out, rune),
        }
    }
    Some(out.into())
}

pub(super) fn character(literal: &[u8]) -> Option<Number> {
    let mut rest = Some(&literal[1..literal.len() - 1]).filter(|inner| !inner.is_empty())?;
    let code = match unit(&mut rest, b'\'')? {
        Unit::Byte(byte) => u32::from(byte),
        Unit::Rune(rune) => u32::from(rune),
    };
    rest.is_empty().then_some(Number::Integer(code.into()))
}

enum Unit {
    Byte(u8),
    Rune(char),
}

/// Takes one character or escape off `rest`.
fn unit(rest: &mut &[u8], quote: u8) -> Option<Unit> {
    let code = |from: usize, to: usize, radix: u32| {
        rest.get(from..to)?.iter().try_fold(0, |code, digit| Some(code * radix + char::from(*digit).to_digit(radix)?))
    };
    let (unit, width) = match **rest {
        [b'\\', b'x', ..] => (Unit::Byte(code(2, 4, 16)? as u8), 4),
        [b'\\', b'0'..=b'7', ..] => (Unit::Byte(code(1, 4, 8)?.try_into().ok()?), 4),
        [b'\\', b'u', ..] => (Unit::Rune(char::from_u32(code(2, 6, 16)?)?), 6),
        [b'\\', b'U', ..] => (Unit::Rune(char::from_u32(code(2, 10, 16)?)?), 10),
        [b'\\', byte, ..] if byte == quote || byte == b'\\' => (Unit::Byte(byte), 2),
        [b'\\', letter, ..] => (Unit::Byte(7 + b"abtnvfr".iter().position(|known| *known == letter)? as u8), 2),
        _ => {
            let (rune, width) = runes::first(rest);
            (Unit::Rune(rune), width)
        }
    };
    *rest = &rest[width..];
    Some(unit)
}
