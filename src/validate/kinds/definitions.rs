//! CustomResourceDefinitions and APIServices.

use super::field::Field;
use crate::resource::forms::Form;

/// The name of such an object is made of two of its fields.
fn named_after(root: Field, first: Field, group: Field, hint: &str) {
    let name = root.get("metadata").get("name");
    if let (Some(own), Some(first), Some(group)) = (name.text(), first.text(), group.text_or(""))
        && own != format!("{first}.{group}")
    {
        name.fail("does not follow from the spec", hint);
    }
}

pub(super) fn api_service(root: Field) {
    let spec = root.get("spec").require();
    let version = spec.get("version").require().form(Form::Hostname);
    named_after(root, version, spec.get("group"), "name it `<version>.<group>`");
    spec.get("groupPriorityMinimum").nonzero().range(1..=20000);
    spec.get("versionPriority").nonzero().range(1..=1000);
}

pub(super) fn crd(root: Field) {
    let spec = root.get("spec");
    let (group, names, versions) = (spec.get("group"), spec.get("names"), spec.get("versions"));
    named_after(root, names.get("plural"), group, "name it `<plural>.<group>`");
    if group.text().is_some_and(|text| !text.contains('.')) {
        group.invalid("a DNS name with a dot", "write it like `shop.example`");
    }
    spec.get("scope").one_of(&["Namespaced", "Cluster"]);
    let lists = names.get("shortNames").items().chain(names.get("categories").items());
    lists.chain([names.get("plural"), names.get("singular")]).for_each(|name| _ = name.form(Form::Hostname));
    for kind in [names.get("kind"), names.get("listKind")] {
        if kind.text().is_some_and(|text| !Form::Hostname.admits(&text.to_lowercase())) {
            kind.invalid("a valid kind", "use letters and digits, and start with a letter");
        }
    }
    versions.distinct("name");
    let stored = versions.items().map(|version| version.get("storage"));
    if versions.is_set() && (stored.clone().all(Field::is_off) || stored.filter(|flag| flag.is_true()).count() > 1) {
        versions.fail("must have exactly one version with `storage: true`", "mark the version that is stored");
    }
    for version in versions.items() {
        version.get("name").form(Form::Hostname);
        let schema = version.get("schema").get("openAPIV3Schema").require();
        schema.get("type").one_of(&["object"]);
        structure(schema);
        for column in version.get("additionalPrinterColumns").items() {
            column.get("type").one_of(&["boolean", "date", "integer", "number", "string"]);
            let path = column.get("jsonPath");
            if path.text().is_some_and(|text| !text.starts_with('.')) {
                path.invalid("a path that starts with a dot", "write it like `.spec.replicas`");
            }
        }
    }
}

/// Each level of a CRD's schema must have a type.
fn structure(schema: Field) {
    if schema.known().is_none_or(|node| node.as_map().is_none()) {
        return;
    }
    let kind = schema.get("type");
    if ["x-kubernetes-int-or-string", "x-kubernetes-preserve-unknown-fields"]
        .iter()
        .all(|name| schema.get(name).is_off())
    {
        kind.require_when("at each level of a CRD's schema");
    }
    if kind.is("array") {
        schema.get("items").require_when("with `type: array`");
    }
    if schema.get("uniqueItems").is_true() {
        schema.get("uniqueItems").forbid("in a CRD; use `x-kubernetes-list-type: set`");
    }
    let fields = schema.get("properties").fields().map(|(_, field)| field);
    fields.chain([schema.get("items"), schema.get("additionalProperties")]).for_each(structure);
}
