//! Timestamps and durations.

use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone, TimeZoneDatabase};

use crate::cel::outcome::{Budget, Outcome, Stop};
use crate::cel::value::Value;
use crate::go::duration;
use crate::resource::forms::Form;

pub(super) const SIGNATURES: &str = "timestamp:1 duration:1 .getFullYear:12 .getMonth:12 .getDayOfYear:12 \
    .getDayOfMonth:12 .getDate:12 .getDayOfWeek:12 .getHours:12 .getMinutes:12 .getSeconds:12 .getMilliseconds:12";

/// The steps for finding a time zone.
const ZONE_COST: usize = 100;

pub(super) fn call(name: &str, args: &[Value], budget: &mut Budget) -> Outcome {
    Ok(match (name, args) {
        ("timestamp", [time @ Value::Timestamp(_)]) | ("duration", [time @ Value::Duration(_)]) => time.clone(),
        ("timestamp", [Value::Str(text)]) if !Form::DateTime.admits(text) => {
            return Err(Stop::error("a string is not a time"));
        }
        ("timestamp", [Value::Str(text)]) => text.parse().map_or(Value::Unknown, Value::Timestamp),
        ("timestamp", [Value::Int(seconds)]) => {
            Timestamp::from_second(*seconds).map_or(Value::Unknown, Value::Timestamp)
        }
        ("duration", [Value::Str(text)]) => {
            Value::Duration(duration::parse(text).ok_or(Stop::error("a string is not a duration"))?)
        }
        ("duration", [Value::Int(_)]) => Value::Unknown,
        ("getHours", [Value::Duration(nanos)]) => Value::Int(nanos / duration::HOUR),
        ("getMinutes", [Value::Duration(nanos)]) => Value::Int(nanos / duration::MINUTE),
        ("getSeconds", [Value::Duration(nanos)]) => Value::Int(nanos / duration::SECOND),
        ("getMilliseconds", [Value::Duration(nanos)]) => Value::Int(nanos / 1_000_000),
        (_, [Value::Timestamp(time)]) => part(name, *time, &TimeZone::UTC)?,
        (_, [Value::Timestamp(time), Value::Str(zone)]) => {
            budget.spend(ZONE_COST)?;
            part(name, *time, &time_zone(zone).ok_or(Stop::Unknown)?)?
        }
        _ => return Err(Stop::MISMATCH),
    })
}

/// A name, or an offset like `-08:00`.
fn time_zone(text: &str) -> Option<TimeZone> {
    let Some((hours, minutes)) = text.split_once(':') else {
        // The database ignores the case of a name, and the server does not.
        return TimeZoneDatabase::bundled().get(text).ok().filter(|zone| zone.iana_name() == Some(text));
    };
    let (hours, minutes) = (i32::from(hours.parse::<i8>().ok()?), i32::from(minutes.parse::<u8>().ok()?));
    let minutes = hours * 60 + if text.starts_with('-') { -minutes } else { minutes };
    Offset::from_seconds(minutes * 60).ok().map(TimeZone::fixed)
}

fn part(name: &str, time: Timestamp, zone: &TimeZone) -> Outcome {
    let local = zone.to_datetime(time);
    Ok(Value::Int(match name {
        "getFullYear" => local.year().into(),
        "getMonth" => (local.month() - 1).into(),
        "getDayOfYear" => (local.day_of_year() - 1).into(),
        "getDayOfMonth" => (local.day() - 1).into(),
        "getDate" => local.day().into(),
        "getDayOfWeek" => local.weekday().to_sunday_zero_offset().into(),
        "getHours" => local.hour().into(),
        "getMinutes" => local.minute().into(),
        "getSeconds" => local.second().into(),
        "getMilliseconds" => local.millisecond().into(),
        _ => return Err(Stop::MISMATCH),
    }))
}
