//! Checks values against a chart's `values.schema.json` or a Package's `valuesSchema`.

use jsonschema::Draft;
use serde_json::{Map, Value as Json, json};

use super::keywords::{Keywords, for_each_subschema};
use super::place::Place;
use crate::diagnostic::Diagnostic;
use crate::yaml::{self, Node};

/// Marks a schema that lost a reference to another document, and so accepts more than it should.
const PARTIAL: &str = "x-parbake-partial";

pub(crate) struct ValuesSchema(Keywords);

impl ValuesSchema {
    /// Takes JSON Schema of any draft. Without `$schema` it may be OpenAPI too: `nullable` and defaults count.
    pub fn compile(schema: &Node) -> Result<Self, Diagnostic> {
        let mut json = yaml::to_json(schema);
        let declared = schema.str_at(&["$schema"]);
        let own_ids = ids_in(&mut json);
        for_each_subschema(&mut json, &mut |keywords| {
            keywords.shift_remove("$schema");
            drop_remote_reference(keywords, &own_ids);
            if declared.is_none() {
                read_as_openapi(keywords);
            }
        });
        Keywords::compile(json, draft_named(declared.unwrap_or_default())).map(Self).map_err(|flaw| {
            Place::root(schema).follow(&flaw.steps, |place| {
                place
                    .problem("invalid-schema", &format!("is not valid in a schema: {}", flaw.cause))
                    .with_hint("the fault is in the schema, not in the values")
            })
        })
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

/// The addresses that parts of the schema give themselves.
fn ids_in(schema: &mut Json) -> Vec<String> {
    let mut ids = Vec::new();
    for_each_subschema(schema, &mut |keywords| {
        ids.extend(keywords.get("$id").and_then(Json::as_str).map(|id| id.trim_end_matches('#').to_owned()));
    });
    ids
}

/// Removes a reference to another document, and loosens the keywords that would turn the gap into a refusal.
fn drop_remote_reference(keywords: &mut Map<String, Json>, own_ids: &[String]) {
    let document = keywords.get("$ref").and_then(Json::as_str).and_then(|target| target.split('#').next());
    if document.is_some_and(|document| !document.is_empty() && !own_ids.iter().any(|id| id == document)) {
        keywords.shift_remove("$ref");
        keywords.insert(PARTIAL.to_owned(), true.into());
    }
    for keyword in ["not", "if", "oneOf"] {
        if keywords.get(keyword).is_some_and(is_partial)
            && let Some(choices @ Json::Array(_)) = keywords.shift_remove(keyword)
        {
            keywords.entry("anyOf").or_insert(choices);
        }
    }
    if keywords.contains_key("unevaluatedProperties") && is_partial(&Json::Object(keywords.clone())) {
        keywords.shift_remove("unevaluatedProperties");
    }
}

fn is_partial(schema: &Json) -> bool {
    match schema {
        Json::Array(schemas) => schemas.iter().any(is_partial),
        Json::Object(keywords) => keywords.contains_key(PARTIAL) || keywords.values().any(is_partial),
        _ => false,
    }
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
