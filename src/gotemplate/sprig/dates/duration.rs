//! Go's `time.Duration`, which counts nanoseconds.

use jiff::Timestamp;

use crate::gotemplate::function;
use crate::gotemplate::value::{Kind, Type, Value};

pub(super) const SECOND: i64 = 1_000_000_000;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;

pub(super) static DURATION: Type = Type::new("time.Duration", Kind::Int64).with_text(text).with_methods(&[
    function("String", &[], |_, a| Ok(text(a[0].integer()).into())),
    function("Hours", &[], |_, a| Ok(in_units(&a[0], HOUR))),
    function("Minutes", &[], |_, a| Ok(in_units(&a[0], MINUTE))),
    function("Seconds", &[], |_, a| Ok(in_units(&a[0], SECOND))),
    function("Milliseconds", &[], |_, a| Ok(Value::int64(a[0].integer() / 1_000_000))),
    function("Microseconds", &[], |_, a| Ok(Value::int64(a[0].integer() / 1000))),
    function("Nanoseconds", &[], |_, a| Ok(Value::int64(a[0].integer()))),
    function("Abs", &[], |_, a| Ok(Value::Int(a[0].integer().saturating_abs(), a[0].of()))),
]);

fn in_units(duration: &Value, unit: i64) -> Value {
    ((duration.integer() / unit) as f64 + (duration.integer() % unit) as f64 / unit as f64).into()
}

fn saturated(nanoseconds: i128) -> i64 {
    nanoseconds.clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

pub(super) fn between(earlier: Timestamp, later: Timestamp) -> i64 {
    saturated(later.as_nanosecond() - earlier.as_nanosecond())
}

/// Half goes away from zero.
pub(super) fn round(duration: i64, unit: i64) -> i64 {
    let (duration, unit) = (i128::from(duration), i128::from(unit));
    saturated((duration + duration.signum() * (unit / 2)) / unit * unit)
}

pub(super) fn text(duration: i64) -> String {
    let (sign, total) = (if duration < 0 { "-" } else { "" }, duration.unsigned_abs());
    let decimal = |amount: u64, places: usize| {
        let unit = 10u64.pow(places as u32);
        format!("{}.{:0places$}", amount / unit, amount % unit).trim_end_matches('0').trim_end_matches('.').to_owned()
    };
    let (minutes, seconds) = (total / MINUTE as u64, decimal(total % MINUTE as u64, 9));
    match (total, minutes) {
        (1..1000, _) => format!("{sign}{total}ns"),
        (1000..1_000_000, _) => format!("{sign}{}µs", decimal(total, 3)),
        (1_000_000..1_000_000_000, _) => format!("{sign}{}ms", decimal(total, 6)),
        (_, 0) => format!("{sign}{seconds}s"),
        (_, 1..60) => format!("{sign}{minutes}m{seconds}s"),
        _ => format!("{sign}{}h{}m{seconds}s", minutes / 60, minutes % 60),
    }
}

pub(super) fn largest_unit(duration: i64) -> String {
    let units = [(365 * DAY, "y"), (30 * DAY, "mo"), (DAY, "d"), (HOUR, "h"), (MINUTE, "m"), (SECOND, "s")];
    let unit = units.into_iter().find(|(unit, _)| duration.saturating_abs() > *unit);
    unit.map_or_else(|| "0s".to_owned(), |(unit, name)| format!("{}{name}", duration.saturating_abs() / unit))
}

/// Text such as `-1.5h30m`.
pub(super) fn parse(text: &str) -> Option<i64> {
    let (mut rest, mut total) = (text.strip_prefix(['+', '-']).filter(|_| text.len() > 1).unwrap_or(text), 0i128);
    if rest == "0" || rest.is_empty() {
        return rest.parse().ok();
    }
    let is_numeric = |next: char| next == '.' || next.is_ascii_digit();
    while !rest.is_empty() {
        let (number, after) = rest.split_at(rest.find(|next| !is_numeric(next))?);
        let name;
        (name, rest) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        let unit = match name {
            "ns" => 1,
            "us" | "µs" | "μs" => 1000,
            "ms" => 1_000_000,
            "s" => SECOND,
            "m" => MINUTE,
            "h" => HOUR,
            _ => return None,
        };
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        if whole.len() + fraction.len() == 0 || fraction.contains('.') {
            return None;
        }
        let (digits, fraction) =
            (|text: &str| format!("0{text}").parse::<u64>().ok(), &fraction[..fraction.len().min(18)]);
        let part = digits(fraction)? as f64 * (unit as f64 / 10f64.powi(fraction.len() as i32));
        total = total.checked_add(i128::from(digits(whole)?) * i128::from(unit) + part as i128)?;
    }
    if text.starts_with('-') { -total } else { total }.try_into().ok()
}
