//! A diff for programs.

use serde_json::{Value, json};

use super::{Diff, FieldChange, Kind, Move, ResourceDiff};
use crate::{printable, yaml};

const VERSION: u32 = 1;

impl Diff {
    pub fn to_json(&self) -> String {
        let [added, changed, removed] = [Kind::Added, Kind::Changed, Kind::Removed]
            .map(|kind| self.resources.iter().filter(|resource| resource.kind == kind).count());
        let resources: Vec<_> = self.resources.iter().map(describe).collect();
        let files = self.files.iter().map(|file| {
            json!({"environment": file.unit.environment, "bundle": file.unit.bundle, "name": file.name, "change": file.kind})
        });
        let diff = json!({
            "version": VERSION,
            "summary": {"added": added, "changed": changed, "removed": removed},
            "resources": resources,
            "files": files.collect::<Vec<_>>(),
        });
        printable::json(&format!("{diff:#}\n"))
    }
}

fn describe_fields(fields: &[FieldChange]) -> Value {
    let fields = fields.iter().map(|field| {
        let sides = [("before", &field.before), ("after", &field.after)].into_iter();
        let present = sides.filter_map(|(side, value)| Some((side, yaml::to_json(value.as_ref()?))));
        [("path", json!(field.path))].into_iter().chain(present).collect::<Value>()
    });
    fields.collect()
}

fn describe(resource: &ResourceDiff) -> Value {
    let mut described = json!({
        "environment": resource.unit.environment,
        "bundle": resource.unit.bundle,
        "group": resource.identity.group.as_str(),
        "kind": resource.identity.kind.as_str(),
        "namespace": resource.identity.namespace.as_deref(),
        "name": resource.identity.name.as_str(),
        "change": resource.kind,
        "fields": describe_fields(&resource.fields),
        "warnings": resource.warnings,
    });
    match &resource.moved {
        Some(Move::To(unit)) => described["movedTo"] = json!({"bundle": unit.bundle}),
        Some(Move::From(unit, fields)) => {
            described["movedFrom"] = json!({"bundle": unit.bundle, "fields": describe_fields(fields)});
        }
        None => {}
    }
    described
}
