//! Patterns of dotted paths into values.

use super::dotted::dotted_path;
use crate::diagnostic::Diagnostic;
use crate::helm::parse_values;
use crate::resource::{FieldPath, Segment};
use crate::yaml::Located;

/// A dotted path in which `*` stands for any part of one key or for an index, and `**` for any number of keys.
#[derive(Clone, Debug)]
pub(in crate::helm) struct Pattern(FieldPath);

/// How a path stands to a pattern.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Overlap {
    None,
    /// Something below the path may match.
    Above,
    /// The path matches, or lies below one that does.
    Within,
}

impl AsMut<FieldPath> for Pattern {
    fn as_mut(&mut self) -> &mut FieldPath {
        &mut self.0
    }
}

impl Pattern {
    pub fn exactly(path: &Located<FieldPath>) -> Located<Self> {
        Located { value: Self(path.value.clone()), origin: path.origin }
    }

    pub fn parse(text: &Located<String>) -> Result<Located<Self>, Diagnostic> {
        let path = dotted_path(&text.replace("[*]", ".*"), text.origin)?;
        Ok(Located { value: Self(path.value), origin: text.origin })
    }

    pub(super) fn steps(&self) -> &[Segment] {
        &self.0.0
    }

    pub(super) fn overlap(&self, path: &[Segment]) -> Overlap {
        // The lengths of the pattern's prefixes that match the path so far.
        let mut matched = vec![0];
        let pattern = &self.0.0;
        let is_any_depth = |position: usize| pattern.get(position).and_then(Segment::key) == Some("**");
        for step in path.iter().map(Some).chain([None]) {
            for position in 0..pattern.len() {
                if is_any_depth(position) && matched.contains(&position) && !matched.contains(&(position + 1)) {
                    matched.push(position + 1);
                }
            }
            if matched.contains(&pattern.len()) {
                return Overlap::Within;
            }
            let Some(step) = step else { break };
            let advance = |position: usize| {
                if is_any_depth(position) {
                    Some(position)
                } else {
                    fits(&pattern[position], step).then_some(position + 1)
                }
            };
            matched = matched.into_iter().filter_map(advance).collect();
            matched.sort_unstable();
            matched.dedup();
        }
        if matched.is_empty() { Overlap::None } else { Overlap::Above }
    }
}

pub(super) fn fits(pattern: &Segment, step: &Segment) -> bool {
    let text = |segment: &Segment| match segment {
        Segment::Key(key) => key.to_string(),
        Segment::Index(index) => index.to_string(),
        Segment::Filter { .. } => String::new(),
    };
    let (pattern, step) = (text(pattern), text(step));
    let Some((prefix, rest)) = pattern.split_once('*') else {
        // An unquoted key such as `on` reaches a chart as `true`.
        let as_flag = || parse_values("", pattern.as_bytes(), false).ok()?.as_bool();
        return pattern == step || step.parse().is_ok_and(|flag| as_flag() == Some(flag));
    };
    let (middle, suffix) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = step.strip_prefix(prefix).and_then(|rest| rest.strip_suffix(suffix));
    between
        .and_then(|between| middle.split('*').try_fold(between, |rest, part| Some(rest.split_once(part)?.1)))
        .is_some()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostic::Origin;

    #[test]
    fn patterns_cover_subtrees() {
        for (pattern, path, expected) in [
            ("*.image.tag", "web.image.tag", Overlap::Within),
            ("*.image.tag", "web.image", Overlap::Above),
            ("*.image.tag", "image.tag", Overlap::None),
            ("web*.limits", "web2.limits.cpu", Overlap::Within),
            ("web*.limits", "api.limits", Overlap::None),
            ("pods[*].image", "pods[3].image", Overlap::Within),
            ("**.limits", "limits", Overlap::Within),
            ("**.limits", "a.b[0].limits", Overlap::Within),
            (r"a\.b", "a.b", Overlap::None),
        ] {
            let parsed = Pattern::parse(&Located { value: pattern.to_owned(), origin: Origin::NONE }).unwrap();
            assert!(parsed.overlap(&FieldPath::parse(path).unwrap().0) == expected, "{pattern} on {path}");
        }
    }
}
