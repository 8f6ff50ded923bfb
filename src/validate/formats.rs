//! The forms of text and numbers that the API server insists on.

use super::place::Place;
use crate::diagnostic::{Code, Diagnostic};
use crate::yaml::Value;

#[derive(Clone, Copy)]
pub(super) enum Format {
    Int32,
    Int64,
    Base64,
    DateTime,
    Quantity,
}

impl Format {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "int32" => Some(Self::Int32),
            "int64" => Some(Self::Int64),
            "byte" => Some(Self::Base64),
            "date-time" => Some(Self::DateTime),
            _ => None,
        }
    }

    pub fn check(self, place: &Place) -> Option<Diagnostic> {
        let beyond = |bits: i32| {
            let limit = 2f64.powi(bits - 1);
            match place.node.value {
                Value::Int(number) => bits == 32 && i32::try_from(number).is_err(),
                Value::Float(number) => !(-limit..limit).contains(&number),
                Value::UInt(_) => true,
                _ => false,
            }
        };
        let fails = |test: fn(&str) -> bool| place.node.as_str().is_some_and(|text| !test(text));
        match self {
            Self::Int32 => beyond(32).then(|| place.invalid("an integer of 32 bits")),
            Self::Int64 => beyond(64).then(|| place.invalid("an integer of 64 bits")),
            // Text that should have been encoded is most likely a password, marked or not.
            Self::Base64 => fails(is_base64).then(|| {
                place
                    .problem(Code::InvalidValue, "must be base64, but is other text")
                    .with_hint("encode it, with padding; a Secret takes plain text under `stringData`")
            }),
            Self::DateTime => fails(is_date_time).then(|| place.invalid("a time like `2030-01-31T12:00:00Z`")),
            Self::Quantity => fails(is_quantity).then(|| {
                place.invalid("a quantity").with_hint("write a number and a suffix, like `250m`, `1.5Gi` or `500M`")
            }),
        }
    }
}

fn is_base64(text: &str) -> bool {
    let symbols = || text.bytes().filter(|byte| !matches!(byte, b'\r' | b'\n'));
    let is_digit = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/');
    let digits = symbols().take_while(is_digit).count();
    let padding = (4 - digits % 4) % 4;
    padding <= 2 && symbols().skip(digits).eq(std::iter::repeat_n(b'=', padding))
}

fn is_date_time(text: &str) -> bool {
    let fits = |text: &str, form: &str| {
        let same = |(found, wanted): (u8, u8)| match wanted {
            b'0' => found.is_ascii_digit(),
            _ => found.eq_ignore_ascii_case(&wanted),
        };
        text.len() == form.len() && text.bytes().zip(form.bytes()).all(same)
    };
    let Some((start, rest)) = text.split_at_checked(19) else { return false };
    let zone = rest.strip_prefix(['.', ',']).map_or(rest, |rest| rest.trim_start_matches(|c: char| c.is_ascii_digit()));
    fits(start, "0000-00-00T00:00:00") && ["Z", "+00:00", "-00:00"].iter().any(|form| fits(zone, form))
}

fn is_quantity(text: &str) -> bool {
    let after_digits = |text| str::trim_start_matches(text, |c: char| c.is_ascii_digit());
    let text = text.trim();
    let rest = after_digits(text.strip_prefix(['+', '-']).unwrap_or(text));
    let suffix = rest.strip_prefix('.').map_or(rest, after_digits);
    let units = ["", "n", "u", "m", "k", "M", "G", "T", "P", "E", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
    let is_exponent = || suffix.strip_prefix(['e', 'E']).is_some_and(|power| power.parse::<i64>().is_ok());
    !text.is_empty() && (units.contains(&suffix) || is_exponent())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn divides(test: fn(&str) -> bool, good: &[&str], bad: &[&str]) {
        assert_eq!(good.iter().find(|text| !test(text)), None);
        assert_eq!(bad.iter().find(|text| test(text)), None);
    }

    #[test]
    fn text_formats() {
        divides(is_base64, &["", "YQ==", "YWI=\n", "YW\r\nJj"], &["YQ", "YQ=", "Y", "a b=", "YQ==YQ==", "-_-_"]);
        divides(is_quantity, &["1", "+.5", "1.5Gi", "12e-3", "100m", "1E"], &["", "1GB", "1 Gi", "1K", "1.2.3", "1gi"]);
        divides(
            is_date_time,
            &["2030-01-31T12:00:00Z", "2030-01-31T12:00:00.25-05:00"],
            &["2030-01-31", "2030-01-31 12:00:00Z", "2030-01-31T12:00:00", "2030-01-31T12:00:0é"],
        );
    }
}
