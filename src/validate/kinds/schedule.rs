//! The schedules of CronJobs.

use crate::go::duration;

/// For each field: its least and greatest number, and the names of those from the least on.
const FIELDS: [(u64, u64, &str); 5] = [
    (0, 59, ""),
    (0, 23, ""),
    (1, 31, ""),
    (1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"),
    (0, 6, "sun mon tue wed thu fri sat"),
];

pub(super) fn is_valid(schedule: &str) -> bool {
    if let Some(word) = schedule.strip_prefix('@') {
        return matches!(word, "yearly" | "annually" | "monthly" | "weekly" | "daily" | "midnight" | "hourly")
            || word.strip_prefix("every ").and_then(duration::parse).is_some();
    }
    let fields: Vec<_> = schedule.split_whitespace().collect();
    let is_field = |(text, bounds): (&&str, _)| text.split(',').all(|part| part.is_empty() || is_range(part, bounds));
    fields.len() == FIELDS.len() && fields.iter().zip(FIELDS).all(is_field)
}

fn is_range(text: &str, (least, most, names): (u64, u64, &str)) -> bool {
    let (range, step) = text.split_once('/').unwrap_or((text, "1"));
    let (start, end) = range.split_once('-').unwrap_or((range, range));
    let number = |text: &str| {
        let named = names.split_whitespace().zip(least..).find(|(name, _)| name.eq_ignore_ascii_case(text));
        named.map(|(_, number)| number).or_else(|| text.parse().ok()).filter(|number| (least..=most).contains(number))
    };
    let is_ordered = || number(start).zip(number(end)).is_some_and(|(start, end)| start <= end);
    step.parse::<u64>().is_ok_and(|step| step > 0) && (matches!(start, "*" | "?") || is_ordered())
}
