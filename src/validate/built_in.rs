//! The embedded schemas of Kubernetes' own kinds, and where the server departs from them.

use std::sync::LazyLock;

use super::formats::Format;
use super::library::Library;
use super::shape::{Dialect, Others, Role, Rules, Shape, Source};
use crate::yaml::Node;

pub(super) const OBJECT_META: &str = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta";
const SCHEMA_PROPS: &str = "io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.JSONSchemaProps";

/// Lines of a name and its schema, written by scripts/kubernetes-schemas.
const TEXT: &str = include_str!("built_in.txt");

pub(super) static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    // `str::lines` is several times slower, and every run waits for this.
    let lines = memchr::memchr_iter(b'\n', TEXT.as_bytes())
        .scan(0, |start, end| TEXT.get(std::mem::replace(start, end + 1)..end));
    let components = lines.filter_map(|line| line.split_once(' ')).map(|(name, schema)| {
        let name = smol_str::SmolStr::new_static(name);
        (name.clone(), Shape::new(Source::Json(schema), Dialect::BuiltIn, name))
    });
    Library { components: components.collect(), definitions: Node::default() }
});

/// OpenAPI calls each field required that Go always writes, but the server defaults many or takes
/// their zero value. These are the ones whose absence it refuses; the tests in tests/cluster leave out each.
const REQUIRED: &str = include_str!("required.txt");

/// `name` is that of an OpenAPI component, or empty for a schema inside one.
pub(super) fn correct(name: &str, rules: &mut Rules) {
    if !rules.required.is_empty() {
        let mut lines = REQUIRED.lines().filter_map(|line| line.split_once(' '));
        let enforced = lines.find(|(owner, _)| name.strip_suffix(owner).is_some_and(|start| start.ends_with('.')));
        rules.required.retain(|field| enforced.is_some_and(|(_, fields)| fields.split(' ').any(|one| one == field)));
    }
    if !name.starts_with("io.k8s.") {
        return;
    }
    match name.rsplit('.').next().unwrap_or_default() {
        "Quantity" => rules.format = Some(Format::Quantity),
        "IntOrString" => rules.format = Some(Format::Int32),
        "RawExtension" | "FieldsV1" => rules.types.clear(),
        "PodTemplateSpec" => rules.role = Role::PodTemplate,
        "CustomResourceSubresourceStatus" => rules.other_fields = Others::Unknown,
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

fn inline(schema: &'static str) -> Shape {
    Shape::new(Source::Json(schema), Dialect::BuiltIn, "".into())
}

fn read_loosely(rules: &mut Rules, other_type: &'static str) {
    rules.types = vec!["object", other_type];
    rules.reference = Some(SCHEMA_PROPS.into());
    rules.role = Role::LooselyRead;
}
