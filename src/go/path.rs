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
                (Some(Piece::Any), Some(next)) => next != '/',
                (Some(Piece::Literal(literal)), Some(next)) => next == *literal,
                (Some(Piece::Class { is_negated, ranges }), Some(next)) => {
                    ranges.iter().any(|(low, high)| (*low..=*high).contains(&next)) != *is_negated
                }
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
}
