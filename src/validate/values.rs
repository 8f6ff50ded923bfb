//! Checks values against a chart's `values.schema.json` or a Package's `valuesSchema`.

use jsonschema::Draft;
use serde_json::{Map, Value as Json, json};

use super::keywords::Keywords;
use super::place::Place;
use super::rewrite::{drop_pattern, drop_remote_references, for_each_subschema};
use crate::diagnostic::{Diagnostic, Severity};
use crate::yaml::{self, Node};

pub(crate) struct ValuesSchema(Keywords);

impl ValuesSchema {
    /// Takes JSON Schema of any draft. Without `$schema` it may be OpenAPI too: `nullable` and defaults count.
    pub fn compile(schema: &Node) -> Result<Self, Diagnostic> {
        let mut json = yaml::to_json(schema);
        let declared = schema.str_at(&["$schema"]);
        drop_remote_references(&mut json);
        for_each_subschema(&mut json, &mut |keywords| {
            keywords.shift_remove("$schema");
            if declared.is_none() {
                read_as_openapi(keywords);
            }
        });
        loop {
            match Keywords::compile(json.clone(), draft_named(declared.unwrap_or_default())) {
                Ok(keywords) => return Ok(Self(keywords)),
                // Go may be able to compile this pattern although we cannot, so it is skipped and the chart still
                // renders.
                Err(defect)
                    if defect.unreadable_pattern.as_ref().is_some_and(|pattern| drop_pattern(&mut json, pattern)) => {}
                Err(defect) => return Err(defect.located_in(schema).with_severity(Severity::Error)),
            }
        }
    }

    pub fn check(&self, values: &Node) -> Vec<Diagnostic> {
        let mut problems = Vec::new();
        self.0.check(&yaml::to_json(values), &Place::root(values), &mut problems);
        problems
    }
}

fn draft_named(address: &str) -> Draft {
    let drafts = [
        ("draft-04", Draft::Draft4),
        ("draft-06", Draft::Draft6),
        ("draft-07", Draft::Draft7),
        ("2019-09", Draft::Draft201909),
    ];
    drafts.into_iter().find(|(name, _)| address.contains(name)).map_or(Draft::Draft202012, |(_, draft)| draft)
}

fn read_as_openapi(keywords: &mut Map<String, Json>) {
    if keywords.get("nullable") == Some(&Json::Bool(true)) {
        if let Some(name @ Json::String(_)) = keywords.get_mut("type").filter(|name| *name != "null") {
            *name = json!([name.take(), "null"]);
        }
        if let Some(Json::Array(options)) = keywords.get_mut("enum")
            && !options.contains(&Json::Null)
        {
            options.push(Json::Null);
        }
    }
    let Some(Json::Array(required)) = keywords.get("required") else { return };
    let has_default = |name: &Json| keywords.get("properties")?.get(name.as_str()?)?.get("default");
    let remaining = required.iter().filter(|name| has_default(name).is_none()).cloned().collect::<Vec<_>>();
    if remaining.is_empty() {
        keywords.shift_remove("required");
    } else {
        keywords.insert("required".to_owned(), remaining.into());
    }
}
