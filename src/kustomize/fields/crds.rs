//! The field specs that the files of `crds` declare, by extensions in OpenAPI definitions.

use std::sync::Arc;

use super::spec::FieldSpec;
use super::tables::{Table, Tables};
use crate::kustomize::id::Gvk;
use crate::kustomize::problem::{Outcome, invalid, limit};
use crate::yaml::{Map, Node};

/// Properties that one file describes, each counted once for every way to it.
const MOST_PROPERTIES: usize = 100_000;

const EXTENSIONS: [(&str, Table); 3] = [
    ("x-kubernetes-annotation", Table::Annotations),
    ("x-kubernetes-label-selector", Table::CommonLabels),
    ("x-kubernetes-identity", Table::Prefix),
];

fn properties(definition: &Node) -> Option<&Map> {
    definition.get("Schema").or_else(|| definition.get("schema"))?.get("properties")?.as_map()
}

pub(in crate::kustomize) fn read(definitions: &Node) -> Outcome<Tables> {
    let is_definition = |node: &&Node| node.is_null() || node.as_map().is_some();
    if let Some(other) = [definitions].into_iter().chain(definitions.children()).find(|node| !is_definition(node)) {
        let hint = "`crds` takes OpenAPI definitions by type name; a CustomResourceDefinition goes under `resources`";
        return Err(invalid(other.origin, "this is not an OpenAPI definition", hint));
    }
    let (mut tables, mut seen) = (Tables::default(), 0);
    for (name, definition) in definitions.as_map().into_iter().flat_map(Map::iter) {
        let has = |field| properties(definition).is_some_and(|properties| properties.get(field).is_some());
        if !["apiVersion", "kind", "metadata"].into_iter().all(has) {
            continue;
        }
        let gvk = Gvk::new("", name.rsplit('.').next().unwrap_or(name));
        let mut waiting = vec![(String::new(), definition)];
        while let Some((prefix, definition)) = waiting.pop() {
            for (key, property) in properties(definition).into_iter().flat_map(Map::iter) {
                let path = format!("{prefix}{key}");
                seen += 1 + path.len() / 64;
                if seen > MOST_PROPERTIES {
                    let message = format!("these definitions describe more than {MOST_PROPERTIES} fields");
                    return Err(limit(property.origin, message, "look for a definition that refers to itself"));
                }
                declare(&mut tables, &gvk, &path, property);
                waiting.extend(
                    property.str_at(&["$ref"]).and_then(|name| definitions.get(name)).map(|to| (path + "/", to)),
                );
            }
        }
    }
    Ok(tables)
}

fn declare(tables: &mut Tables, gvk: &Gvk, path: &str, property: &Node) {
    let spec = |path: &str| FieldSpec::new(gvk.clone(), path, false, property.origin);
    for (_, table) in EXTENSIONS.iter().filter(|(extension, _)| property.str_at(&[extension]).is_some()) {
        Arc::make_mut(&mut tables.specs[*table as usize]).push(spec(path));
    }
    let target = |part| property.str_at(&[&format!("x-kubernetes-object-ref-{part}")]);
    if let (Some(version), Some(kind)) = (target("api-version"), target("kind")) {
        let name = spec(&format!("{path}/{}", target("name-key").unwrap_or("name")));
        tables
            .references
            .push((Gvk { version: version.into(), kind: kind.into(), ..Gvk::default() }, vec![name].into()));
    }
}
