//! Fills values in from the defaults of a chart and its subcharts.
//!
//! Maps are shared exactly where helm shares them, since a template's change to one shows in the others.

use super::Instance;
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::gotemplate::value::{Map, Str, Value, types};
use crate::helm::engine::Dialect;

/// Past the highest `--max-nesting`, so only a map that holds itself gets there, and is then refused.
const MAX_DEPTH: usize = 1100;

/// What a null among the given values does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Nulls {
    Delete,
    /// It stays, for a later pass.
    Keep,
}

pub(super) struct Coalescer {
    dialect: Dialect,
    /// The keys that lead to the maps being merged.
    path: Vec<Str>,
    /// The paths at which a map met something else.
    pub clashes: Vec<String>,
}

impl Coalescer {
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, path: Vec::new(), clashes: Vec::new() }
    }

    fn path_to(&self, key: &Str) -> String {
        self.path.iter().chain([key]).map(Str::lossy).collect::<Vec<_>>().join(".")
    }

    fn below<T>(&mut self, key: Str, work: impl FnOnce(&mut Self) -> T) -> T {
        self.path.push(key);
        let result = work(self);
        self.path.pop();
        result
    }

    /// Completes `values`, which win over the defaults.
    pub fn chart(&mut self, instance: &Instance, values: &Map, nulls: Nulls) -> Result<(), Diagnostic> {
        self.defaults(instance, values, nulls);
        for subchart in &instance.subcharts {
            let key = Str::from(subchart.name);
            let own = match values.get(&key) {
                Some(Value::Map(own)) => own,
                None => Map::new(),
                Some(_) => {
                    let message = format!(
                        "the value `{}` must be a map, since it holds the values of a subchart",
                        self.path_to(&key)
                    );
                    return Err(Diagnostic::error(Code::InvalidValues, Origin::NONE, message)
                        .with_hint("to turn a subchart off, set its condition to false"));
                }
            };
            values.set(key.clone(), own.clone().into());
            self.below(key, |coalescer| {
                coalescer.hand_down_globals(values, &own);
                coalescer.chart(subchart, &own, nulls)
            })?;
        }
        Ok(())
    }

    fn defaults(&mut self, instance: &Instance, values: &Map, nulls: Nulls) {
        let drops_null_defaults = self.dialect == Dialect::Helm4 && nulls == Nulls::Delete;
        for (key, default) in instance.defaults().thaw().map().snapshot() {
            match (values.get(&key), default) {
                (None, Value::Nil) if drops_null_defaults => {}
                (None, default) => {
                    if drops_null_defaults {
                        drop_nulls(&default);
                    }
                    values.set(key, default);
                }
                (Some(Value::Nil), _) if nulls == Nulls::Delete => values.remove(&key),
                (Some(Value::Map(given)), default @ Value::Map(_)) => {
                    // A null under a subchart's key must live on to delete that subchart's default.
                    let is_subchart = instance.subcharts.iter().any(|subchart| subchart.name.as_bytes() == &*key);
                    let nulls = if is_subchart { Nulls::Keep } else { nulls };
                    if drops_null_defaults && !is_subchart {
                        drop_nulls(&default);
                    }
                    self.below(key, |coalescer| coalescer.tables(&given, &default.map(), nulls));
                }
                (Some(Value::Map(_)), default) if !default.is_nil() => self.clashes.push(self.path_to(&key)),
                _ => {}
            }
        }
    }

    /// Adds to `upper` what only `lower` has.
    pub fn tables(&mut self, upper: &Map, lower: &Map, nulls: Nulls) {
        if self.path.len() > MAX_DEPTH {
            return;
        }
        let defaults = lower.snapshot();
        if self.dialect == Dialect::Helm4 {
            upper
                .snapshot()
                .into_iter()
                .filter(|(_, value)| value.is_nil())
                .for_each(|(key, null)| lower.set(key, null));
        }
        for (key, default) in defaults {
            match (upper.get(&key), default) {
                (None, default) => upper.set(key, default),
                (Some(Value::Nil), _) if nulls == Nulls::Keep => {}
                (Some(Value::Nil), default) if self.dialect == Dialect::Helm3 || !default.is_nil() => {
                    upper.remove(&key)
                }
                (Some(Value::Map(given)), Value::Map(default)) => {
                    self.below(key, |coalescer| coalescer.tables(&given, &default, nulls))
                }
                (Some(Value::Map(_)), Value::Nil) => {}
                (Some(Value::Map(_)), _) | (_, Value::Map(_)) => self.clashes.push(self.path_to(&key)),
                _ => {}
            }
        }
    }

    /// The parent's globals win over the subchart's.
    fn hand_down_globals(&mut self, parent: &Map, subchart: &Map) {
        let name = Str::from("global");
        let globals = |values: &Map| values.get(&name).unwrap_or_else(|| Map::new().into());
        let (Value::Map(outer), Value::Map(inner)) = (globals(parent), globals(subchart)) else { return };
        for (key, value) in outer.snapshot() {
            match (value, inner.get(&key)) {
                (Value::Map(value), own @ (None | Some(Value::Map(_)))) => {
                    let copy = Map::from_sorted(&types::MAP, value.snapshot());
                    if let Some(own) = own {
                        self.below(format!("global.{key}").into(), |coalescer| {
                            coalescer.tables(&copy, &own.map(), Nulls::Keep)
                        });
                    }
                    inner.set(key, copy.into());
                }
                (Value::Map(_), _) | (_, Some(Value::Map(_))) => {
                    self.clashes.push(self.path_to(&format!("global.{key}").into()))
                }
                (value, _) => inner.set(key, value),
            }
        }
        subchart.set(name, inner.into());
    }
}

fn drop_nulls(value: &Value) {
    if let Value::Map(map) = value {
        map.retain(|(_, value)| !value.is_nil());
        map.entries().iter().for_each(|(_, value)| drop_nulls(value));
    }
}
