//! Reads a time by a layout.

use jiff::civil::{self, Date};
use jiff::tz::TimeZone;

use super::Time;
use super::layout::{self, MONTHS, Piece, WEEKDAYS};

#[derive(Default)]
struct Reader<'a> {
    rest: &'a [u8],
    year: i32,
    month: Option<i32>,
    day: Option<i32>,
    day_of_year: Option<i32>,
    /// Hour, minute, second and nanosecond.
    clock: [i32; 4],
    is_afternoon: Option<bool>,
    is_utc: bool,
    offset: Option<i32>,
    zone_name: String,
}

pub(super) fn parse(layout: &[u8], text: &[u8], local: TimeZone) -> Option<Time> {
    let (mut reader, mut pieces) = (Reader { rest: text, ..Reader::default() }, layout::pieces(layout).peekable());
    while let Some(piece) = pieces.next() {
        match piece {
            Piece::Literal(b' ') => {
                while pieces.next_if(|next| matches!(next, Piece::Literal(b' '))).is_some() {}
                (reader.rest.is_empty() || reader.eat(b" ")).then_some(())?;
                while reader.eat(b" ") {}
            }
            Piece::Literal(byte) => reader.eat(&[byte]).then_some(())?,
            Piece::Fraction { is_trimmed: true, .. } => drop(reader.fraction(usize::MAX)),
            Piece::Fraction { digits, .. } => (reader.fraction(digits) == digits).then_some(())?,
            Piece::Element(element) => {
                reader.element(element)?;
                // Seconds may have a fraction that the layout does not show.
                if matches!(element, "5" | "05") && !matches!(pieces.peek(), Some(Piece::Fraction { .. })) {
                    reader.fraction(usize::MAX);
                }
            }
        }
    }
    reader.finish(local)
}

