//! Go's spellings of numbers.

use super::Flags;

/// The fewest digits that read back as the magnitude of `number`, and the power of ten of the first.
pub(crate) fn shortest_digits(number: f64) -> (String, i32) {
    digits_of(&format!("{:e}", number.abs()))
}

/// Rust's formatting takes no precision above `u16::MAX`, and a float has fewer digits than this.
const MOST_DIGITS: usize = 1100;

fn rounded_digits(number: f64, count: usize) -> (String, i32) {
    let (digits, exponent) = digits_of(&format!("{:.*e}", count.min(MOST_DIGITS) - 1, number.abs()));
    (digits + &"0".repeat(count.saturating_sub(MOST_DIGITS)), exponent)
}

fn digits_of(scientific: &str) -> (String, i32) {
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or((scientific, "0"));
    (mantissa.replace('.', ""), exponent.parse().unwrap_or(0))
}

fn with_exponent(digits: &str, exponent: i32) -> String {
    let (first, rest) = digits.split_at(1);
    format!("{first}{}{rest}e{exponent:+03}", if rest.is_empty() { "" } else { "." })
}

/// `%g` of the magnitude.
fn general(number: f64, precision: Option<usize>) -> String {
    let (digits, exponent) =
        precision.map_or_else(|| shortest_digits(number), |count| rounded_digits(number, count.max(1)));
    let digits = &digits[..digits.trim_end_matches('0').len().max(1)];
    if exponent < -4 || exponent as isize >= precision.map_or(6, |count| count.max(1)) as isize {
        return with_exponent(digits, exponent);
    }
    match usize::try_from(exponent).map(|exponent| exponent + 1) {
        Ok(whole) if whole >= digits.len() => format!("{digits:0<whole$}"),
        Ok(whole) => format!("{}.{}", &digits[..whole], &digits[whole..]),
        Err(_) => format!("0.{}{digits}", "0".repeat(exponent.unsigned_abs() as usize - 1)),
    }
}

/// The significand and the power of two of its lowest bit.
fn binary_parts(number: f64) -> (u64, i64) {
    let (fraction, exponent) = (number.to_bits() & ((1 << 52) - 1), (number.to_bits() >> 52 & 0x7FF) as i64);
    if exponent == 0 { (fraction, -1074) } else { (fraction | 1 << 52, exponent - 1075) }
}

fn hexadecimal(number: f64, precision: Option<usize>) -> String {
    let (mut bits, mut exponent) = binary_parts(number);
    let shift = bits.leading_zeros() - 11;
    (bits, exponent) = if bits == 0 { (0, 0) } else { (bits << shift, exponent + 52 - i64::from(shift)) };
    if let Some(dropped @ 1..) = precision.map(|kept| 52usize.saturating_sub(kept * 4)) {
        bits = (bits + (1 << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped << dropped;
        if bits >> 53 != 0 {
            (bits, exponent) = (bits >> 1, exponent + 1);
        }
    }
    let mut fraction = format!("{:013x}", bits & ((1 << 52) - 1)).trim_end_matches('0').to_owned();
    fraction += &"0".repeat(precision.unwrap_or(0).saturating_sub(fraction.len()));
    format!("0x{}{}{fraction}p{exponent:+03}", bits >> 52, if fraction.is_empty() { "" } else { "." })
}

/// `#` keeps the point, and zeros up to `significant` digits.
fn with_point(text: &str, significant: usize) -> String {
    let marks: &[char] = if text.starts_with("0x") { &['p'] } else { &['e'] };
    let (mantissa, tail) = text.split_at(text.find(marks).unwrap_or(text.len()));
    let digits = mantissa.chars().filter(|digit| *digit != '.').skip_while(|digit| *digit == '0').count();
    let zeros = "0".repeat(significant.saturating_sub(digits + usize::from(mantissa == "0")));
    format!("{mantissa}{}{zeros}{tail}", if mantissa.contains('.') { "" } else { "." })
}

fn sign(is_negative: bool, flags: Flags) -> &'static str {
    match (is_negative, flags.plus, flags.space) {
        (true, ..) => "-",
        (_, true, _) => "+",
        (_, _, true) => " ",
        _ => "",
    }
}

/// With its sign and any zeros before it, but no spaces. None for a verb that floats lack.
pub(super) fn float(number: f64, verb: char, flags: Flags) -> Option<String> {
    let (sign, precision) = (sign(number.is_sign_negative() && !number.is_nan(), flags), flags.precision);
    let mut text = match verb {
        _ if !"veEfFgGbxX".contains(verb) => return None,
        _ if number.is_nan() => return Some(format!("{sign}NaN")),
        _ if number.is_infinite() => return Some(format!("{}Inf", if sign.is_empty() { "+" } else { sign })),
        'e' | 'E' => {
            let (digits, exponent) = rounded_digits(number, precision.unwrap_or(6) + 1);
            with_exponent(&digits, exponent)
        }
        'f' | 'F' => {
            let places = precision.unwrap_or(6);
            format!("{:.*}{}", places.min(MOST_DIGITS), number.abs(), "0".repeat(places.saturating_sub(MOST_DIGITS)))
        }
        'b' => format!("{}p{:+}", binary_parts(number).0, binary_parts(number).1),
        'x' | 'X' => hexadecimal(number, precision),
        _ => general(number, precision),
    };
    if flags.sharp && verb != 'b' {
        text = with_point(&text, if "vgGx".contains(verb) { precision.unwrap_or(6) } else { 0 });
    }
    if verb.is_ascii_uppercase() {
        text.make_ascii_uppercase();
    }
    let zeros = if flags.zero && !flags.minus { flags.width.saturating_sub(sign.len() + text.len()) } else { 0 };
    Some(if sign.is_empty() && zeros == 0 { text } else { format!("{sign}{}{text}", "0".repeat(zeros)) })
}

/// With its sign and any zeros before it, but no spaces. None for a verb that is no base.
pub(super) fn integer(number: i128, verb: char, flags: Flags) -> Option<String> {
    let (sign, magnitude) = (sign(number < 0, flags), number.unsigned_abs());
    let (digits, prefix) = match verb {
        'd' | 'v' => (magnitude.to_string(), ""),
        'b' => (format!("{magnitude:b}"), "0b"),
        'o' | 'O' => (format!("{magnitude:o}"), "0"),
        'x' => (format!("{magnitude:x}"), "0x"),
        'X' => (format!("{magnitude:X}"), "0X"),
        _ => return None,
    };
    let least = match flags.precision {
        Some(0) if number == 0 => return Some(String::new()),
        Some(least) => least,
        None if flags.zero && !flags.minus => flags.width.saturating_sub(sign.len()),
        None => 0,
    };
    let digits = "0".repeat(least.saturating_sub(digits.len())) + &digits;
    let prefix = if flags.sharp && !(prefix == "0" && digits.starts_with('0')) { prefix } else { "" };
    Some(format!("{sign}{}{prefix}{digits}", if verb == 'O' { "0o" } else { "" }))
}
