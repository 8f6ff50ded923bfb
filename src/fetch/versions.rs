//! Chooses among published versions, by Helm's rules.

use super::{Fetched, problem};
use crate::diagnostic::{Code, Diagnostic, listed};
use crate::go::regexp::Pattern;
use crate::go::semver::{Range, Version, is_in_range};

/// A version with all three numbers. Anything shorter is a range, and no tag that a range can choose.
pub(super) fn exact(text: &str) -> Option<Version> {
    Version::parse_complete(text)
}

pub(super) fn range(text: &str) -> Fetched<Range> {
    Range::parse(text).ok_or_else(|| {
        let message = format!("`{}` is neither a version nor a range", text.escape_debug());
        problem(Code::InvalidVersion, message, "write it like 1.4.2, 1.x, ^1.4 or \">=1.4 <2\"")
    })
}

/// Whether `wanted`, a version or a range, allows this version. An empty one allows any.
pub(crate) fn accepts(wanted: &str, version: &str) -> bool {
    wanted.is_empty() || wanted == version || is_in_range(wanted, version)
}

/// The one that is written just as `wanted`, else the highest in that range, and of equal ones the first.
pub(super) fn choose<'v>(wanted: &str, published: &[&'v str]) -> Fetched<&'v str> {
    if let Some(same) = published.iter().find(|version| **version == wanted) {
        return Ok(same);
    }
    let range = range(wanted)?;
    let chosen = newest_first(published).into_iter().find(|(version, _)| range.contains(version));
    chosen.map(|(_, text)| text).ok_or_else(|| none_matches(wanted, published))
}

/// [`choose`] among the tags that are whole versions and match `filter`, a regular expression.
pub(super) fn choose_tag<'v>(
    wanted: &str,
    filter: Option<&str>,
    tags: impl Iterator<Item = &'v str>,
) -> Fetched<&'v str> {
    let invalid = |_| problem(Code::InvalidVersion, "the filter is no regular expression", "use Go's syntax");
    let filter = filter.map(Pattern::new).transpose().map_err(invalid)?;
    let is_candidate = |tag: &&str| exact(tag).is_some() && filter.as_ref().is_none_or(|filter| filter.is_match(tag));
    let mut versions: Vec<_> = tags.filter(is_candidate).collect();
    // Servers list tags in any order.
    versions.sort_unstable_by(|a, b| b.cmp(a));
    choose(wanted, &versions)
}

fn newest_first<'v>(published: &[&'v str]) -> Vec<(Version, &'v str)> {
    let mut versions: Vec<_> = published.iter().filter_map(|text| Some((Version::parse(text)?, *text))).collect();
    versions.sort_by(|a, b| b.0.compare(&a.0));
    versions
}

pub(super) fn none_matches(wanted: &str, published: &[&str]) -> Diagnostic {
    const SHOWN: usize = 8;
    let versions = newest_first(published);
    let is_released_match = |version: &Version| {
        let released = Version { prerelease: String::new(), ..version.clone() };
        exact(wanted).is_none() && Range::parse(wanted).is_some_and(|range| range.contains(&released))
    };
    let hint = match versions.iter().find(|(version, _)| is_released_match(version)) {
        Some((_, text)) => {
            format!("a range takes a pre-release such as {text} only if it names one, as `>=1.0.0-0` does")
        }
        None if versions.is_empty() => "no version is published there".to_owned(),
        None => format!("the newest there: {}", listed(versions.iter().take(SHOWN).map(|(_, text)| text))),
    };
    problem(Code::NotPublished, format!("no version matches `{wanted}`"), hint)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_highest_release_in_the_range_is_chosen() {
        let published = ["1.2.0", "v1.10.0", "1.11.0-rc.1", "2.0.0+b", "2.0.0+a", "nightly", "3.0.0-rc.1"];
        for (wanted, expected) in [
            ("1.x", "v1.10.0"),
            ("1.10.0", "v1.10.0"),
            ("^1.0.0-0", "1.11.0-rc.1"),
            ("1.2", "1.2.0"),
            ("*", "2.0.0+b"),
            ("2.0.0+a", "2.0.0+a"),
        ] {
            assert_eq!(choose(wanted, &published), Ok(expected));
        }
        assert!(choose("3.x", &published).unwrap_err().hint().unwrap().contains("pre-release such as 3.0.0-rc.1"));
        assert!(choose("1.3.0", &published).unwrap_err().hint().unwrap().contains("3.0.0-rc.1, 2.0.0+b"));
    }

    #[test]
    fn only_whole_versions_among_tags_count() {
        let tags = ["20240101", "2.1", "v1.4.0", "1.5.0-rc.1", "1.5.0-beta.9"];
        assert_eq!(choose_tag("*", None, tags.into_iter()), Ok("v1.4.0"));
        assert_eq!(choose_tag(">=1.0.0-0", Some("beta"), tags.into_iter()), Ok("1.5.0-beta.9"));
    }
}