impl Reader<'_> {
    fn eat(&mut self, prefix: &[u8]) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn number(&mut self, least_digits: usize, most_digits: usize, greatest: i32) -> Option<i32> {
        let digits;
        (digits, self.rest) =
            self.rest.split_at(self.rest.iter().take(most_digits).take_while(|byte| byte.is_ascii_digit()).count());
        let number = digits.iter().fold(0, |number, digit| number * 10 + i32::from(digit - b'0'));
        (digits.len() >= least_digits && number <= greatest).then_some(number)
    }

    /// Says how many digits it took.
    fn fraction(&mut self, most: usize) -> usize {
        let [b'.' | b',', digits @ ..] = self.rest else { return 0 };
        let count = digits.iter().take(most).take_while(|byte| byte.is_ascii_digit()).count();
        if count > 0 {
            self.clock[3] = digits[..count]
                .iter()
                .chain(&[b'0'; 9])
                .take(9)
                .fold(0, |number, digit| number * 10 + i32::from(digit - b'0'));
            self.rest = &digits[count..];
        }
        count
    }

    fn name(&mut self, names: &[&str], is_short: bool) -> Option<i32> {
        names.iter().zip(1..).find_map(|(name, number)| {
            let (found, rest) = self.rest.split_at_checked(if is_short { 3 } else { name.len() })?;
            found.eq_ignore_ascii_case(&name.as_bytes()[..found.len()]).then(|| self.rest = rest).map(|()| number)
        })
    }

    fn element(&mut self, element: &str) -> Option<()> {
        let least = if element.starts_with('0') { element.len() } else { 1 };
        element.bytes().take_while(|byte| *byte == b'_').for_each(|_| _ = self.eat(b" "));
        match element {
            "January" | "Jan" => self.month = Some(self.name(&MONTHS, element == "Jan")?),
            "Monday" | "Mon" => drop(self.name(&WEEKDAYS, element == "Mon")?),
            "2006" => self.year = self.number(4, 4, 9999)?,
            "06" => self.year = self.number(2, 2, 99).map(|year| year + if year >= 69 { 1900 } else { 2000 })?,
            "1" | "01" => self.month = Some(self.number(least, 2, 12)?),
            "2" | "02" | "_2" => self.day = Some(self.number(least, 2, 99)?),
            "002" | "__2" => self.day_of_year = Some(self.number(least, 3, 366)?),
            "15" => self.clock[0] = self.number(1, 2, 23)?,
            "3" | "03" => self.clock[0] = self.number(least, 2, 12)?,
            "4" | "04" => self.clock[1] = self.number(least, 2, 59)?,
            "5" | "05" => self.clock[2] = self.number(least, 2, 59)?,
            "PM" | "pm" => {
                let morning = if element == "PM" { b"AM" } else { b"am" };
                self.is_afternoon =
                    Some(if self.eat(morning) { false } else { self.eat(element.as_bytes()).then_some(true)? });
            }
            "MST" if self.eat(b"UTC") => self.is_utc = true,
            "MST" => self.zone_name()?,
            _ if element.starts_with('Z') && self.eat(b"Z") => self.is_utc = true,
            _ => self.offset(element)?,
        }
        Some(())
    }

    fn sign(&mut self) -> Option<i32> {
        if self.eat(b"+") { Some(1) } else { self.eat(b"-").then_some(-1) }
    }

    fn offset(&mut self, element: &str) -> Option<()> {
        let ((separator, count), sign) = (layout::offset_shape(element), self.sign()?);
        let mut seconds = self.number(2, 2, 24)? * 3600;
        for unit in [60, 1].into_iter().take(count - 1) {
            self.eat(separator.as_bytes()).then_some(())?;
            seconds += self.number(2, 2, 60)? * unit;
        }
        self.offset = Some(sign * seconds);
        Some(())
    }

    fn zone_name(&mut self) -> Option<()> {
        let start = self.rest;
        let capitals = &start[..start.iter().take_while(|byte| byte.is_ascii_uppercase()).count()];
        if self.eat(b"GMT") || capitals.is_empty() && matches!(start, [b'+' | b'-', _, _, ..]) {
            if self.sign().is_some() {
                self.number(1, 9, 23)?;
            }
        } else if !(self.eat(b"ChST") || self.eat(b"MeST") || self.eat(b"WITA")) {
            matches!(capitals, [_, _, _] | [_, _, _, b'T'] | [_, _, _, _, b'T']).then(|| self.eat(capitals))?;
        }
        self.zone_name = String::from_utf8_lossy(&start[..start.len() - self.rest.len()]).into();
        Some(())
    }

    fn date(&self) -> Option<Date> {
        let Some(day_of_year) = self.day_of_year else {
            return Date::new(self.year as i16, self.month.unwrap_or(1) as i8, self.day.unwrap_or(1) as i8).ok();
        };
        let date = Date::new(self.year as i16, 1, 1).ok()?.with().day_of_year(day_of_year as i16).build().ok()?;
        let agrees = |given: Option<i32>, found: i8| given.is_none_or(|given| given == i32::from(found));
        (agrees(self.month, date.month()) && agrees(self.day, date.day())).then_some(date)
    }

    fn finish(self, local: TimeZone) -> Option<Time> {
        let [hour, minute, second, nanosecond] = self.clock;
        let hour = match (self.is_afternoon, hour) {
            (Some(true), ..12) => hour + 12,
            (Some(false), 12) => 0,
            _ => hour,
        };
        let clock = civil::Time::new(hour as i8, minute as i8, second as i8, nanosecond).ok()?;
        let civil = self.date().filter(|_| self.rest.is_empty())?.to_datetime(clock);
        let in_local = Time::in_zone(civil, if self.is_utc { TimeZone::UTC } else { local })?;
        let has_local_name = self.zone_name.is_empty() || self.zone_name == in_local.zone_name();
        if self.is_utc || (has_local_name && self.offset.is_none_or(|offset| offset == in_local.offset())) {
            return Some(in_local);
        }
        // Without an offset the reading is taken for UTC, also under a name such as `GMT+2`.
        let named = self.zone_name.strip_prefix("GMT").and_then(|hours| hours.parse::<i32>().ok()).unwrap_or(0) * 3600;
        match self.offset {
            Some(offset) => Time::at_offset(civil, offset, &self.zone_name),
            None => Time::at_offset(
                civil.checked_add(jiff::SignedDuration::from_secs(named.into())).ok()?,
                named,
                &self.zone_name,
            ),
        }
    }
}
