//! Go's layouts, which show a format by the example `Mon Jan 2 15:04:05 MST 2006`.

use super::Time;

pub(super) const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub(super) const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

/// Each comes before those that it starts with.
const ELEMENTS: &[&str] = &[
    "January",
    "Jan",
    "Monday",
    "Mon",
    "MST",
    "002",
    "01",
    "02",
    "03",
    "04",
    "05",
    "06",
    "15",
    "1",
    "2006",
    "2",
    "__2",
    "_2",
    "3",
    "4",
    "5",
    "PM",
    "pm",
    "-070000",
    "-07:00:00",
    "-0700",
    "-07:00",
    "-07",
    "Z070000",
    "Z07:00:00",
    "Z0700",
    "Z07:00",
    "Z07",
];

#[derive(Clone, Copy)]
pub(super) enum Piece {
    Literal(u8),
    /// One of `ELEMENTS`.
    Element(&'static str),
    /// Of a second. Written with nines, it drops its trailing zeros.
    Fraction {
        mark: u8,
        digits: usize,
        is_trimmed: bool,
    },
}

pub(super) fn pieces(mut layout: &[u8]) -> impl Iterator<Item = Piece> {
    std::iter::from_fn(move || {
        let is_here = |element: &&&str| match (**element, layout.strip_prefix(element.as_bytes())) {
            ("Jan" | "Mon", Some([b'a'..=b'z', ..])) | ("_2", Some([b'0', b'0', b'6', ..])) => false,
            (_, after) => after.is_some(),
        };
        let (piece, width) = match (ELEMENTS.iter().find(is_here), layout) {
            (Some(element), _) => (Piece::Element(element), element.len()),
            (_, [mark @ (b'.' | b','), digit @ (b'0' | b'9'), ..]) => {
                let digits = layout[1..].iter().take_while(|next| *next == digit).count();
                match layout.get(digits + 1) {
                    Some(b'0'..=b'9') => (Piece::Literal(*mark), 1),
                    _ => (Piece::Fraction { mark: *mark, digits, is_trimmed: *digit == b'9' }, digits + 1),
                }
            }
            _ => (Piece::Literal(*layout.first()?), 1),
        };
        layout = &layout[width..];
        Some(piece)
    })
}

pub(super) fn format(time: &Time, layout: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    for piece in pieces(layout) {
        match piece {
            Piece::Literal(byte) => out.push(byte),
            Piece::Element(element) => out.extend(show(time, element).bytes()),
            Piece::Fraction { mark, digits, is_trimmed } => {
                let all = format!("{:09}", time.civil().subsec_nanosecond());
                let shown = if is_trimmed { all[..digits.min(9)].trim_end_matches('0') } else { &all[..digits.min(9)] };
                out.extend((!shown.is_empty()).then_some(mark).into_iter().chain(shown.bytes()));
            }
        }
    }
    out
}

fn show(time: &Time, element: &str) -> String {
    let civil = time.civil();
    let (month, weekday) =
        (MONTHS[civil.month() as usize - 1], WEEKDAYS[civil.weekday().to_sunday_zero_offset() as usize]);
    let number: i16 = match element {
        "January" => return month.into(),
        "Jan" => return month[..3].into(),
        "Monday" => return weekday.into(),
        "Mon" => return weekday[..3].into(),
        "PM" => return if civil.hour() < 12 { "AM" } else { "PM" }.into(),
        "pm" => return if civil.hour() < 12 { "am" } else { "pm" }.into(),
        "MST" => {
            return Some(time.zone_name()).filter(|name| !name.is_empty()).unwrap_or_else(|| offset(time, "-0700"));
        }
        "2006" if civil.year() < 0 => return format!("{:05}", civil.year()),
        "2006" => civil.year(),
        "06" => civil.year().max(0) % 100,
        "1" | "01" => civil.month().into(),
        "2" | "02" | "_2" => civil.day().into(),
        "002" | "__2" => civil.day_of_year(),
        "15" => civil.hour().into(),
        "3" | "03" => ((civil.hour() + 11) % 12 + 1).into(),
        "4" | "04" => civil.minute().into(),
        "5" | "05" => civil.second().into(),
        _ => return offset(time, element),
    };
    let width = element.len();
    if element.starts_with('_') { format!("{number:width$}") } else { format!("{number:0width$}") }
}

/// The separator in an offset such as `-07:00`, and how many numbers it has.
pub(super) fn offset_shape(element: &str) -> (&'static str, usize) {
    (if element.contains(':') { ":" } else { "" }, element.bytes().filter(u8::is_ascii_digit).count() / 2)
}

fn offset(time: &Time, element: &str) -> String {
    let ((separator, count), seconds) = (offset_shape(element), time.offset());
    if seconds == 0 && element.starts_with('Z') {
        return "Z".to_owned();
    }
    let numbers = [seconds / 3600, seconds / 60 % 60, seconds % 60].map(|number| format!("{:02}", number.abs()));
    format!("{}{}", if seconds <= -60 { '-' } else { '+' }, numbers[..count].join(separator))
}
