//! Small changes to a manifest, made with no knowledge of any rule.

use std::collections::BTreeMap;

use crate::support::{Value, json};

/// How many values from elsewhere are tried in one place.
const MOST_BORROWED: usize = 4;

/// The JSON pointer of each value below `value`.
pub fn pointers(value: &Value, at: &str, found: &mut Vec<String>) {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(fields) => fields.iter().map(|(key, field)| (key.replace('/', "~1"), field)).collect(),
        Value::Array(items) => items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect(),
        _ => Vec::new(),
    };
    for (step, child) in children {
        found.push(format!("{at}/{step}"));
        pointers(child, &format!("{at}/{step}"), found);
    }
}

fn places(manifest: &Value) -> Vec<String> {
    let mut all = Vec::new();
    pointers(manifest, "", &mut all);
    all.retain(|pointer| !matches!(pointer.as_str(), "/apiVersion" | "/kind"));
    all
}

fn with_stray_field(map: &Value) -> Value {
    let mut map = map.clone();
    map["stray"] = json!("1");
    map
}

fn replaced(manifest: &Value, pointer: &str, replacement: Value) -> (String, Value) {
    let (mut changed, description) = (manifest.clone(), format!("{pointer} = {:.90}", replacement.to_string()));
    *changed.pointer_mut(pointer).unwrap() = replacement;
    (description, changed)
}

/// Wrong types, stray fields and nulls.
pub fn of_shape(manifest: &Value) -> Vec<(String, Value)> {
    let mut found = vec![("stray field".to_owned(), with_stray_field(manifest))];
    for pointer in places(manifest) {
        let value = manifest.pointer(&pointer).unwrap();
        let others = match value {
            Value::String(_) => vec![json!(7)],
            Value::Number(_) => vec![json!("7"), json!(1.5), json!(3_000_000_000_u64)],
            Value::Array(_) => vec![json!({"a": "b"})],
            Value::Object(_) => vec![json!(["a"]), with_stray_field(value)],
            _ => vec![json!("true")],
        };
        found.extend(others.into_iter().chain([Value::Null]).map(|other| replaced(manifest, &pointer, other)));
    }
    found
}

/// The values of some manifests, by the role of the place that each is in.
pub struct Donors(BTreeMap<String, Vec<Value>>);

/// The last two names on the way to a value. A `spec` at the top is known by its kind.
fn role(manifest: &Value, pointer: &str) -> String {
    let steps = pointer.rsplit('/').filter(|step| !step.is_empty() && step.parse::<usize>().is_err());
    let is_item = pointer.rsplit('/').next().is_some_and(|step| step.parse::<usize>().is_ok());
    format!("{:?} {is_item}", steps.chain(manifest["kind"].as_str()).take(2).collect::<Vec<_>>())
}

impl Donors {
    pub fn new(manifests: &[Value]) -> Self {
        let mut all: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for manifest in manifests {
            for pointer in places(manifest) {
                let (known, value) =
                    (all.entry(role(manifest, &pointer)).or_default(), manifest.pointer(&pointer).unwrap());
                if !known.contains(value) {
                    known.push(value.clone());
                }
            }
        }
        Self(all)
    }

    /// Values of the right type that may mean something wrong: extremes, repeats, gaps, and what other places have.
    pub fn mutations(&self, manifest: &Value) -> Vec<(String, Value)> {
        let mut found = Vec::new();
        for (turn, pointer) in places(manifest).into_iter().enumerate() {
            let (value, donors) = (manifest.pointer(&pointer).unwrap(), &self.0[&role(manifest, &pointer)]);
            let mut others = match value {
                Value::String(text) => {
                    vec![json!(""), json!("Not valid!"), json!(format!("../{text}")), json!("x".repeat(64))]
                }
                Value::Number(_) => vec![json!(0), json!(-1), json!(70000)],
                Value::Array(items) => vec![json!([]), items.iter().chain(items.first()).cloned().collect()],
                Value::Object(_) => vec![json!({})],
                other => vec![json!(other != true)],
            };
            let borrowed: Vec<_> = match value {
                Value::Object(own) => {
                    let fields: BTreeMap<_, _> = donors.iter().filter_map(Value::as_object).flatten().collect();
                    for (key, field) in
                        in_turn(fields.into_iter().filter(|(key, _)| !own.contains_key(*key)).collect(), turn)
                    {
                        let mut changed = manifest.clone();
                        changed.pointer_mut(&pointer).unwrap()[key] = field.clone();
                        found.push((format!("{pointer} gains {key}: {:.90}", field.to_string()), changed));
                    }
                    Vec::new()
                }
                Value::Array(_) => Vec::new(),
                _ => donors.iter().filter(|donor| !donor.is_object() && !donor.is_array()).cloned().collect(),
            };
            others.extend(in_turn(borrowed, turn));
            found.extend(
                others.into_iter().filter(|other| other != value).map(|other| replaced(manifest, &pointer, other)),
            );

            let ((parent, key), mut changed) = (pointer.rsplit_once('/').unwrap(), manifest.clone());
            match changed.pointer_mut(parent).unwrap() {
                Value::Object(fields) => drop(fields.shift_remove(&key.replace("~1", "/"))),
                list => drop(list.as_array_mut().unwrap().remove(key.parse().unwrap())),
            }
            found.push((format!("{pointer} removed"), changed));
        }
        found
    }
}

/// Each place takes a different few.
fn in_turn<T>(mut all: Vec<T>, turn: usize) -> Vec<T> {
    let start = turn % all.len().max(1);
    all.rotate_left(start);
    all.truncate(MOST_BORROWED);
    all
}
