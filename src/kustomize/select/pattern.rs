//! Go's regular expressions. Most are plain names, and compiling one costs more than a small build.

use smol_str::SmolStr;

use crate::diagnostic::Origin;
use crate::go::regexp;
use crate::kustomize::problem::{Outcome, invalid};

#[derive(Clone, Debug)]
pub(in crate::kustomize) enum Pattern {
    /// ASCII in which only `.` is special.
    Simple(SmolStr),
    Compiled(regexp::Pattern),
}

impl Pattern {
    /// `before` and `after` surround `source`, unless it is simple.
    pub fn new(before: &str, source: &str, after: &str, origin: Origin) -> Outcome<Self> {
        if source.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./:@= ".contains(&byte)) {
            return Ok(Self::Simple(source.into()));
        }
        let hint = "kustomize reads this as a regular expression, in which `.*` is any text";
        let compiled = regexp::Pattern::new(&[before, source, after].concat());
        compiled.map(Self::Compiled).map_err(|cause| invalid(origin, cause, hint))
    }

    /// One that must match all of a text. An empty one matches any.
    pub fn whole(source: &str, origin: Origin) -> Outcome<Self> {
        Self::new("^(?:", source, ")$", origin)
    }

    /// The only text that a whole pattern matches, if it is that simple.
    pub fn literal(&self) -> Option<&str> {
        match self {
            Self::Simple(text) if !text.is_empty() && !text.contains('.') => Some(text),
            _ => None,
        }
    }

    /// For a simple pattern, whether it matches the start of `text` and `accepts` takes the rest.
    pub fn matches_then(&self, text: &str, accepts: impl Fn(&str) -> bool) -> bool {
        match self {
            Self::Compiled(pattern) => pattern.is_match(text),
            Self::Simple(simple) => {
                let mut rest = text.chars();
                simple.chars().all(|wanted| rest.next().is_some_and(|c| c == wanted || (wanted == '.' && c != '\n')))
                    && accepts(rest.as_str())
            }
        }
    }

    pub fn matches_whole(&self, text: &str) -> bool {
        matches!(self, Self::Simple(simple) if simple.is_empty()) || self.matches_then(text, str::is_empty)
    }

    pub fn occurs_in(&self, text: &str) -> bool {
        let starts = text.char_indices().map(|(at, _)| at).chain([text.len()]);
        let tried = if matches!(self, Self::Simple(_)) { usize::MAX } else { 1 };
        starts.take(tried).any(|at| self.matches_then(&text[at..], |_| true))
    }
}
