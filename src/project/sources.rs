//! The entries of `sources`, which say where an address really is.

use super::file::SourceFile;
use super::{inside_project, invalid};
use crate::diagnostic::Diagnostic;
use crate::yaml::Located;

pub(crate) struct SourceEntry {
    pub url: Located<String>,
    pub target: SourceTarget,
}

pub(crate) enum SourceTarget {
    /// A path of the project. The root is empty.
    Path(String),
    Mirror(Located<String>),
}

impl SourceEntry {
    pub(super) fn new(entry: &SourceFile) -> Result<Self, Diagnostic> {
        let target = match (&entry.path, &entry.mirror) {
            (Some(path), None) => SourceTarget::Path(inside_project(path)?),
            (None, Some(mirror)) => SourceTarget::Mirror(mirror.clone()),
            _ => {
                let problem = invalid(entry.url.origin, "an entry of `sources` needs either `path` or `mirror`");
                return Err(problem.with_hint("`path` is a directory of the project, and `mirror` another address"));
            }
        };
        Ok(Self { url: entry.url.clone(), target })
    }
}
