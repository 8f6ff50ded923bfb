//! Parts of messages and hints: near misses and lists of names.

use std::fmt;

/// The candidate that `word` is most likely a misspelling of.
pub(crate) fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.chars().map(narrowed).collect::<String>().to_lowercase();
    let tolerance = (word.chars().count() / 3).clamp(1, 4);
    // An edit adds at most one letter and removes at most one, and that is much faster to count than the distance.
    let letters = |text: &str| text.bytes().fold(0u64, |set, byte| set | 1 << (byte.to_ascii_lowercase() % 64));
    let own = letters(&word);
    let may_be_near = |candidate: &str| {
        let other = letters(candidate);
        let changed = (own & !other).count_ones().max((other & !own).count_ones()) as usize;
        changed.max(candidate.len().abs_diff(word.len())) <= tolerance
    };
    candidates
        .into_iter()
        .take(MOST_CANDIDATES)
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= 4 * tolerance)
        .filter(|candidate| !(word.is_ascii() && candidate.is_ascii()) || may_be_near(candidate))
        .map(|candidate| (distance(&word, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= tolerance)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// Each of many errors may look for the closest of many names.
pub(crate) const MOST_CANDIDATES: usize = 500;

/// The edit distance between two words. Counting them takes quadratic time, so long texts are just far apart.
pub(crate) fn distance(one: &str, other: &str) -> usize {
    const LONGEST_WORD: usize = 255;
    if one.len().max(other.len()) > LONGEST_WORD { LONGEST_WORD } else { strsim::osa_distance(one, other) }
}

/// An input method for Chinese or Japanese may type ASCII in its full-width forms.
fn narrowed(c: char) -> char {
    const OFFSET: u32 = '\u{FF01}' as u32 - '!' as u32;
    if ('\u{FF01}'..='\u{FF5E}').contains(&c) { char::from_u32(c as u32 - OFFSET).unwrap_or(c) } else { c }
}

/// A hint for a `word` that is none of the `known` ones: the nearest, else the list.
pub(crate) fn suggest<'a>(word: &str, known: impl IntoIterator<Item = &'a str> + Clone) -> String {
    match closest(word, known.clone()) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("expected one of: {}", listed(known)),
    }
}

/// Joins names for a message, cut short when there are many.
pub(crate) fn listed<T: fmt::Display>(names: impl IntoIterator<Item = T>) -> String {
    const MOST: usize = 20;
    let mut names = names.into_iter();
    let shown: Vec<String> = names.by_ref().take(MOST).map(|name| name.to_string()).collect();
    match (shown.is_empty(), names.count()) {
        (true, _) => "(none)".to_owned(),
        (false, 0) => shown.join(", "),
        (false, more) => format!("{} and {more} more", shown.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suggests_only_near_words() {
        assert_eq!(closest("replcas", ["selector", "replicas"]), Some("replicas"));
        assert_eq!(closest("Kind", ["kind"]), Some("kind"));
        assert_eq!(closest("Ｓｅｒｖｉｃｅ", ["Secret", "Service"]), Some("Service"));
        assert_eq!(closest("colour", ["size", "port"]), None);
    }

    #[test]
    fn long_lists_are_cut_short() {
        assert!(listed(0..25).ends_with("18, 19 and 5 more"));
    }
}
