//! Edits a JSON Schema before it is compiled.

use serde_json::{Map, Value as Json};

/// Marks a schema that lost a reference to another document, and so accepts more than it should.
const PARTIAL: &str = "x-parbake-partial";

/// Calls `visit` on each schema inside `schema`, innermost first, and last on `schema` itself.
pub(super) fn for_each_subschema(schema: &mut Json, visit: &mut impl FnMut(&mut Map<String, Json>)) {
    match schema {
        Json::Array(schemas) => schemas.iter_mut().for_each(|inner| for_each_subschema(inner, visit)),
        Json::Object(keywords) => {
            for (keyword, value) in keywords.iter_mut() {
                match (keyword.as_str(), value) {
                    ("default" | "enum" | "const" | "example" | "examples", _) => {}
                    (
                        "properties" | "patternProperties" | "definitions" | "$defs" | "dependencies"
                        | "dependentSchemas",
                        Json::Object(named),
                    ) => named.values_mut().for_each(|inner| for_each_subschema(inner, visit)),
                    (_, value) => for_each_subschema(value, visit),
                }
            }
            visit(keywords);
        }
        _ => {}
    }
}

/// Makes a schema that refers to other documents check all but those parts.
pub(super) fn drop_remote_references(schema: &mut Json) {
    let own_ids = ids_in(schema);
    for_each_subschema(schema, &mut |keywords| drop_remote_reference(keywords, &own_ids));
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

/// In Go, the `-` of `[\w-.]` is a hyphen. Other engines take it for a faulty range.
pub(super) fn escape_hyphens(schema: &mut Json) {
    for_each_subschema(schema, &mut |keywords| {
        if let Some(Json::String(pattern)) = keywords.get_mut("pattern") {
            for class in ["w", "d", "s"] {
                let is_in_class = |before: &str| before.rfind('[') > before.rfind(']');
                let found: Vec<_> = pattern.match_indices(&format!(r"\{class}-")).map(|(at, _)| at).collect();
                for at in found.into_iter().rev() {
                    if is_in_class(&pattern[..at]) && !pattern[at + 3..].starts_with(']') {
                        pattern.insert(at + 2, '\\');
                    }
                }
            }
        }
    });
}

/// Whether the schema had this pattern.
pub(super) fn drop_pattern(schema: &mut Json, pattern: &str) -> bool {
    let mut had_it = false;
    for_each_subschema(schema, &mut |keywords| {
        if keywords.get("pattern").is_some_and(|own| own == pattern) {
            had_it |= keywords.shift_remove("pattern").is_some();
        }
    });
    had_it
}
