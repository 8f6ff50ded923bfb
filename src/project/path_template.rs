//! The paths of parbake.yaml that may hold placeholders.

use super::{inside_project, invalid};
use crate::diagnostic::{Code, Diagnostic, Origin, suggest};
use crate::yaml::Located;

/// A path of the project in which `{env}` is filled in, and `{bundle}` may remain.
#[derive(Clone, Debug)]
pub(crate) struct PathTemplate {
    pub path: String,
    /// With all of its placeholders.
    pub pattern: String,
    pub origin: Origin,
    /// Whether it was authored with a placeholder.
    pub may_be_absent: bool,
}

impl PathTemplate {
    pub fn new(authored: &Located<String>, environment: &str, placeholders: &[&str]) -> Result<Self, Diagnostic> {
        let path = inside_project(authored)?;
        let used = || path.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
        if let Some(unknown) = used().find(|name| !placeholders.contains(name)) {
            let problem = invalid(authored.origin, format!("`{{{unknown}}}` is not a placeholder of this path"));
            return Err(problem.with_hint(suggest(unknown, placeholders.iter().copied())));
        }
        let may_be_absent = used().count() > 0;
        Ok(Self { path: path.replace("{env}", environment), pattern: path, origin: authored.origin, may_be_absent })
    }

    pub fn for_bundle(&self, bundle: &str) -> String {
        self.path.replace("{bundle}", bundle)
    }

    /// The error for a `path` made from this template that leads to nothing, unless that is allowed.
    pub fn absent(&self, path: &str) -> Option<Diagnostic> {
        (!self.may_be_absent).then(|| {
            Diagnostic::error(Code::MissingFile, self.origin, format!("`{path}` does not exist"))
                .with_hint("paths start at the directory of parbake.yaml; only one with a placeholder may be absent")
        })
    }
}
