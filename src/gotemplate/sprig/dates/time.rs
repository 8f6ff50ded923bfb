//! Go's `time.Time` and its methods.

use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};

use super::duration::{self, DURATION};
use super::layout::{self, MONTHS, WEEKDAYS};
use crate::gotemplate::Param::{Int, Of, Str};
use crate::gotemplate::value::{Kind, Object, Type, Value};
use crate::gotemplate::{Error, Function, Result, function};

/// Go's zero time, the first second of the year 1.
const ZERO: Timestamp = Timestamp::constant(-62_135_596_800, 0);

#[derive(Clone)]
pub(crate) struct Time {
    pub(super) at: Timestamp,
    zone: TimeZone,
    /// The name of a zone that is only an offset. It may be empty.
    zone_name: Option<String>,
}

pub(super) static TIME: Type = Type::new("time.Time", Kind::Struct).with_methods(&METHODS);
static MONTH: Type =
    Type::new("time.Month", Kind::Int).with_text(|month| MONTHS[(month + 11) as usize % 12].into()).with_methods(NAMED);
static WEEKDAY: Type =
    Type::new("time.Weekday", Kind::Int).with_text(|day| WEEKDAYS[day as usize % 7].into()).with_methods(NAMED);
const NAMED: &[Function] =
    &[function("String", &[], |run, a| crate::gotemplate::fmt::to_text(&a[0], &run.budget).map(Value::Str))];

static METHODS: [Function; 27] = [
    function("String", &[], |_, a| Ok(time(a)?.text().unwrap_or_default().into())),
    function("Format", &[Str], |_, a| Ok(layout::format(time(a)?, a[1].str()).into())),
    function("Unix", &[], |_, a| Ok(Value::int64(time(a)?.unix(1_000_000_000)))),
    function("UnixMilli", &[], |_, a| Ok(Value::int64(time(a)?.unix(1_000_000)))),
    function("UnixMicro", &[], |_, a| Ok(Value::int64(time(a)?.unix(1000)))),
    function("UnixNano", &[], |_, a| Ok(Value::int64(time(a)?.unix(1)))),
    function("Year", &[], |_, a| Ok(Value::int(time(a)?.civil().year().into()))),
    function("Month", &[], |_, a| Ok(Value::Int(time(a)?.civil().month().into(), &MONTH))),
    function("Day", &[], |_, a| Ok(Value::int(time(a)?.civil().day().into()))),
    function("YearDay", &[], |_, a| Ok(Value::int(time(a)?.civil().day_of_year().into()))),
    function("Weekday", &[], |_, a| {
        Ok(Value::Int(time(a)?.civil().weekday().to_sunday_zero_offset().into(), &WEEKDAY))
    }),
    function("Hour", &[], |_, a| Ok(Value::int(time(a)?.civil().hour().into()))),
    function("Minute", &[], |_, a| Ok(Value::int(time(a)?.civil().minute().into()))),
    function("Second", &[], |_, a| Ok(Value::int(time(a)?.civil().second().into()))),
    function("Nanosecond", &[], |_, a| Ok(Value::int(time(a)?.civil().subsec_nanosecond().into()))),
    function("IsZero", &[], |_, a| Ok((time(a)?.at == ZERO).into())),
    function("UTC", &[], |_, a| Ok(Time::new(time(a)?.at, TimeZone::UTC).into())),
    function("Local", &[], |run, a| Ok(Time::new(time(a)?.at, run.host.time_zone()).into())),
    function("Before", &[Of(&TIME)], |_, a| Ok((time(a)?.at < time(&a[1..])?.at).into())),
    function("After", &[Of(&TIME)], |_, a| Ok((time(a)?.at > time(&a[1..])?.at).into())),
    function("Equal", &[Of(&TIME)], |_, a| Ok((time(a)?.at == time(&a[1..])?.at).into())),
    function("Compare", &[Of(&TIME)], |_, a| Ok(Value::int(time(a)?.at.cmp(&time(&a[1..])?.at) as i64))),
    function("Sub", &[Of(&TIME)], |_, a| Ok(Value::Int(duration::between(time(&a[1..])?.at, time(a)?.at), &DURATION))),
    function("Add", &[Of(&DURATION)], |_, a| time(a)?.plus(SignedDuration::from_nanos(a[1].integer()))),
    function("AddDate", &[Int, Int, Int], |_, a| time(a)?.plus_date(a[1].integer(), a[2].integer(), a[3].integer())),
    function("Truncate", &[Of(&DURATION)], |_, a| time(a)?.snapped(a[1].integer(), 0)),
    function("Round", &[Of(&DURATION)], |_, a| time(a)?.snapped(a[1].integer(), a[1].integer() / 2)),
];

