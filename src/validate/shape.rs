//! One level of a schema, compiled when a value first reaches it.

use std::sync::OnceLock;

use serde_json::Value as Json;
use smol_str::SmolStr;

use super::corrections;
use super::crd_rule::{self, CrdRule};
use super::formats::Format;
use super::keywords::Keywords;
use super::place::{Place, key_text};
use super::rewrite::{drop_remote_references, for_each_subschema};
use super::rules::{OtherFields, Role, Rules};
use crate::diagnostic::Diagnostic;
use crate::yaml::{self, Node};

const TYPES: [&str; 7] = ["array", "boolean", "integer", "number", "object", "string", "null"];

/// The keywords that are left to the `jsonschema` crate.
const LIMITS: &str = "enum const pattern minLength maxLength minimum maximum exclusiveMinimum exclusiveMaximum \
    multipleOf minItems maxItems uniqueItems contains minProperties maxProperties propertyNames patternProperties \
    dependencies dependentRequired allOf anyOf oneOf not if then else";

/// Whose rules a schema follows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    /// It describes a Go type, in which null is the zero value of anything.
    BuiltIn,
    /// A CRD's: a field that it does not name is unknown.
    Custom,
    /// A JSON Schema file: like a CRD's, but a map for which it names no field is free.
    File,
}

pub(super) struct Shape {
    source: Source,
    dialect: Dialect,
    /// Set for a component of an OpenAPI document.
    name: SmolStr,
    rules: OnceLock<Result<Box<Rules<Self>>, Diagnostic>>,
    has_crd_rules: OnceLock<bool>,
}

pub(super) enum Source {
    Node(Node),
    Json(&'static str),
}

impl Shape {
    pub fn new(source: Source, dialect: Dialect, name: SmolStr) -> Self {
        Self { source, dialect, name, rules: OnceLock::new(), has_crd_rules: OnceLock::new() }
    }

    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// At this level or below.
    pub fn has_crd_rules(&self) -> bool {
        let find = || matches!(&self.source, Source::Node(schema) if crd_rule::has_any(schema));
        self.dialect != Dialect::BuiltIn && *self.has_crd_rules.get_or_init(find)
    }

    /// `definitions` are those of the file that the schema is in.
    pub fn rules(&self, definitions: &Node) -> Result<&Rules<Self>, &Diagnostic> {
        let compile = || match &self.source {
            Source::Node(schema) => self.compile(schema, definitions),
            Source::Json(text) => {
                self.compile(&yaml::from_json(&serde_json::from_str(text).unwrap_or_default()), definitions)
            }
        };
        self.rules.get_or_init(|| compile().map(Box::new)).as_deref()
    }

    /// The error for a reference of this schema that cannot be followed.
    pub fn defect(&self, cause: &str) -> Diagnostic {
        let schema = match &self.source {
            Source::Node(schema) => schema,
            Source::Json(_) => &Node::default(),
        };
        let root = Place::root(schema);
        root.field("$ref").unwrap_or(root).broken_schema(cause)
    }

    fn child(&self, schema: &Node) -> Self {
        Self::new(Source::Node(schema.clone()), self.dialect, SmolStr::default())
    }

