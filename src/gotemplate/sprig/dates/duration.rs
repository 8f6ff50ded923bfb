//! Go's `time.Duration`, which counts nanoseconds.

use jiff::Timestamp;

use crate::go::duration::{HOUR, MINUTE};
pub(super) use crate::go::duration::{SECOND, parse};
use crate::gotemplate::function;
use crate::gotemplate::value::{Kind, Type, Value};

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
