//! The order in which go-yaml writes keys: `a2` before `a10`, and punctuation before letters.

use super::Library;
use crate::gotemplate::runes::{self, is_digit, is_letter};
use crate::gotemplate::value::Entry;

/// The order is not always transitive, which the standard sorts may panic at.
pub(super) fn sorted(entries: &[Entry], library: Library) -> Vec<&Entry> {
    let mut sorted: Vec<&Entry> = Vec::with_capacity(entries.len());
    for entry in entries {
        let goes_after = |other: &&Entry| !is_before(&entry.0, &other.0, library);
        let at = if sorted.last().is_none_or(goes_after) { sorted.len() } else { sorted.partition_point(goes_after) };
        sorted.insert(at, entry);
    }
    sorted
}

fn is_before(a: &[u8], b: &[u8], library: Library) -> bool {
    let shared = runes::spelled(a)
        .zip(runes::spelled(b))
        .take_while(|(a, b)| a == b)
        .map(|((_, spelling), _)| spelling.len())
        .sum();
    let (before, a, b) = (&a[..shared], &a[shared..], &b[shared..]);
    if a.is_empty() || b.is_empty() {
        return a.len() < b.len();
    }
    let (first, other) = (runes::first(a).0, runes::first(b).0);
    let digits_before = || &before[runes::trim_end(before, is_digit).len()..];
    match (is_letter(first), is_letter(other)) {
        (true, true) => first < other,
        (false, false) => {
            // Zeros count where they continue a number.
            let start = i64::from((first == '0' || other == '0') && digits_before().iter().any(|digit| *digit != b'0'));
            let step = |(number, count): (i64, usize), digit: char| {
                (number.wrapping_mul(10).wrapping_add(digit as i64 - 48), count + 1)
            };
            let number = |text| runes::each(text).take_while(|rune| is_digit(*rune)).fold((start, 0), step);
            (number(a), first) < (number(b), other)
        }
        (is_letter, _) => is_letter == (library == Library::V3 && !digits_before().is_empty()),
    }
}