    fn compile(&self, schema: &Node, definitions: &Node) -> Result<Rules<Self>, Diagnostic> {
        check_form(schema)?;
        let types = types_of(schema)?;
        let mut rules = Rules {
            reference: reference_of(schema).map(Into::into),
            nullable: is_set(schema, "nullable") || types.contains(&"null"),
            types,
            format: schema.str_at(&["format"]).and_then(Format::named),
            fields: named(schema.get("properties")).map(|(name, field)| (name, self.child(field))).collect(),
            other_fields: self.other_fields(schema),
            required: names(schema.get("required")),
            items: self.items(schema),
            ..Rules::default()
        };
        if self.dialect == Dialect::BuiltIn {
            rules.options = schema.get("enum").into_iter().flat_map(Node::children).map(yaml::to_json).collect();
            let inline = |schema| Self::new(Source::Json(schema), Dialect::BuiltIn, SmolStr::default());
            corrections::apply(&self.name, &mut rules, inline);
            rules.is_alias = rules.reference.is_some() && rules.types.is_empty() && rules.options.is_empty();
            return Ok(rules);
        }
        rules.default = schema.get("default").cloned();
        rules.limits = limits_of(schema, definitions);
        rules.crd_rules = CrdRule::all_of(schema);
        // The server takes a CRD's integer formats as documentation.
        rules.format = rules.format.filter(|format| !matches!(format, Format::Int32 | Format::Int64));
        rules.list_keys = matches!(schema.str_at(&["x-kubernetes-list-type"]), Some("map" | "set"))
            .then(|| names(schema.get("x-kubernetes-list-map-keys")));
        if is_set(schema, "x-kubernetes-embedded-resource") {
            rules.role = Role::EmbeddedResource;
        }
        Ok(rules)
    }

    fn other_fields(&self, schema: &Node) -> OtherFields<Self> {
        let has = |keyword| schema.get(keyword).is_some_and(|value| !value.is_null());
        let is_closed = match (schema.get("additionalProperties"), self.dialect) {
            _ if has("patternProperties") => false,
            (Some(others), _) if others.as_map().is_some() => return OtherFields::Like(self.child(others)),
            _ if is_set(schema, PRESERVE) => false,
            (Some(others), _) if !others.is_null() => others.as_bool() == Some(false),
            (_, Dialect::Custom) => schema.str_at(&["type"]) == Some("object") || has("properties"),
            (_, Dialect::BuiltIn | Dialect::File) => has("properties") && !names_fields_elsewhere(schema),
        };
        if is_closed { OtherFields::Unknown } else { OtherFields::Free }
    }

    fn items(&self, schema: &Node) -> Option<Self> {
        let mut items = schema.get("items").filter(|items| items.as_map().is_some())?.clone();
        if is_set(schema, PRESERVE) {
            items.set_at(&[PRESERVE], true.into());
        }
        Some(self.child(&items))
    }
}

const PRESERVE: &str = "x-kubernetes-preserve-unknown-fields";

fn is_set(schema: &Node, keyword: &str) -> bool {
    schema.get(keyword).and_then(Node::as_bool) == Some(true)
}

fn names(list: Option<&Node>) -> Vec<SmolStr> {
    list.into_iter().flat_map(Node::children).map(key_text).collect()
}

pub(super) fn named(map: Option<&Node>) -> impl Iterator<Item = (SmolStr, &Node)> {
    let entries = map.and_then(Node::as_map).into_iter().flat_map(|map| map.entries());
    entries.map(|entry| (key_text(&entry.key), &entry.value))
}

fn check_form(schema: &Node) -> Result<(), Diagnostic> {
    let root = Place::root(schema);
    if schema.as_map().is_none() && schema.as_bool().is_none() && !schema.is_null() {
        return Err(root.broken_schema("a schema must be a map"));
    }
    for (keyword, wanted) in [("properties", "map"), ("required", "list"), ("enum", "list")] {
        if let Some(place) = root.field(keyword).filter(|place| ![wanted, "null"].contains(&place.node.type_name())) {
            return Err(place.broken_schema(&format!("it must be a {wanted}")));
        }
    }
    Ok(())
}

/// OpenAPI wraps a reference in `allOf`, to put a description beside it.
fn reference_of(schema: &Node) -> Option<&str> {
    let wrapped = || match schema.get("allOf")?.as_list()? {
        [only] => only.str_at(&["$ref"]),
        _ => None,
    };
    let target = schema.str_at(&["$ref"]).or_else(wrapped)?;
    Some(target.strip_prefix("#/components/schemas/").unwrap_or(target))
}

/// The types of a choice whose alternatives say nothing else, as for int-or-string.
fn plain_choice<'s>(schema: &'s Node, keyword: &str) -> Option<Vec<&'s Node>> {
    let only_type =
        |branch: &'s Node| branch.get("type").filter(|name| name.as_str().is_some() && branch.children().count() == 1);
    schema.get(keyword).filter(|_| matches!(keyword, "anyOf" | "oneOf"))?.children().map(only_type).collect()
}

