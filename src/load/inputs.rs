//! What loading is handed.

use crate::overrun::OverrunBudget;
use crate::progress::Progress;
use crate::project::Project;
use crate::source::Source;
use crate::ytt::Limits;

#[derive(Clone, Copy)]
pub(crate) struct Inputs<'a> {
    pub project: &'a Project,
    pub source: &'a dyn Source,
    pub limits: &'a Limits,
    /// Whether the values of a Secret among the facts may be written.
    pub inline_secrets: bool,
    /// The namespace of a release that names none.
    pub release_namespace: Option<&'a str>,
    pub budget: &'a OverrunBudget,
    pub progress: &'a Progress,
}
