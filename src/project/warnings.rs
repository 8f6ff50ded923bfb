//! `warnings`: those that an environment accepts, and whether the rest fail the run.

use super::file::{AllowedFile, WarningsFile};
use super::invalid;
use crate::diagnostic::{Code, Diagnostic, Severity, closest, suggest};
use crate::yaml;

#[derive(Default)]
pub(crate) struct Warnings {
    allowed: Vec<AllowedFile>,
    pub denies: bool,
}

impl Warnings {
    pub(super) fn new(file: &WarningsFile, problems: &mut Vec<Diagnostic>) -> Self {
        let read = |entry: &yaml::Node| match entry.as_map() {
            Some(_) => yaml::from_node(entry),
            None => yaml::from_node(entry).map(|code| AllowedFile { code, bundle: None }),
        };
        let allowed: Vec<_> =
            file.allow.iter().filter_map(|entry| read(entry).map_err(|faults| problems.extend(faults)).ok()).collect();
        let names = || Code::ALL.iter().map(|code| code.name());
        for AllowedFile { code, .. } in allowed.iter().filter(|entry| !names().any(|name| name == *entry.code)) {
            let near = closest(code, names()).map(|near| format!("did you mean `{near}`?"));
            let hint = near.unwrap_or_else(|| "copy it from the brackets in the warning".to_owned());
            problems.push(invalid(code.origin, format!("there is no code `{}`", code.value)).with_hint(hint));
        }
        Self { allowed, denies: file.deny }
    }

    pub fn unknown_bundles<'b>(&self, names: impl Iterator<Item = &'b str> + Clone) -> Vec<Diagnostic> {
        let named = self.allowed.iter().filter_map(|entry| entry.bundle.as_ref());
        let unknown = named.filter(|bundle| !names.clone().any(|name| name == bundle.0));
        let warn = |bundle: &yaml::Located<yaml::Text>| {
            Diagnostic::warning(Code::UnknownName, bundle.origin, format!("the project has no bundle `{}`", bundle.0))
                .with_hint(suggest(&bundle.0, names.clone()))
        };
        unknown.map(warn).collect()
    }

    /// The codes that are allowed for every bundle.
    pub fn allowed_codes(&self) -> impl Iterator<Item = &str> {
        self.allowed.iter().filter(|entry| entry.bundle.is_none()).map(|entry| entry.code.as_str())
    }

    /// `is_about` says whether the problem concerns the bundle of that name.
    pub fn allows(&self, problem: &Diagnostic, is_about: impl Fn(&str) -> bool) -> bool {
        let mut entries = self.allowed.iter().filter(|entry| *entry.code == problem.code());
        problem.severity() == Severity::Warning
            && entries.any(|entry| entry.bundle.as_ref().is_none_or(|bundle| is_about(&bundle.0)))
    }
}
