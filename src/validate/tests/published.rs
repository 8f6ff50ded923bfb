//! Generates the files of schemas/, and fails if they differ. `UPDATE_SCHEMAS=1 cargo test published` rewrites them.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value as Json, json};

use crate::helm::spec::{HelmRenderSpec, OverridePolicySpec};
use crate::overlay::OverlayFile;
use crate::project::ProjectFile;
use crate::render::Report;
use crate::resource::SelectorFields;
use crate::resource::names::{OWN_API_VERSION, OWN_GROUP, VCF_GROUP};
use crate::resource::runtime_resource::RuntimeResourceSpec;
use crate::validate::finder::VCF_SPECS;
use crate::validate::rewrite::for_each_subschema;
use crate::yaml;

const DRAFT: &str = "http://json-schema.org/draft-07/schema#";

fn schema_of<T: JsonSchema>() -> Json {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

/// The schema of something that parbake reads, and so refuses unknown fields in.
fn input_schema_of<T: JsonSchema>() -> Json {
    let mut schema = schema_of::<T>();
    for_each_subschema(&mut schema, &mut |keywords| {
        keywords.retain(|keyword, _| !matches!(keyword.as_str(), "$schema" | "title" | "format"));
        if keywords.contains_key("properties") {
            keywords.insert("additionalProperties".to_owned(), false.into());
        }
    });
    schema
}

fn around(spec: Json) -> Json {
    json!({"type": "object", "required": ["apiVersion", "kind", "spec"], "properties": {"apiVersion": {}, "kind": {}, "metadata": {}, "spec": spec}})
}

fn document(api_version: &str, kind: &str, body: Json) -> (String, Json) {
    let mut schema = json!({"$schema": DRAFT, "title": kind});
    for (keyword, value) in body.as_object().into_iter().flatten() {
        schema[keyword] = value.clone();
    }
    schema["properties"]["apiVersion"] = json!({"const": api_version});
    schema["properties"]["kind"] = json!({"const": kind});
    let (group, version) = api_version.split_once('/').unwrap();
    (format!("{group}/{}_{version}.json", kind.to_lowercase()), schema)
}

/// What an author writes, in which a selector may stand for any field of the `spec`.
fn with_selectors(mut schema: Json) -> Json {
    let reference = json!({"$ref": "#/definitions/reference"});
    for_each_subschema(&mut schema["properties"]["spec"], &mut |keywords| {
        let fields = keywords.get_mut("properties").and_then(Json::as_object_mut).into_iter().flatten();
        for (_, field) in
            fields.filter(|(_, field)| ["type", "oneOf", "anyOf"].iter().any(|key| field.get(key).is_some()))
        {
            let description = field.as_object_mut().and_then(|field| field.shift_remove("description"));
            *field = json!({"anyOf": [field.take(), reference]});
            if let Some(text) = description {
                field["description"] = text;
            }
        }
    });
    let selector = input_schema_of::<SelectorFields>();
    schema["definitions"] = json!({"reference": {"type": "object", "required": ["selector"], "properties": {"selector": selector}, "additionalProperties": false}});
    schema
}

fn generated() -> BTreeMap<String, Json> {
    let own = |kind, body| document(OWN_API_VERSION, kind, body);
    let mut files = BTreeMap::from([
        own("Project", input_schema_of::<ProjectFile>()),
        own("Overlay", input_schema_of::<OverlayFile>()),
        own("HelmRender", with_selectors(around(input_schema_of::<HelmRenderSpec>()))),
        own("OverridePolicy", around(input_schema_of::<OverridePolicySpec>())),
        own("RuntimeResource", around(input_schema_of::<RuntimeResourceSpec>())),
        ("report.json".to_owned(), schema_of::<Report>()),
    ]);
    for (kind, spec) in VCF_SPECS.as_map().unwrap().iter() {
        let body = match kind {
            "Overlay" => input_schema_of::<OverlayFile>(),
            _ => with_selectors(around(yaml::to_json(spec))),
        };
        files.extend([document(&format!("{VCF_GROUP}/v2"), kind, body)]);
    }
    files
}

#[test]
fn published_schemas_match_the_types() {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("schemas");
    let files = generated();
    assert_eq!(files.keys().filter(|name| name.starts_with(VCF_GROUP)).count(), 13);
    for (name, schema) in &files {
        jsonschema::options().offline().build(schema).unwrap();
        let (path, text) = (directory.join(name), format!("{schema:#}\n"));
        if std::env::var_os("UPDATE_SCHEMAS").is_some() {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, &text).unwrap();
        }
        let is_current = fs::read_to_string(&path).is_ok_and(|written| written == text);
        assert!(is_current, "schemas/{name} is out of date; run `UPDATE_SCHEMAS=1 cargo test published`");
    }
}

#[test]
fn published_schemas_accept_the_examples() {
    let files = generated();
    let examples = ignore::Walk::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("examples")).flatten();
    let texts = examples.filter_map(|entry| fs::read_to_string(entry.path()).ok());
    let is_template = |text: &String| text.lines().any(|line| line.starts_with("#@"));
    let documents =
        texts.filter(|text| !is_template(text)).filter_map(|text| yaml::parse_file("example", text.as_bytes()).ok());
    let mut checked = 0;
    for example in documents.flatten().filter(|example| example.str_at(&["apiVersion"]) == Some(OWN_API_VERSION)) {
        let name = format!("{OWN_GROUP}/{}_v1alpha1.json", example.str_at(&["kind"]).unwrap().to_lowercase());
        let Some(schema) = files.get(&name) else { continue };
        let (validator, instance) = (jsonschema::options().offline().build(schema).unwrap(), yaml::to_json(&example));
        assert_eq!(validator.validate(&instance).map_err(|error| error.to_string()), Ok(()), "{instance}");
        checked += 1;
    }
    assert!(checked > 0);
}
