//! Spares a kept chart a run that it has made before.

use std::sync::PoisonError;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::{Invocation, Rendered, built_in};
use crate::diagnostic::Checked;
use crate::gotemplate::value::{Map, Str, Value};
use crate::gotemplate::{Call, Host};
use crate::helm::chart::{KeptRun, RunKey};
use crate::yaml::{self, Node};

/// As [`built_in::run`].
pub(super) fn run(invocation: &Invocation, values: &Node, host: &mut dyn Host) -> Checked<Rendered> {
    let Some(runs) = invocation.chart.runs.as_ref().filter(|_| !invocation.traces) else {
        return built_in::run(invocation, values, host);
    };
    let runs = || runs.lock().unwrap_or_else(PoisonError::into_inner);
    let key = RunKey {
        dialect: invocation.engine.dialect,
        release: invocation.release.clone(),
        values: yaml::to_string(values, yaml::Dialect::Manifest),
        integers: invocation.integers.to_vec(),
        capabilities: invocation.capabilities.clone(),
        hooks: invocation.hooks,
        includes_crds: invocation.includes_crds,
    };
    let earlier = runs().get(&key).cloned();
    if let Some(KeptRun { objects, crds, warnings, missed_apis }) = earlier {
        missed_apis.iter().for_each(|name| host.note_absent(name));
        return Ok(Rendered { objects, crds: crds.into_iter().collect(), warnings, ..Rendered::default() });
    }
    let mut host = Recording { host, missed_apis: Vec::new() };
    let rendered = built_in::run(invocation, values, &mut host)?;
    if rendered.effects.is_empty() {
        let (objects, warnings) = (rendered.objects.clone(), rendered.warnings.clone());
        let crds = rendered.crds.iter().cloned().collect();
        runs().insert(key, KeptRun { objects, crds, warnings, missed_apis: host.missed_apis });
    }
    Ok(rendered)
}

/// Notes the one call to a host that is no effect.
struct Recording<'a> {
    host: &'a mut dyn Host,
    missed_apis: Vec<String>,
}

#[deny(clippy::missing_trait_methods)]
impl Host for Recording<'_> {
    fn below(&mut self, call: Call, bound: u64) -> u64 {
        self.host.below(call, bound)
    }

    fn token(&mut self, call: Call, length: usize) -> Option<String> {
        self.host.token(call, length)
    }

    fn is_real(&self) -> bool {
        self.host.is_real()
    }

    fn now(&mut self, call: Call) -> Timestamp {
        self.host.now(call)
    }

    fn time_zone(&self) -> TimeZone {
        self.host.time_zone()
    }

    fn lookup(&mut self, call: Call, keys: &[&str]) -> Result<Map, String> {
        self.host.lookup(call, keys)
    }

    fn make_up(&mut self, map: &Map, key: &Str) -> Option<Value> {
        self.host.make_up(map, key)
    }

    fn note_absent(&mut self, name: &str) {
        self.missed_apis.push(name.to_owned());
        self.host.note_absent(name);
    }
}
