//! Takes from an OpenAPI document the schema of one kind, and those that it refers to.

use std::collections::BTreeMap;

use serde_json::Value as Json;
use smol_str::SmolStr;

use crate::resource::Kind;
use crate::yaml::{self, Node};

/// Adds them to `found` by name, without their descriptions.
pub(super) fn collect(document: &Json, kind: &Kind, found: &mut BTreeMap<SmolStr, Node>) {
    let Some(components) = document["components"]["schemas"].as_object() else { return };
    let version = kind.api_version.rsplit('/').next().unwrap_or_default();
    let is_kind = |one: &Json| one["group"] == kind.group() && one["version"] == version && one["kind"] == *kind.kind;
    let describes_kind =
        |schema: &Json| schema["x-kubernetes-group-version-kind"].as_array().is_some_and(|all| all.iter().any(is_kind));
    let mut wanted: Vec<_> =
        components.iter().filter(|(_, schema)| describes_kind(schema)).map(|(name, _)| name.clone()).collect();
    while let Some(name) = wanted.pop() {
        if let Some(mut schema) = components.get(&name).filter(|_| !found.contains_key(&*name)).cloned() {
            trim(&mut schema, &mut wanted);
            schema.sort_all_objects();
            found.insert(name.into(), yaml::from_json(&schema));
        }
    }
}

/// Removes what validation never reads, and notes the name of each component that is referred to.
fn trim(schema: &mut Json, references: &mut Vec<String>) {
    match schema {
        Json::Array(schemas) => schemas.iter_mut().for_each(|inner| trim(inner, references)),
        Json::Object(keywords) => {
            keywords.retain(|keyword, _| !matches!(keyword.as_str(), "description" | "example" | "externalDocs"));
            for (keyword, value) in keywords {
                match (keyword.as_str(), value) {
                    ("$ref", Json::String(target)) => references.extend(target.rsplit('/').next().map(str::to_owned)),
                    ("properties", Json::Object(fields)) => {
                        fields.values_mut().for_each(|inner| trim(inner, references))
                    }
                    ("items" | "additionalProperties" | "allOf" | "anyOf" | "oneOf" | "not", inner) => {
                        trim(inner, references)
                    }
                    _ => {}
                }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn prose_goes_but_a_field_named_description_stays() {
        let types = json!([{"group": "a.example", "kind": "Tree", "version": "v1"}]);
        let child = json!({"description": "prose", "items": {"allOf": [{"$ref": "#/components/schemas/Leaf"}]}});
        let leaf = json!({"default": {"description": "d"}, "not": {"$ref": "#/components/schemas/Leaf"}});
        let tree = json!({"properties": {"description": child}, "x-kubernetes-group-version-kind": types});
        let document = json!({"components": {"schemas": {"Tree": tree, "Leaf": leaf, "Other": {}}}});
        let mut found = BTreeMap::new();
        collect(&document, &Kind::assumed("a.example/v1", "Tree"), &mut found);
        assert_eq!(found.keys().collect::<Vec<_>>(), ["Leaf", "Tree"]);
        assert_eq!(yaml::to_json(&found["Leaf"]), leaf);
        assert_eq!(yaml::to_json(&found["Tree"])["properties"], json!({"description": {"items": child["items"]}}));
    }
}
