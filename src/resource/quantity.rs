//! Kubernetes' quantities, such as `250m` and `1.5Gi`.

use crate::yaml::{Node, Value};

/// The finest parts of one unit.
pub(crate) const NANOS: i128 = 1_000_000_000;

const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Quantity {
    /// Rounded away from zero. It saturates.
    pub nanos: i128,
    pub notation: Notation,
    /// It was written as a short whole number, with no suffix below one.
    pub is_plain: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Notation {
    Decimal,
    Binary,
    Exponent,
}

impl Quantity {
    pub fn of(node: &Node) -> Option<Self> {
        match &node.value {
            Value::Str(text) => Self::parse(text.trim()),
            Value::Int(_) | Value::UInt(_) | Value::Float(_) => Self::parse(&node.scalar_text()?),
            _ => None,
        }
    }

    pub fn parse(text: &str) -> Option<Self> {
        let digits = |text| str::split_at(text, text.bytes().take_while(u8::is_ascii_digit).count());
        let (whole, rest) = digits(text.strip_prefix(['+', '-']).unwrap_or(text));
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), digits);
        let position = |units: &[&str]| units.iter().position(|unit| *unit == suffix);
        let (notation, power, doublings) = match (position(&DECIMAL), position(&BINARY)) {
            _ if text.is_empty() => return None,
            (Some(position), _) => (Notation::Decimal, 3 * position as i64 - 9, 0),
            (_, Some(position)) => (Notation::Binary, 0, 10 * position),
            _ => (Notation::Exponent, suffix.strip_prefix(['e', 'E'])?.parse().ok()?, 0),
        };
        let is_plain = fraction.is_empty() && power >= 0 && whole.len() + doublings * 3 / 10 < 14;
        // Further digits are below the finest part, unless an exponent raises them.
        let fraction = &fraction[..fraction.len().min(18)];
        let append = |number: u128, digit: u8| number.saturating_mul(10).saturating_add(u128::from(digit - b'0'));
        let number = whole.bytes().chain(fraction.bytes()).fold(0, append).saturating_mul(1 << doublings);
        let power = power.clamp(-99, 99) + 9 - fraction.len() as i64;
        let factor = 10u128.saturating_pow(power.unsigned_abs() as u32);
        let size = if power < 0 { number.div_ceil(factor) } else { number.saturating_mul(factor) };
        // The server caps a binary quantity.
        let most = if notation == Notation::Binary { i128::from(i64::MAX) * NANOS } else { i128::MAX };
        let size = i128::try_from(size).unwrap_or(most).min(most);
        Some(Self { nanos: if text.starts_with('-') { -size } else { size }, notation, is_plain })
    }

    /// Whether it is too large for `nanos` to be exact.
    pub fn is_huge(&self) -> bool {
        self.nanos.unsigned_abs() >= i128::MAX.unsigned_abs()
    }

    /// In thousandths, rounded up, as the server keeps a resource's amount.
    pub fn millis(&self) -> i128 {
        self.nanos.signum() * self.nanos.unsigned_abs().div_ceil(1_000_000) as i128
    }

    /// The text that the server writes for it. `None` where that depends on more than the amount.
    pub fn canonical(&self) -> Option<String> {
        if self.notation == Notation::Exponent || self.is_huge() || self.nanos % 1_000_000 != 0 {
            return None;
        }
        let is_binary =
            self.notation == Notation::Binary && self.nanos % NANOS == 0 && self.nanos.abs() >= 1024 * NANOS;
        let (mut number, base, units) =
            if is_binary { (self.nanos / NANOS, 1024, &BINARY[..]) } else { (self.nanos, 1000, &DECIMAL[..]) };
        for unit in units {
            match number {
                0 => return Some("0".to_owned()),
                _ if number % base != 0 => return Some(format!("{number}{unit}")),
                _ => number /= base,
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_are_written_in_their_largest_whole_unit() {
        let pairs =
            [("1000m", "1"), ("0.5", "500m"), ("1.5Gi", "1536Mi"), ("1024Mi", "1Gi"), ("2000", "2k"), ("0Gi", "0")];
        for (written, canonical) in pairs {
            assert_eq!(Quantity::parse(written).unwrap().canonical().unwrap(), canonical);
        }
    }

    #[test]
    fn extreme_amounts_round_up_or_saturate() {
        assert_eq!(Quantity::parse("-1e-30").unwrap().nanos, -1);
        assert!(Quantity::parse("9e9999").unwrap().is_huge());
        assert_eq!(Quantity::parse("99Ei").unwrap().nanos, i128::from(i64::MAX) * NANOS);
    }

    #[test]
    fn only_known_suffixes_are_read() {
        assert!(["1", "+.5", "1.5Gi", "12e-3", "100m", "1E"].iter().all(|text| Quantity::parse(text).is_some()));
        assert!(["", "1GB", "1 Gi", "1K", "1.2.3", "1gi"].iter().all(|text| Quantity::parse(text).is_none()));
    }
}
