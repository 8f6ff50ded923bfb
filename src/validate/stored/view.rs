//! Turns a manifest into a value of CEL, along its schema.

use smol_str::SmolStr;

use super::computed;
use super::defaults::{self, Absent, Treatment};
use crate::cel::{List, ListType, Map, Value};
use crate::go::duration;
use crate::resource::forms::Form;
use crate::resource::quantity::Quantity;
use crate::resource::secret;
use crate::validate::built_in;
use crate::validate::formats::Format;
use crate::validate::library::Library;
use crate::validate::rules::{DEEPEST_DEFAULT, OtherFields, Role, Rules};
use crate::validate::shape::{Dialect, Shape, named};
use crate::yaml::{self, Exposure, Node};

/// What the server sets in the `metadata` of each object.
const BOOKKEEPING: [&str; 5] = ["uid", "generation", "resourceVersion", "managedFields", "namespace"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::validate) enum Style {
    /// For a CRD's rules: formats give times, durations and bytes, and list types and escaped names count.
    Typed,
    /// For policies: what JSON has.
    Plain,
}

#[derive(Clone, Copy)]
pub(in crate::validate) struct View<'a> {
    /// The library and the name in it of the kind's schema, if there is one.
    pub schema: Option<(&'a Library, &'a str)>,
    pub style: Style,
    /// A value with this exposure, or a tighter one, is unknown.
    pub hides: Exposure,
    /// Whether a LimitRange may give a Pod requests and limits.
    pub has_limit_range: bool,
}

impl View<'_> {
    pub fn of(self, manifest: &Node) -> Value {
        let (library, root) = self.schema.unwrap_or((&built_in::LIBRARY, ""));
        let kind = manifest.str_at(&["kind"]).unwrap_or_default();
        let shape = library.components.get(root);
        let is_custom = shape.is_none_or(|shape| shape.dialect() != Dialect::BuiltIn);
        let walk = Walk { view: self, library, kind, is_covered: defaults::covers(root), defaults_above: 0 };
        let whole = walk.value(shape, manifest, shape.is_none());
        let Value::Map(object) = &whole else { return whole };

        let own = match manifest.get("metadata").filter(|_| is_custom) {
            Some(own) => walk.custom_metadata(own),
            None => object.field("metadata").cloned().unwrap_or(Value::Unknown),
        };
        let own = if let Value::Map(own) = &own { own.edited(&BOOKKEEPING, []).into() } else { own };
        // An authored `status` is never sent, but a default one may be there.
        object.without("status").edited(&["status"], [("metadata", own)]).into()
    }
}

#[derive(Clone, Copy)]
struct Walk<'a> {
    view: View<'a>,
    library: &'a Library,
    kind: &'a str,
    /// Whether the table of defaults is complete for this kind.
    is_covered: bool,
    defaults_above: usize,
}

impl<'a> Walk<'a> {
    /// `may_have_defaults` is for a value that has no schema here, but has one in the cluster.
    fn value(self, shape: Option<&'a Shape>, node: &Node, may_have_defaults: bool) -> Value {
        if node.exposure >= self.view.hides {
            return Value::Unknown;
        }
        let Some((shape, rules)) = shape.and_then(|shape| self.library.resolve(shape)) else {
            return self.schemaless(node, may_have_defaults || shape.is_some());
        };
        let is_built_in = shape.dialect() == Dialect::BuiltIn;
        match &node.value {
            yaml::Value::Map(_) if is_built_in && !rules.fields.is_empty() => self.go_struct(shape, rules, node),
            yaml::Value::Map(_) => self.map(rules, node, is_built_in),
            yaml::Value::List(items) => {
                let item = |item| self.field(rules.items.as_ref(), Some(item)).unwrap_or(Value::Unknown);
                let mut list = List::new(items.iter().map(item).collect());
                list.list_type = match rules.list_keys.as_deref().filter(|_| self.view.style == Style::Typed) {
                    None => ListType::Atomic,
                    Some([]) => ListType::Set,
                    Some(keys) => ListType::Map(keys.to_vec()),
                };
                list.into()
            }
            _ => self.scalar(rules, node, is_built_in),
        }
    }

