//! Walks a manifest along its schema, as the API server does when it decodes a request.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde_json::Value as Json;
use smol_str::SmolStr;

use super::library::Library;
use super::place::{Place, key_text};
use super::rules::{DEEPEST_DEFAULT, MAX_REFERENCE_CHAIN, OtherFields, Role, Rules};
use super::shape::{Dialect, Shape, named};
use super::{built_in, metadata};
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::yaml::{self, Exposure, Map, Node, Value};

pub(super) struct Decoder<'a, 'p> {
    library: &'a Library,
    problems: &'p mut Vec<Diagnostic>,
    /// For a CRD, whose schema may have one map in many places: those that met their rules, by the address of each.
    passed: Option<FxHashSet<(*const Map, *const Rules<Shape>)>>,
}

impl<'a, 'p> Decoder<'a, 'p> {
    pub fn new(library: &'a Library, problems: &'p mut Vec<Diagnostic>, is_crd: bool) -> Self {
        Self { library, problems, passed: is_crd.then(FxHashSet::default) }
    }

    /// Checks all of a manifest but its `metadata`, which is the same for every kind.
    pub fn resource(&mut self, root: &str, place: &Place) {
        let Some(shape) = self.library.components.get(root) else { return };
        self.follow(shape, |decoder, rules| {
            decoder.map(rules, place, true);
            decoder.limits(shape, rules, place);
        });
    }

    /// Checks the shape of a `metadata` field.
    pub fn object_meta(library: Option<&Library>, place: &Place, problems: &mut Vec<Diagnostic>) {
        let library = library.filter(|library| library.components.contains_key(built_in::OBJECT_META));
        let library = library.unwrap_or_else(|| &built_in::LIBRARY);
        if let Some(shape) = library.components.get(built_in::OBJECT_META) {
            Decoder::new(library, problems, false).value(shape, place);
        }
    }

