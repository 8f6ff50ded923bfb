//! Where the API server departs from the published schemas of its own kinds.

use super::formats::Format;
use super::rules::{OtherFields, Role, Rules};

const SCHEMA_PROPS: &str = "io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.JSONSchemaProps";

/// OpenAPI calls each field required that Go always writes, but the server defaults many or takes
/// their zero value. These are the ones whose absence it refuses; the tests in tests/cluster leave out each.
const REQUIRED: &str = include_str!("required.txt");

/// `name` is that of an OpenAPI component, or empty for a schema inside one.
/// `inline` makes a schema from JSON text.
pub(super) fn apply<S>(name: &str, rules: &mut Rules<S>, inline: impl Fn(&'static str) -> S) {
    if !rules.required.is_empty() {
        let mut lines = REQUIRED.lines().filter_map(|line| line.split_once(' '));
        let enforced = lines.find(|(owner, _)| name.strip_suffix(owner).is_some_and(|start| start.ends_with('.')));
        rules.required.retain(|field| enforced.is_some_and(|(_, fields)| fields.split(' ').any(|one| one == field)));
        rules.refuses_zero = true;
    }
    if !name.starts_with("io.k8s.") {
        return;
    }
    match name.rsplit('.').next().unwrap_or_default() {
        "Quantity" => rules.format = Some(Format::Quantity),
        "IntOrString" => rules.format = Some(Format::Int32),
        "RawExtension" | "FieldsV1" => rules.types.clear(),
        "PodTemplateSpec" => rules.role = Role::PodTemplate,
        "CustomResourceSubresourceStatus" => rules.other_fields = OtherFields::Unknown,
        "JSONSchemaPropsOrArray" => {
            read_loosely(rules, "array");
            rules.items = Some(inline(r#"{"type":"object"}"#));
        }
        "JSONSchemaPropsOrBool" => read_loosely(rules, "boolean"),
        "JSONSchemaProps" => {
            let names = r#"{"type":"string","enum":["array","boolean","integer","number","object","string"]}"#;
            rules.fields.insert("type".into(), inline(names));
        }
        _ => {}
    }
}

fn read_loosely<S>(rules: &mut Rules<S>, other_type: &'static str) {
    rules.types = vec!["object", other_type];
    rules.reference = Some(SCHEMA_PROPS.into());
    rules.role = Role::LooselyRead;
}