    /// The server reads it as it does that of its own kinds.
    fn custom_metadata(self, node: &Node) -> Value {
        let library = &*built_in::LIBRARY;
        Walk { library, kind: "", is_covered: true, ..self }.value(
            library.components.get(built_in::OBJECT_META),
            node,
            false,
        )
    }

    fn schemaless(self, node: &Node, may_have_defaults: bool) -> Value {
        let child = |child| self.value(None, child, may_have_defaults);
        match &node.value {
            yaml::Value::Null if may_have_defaults => Value::Unknown,
            yaml::Value::Null => Value::Null,
            yaml::Value::Bool(flag) => Value::Bool(*flag),
            yaml::Value::Int(number) => Value::Int(*number),
            yaml::Value::UInt(number) => Value::Double(*number as f64),
            // On the way to JSON, 2.0 becomes 2.
            yaml::Value::Float(number) if number.fract() == 0.0 && number.abs() < 1e18 => Value::Int(*number as i64),
            yaml::Value::Float(number) => Value::Double(*number),
            yaml::Value::Str(text) => Value::Str(text.clone()),
            yaml::Value::List(items) => Value::list(items.iter().map(child)),
            yaml::Value::Map(_) => {
                let mut map = Map::new(named(Some(node)).map(|(key, value)| (Value::Str(key), child(value))).collect());
                map.is_partial = may_have_defaults;
                map.into()
            }
        }
    }

    fn scalar(self, rules: &Rules<Shape>, node: &Node, is_built_in: bool) -> Value {
        let is_typed = self.view.style == Style::Typed;
        let converted = match (rules.format, self.schemaless(node, false)) {
            (Some(Format::Quantity), _) => Quantity::of(node).and_then(|own| own.canonical()).map(Value::from),
            (Some(Format::Text(Form::DateTime)), _) if is_built_in => None,
            (Some(Format::Text(Form::Base64)), Value::Str(text)) if is_built_in => {
                Some(text.replace(['\r', '\n'], "").into())
            }
            (Some(Format::Text(Form::Base64)), Value::Str(text)) if is_typed => {
                // The server decodes these with the alphabet for URLs.
                secret::decode(&text).filter(|_| !text.contains(['+', '/'])).map(|bytes| Value::Bytes(bytes.into()))
            }
            (Some(Format::Text(Form::DateTime)), Value::Str(text)) if is_typed => {
                text.parse().ok().map(Value::Timestamp)
            }
            (Some(Format::Text(Form::Date)), Value::Str(text)) if is_typed => {
                format!("{text}T00:00:00Z").parse().ok().map(Value::Timestamp)
            }
            (Some(Format::Duration), Value::Str(text)) if is_typed => duration::parse(&text).map(Value::Duration),
            (_, Value::Int(number)) if is_typed && rules.types.contains(&"number") => {
                Some(Value::Double(number as f64))
            }
            (_, Value::Null) if is_built_in => None,
            (_, plain) => Some(plain),
        };
        converted.unwrap_or(Value::Unknown)
    }

    /// A field or item of a custom resource: null is dropped unless it is nullable, and then its default counts.
    fn field(self, shape: Option<&'a Shape>, node: Option<&Node>) -> Option<Value> {
        let resolved = shape.and_then(|shape| self.library.resolve(shape));
        let rules = resolved.filter(|(shape, _)| shape.dialect() != Dialect::BuiltIn).map(|(_, rules)| rules);
        let is_kept = |node: &&Node| {
            !node.is_null() || node.exposure == Exposure::RuntimeOnly || rules.is_none_or(|rules| rules.nullable)
        };
        match node.filter(is_kept) {
            Some(node) => Some(self.value(shape, node, false)),
            None if self.defaults_above >= DEEPEST_DEFAULT => Some(Value::Unknown),
            None => Some(Self { defaults_above: self.defaults_above + 1, ..self }.value(
                shape,
                rules?.default.as_ref()?,
                false,
            )),
        }
    }