fn types_of(schema: &Node) -> Result<Vec<&'static str>, Diagnostic> {
    if is_set(schema, "x-kubernetes-int-or-string") || schema.str_at(&["format"]) == Some("int-or-string") {
        return Ok(vec!["integer", "string"]);
    }
    let authored = match schema.get("type").filter(|name| !name.is_null() && name.as_str() != Some("")) {
        Some(names) if names.as_list().is_some() => names.children().collect(),
        Some(name) => vec![name],
        None => plain_choice(schema, "anyOf").or_else(|| plain_choice(schema, "oneOf")).unwrap_or_default(),
    };
    let known = |name: &Node| {
        TYPES.into_iter().find(|known| name.as_str() == Some(known)).ok_or_else(|| {
            let (root, cause) = (Place::root(schema), format!("{} is not a type", Place::root(name).found()));
            root.field("type").unwrap_or(root).broken_schema(&cause)
        })
    };
    authored.into_iter().map(known).collect()
}

/// Whether a JSON Schema may declare more fields than those under its own `properties`.
fn names_fields_elsewhere(schema: &Node) -> bool {
    let is_foreign = |name: &str| schema.at(&["properties", name]).is_none();
    let declares = |branch: &Node| {
        branch.get("$ref").is_some() || named(branch.get("properties")).any(|(name, _)| is_foreign(&name))
    };
    let choices = ["allOf", "anyOf", "oneOf"].into_iter().filter_map(|keyword| schema.get(keyword));
    let conditions = ["then", "else"].into_iter().filter_map(|keyword| schema.get(keyword));
    declares(schema) || choices.flat_map(Node::children).chain(conditions).any(declares)
}

fn limits_of(schema: &Node, definitions: &Node) -> Option<Result<Keywords, Diagnostic>> {
    let is_handled = |keyword: &str, value: &Node| {
        value.is_null()
            || (keyword == "enum" && value.children().next().is_none())
            || (keyword == "allOf" && reference_of(schema).is_some())
            || plain_choice(schema, keyword).is_some()
    };
    let keywords = schema.as_map().into_iter().flat_map(|keywords| keywords.iter());
    let limits = keywords
        .filter(|(keyword, value)| LIMITS.split(' ').any(|limit| limit == *keyword) && !is_handled(keyword, value));
    let limits: serde_json::Map<_, _> =
        limits.map(|(keyword, value)| (keyword.to_owned(), yaml::to_json(value))).collect();
    if limits.is_empty() {
        return None;
    }
    let (mut limits, mut refers) = (Json::Object(limits), false);
    for_each_subschema(&mut limits, &mut |keywords| {
        refers |= keywords.contains_key("$ref");
        // The catalogues' converter closes even the alternatives of a choice, which name only some fields.
        if !keywords.contains_key("type") {
            keywords.shift_remove("additionalProperties");
        }
        // Under a choice, as for "an IPv4 or an IPv6 address", the crate checks the formats that the server knows.
        if let Some(format) =
            keywords.shift_remove("format").filter(|name| name.as_str().and_then(Format::of_text).is_some())
        {
            keywords.insert("format".to_owned(), format);
        }
        // The older drafts refuse what a CRD may have: an empty `required`, and a value twice in `enum`.
        keywords
            .retain(|keyword, value| keyword != "required" || value.as_array().is_none_or(|names| !names.is_empty()));
        if let Some(Json::Array(options)) = keywords.get_mut("enum") {
            let mut seen = rustc_hash::FxHashSet::default();
            options.retain(|option| seen.insert(option.to_string()));
        }
    });
    if refers {
        named(Some(definitions)).for_each(|(section, shared)| limits[section.as_str()] = yaml::to_json(shared));
        drop_remote_references(&mut limits);
    }
    Some(Keywords::with_formats(limits).map_err(|defect| defect.located_in(schema)))
}
