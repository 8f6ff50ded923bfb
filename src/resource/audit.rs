//! What became of each key. An entry never holds a value.

use serde::Serialize;
use smol_str::SmolStr;

use crate::diagnostic::Origin;

#[derive(Clone, Debug)]
pub(crate) struct AuditEntry {
    pub key: String,
    pub action: Action,
    /// The field that it came from: `policy`, `valuesFiles`, `values`, `overrides`, `runtime`, `computed` or `required`;
    /// or `imposed` for a policy's `runtime`, or `wrapper` for the defaults of a chart above the policy's.
    pub layer: &'static str,
    pub policy: Option<SmolStr>,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Action {
    Applied,
    /// It took the place of what an earlier layer had set.
    Replaced,
    Blocked,
    Computed,
    /// A map above it has `enabled: false`.
    Skipped,
}

impl Action {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Applied => "applied",
            Self::Replaced => "replaced",
            Self::Blocked => "blocked",
            Self::Computed => "computed",
            Self::Skipped => "skipped",
        }
    }
}