    fn map(self, rules: &'a Rules<Shape>, node: &Node, is_built_in: bool) -> Value {
        let is_object = self.view.style == Style::Typed && !matches!(rules.other_fields, OtherFields::Like(_));
        let authored = named(Some(node)).map(|(name, value)| match rules.role {
            Role::EmbeddedResource if name == "metadata" => (Some(self.custom_metadata(value)), name),
            _ => (self.field(rules.shape_of(&name), Some(value)), name),
        });
        let absent = rules.fields.iter().filter(|(name, _)| node.get(name).is_none());
        let defaults = absent.map(|(name, shape)| (self.field(Some(shape), None), name.clone()));
        let entries = authored.chain(defaults).filter_map(|(value, name)| Some((Value::Str(name), value?)));
        let mut map = Map::new(entries.filter(|(_, value)| !(is_object && matches!(value, Value::Null))).collect());
        map.is_object = is_object;
        // A map of a built-in kind with no schema for its values has some Go type that we do not know.
        map.is_partial = is_built_in && !matches!(rules.other_fields, OtherFields::Like(_));
        map.into()
    }

    fn go_struct(self, shape: &Shape, rules: &'a Rules<Shape>, node: &Node) -> Value {
        let name = defaults::short_name(shape.name());
        let node = computed::filled(name, self.kind, node);
        let is_limited = self.kind == "Pod" && self.view.has_limit_range;
        let applies = |one: &&Treatment| {
            one.within.is_empty() || one.within == self.kind || (is_limited && one.within == "LimitedPod")
        };
        let treatments = defaults::of(name).iter().filter(applies);
        let treatment = |field: &str| treatments.clone().find(|one| one.field == field);
        let is_partial = !self.is_covered || treatment("*").is_some();

        let mut entries: Vec<(SmolStr, Value)> = Vec::new();
        let uncertain = computed::uncertain_field(name, &node);
        for (field, value) in named(Some(&node)).filter(|(field, _)| uncertain != Some(field)) {
            let (own, shape) = (treatment(&field), rules.fields.get(&field));
            let is_dropped = match &value.value {
                _ if value.exposure == Exposure::RuntimeOnly => false,
                yaml::Value::Null => true,
                yaml::Value::Str(text) => text.is_empty() && !own.is_some_and(|own| own.keeps_empty),
                yaml::Value::Bool(false) | yaml::Value::Int(0) => own.map_or(is_partial, |own| own.drops_zero),
                yaml::Value::List(items) => items.is_empty(),
                yaml::Value::Map(map) => {
                    let inner = shape.and_then(|shape| self.library.resolve(shape));
                    map.is_empty() && inner.is_some_and(|(_, inner)| matches!(inner.other_fields, OtherFields::Like(_)))
                }
                _ => false,
            };
            if !is_dropped {
                let value = self.value(shape, value, true);
                entries.push((field, if own.is_some_and(|own| own.may_grow) { value.partial() } else { value }));
            }
        }
        let mut possible_keys = Vec::from_iter(uncertain.map(SmolStr::from));
        for own in treatments.clone() {
            if entries.iter().map(|(field, _)| field).chain(&possible_keys).any(|field| field == own.field) {
                continue;
            }
            match &own.when_absent {
                Absent::Stays => {}
                Absent::Unknown => possible_keys.push(own.field.into()),
                Absent::Becomes(default) => {
                    entries.push((own.field.into(), self.value(rules.fields.get(own.field), default, true)))
                }
            }
        }
        let mut map = Map::new(entries.into_iter().map(|(field, value)| (Value::Str(field), value)).collect());
        (map.is_partial, map.possible_keys) = (is_partial, possible_keys);
        map.into()
    }
}