fn time(a: &[Value]) -> Result<&Time> {
    a[0].downcast()
}

pub(super) fn out_of_range<E>(_: E) -> Error {
    "the time is outside the years -9999 to 9999".into()
}

impl Time {
    pub(super) fn new(at: Timestamp, zone: TimeZone) -> Self {
        Self { at, zone, zone_name: None }
    }

    /// In a zone that is `seconds` east of UTC.
    pub fn at_offset(civil: DateTime, seconds: i32, zone_name: &str) -> Option<Self> {
        let offset = Offset::from_seconds(seconds).ok()?;
        Some(Self {
            at: offset.to_timestamp(civil).ok()?,
            zone: TimeZone::fixed(offset),
            zone_name: Some(zone_name.to_owned()),
        })
    }

    /// A reading of the clock that a change of offset skips or repeats is settled as Go settles it.
    pub(super) fn in_zone(civil: DateTime, zone: TimeZone) -> Option<Self> {
        let guess = zone.to_offset(Offset::UTC.to_timestamp(civil).ok()?).to_timestamp(civil).ok()?;
        Some(Self::new(zone.to_offset(guess).to_timestamp(civil).ok()?, zone))
    }

    pub(super) fn zero() -> Self {
        Self::new(ZERO, TimeZone::UTC)
    }

    pub(super) fn civil(&self) -> DateTime {
        self.zone.to_datetime(self.at)
    }

    pub(super) fn offset(&self) -> i32 {
        self.zone.to_offset(self.at).seconds()
    }

    pub fn zone_name(&self) -> String {
        self.zone_name.clone().unwrap_or_else(|| self.zone.to_offset_info(self.at).abbreviation().to_owned())
    }

    pub fn format(&self, layout: &str) -> String {
        String::from_utf8_lossy(&layout::format(self, layout.as_bytes())).into_owned()
    }

    /// Since 1970, in units of so many nanoseconds.
    pub(super) fn unix(&self, unit: i128) -> i64 {
        self.at.as_nanosecond().div_euclid(unit) as i64
    }

    pub(super) fn plus(&self, duration: SignedDuration) -> Result<Value> {
        Ok(Self { at: self.at.checked_add(duration).map_err(out_of_range)?, ..self.clone() }.into())
    }

    /// Days that the month lacks run on into the next.
    fn plus_date(&self, years: i64, months: i64, days: i64) -> Result<Value> {
        let civil = self.civil();
        let moved = || {
            let months = jiff::Span::new().try_months(years.checked_mul(12)?.checked_add(months)?).ok()?;
            let days = jiff::Span::new().try_days(days.checked_add(i64::from(civil.day()) - 1)?).ok()?;
            Self::in_zone(civil.first_of_month().checked_add(months).ok()?.checked_add(days).ok()?, self.zone.clone())
        };
        Ok(Self { zone_name: self.zone_name.clone(), ..moved().ok_or_else(|| out_of_range(()))? }.into())
    }

    /// The last multiple of `unit` since the zero time that is at most `ahead` later.
    fn snapped(&self, unit: i64, ahead: i64) -> Result<Value> {
        let (unit, ahead) = (i128::from(unit.max(1)), ahead.max(0));
        let over = (self.at.as_nanosecond() - ZERO.as_nanosecond() + i128::from(ahead)).rem_euclid(unit);
        self.plus(SignedDuration::from_nanos(ahead - over as i64))
    }
}

impl Object for Time {
    fn of(&self) -> &'static Type {
        &TIME
    }

    fn text(&self) -> Option<String> {
        Some(self.format("2006-01-02 15:04:05.999999999 -0700 MST"))
    }

    fn marshalled(&self) -> Option<String> {
        Some(self.format("2006-01-02T15:04:05.999999999Z07:00"))
    }
}

impl From<Time> for Value {
    fn from(time: Time) -> Self {
        Self::object(time)
    }
}
