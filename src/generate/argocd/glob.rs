//! Argo CD's two kinds of glob.

use globset::GlobBuilder;

pub(super) fn is_glob(pattern: &str) -> bool {
    pattern.contains(['*', '?', '['])
}

/// The directories of a pattern before its first wildcard, and the rest.
pub(super) fn split_glob(pattern: &str) -> (&str, &str) {
    let fixed = &pattern[..pattern.find(['*', '?', '[', '{', '\\']).unwrap_or(pattern.len())];
    fixed.rfind('/').map_or(("", pattern), |slash| (&pattern[..slash], &pattern[slash + 1..]))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stars {
    /// `*` crosses slashes.
    Greedy,
    /// Only `**` does.
    Double,
}

/// A malformed pattern matches nothing, as in Argo CD.
pub(super) fn matcher(pattern: &str, stars: Stars) -> impl Fn(&str) -> bool + use<> {
    let mut pattern = pattern.to_owned();
    while stars == Stars::Greedy && pattern.contains("**") {
        pattern = pattern.replace("**", "*");
    }
    let glob = GlobBuilder::new(&pattern)
        .literal_separator(stars == Stars::Double)
        .backslash_escape(true)
        .empty_alternates(true)
        .build();
    let matcher = glob.ok().map(|glob| glob.compile_matcher());
    move |text| matcher.as_ref().is_some_and(|matcher| matcher.is_match(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stars_cross_slashes_only_where_asked() {
        let matches = |pattern, stars, text| matcher(pattern, stars)(text);
        assert!(matches("*.yaml", Stars::Greedy, "a/b.yaml") && !matches("*.yaml", Stars::Double, "a/b.yaml"));
        assert!(matches("a/**/c", Stars::Double, "a/c") && !matches("a/**/c", Stars::Greedy, "a/c"));
        assert!(matches("{a.json,b/*}", Stars::Greedy, "b/c/d") && !matches("[", Stars::Greedy, "["));
        assert_eq!(
            [split_glob("a/b*/c"), split_glob("*/c"), split_glob("a/b")],
            [("a", "b*/c"), ("", "*/c"), ("a", "b")]
        );
    }
}
