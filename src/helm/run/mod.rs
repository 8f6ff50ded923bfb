//! One run of a chart, by the built-in engine or by the user's helm, as objects.

mod binary;
mod built_in;
mod compare;
mod objects;
mod output;
mod process;
mod reuse;
mod secrets;
mod values_object;

pub(crate) use compare::{Difference, differences};
pub(crate) use output::Output;
pub(crate) use process::Helm;
use rustc_hash::{FxHashMap, FxHashSet};
pub(crate) use values_object::values_object;

use super::Chart;
use super::engine::{self, Capabilities, Dialect, Refusal};
use super::spec::Hooks;
use crate::diagnostic::{Checked, Diagnostic};
use crate::gotemplate::value::Map;
use crate::gotemplate::{Effect, Host};
use crate::limits::Limits;
use crate::resource::{FieldPath, FieldSources, Identity, Resource};
use crate::yaml::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Engine {
    pub dialect: Dialect,
    /// Whether the user's helm makes the output. The built-in engine then only tells what the chart calls.
    pub is_binary: bool,
}

/// One release of one chart, waiting for its values.
#[derive(Clone, Copy)]
pub(crate) struct Invocation<'a> {
    pub helm: &'a Helm,
    pub engine: Engine,
    pub chart: &'a Chart,
    pub release: &'a Identity,
    pub capabilities: &'a Capabilities,
    pub hooks: Hooks,
    /// Whether the files of `crds/` are among the objects.
    pub includes_crds: bool,
    /// The values that are integers, and not floats.
    pub integers: &'a [FieldPath],
    /// Whether a secret may be in its name, its chart or its values without being marked there.
    pub is_private: bool,
    /// Whether to find the template line and the values behind each field, which takes several times as long.
    pub traces: bool,
    pub limits: &'a Limits,
}

#[derive(Default)]
pub(crate) struct Rendered {
    pub objects: Vec<Resource>,
    /// Those of the objects that come from `crds/`.
    pub crds: FxHashSet<Identity>,
    /// The calls that asked the host.
    pub effects: Vec<Effect>,
    /// Whether the helm binary's output differs from the built-in engine's, so that `effects` may be incomplete.
    pub is_unexplained: bool,
    /// Of a traced run.
    pub sources: FxHashMap<Identity, FieldSources>,
    pub warnings: Vec<Diagnostic>,
}

impl Invocation<'_> {
    /// An error has no origin of its own unless it lies in the chart.
    pub fn run(&self, values: &Node, host: &mut dyn Host) -> Checked<Rendered> {
        let built_in = built_in::run(self, values, host);
        if self.engine.is_binary { binary::run(self, values, built_in.ok()) } else { built_in }
    }

    /// What the schemas of the enabled charts refuse. `warnings` gets one for each part that cannot be checked.
    pub fn check_values(&self, values: &Node, warnings: &mut Vec<Diagnostic>) -> Result<Vec<Refusal>, Diagnostic> {
        let chart = self.chart.parsed(self.engine.dialect)?;
        engine::check_values(chart, &self.to_values(values)?, (*self.limits).into(), warnings)
    }

    fn namespace(&self) -> &str {
        self.release.namespace.as_deref().unwrap_or("default")
    }

    fn to_values(self, values: &Node) -> Result<Map, Diagnostic> {
        let integers: FxHashSet<_> =
            self.integers.iter().filter_map(|path| path.get(values)).map(std::ptr::from_ref).collect();
        engine::to_values(values, &|node| integers.contains(&std::ptr::from_ref(node)))
    }
}
