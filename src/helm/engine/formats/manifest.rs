//! A manifest as Kubernetes' own tools print it. Kustomize and `toYaml` use the same Go library.

use super::{Library, yaml_writer};
use crate::diagnostic::{Code, Diagnostic};
use crate::gotemplate::value::{Map, Value, types};
use crate::gotemplate::{Budget, Limits};
use crate::yaml::{self, Node};

/// With sorted keys, long lines folded, and a line end.
pub(crate) fn to_go_yaml(manifest: &Node) -> Result<String, Diagnostic> {
    let budget = Budget::new(Limits { steps: u64::MAX, nesting: usize::MAX, bytes: usize::MAX, ..Limits::default() });
    yaml_writer::write(&convert(manifest), Library::V2, &budget).map(|text| text + "\n").map_err(|error| {
        Diagnostic::error(Code::NotJson, manifest.origin, format!("this object cannot be written: {}", error.0.message))
            .with_hint("remove the control characters from its text")
    })
}

/// Unlike in a chart's values, an integer keeps all its digits.
fn convert(node: &Node) -> Value {
    match &node.value {
        yaml::Value::Null => Value::Nil,
        yaml::Value::Bool(truth) => Value::Bool(*truth),
        yaml::Value::Int(number) => Value::int64(*number),
        yaml::Value::UInt(number) => Value::Int(*number as i64, &types::UINT64),
        yaml::Value::Float(number) => Value::Float(*number),
        yaml::Value::Str(text) => Value::Str(text.as_str().into()),
        yaml::Value::List(items) => types::SLICE.list(items.iter().map(convert)),
        yaml::Value::Map(map) => {
            Map::from_entries(&types::MAP, map.iter().map(|(key, value)| (key.into(), convert(value))).collect()).into()
        }
    }
}
