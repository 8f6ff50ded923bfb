//! One set of a generator's parameters.

use crate::diagnostic::Diagnostic;
use crate::go::float;
use crate::gotemplate::value::{Map, Value, types};
use crate::helm::engine;
use crate::resource::{Segment, merge, secret};
use crate::yaml::{self, Node};

#[derive(Clone)]
pub(super) struct Params {
    /// For the older syntax its keys are dotted paths.
    pub values: Node,
    /// The paths of those that Go has as `map[string]string`, in which `index` gives an empty text for a missing key.
    pub text_maps: Vec<&'static [&'static str]>,
}

impl Default for Params {
    fn default() -> Self {
        Self::new(Node::map([]))
    }
}

impl Params {
    pub fn new(mut values: Node) -> Self {
        secret::mark_credentials(&mut values);
        Self { values, text_maps: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.values.children().next().is_none()
    }

    pub fn set(&mut self, key: &str, value: Node) {
        self.values.set_at(&[key], value);
    }

    /// Maps merge, and all else in `other` replaces.
    pub fn overlay(&mut self, other: &Self) {
        merge(&mut self.values, &other.values);
        self.text_maps.extend(&other.text_maps);
    }

    /// With each value as text, under its dotted path.
    pub fn flat(&self) -> Node {
        let mut flat = yaml::Map::default();
        flatten(&self.values, "", &mut flat);
        flat.into()
    }

    pub fn masked(&self) -> Self {
        Self { values: secret::masked(&self.values), text_maps: self.text_maps.clone() }
    }

    pub fn for_go(&self) -> Result<Value, Diagnostic> {
        let all = engine::to_values(&self.values, &|_| false)?;
        for (last, parents) in self.text_maps.iter().filter_map(|path| path.split_last()) {
            let below = |map: Map, key: &&str| match map.get(&(*key).into())? {
                Value::Map(inner) => Some(inner),
                _ => None,
            };
            if let Some(parent) = parents.iter().try_fold(all.clone(), below)
                && let Some(map) = below(parent.clone(), last)
                && map.snapshot().iter().all(|(_, value)| matches!(value, Value::Str(_)))
            {
                parent.set((*last).into(), map.typed(&types::STRING_MAP).into());
            }
        }
        Ok(all.into())
    }
}

fn flatten(node: &Node, prefix: &str, flat: &mut yaml::Map) {
    let text = match &node.value {
        yaml::Value::Map(_) | yaml::Value::List(_) => {
            for (position, (segment, child)) in Segment::children(node).enumerate() {
                let key = segment.key().map_or_else(|| position.to_string(), str::to_owned);
                flatten(child, &if prefix.is_empty() { key } else { format!("{prefix}.{key}") }, flat);
            }
            return;
        }
        // All numbers have been through JSON.
        yaml::Value::Int(number) => float::general(*number as f64),
        yaml::Value::UInt(number) => float::general(*number as f64),
        yaml::Value::Float(number) => float::general(*number),
        yaml::Value::Bool(truth) => truth.to_string(),
        yaml::Value::Null => "<nil>".to_owned(),
        yaml::Value::Str(text) => text.to_string(),
    };
    flat.set(prefix, node.with_value(text));
}
