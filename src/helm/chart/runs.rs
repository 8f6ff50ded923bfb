//! What a chart remembers of a run that needed neither chance, the clock nor `lookup`.

use crate::diagnostic::Diagnostic;
use crate::helm::engine::{Capabilities, Dialect};
use crate::helm::spec::Hooks;
use crate::resource::{FieldPath, Identity, Resource};

/// All that such a run depends on, besides the chart.
#[derive(PartialEq, Eq, Hash)]
pub(in crate::helm) struct RunKey {
    pub dialect: Dialect,
    pub release: Identity,
    /// As YAML.
    pub values: String,
    pub integers: Vec<FieldPath>,
    pub capabilities: Capabilities,
    pub hooks: Hooks,
    pub includes_crds: bool,
}

#[derive(Clone)]
pub(in crate::helm) struct KeptRun {
    pub objects: Vec<Resource>,
    /// Those of the objects that come from `crds/`.
    pub crds: Vec<Identity>,
    pub warnings: Vec<Diagnostic>,
    pub missed_apis: Vec<String>,
}
