//! Go's durations, in nanoseconds.

pub(crate) const SECOND: i64 = 1_000_000_000;
pub(crate) const MINUTE: i64 = 60 * SECOND;
pub(crate) const HOUR: i64 = 60 * MINUTE;

/// Text such as `-1.5h30m`.
pub(crate) fn parse(text: &str) -> Option<i64> {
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
