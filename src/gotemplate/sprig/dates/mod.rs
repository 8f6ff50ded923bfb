//! Dates and durations. Where Sprig gets no time that it knows, it takes the present.

mod duration;
mod layout;
mod parse;
mod time;

use jiff::tz::{TimeZone, TimeZoneDatabase};
use jiff::{SignedDuration, Timestamp};
use time::TIME;
pub(crate) use time::Time;

use crate::gotemplate::Param::{Any, Of, Str};
use crate::gotemplate::value::{Value, types};
use crate::gotemplate::{EffectKind, Function, Result, Run, function, or_else};

const HTML_DATE: &[u8] = b"2006-01-02";

pub(super) static FUNCTIONS: &[Function] = &[
    function("now", &[], |run, _| Ok(Time::new(now(run)?, run.host.time_zone()).into())),
    function("date", &[Str, Any], |run, a| format(run, a[0].str(), &a[1], "Local")),
    function("dateInZone date_in_zone", &[Str, Any, Str], |run, a| format(run, a[0].str(), &a[1], &a[2].str().lossy())),
    function("htmlDate", &[Any], |run, a| format(run, HTML_DATE, &a[0], "Local")),
    function("htmlDateInZone", &[Any, Str], |run, a| format(run, HTML_DATE, &a[0], &a[1].str().lossy())),
    function("dateModify date_modify", &[Str, Of(&TIME)], |run, a| or_else(modify(run, a), |_| a[1].clone())),
    function("mustDateModify must_date_modify", &[Str, Of(&TIME)], modify),
    function("toDate", &[Str, Str], |run, a| or_else(to_date(run, a), |_| Time::zero().into())),
    function("mustToDate", &[Str, Str], to_date),
    function("unixEpoch", &[Of(&TIME)], |_, a| Ok(a[0].downcast::<Time>()?.unix(1_000_000_000).to_string().into())),
    function("ago", &[Any], |run, a| Ok(duration::text(duration::round(since(run, &a[0])?, duration::SECOND)).into())),
    function("duration", &[Any], |_, a| {
        let seconds = match &a[0] {
            Value::Str(text) => super::numbers::saturated(&text.lossy()),
            other => int64(other),
        };
        Ok(duration::text(seconds.wrapping_mul(duration::SECOND)).into())
    }),
    function("durationRound", &[Any], |run, a| {
        let nanoseconds = match &a[0] {
            Value::Str(text) => duration::parse(&text.lossy()).unwrap_or(0),
            time if *time.of() == TIME => since(run, time)?,
            other => int64(other),
        };
        Ok(duration::largest_unit(nanoseconds).into())
    }),
];

fn int64(value: &Value) -> i64 {
    if *value.of() == types::INT64 { value.integer() } else { 0 }
}

pub(super) fn now(run: &mut Run) -> Result<Timestamp> {
    run.effect(EffectKind::Clock).map(|call| run.host.now(call))
}

fn instant(run: &mut Run, value: &Value) -> Result<Timestamp> {
    match value {
        Value::Int(seconds, of) if **of == types::INT || **of == types::INT64 => {
            Timestamp::from_second(*seconds).map_err(time::out_of_range)
        }
        _ if *value.of() == TIME => Ok(value.downcast::<Time>()?.at),
        _ => now(run),
    }
}

fn since(run: &mut Run, value: &Value) -> Result<i64> {
    let then = instant(run, value)?;
    Ok(duration::between(then, now(run)?))
}

fn format(run: &mut Run, layout: &[u8], date: &Value, zone: &str) -> Result<Value> {
    let zone = match zone {
        "Local" => run.host.time_zone(),
        name => TimeZoneDatabase::bundled()
            .get(name)
            .ok()
            .filter(|zone| zone.iana_name() == Some(name))
            .unwrap_or(TimeZone::UTC),
    };
    run.budget.step(layout.len())?;
    Ok(layout::format(&Time::new(instant(run, date)?, zone), layout).into())
}

fn modify(_: &mut Run, a: &[Value]) -> Result<Value> {
    let change =
        duration::parse(&a[0].str().lossy()).ok_or_else(|| format!("time: invalid duration {:?}", a[0].str()))?;
    a[1].downcast::<Time>()?.plus(SignedDuration::from_nanos(change))
}

fn to_date(run: &mut Run, a: &[Value]) -> Result<Value> {
    let time = parse::parse(a[0].str(), a[1].str(), run.host.time_zone());
    time.map(Value::from).ok_or_else(|| format!("cannot parse {:?} as {:?}", a[1].str(), a[0].str()).into())
}
