//! Go's `path` package: names with slashes, and shell patterns.

pub(crate) fn clean(path: &str) -> String {
    let (is_rooted, mut kept) = (path.starts_with('/'), Vec::new());
    for name in path.split('/').filter(|name| !matches!(*name, "" | ".")) {
        match kept.last() {
            Some(last) if name == ".." && *last != ".." => drop(kept.pop()),
            None if name == ".." && is_rooted => {}
            _ => kept.push(name),
        }
    }
    match kept.join("/") {
        joined if is_rooted => format!("/{joined}"),
        joined if joined.is_empty() => ".".to_owned(),
        joined => joined,
    }
}

pub(crate) fn base(path: &str) -> &str {
    match path.trim_end_matches('/').rsplit('/').next() {
        _ if path.is_empty() => ".",
        None | Some("") => "/",
        Some(name) => name,
    }
}

pub(crate) fn dir(path: &str) -> String {
    clean(&path[..path.rfind('/').map_or(0, |at| at + 1)])
}

/// With its dot.
pub(crate) fn extension(path: &str) -> &str {
    path.rfind(['.', '/']).map(|at| &path[at..]).filter(|tail| tail.starts_with('.')).unwrap_or("")
}

/// A pattern of Go's `Match`, in which `*` and `?` stop at a slash.
pub(crate) struct Pattern(Vec<Piece>);

enum Piece {
    Star,
    Any,
    Literal(char),
    Class { is_negated: bool, ranges: Vec<(char, char)> },
}

impl Piece {
    /// Whether it stands for this one character.
    fn accepts(&self, next: char) -> bool {
        match self {
            Self::Star => false,
            Self::Any => next != '/',
            Self::Literal(literal) => next == *literal,
            Self::Class { is_negated, ranges } => {
                ranges.iter().any(|(low, high)| (*low..=*high).contains(&next)) != *is_negated
            }
        }
    }

    fn comparisons(&self) -> usize {
        if let Self::Class { ranges, .. } = self { ranges.len() } else { 1 }
    }
}

impl Pattern {
    /// None if it is malformed.
    pub fn new(pattern: &str) -> Option<Self> {
        let (mut rest, mut pieces) = (pattern.chars().peekable(), Vec::new());
        let member = |rest: &mut dyn Iterator<Item = char>| match rest.next()? {
            '-' | ']' => None,
            '\\' => rest.next(),
            member => Some(member),
        };
        while let Some(next) = rest.next() {
            pieces.push(match next {
                '*' => Piece::Star,
                '?' => Piece::Any,
                '\\' => Piece::Literal(rest.next()?),
                '[' => {
                    let (is_negated, mut ranges) = (rest.next_if_eq(&'^').is_some(), Vec::new());
                    while ranges.is_empty() || rest.next_if_eq(&']').is_none() {
                        let low = member(&mut rest)?;
                        ranges.push((low, if rest.next_if_eq(&'-').is_some() { member(&mut rest)? } else { low }));
                    }
                    Piece::Class { is_negated, ranges }
                }
                literal => Piece::Literal(literal),
            });
        }
        Some(Self(pieces))
    }

    /// The length of the shortest or longest start of `text` that matches and is not empty. Here `*` passes slashes.
    ///
    /// Each comparison takes one from `room`. Once that is 0, the result means nothing.
    pub fn matching_start(&self, text: &str, is_longest: bool, room: &mut usize) -> Option<usize> {
        let mut end_of = |run: &[Piece], start: usize| {
            let mut rest = text.get(start..)?.chars();
            let fits = run.iter().all(|piece| {
                *room = room.saturating_sub(piece.comparisons());
                *room > 0 && rest.next().is_some_and(|next| piece.accepts(next))
            });
            fits.then(|| text.len() - rest.as_str().len())
        };
        let mut runs = self.0.split(|piece| matches!(piece, Piece::Star));
        let mut at = end_of(runs.next()?, 0)?;
        let Some(last) = runs.next_back() else { return Some(at).filter(|end| *end > 0) };
        // The earliest place for each run between stars leaves the most to those after it, so none is tried again.
        for run in runs {
            at = (at..=text.len()).find_map(|start| end_of(run, start))?;
        }
        let mut ends = (at..=text.len()).filter_map(|start| end_of(last, start)).filter(|end| *end > 0);
        if is_longest { ends.next_back() } else { ends.next() }
    }

    pub fn matches(&self, name: &str) -> bool {
        // `retry` is where to go on if the latest star takes one more character.
        let (mut at, mut rest, mut retry) = (0, name.chars(), None);
        loop {
            let before = rest.clone();
            let fits = match (self.0.get(at), rest.next()) {
                (None, None) => return true,
                (Some(Piece::Star), _) => {
                    (rest, retry) = (before.clone(), Some((at + 1, before)));
                    true
                }
                (Some(piece), Some(next)) => piece.accepts(next),
                _ => false,
            };
            at += 1;
            if !fits {
                let Some((after_star, left)) = &mut retry else { return false };
                if left.next().is_none_or(|taken| taken == '/') {
                    return false;
                }
                (at, rest) = (*after_star, left.clone());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_stop_at_slashes() {
        let matches = |pattern, name| Pattern::new(pattern).unwrap().matches(name);
        assert!(matches("*.b?k", "a.b.bak") && matches("ci/*-[^a-c]", "ci/x-y-d") && matches(r"\*", "*"));
        assert!(!matches("*.bak", "ci/a.bak") && !matches("a?b", "a/b") && !matches("a*", "b"));
        assert!(["[", "[]", "[a-]", "a\\"].iter().all(|pattern| Pattern::new(pattern).is_none()));
    }

    #[test]
    fn a_matching_start_is_the_one_that_trying_each_finds() {
        let words = |letters: &[&str]| {
            let longer = |words: &Vec<String>| {
                Some(
                    words.iter().flat_map(|word| letters.iter().map(move |letter| format!("{word}{letter}"))).collect(),
                )
            };
            std::iter::successors(Some(vec![String::new()]), longer).take(5).flatten().collect::<Vec<_>>()
        };
        let texts = words(&["a", "é"]);
        for written in words(&["a", "é", "*", "?", "[^a]"]) {
            let pattern = Pattern::new(&written).unwrap();
            for text in &texts {
                let ends =
                    || (1..=text.len()).filter(|end| text.get(..*end).is_some_and(|start| pattern.matches(start)));
                let found = [false, true].map(|is_longest| pattern.matching_start(text, is_longest, &mut 1000));
                assert_eq!(found, [ends().next(), ends().next_back()], "{written} on {text}");
            }
        }
    }
}