    /// Visits the rules of `shape`, then those that it refers to. A reference to another document is not followed.
    fn follow(&mut self, mut shape: &'a Shape, mut visit: impl FnMut(&mut Self, &'a Rules<Shape>)) {
        for _ in 0..MAX_REFERENCE_CHAIN {
            let rules = match shape.rules(&self.library.definitions) {
                Ok(rules) => rules,
                Err(defect) => return self.problems.push(defect.clone()),
            };
            visit(self, rules);
            let Some(name) = rules.reference.as_ref().filter(|_| rules.role != Role::LooselyRead) else { return };
            shape = match self.library.components.get(name) {
                Some(target) => target,
                None if name.starts_with("#/definitions/") || name.starts_with("#/$defs/") => {
                    return self.problems.push(shape.defect(&format!("`{name}` is not defined")));
                }
                None => return,
            };
        }
        self.problems.push(shape.defect("its references form a loop"));
    }

    fn value(&mut self, shape: &'a Shape, place: &Place) {
        if place.node.exposure == Exposure::RuntimeOnly || place.node.is_null() {
            return;
        }
        self.follow(shape, |decoder, rules| {
            if rules.is_alias {
                return;
            }
            if !rules.admits_type_of(place.node) {
                return decoder.problems.push(place.wrong_type(&rules.types));
            }
            match &place.node.value {
                Value::Map(map) => decoder.inner_map(map, rules, place),
                Value::List(_) => decoder.list(rules, place),
                // Empty text is Go's zero value, for which the server puts the default.
                Value::Str(text) if !rules.options.is_empty() && !text.is_empty() => {
                    if !rules.options.iter().any(|option| option == text.as_str()) {
                        decoder.problems.push(place.not_among(&rules.options));
                    }
                }
                _ => decoder.problems.extend(rules.format.and_then(|format| format.check(place))),
            }
            if rules.limits.is_some() {
                decoder.limits(shape, rules, place);
            }
        });
    }

    fn inner_map(&mut self, map: &Arc<Map>, rules: &'a Rules<Shape>, place: &Place) {
        let (key, known) = ((Arc::as_ptr(map), std::ptr::from_ref(rules)), self.problems.len());
        let is_shared = Arc::strong_count(map) > 1;
        if is_shared && self.passed.as_ref().is_some_and(|passed| passed.contains(&key)) {
            return;
        }
        self.map(rules, place, false);
        if let Some(passed) = self.passed.as_mut().filter(|_| is_shared && self.problems.len() == known) {
            passed.insert(key);
        }
    }

    fn map(&mut self, rules: &'a Rules<Shape>, place: &Place, is_root: bool) {
        let is_resource = is_root || rules.role == Role::EmbeddedResource;
        for entry in place.node.as_map().map(|map| map.entries()).unwrap_or_default() {
            // Few keys are not text, and copying the others would take a tenth of the time.
            let spelled = entry.key.as_str().is_none().then(|| key_text(&entry.key));
            let (name, field) = (spelled.as_deref().or(entry.key.as_str()).unwrap_or_default(), place.entry(entry));
            match (name, rules.shape_of(name)) {
                ("metadata", shape) if is_resource => self.own_metadata(shape, &field),
                ("apiVersion" | "kind", _) if is_resource && !rules.fields.contains_key(name) => {}
                (_, Some(shape)) => self.value(shape, &field),
                (_, None) if matches!(rules.other_fields, OtherFields::Unknown) => {
                    let mut known: Vec<_> = rules.fields.keys().map(SmolStr::as_str).collect();
                    known.sort_unstable();
                    self.problems.push(field.unknown_field(known.into_iter()));
                }
                (_, None) => {}
            }
        }
        // An authored `status` is never sent.
        for name in rules.required.iter().filter(|name| !(is_root && *name == "status")) {
            match place.field(name) {
                Some(field) if rules.refuses_zero && is_zero(field.node) => self.problems.push(field.empty_field()),
                Some(field) if !field.node.is_null() => {}
                _ if self.has_field(rules, place, name) => {}
                _ => self.problems.push(place.missing_field(name)),
            }
        }
        self.role(rules, place);
    }

    fn role(&mut self, rules: &'a Rules<Shape>, place: &Place) {
        match rules.role {
            Role::Plain => {}
            Role::PodTemplate => {
                if let Some(own) = place.field("metadata") {
                    metadata::check_tags(&own, self.problems);
                }
            }
            Role::EmbeddedResource => {
                let absent = ["apiVersion", "kind"].into_iter().filter(|name| !self.has_field(rules, place, name));
                let problems: Vec<_> = absent.map(|name| place.missing_field(name)).collect();
                self.problems.extend(problems);
                for field in ["apiVersion", "kind"].into_iter().filter_map(|name| place.field(name)) {
                    match field.node.as_str() {
                        Some("") if !field.is_pending() => self.problems.push(field.empty_field()),
                        None if !field.is_pending() && !field.node.is_null() => {
                            self.problems.push(field.wrong_type(&["string"]))
                        }
                        _ => {}
                    }
                }
                if let Some(own) = place.field("metadata") {
                    Self::object_meta(Some(self.library), &own, self.problems);
                    metadata::check_tags(&own, self.problems);
                }
            }
            Role::LooselyRead => {
                let Some(shape) = rules.reference.as_ref().and_then(|name| self.library.components.get(name)) else {
                    return;
                };
                let start = self.problems.len();
                self.value(shape, place);
                for problem in self.problems[start..].iter_mut().filter(|problem| problem.is(Code::UnknownField)) {
                    problem.0.severity = Severity::Warning;
                }
            }
        }
    }

    /// A CRD may put limits on the name, and on nothing else of `metadata`.
    fn own_metadata(&mut self, shape: Option<&'a Shape>, place: &Place) {
        let rules = shape.and_then(|shape| self.rules(shape));
        if let Some((shape, name)) = rules.and_then(|rules| rules.fields.get("name")).zip(place.field("name"))
            && name.node.as_str().is_some()
        {
            self.value(shape, &name);
        }
    }

    fn rules(&self, shape: &'a Shape) -> Option<&'a Rules<Shape>> {
        shape.rules(&self.library.definitions).ok()
    }

    fn has_field(&self, rules: &'a Rules<Shape>, place: &Place, name: &str) -> bool {
        let field = place.field(name).map(|field| field.node);
        if field.is_some_and(|node| !node.is_null() || node.exposure == Exposure::RuntimeOnly) {
            return true;
        }
        let own = rules.shape_of(name).and_then(|shape| self.rules(shape));
        own.is_some_and(|own| own.default.is_some() || (own.nullable && field.is_some()))
    }

    fn list(&mut self, rules: &'a Rules<Shape>, place: &Place) {
        let Some(shape) = &rules.items else { return };
        for item in place.items() {
            self.value(shape, &item);
            // To Go, a null item is one with no fields.
            if item.node.is_null() && shape.dialect() == Dialect::BuiltIn && !item.is_pending() {
                let required = self.library.resolve(shape).and_then(|(_, own)| own.required.first());
                self.problems.extend(required.map(|name| item.missing_field(name)));
            }
            // A null field is dropped, but a null item cannot be.
            if item.node.is_null()
                && shape.dialect() != Dialect::BuiltIn
                && !item.is_pending()
                && let Some(own) = self.rules(shape).filter(|own| !own.nullable && own.default.is_none())
                && !own.types.is_empty()
            {
                self.problems.push(item.wrong_type(&own.types));
            }
        }
        if let Some(keys) = &rules.list_keys {
            self.distinct_items(shape, keys, place);
        }
    }

    fn distinct_items(&mut self, shape: &'a Shape, keys: &[SmolStr], place: &Place) {
        let mut seen = FxHashSet::default();
        for item in place.items().filter(|item| item.node.deepest_exposure() != Exposure::RuntimeOnly) {
            let decoded = self.decoded(Some(shape), item.node, 0);
            let identity = match keys {
                [] => decoded.to_string(),
                _ => keys.iter().map(|key| format!("{},", decoded[key.as_str()])).collect(),
            };
            if !seen.insert(identity) {
                let what = if keys.is_empty() { "value".to_owned() } else { format!("`{}`", keys.join("` and `")) };
                let problem = item.problem(Code::InvalidValue, &format!("has the same {what} as an earlier item"));
                self.problems.push(problem.with_hint("remove one, or merge the two"));
            }
        }
    }

    fn limits(&mut self, shape: &'a Shape, rules: &Rules<Shape>, place: &Place) {
        match &rules.limits {
            Some(Ok(limits)) => limits.check(&self.decoded(Some(shape), place.node, 0), place, self.problems),
            Some(Err(defect)) => self.problems.push(defect.clone()),
            None => {}
        }
    }

    /// The value that the server validates: nulls dropped, then defaults filled in.
    fn decoded(&self, shape: Option<&'a Shape>, node: &Node, defaults_above: usize) -> Json {
        let Some(rules) = shape.and_then(|shape| self.rules(shape)) else { return yaml::to_json(node) };
        match &node.value {
            Value::List(items) => {
                items.iter().map(|item| self.decoded(rules.items.as_ref(), item, defaults_above)).collect()
            }
            Value::Map(_) => {
                let is_dropped = |name: &str, value: &Node| {
                    let own = || rules.shape_of(name).and_then(|shape| self.rules(shape));
                    value.is_null() && value.exposure != Exposure::RuntimeOnly && own().is_some_and(|own| !own.nullable)
                };
                let mut fields: serde_json::Map<_, _> = named(Some(node))
                    .filter(|(name, value)| !is_dropped(name, value))
                    .map(|(name, value)| (name.to_string(), self.decoded(rules.shape_of(&name), value, defaults_above)))
                    .collect();
                for (name, shape) in rules.fields.iter().filter(|_| defaults_above < DEEPEST_DEFAULT) {
                    if let Some(default) = self.rules(shape).and_then(|own| own.default.as_ref()) {
                        fields
                            .entry(name.as_str())
                            .or_insert_with(|| self.decoded(Some(shape), default, defaults_above + 1));
                    }
                }
                fields.into()
            }
            _ => yaml::to_json(node),
        }
    }
}

fn is_zero(node: &Node) -> bool {
    let is_zero = match &node.value {
        Value::Str(text) => text.is_empty(),
        Value::List(items) => items.is_empty(),
        Value::Int(number) => *number == 0,
        _ => false,
    };
    is_zero && node.exposure != Exposure::RuntimeOnly
}
