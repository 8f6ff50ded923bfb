//! The kinds of error that several steps report.

use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::yaml::Node;

pub(super) type Outcome<T> = Result<T, Diagnostic>;

/// A fault in a kustomization, or in a file that configures it.
pub(super) fn invalid(origin: Origin, message: impl Into<String>, hint: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::InvalidKustomization, origin, message).with_hint(hint)
}

/// An instruction that is well formed, but does not fit the objects.
pub(super) fn failed(origin: Origin, message: impl Into<String>, hint: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::TransformFailed, origin, message).with_hint(hint)
}

/// An instruction that kustomize accepts without doing what it says.
pub(super) fn ignored(origin: Origin, message: impl Into<String>, hint: impl Into<String>) -> Diagnostic {
    Diagnostic::warning(Code::IgnoredByKustomize, origin, message).with_hint(hint)
}

pub(super) fn limit(origin: Origin, message: impl Into<String>, hint: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::Limit, origin, message).with_hint(hint)
}

/// `found` is at `path`, where the instruction at `by` needs something else.
pub(super) fn wrong_type(found: &Node, expected: &str, path: &str, by: Origin) -> Diagnostic {
    let message = format!("`{path}` needs {expected} here, but this is of type {}", found.type_name());
    let problem = failed(found.origin.or(by), message, "correct the value, or the path that leads to it");
    if by.file.is_some() { problem.with_note(by, "it is asked for here") } else { problem }
}
