//! Versions and ranges in Helm's dialect, which is that of Masterminds/semver.

use std::cmp::Ordering;
use std::fmt;

/// It may have a `v`, and lack its minor and patch numbers.
#[derive(Clone, Debug, Default)]
pub(crate) struct Version {
    /// Major, minor and patch.
    pub numbers: [u64; 3],
    pub prerelease: String,
    pub metadata: String,
}

pub(crate) fn is_metadata(text: &str) -> bool {
    text.split('.')
        .all(|part| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-'))
}

pub(crate) fn is_prerelease(text: &str) -> bool {
    is_metadata(text) && !text.split('.').any(|part| part.len() > 1 && part.starts_with('0') && is_number(part))
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The version with no numbers yet, and the text of those.
fn split(text: &str) -> Option<(Version, Vec<&str>)> {
    fn suffix(text: &str, mark: char, is_valid: fn(&str) -> bool) -> Option<(&str, &str)> {
        text.split_once(mark).map_or(Some((text, "")), |parts| is_valid(parts.1).then_some(parts))
    }
    let (text, metadata) = suffix(text.strip_prefix('v').unwrap_or(text), '+', is_metadata)?;
    let (text, prerelease) = suffix(text, '-', is_prerelease)?;
    let version = Version { numbers: [0; 3], prerelease: prerelease.into(), metadata: metadata.into() };
    Some((version, text.split('.').collect::<Vec<_>>())).filter(|(_, numbers)| numbers.len() <= 3)
}

impl Version {
    pub fn parse(text: &str) -> Option<Self> {
        let (version, numbers) = split(text)?;
        version.numbered(&numbers)
    }

    /// Only one that has all three numbers.
    pub fn parse_complete(text: &str) -> Option<Self> {
        let (version, numbers) = split(text).filter(|(_, numbers)| numbers.len() == 3)?;
        version.numbered(&numbers)
    }

    /// Only what semver.org allows: three numbers, with no `v` and no leading zeros.
    pub fn parse_strict(text: &str) -> Option<Self> {
        Self::parse(text).filter(|version| version.to_string() == text)
    }

    fn numbered(mut self, numbers: &[&str]) -> Option<Self> {
        for (slot, number) in self.numbers.iter_mut().zip(numbers) {
            *slot = number.parse().ok().filter(|_| is_number(number))?;
        }
        Some(self)
    }

    /// Metadata does not count.
    pub fn compare(&self, other: &Self) -> Ordering {
        self.numbers.cmp(&other.numbers).then_with(|| self.compare_prerelease(other))
    }

    fn compare_prerelease(&self, other: &Self) -> Ordering {
        // Numbers come before words.
        fn parts(version: &Version) -> impl Iterator<Item = Result<u64, &str>> {
            version.prerelease.split('.').map(|part| part.parse().map_err(|_| part))
        }
        self.prerelease.is_empty().cmp(&other.prerelease.is_empty()).then_with(|| parts(self).cmp(parts(other)))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.numbers;
        write!(f, "{major}.{minor}.{patch}")?;
        let suffixes = [('-', &self.prerelease), ('+', &self.metadata)];
        suffixes.iter().filter(|(_, text)| !text.is_empty()).try_for_each(|(mark, text)| write!(f, "{mark}{text}"))
    }
}

/// Alternatives, each a list of comparisons that must all hold.
#[derive(Debug)]
pub(crate) struct Range(Vec<Vec<Comparison>>);

#[derive(Debug)]
struct Comparison {
    operator: &'static str,
    bound: Version,
    /// How many of its numbers were written, before any wildcard.
    given: usize,
}

impl Range {
    pub fn parse(text: &str) -> Option<Self> {
        text.split("||").map(comparisons).collect::<Option<_>>().map(Self)
    }

    /// A prerelease is only in an alternative that itself names a prerelease.
    pub fn contains(&self, version: &Version) -> bool {
        self.0.iter().any(|all| {
            (version.prerelease.is_empty() || all.iter().any(|one| !one.bound.prerelease.is_empty()))
                && all.iter().all(|one| one.holds(version))
        })
    }
}

/// False if either is malformed.
pub(crate) fn is_in_range(range: &str, version: &str) -> bool {
    Range::parse(range).zip(Version::parse(version)).is_some_and(|(range, version)| range.contains(&version))
}

fn comparisons(text: &str) -> Option<Vec<Comparison>> {
    let (mut rest, mut all) = (text.trim_ascii(), Vec::new());
    loop {
        let mut comparison = Comparison::take(&mut rest)?;
        if let Some(after) =
            rest.strip_prefix('-').filter(|after| after.starts_with(|next: char| next.is_ascii_whitespace()))
        {
            rest = after.trim_ascii_start();
            let upper = Comparison::take(&mut rest)
                .filter(|upper| upper.operator.is_empty() && comparison.operator.is_empty())?;
            all.push(Comparison { operator: "<=", ..upper });
            comparison.operator = ">=";
        }
        all.push(comparison);
        if rest.is_empty() {
            return Some(all);
        }
        rest = rest.strip_prefix(',').unwrap_or(rest).trim_ascii_start();
    }
}

impl Comparison {
    /// Takes one off the start of `rest`, with the white space after it.
    fn take(rest: &mut &str) -> Option<Self> {
        const OPERATORS: [&str; 12] = ["!=", ">=", "=>", "<=", "=<", "~>", "=", ">", "<", "~", "^", ""];
        let operator = OPERATORS.into_iter().find(|operator| rest.starts_with(operator))?;
        let text = rest[operator.len()..].trim_ascii_start();
        let (text, after) =
            text.split_at(text.find(|next: char| next == ',' || next.is_ascii_whitespace()).unwrap_or(text.len()));
        *rest = after.trim_ascii_start();
        let (bound, numbers) = split(text)?;
        if numbers
            .iter()
            .any(|number| number.is_empty() || number.contains(|digit| !matches!(digit, '0'..='9' | 'x' | 'X' | '*')))
        {
            return None;
        }
        let given = numbers.iter().take_while(|number| !matches!(**number, "x" | "X" | "*")).count();
        Some(Self { operator, bound: bound.numbered(&numbers[..given])?, given })
    }

    fn holds(&self, version: &Version) -> bool {
        let (order, bound, given) = (version.compare(&self.bound), self.bound.numbers, self.given);
        let first = |count: usize| version.numbers[..count].cmp(&bound[..count]);
        match (self.operator, given) {
            ("<", _) => order.is_lt(),
            (">=" | "=>", _) => order.is_ge(),
            (">", 1 | 2) => first(given).is_gt(),
            (">", _) => order.is_gt(),
            ("<=" | "=<", 3) => order.is_le(),
            ("<=" | "=<", _) => first(if given == 1 { 1 } else { 2 }).is_le(),
            ("!=", 1) => first(1).is_ne(),
            ("!=", 2) => first(2).is_ne() || version.compare_prerelease(&self.bound).is_ne(),
            ("!=", _) => order.is_ne(),
            ("" | "=", 3) => order.is_eq(),
            _ if order.is_lt() => false,
            ("^", _) if bound[0] > 0 || given == 1 => first(1).is_eq(),
            ("^", _) => first(if bound[1] > 0 || given == 2 { 2 } else { 3 }).is_eq(),
            (_, 0 | 3) if bound == [0; 3] => true,
            _ => first(given.min(2)).is_eq(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_follow_helm() {
        for (range, inside, outside) in [
            (">=1.20", "v1.30", "v1.30.0-gke.1"),
            (">= 1.20-0", "v1.30.0-gke.1", "1.19.9"),
            ("~2.3", "2.3.9", "2.4.0"),
            ("^0.4.1", "0.4.7", "0.5.0"),
            ("1.x || 3 - 4.1", "4.1.8", "2.0.0"),
            (">1, !=2.5.x", "2.6.0", "2.5.3"),
            ("<1.0.0-beta.10", "1.0.0-beta.9", "1.0.0-beta.a"),
        ] {
            let contains = |version| Range::parse(range).unwrap().contains(&Version::parse(version).unwrap());
            assert!(contains(inside) && !contains(outside), "{range}");
        }
        assert!(["", "latest", ">=1,", "1.2.3.4", ">1<2", "1 |"].iter().all(|range| Range::parse(range).is_none()));
    }
}
