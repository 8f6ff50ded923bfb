//! Finds what kustomize or Flux would fail on, drop or change, and no other spelling would save.

use rustc_hash::FxHashMap;

use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::resource::Identity;
use crate::resource::copies::in_cluster;
use crate::yaml::{self, Node, Value, binary};

/// kustomize reads each object back from JSON as YAML, where a key and its quotes may take 1024 characters.
const LONGEST_KEY: usize = 1022;

/// The keys of `manifest` must be text already.
pub(crate) fn check(manifest: &Node, identity: &Identity) -> Vec<Diagnostic> {
    let mut problems = Vec::from_iter(check_list(manifest, identity));
    check_metadata(manifest, &mut problems);
    check_values(manifest, &mut problems);
    problems
}

fn conflict(node: &Node, message: impl Into<String>, hint: &str) -> Diagnostic {
    Diagnostic::error(Code::KustomizeConflict, node.origin, message).with_hint(hint)
}

/// kustomize goes by the kind; Flux, Argo CD and kubectl go by `items` alone.
fn check_list(manifest: &Node, identity: &Identity) -> Option<Diagnostic> {
    let items = manifest.get("items").filter(|items| items.as_list().is_some() || identity.kind.ends_with("List"));
    let field = items.or_else(|| manifest.get("functionConfig").filter(|_| identity.kind == "ResourceList"))?;
    let message = "kustomize or Flux would take this object for a list of objects, and not deploy it";
    Some(conflict(field, message, "move this field below `spec`, in its CRD too"))
}

fn check_metadata(manifest: &Node, problems: &mut Vec<Diagnostic>) {
    for section in ["labels", "annotations"] {
        let Some(tags) = manifest.at(&["metadata", section]).filter(|tags| !tags.is_null()) else { continue };
        let Some(map) = tags.as_map() else {
            problems.push(conflict(
                tags,
                format!("kustomize needs `{section}` to be a map"),
                "write `key: value` lines",
            ));
            continue;
        };
        for entry in map.entries() {
            if entry.value.is_collection() {
                let message = format!("kustomize would empty this {} in `{section}`", entry.value.type_name());
                problems.push(conflict(&entry.value, message, "write it as text, in quotes or after `|`"));
            }
            if entry.key.as_str().is_some_and(needs_quotes) {
                let message = format!("kustomize loses the quotes of this key in `{section}`, and then fails on it");
                let problem = conflict(&entry.key, message, "give the key a prefix, such as `example.com/`");
                // Labels are rewritten only where a build adds its own, as `flux build` does.
                problems.push(if section == "labels" {
                    problem.with_severity(crate::Severity::Warning)
                } else {
                    problem
                });
            }
        }
    }
}

/// Whether kustomize, which reads YAML 1.2 and dates, takes the bare word for something other than text.
fn needs_quotes(key: &str) -> bool {
    if !key.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first)) {
        return matches!(
            key,
            "" | "~" | "null" | "Null" | "NULL" | "true" | "True" | "TRUE" | "false" | "False" | "FALSE"
        );
    }
    let is_date = key.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-')
        && matches!(key.split('-').map(str::len).collect::<Vec<_>>()[..], [4, 1 | 2, 1 | 2]);
    let is_number = |node: &Node| matches!(node.value, Value::Int(_) | Value::UInt(_) | Value::Float(_));
    is_date || yaml::parse_file("", key.as_bytes()).is_ok_and(|documents| documents.iter().any(is_number))
}

fn check_values(node: &Node, problems: &mut Vec<Diagnostic>) {
    match &node.value {
        Value::Float(number) if !number.is_finite() => {
            problems.push(conflict(node, "kustomize fails on a number that JSON cannot hold", "put it in quotes"));
        }
        Value::Str(text) if !survives(text) => problems.push(conflict(
            node,
            "this text has a control character or a byte that kustomize fails on or replaces",
            "check the file's encoding; binary content goes in `binaryData` or a Secret's `data`, as base64",
        )),
        Value::List(items) => items.iter().for_each(|item| check_values(item, problems)),
        Value::Map(map) => {
            for entry in map.entries() {
                match entry.key.as_str() {
                    Some("<<") => problems.push(conflict(
                        &entry.key,
                        "kustomize drops the key `<<`, even in quotes",
                        "to merge a map, remove the quotes; otherwise rename the key",
                    )),
                    Some(key) if key.len() > LONGEST_KEY && key.chars().count() > LONGEST_KEY => {
                        let message = format!("kustomize fails on a key of more than {LONGEST_KEY} characters");
                        problems.push(conflict(&entry.key, message, "shorten the key"));
                    }
                    _ => check_values(&entry.key, problems),
                }
                check_values(&entry.value, problems);
            }
        }
        _ => {}
    }
}

/// JSON leaves these characters unescaped, and YAML does not allow them so.
fn survives(text: &str) -> bool {
    // Without an early exit, this becomes vector instructions.
    if text.bytes().fold(0, u8::max) < 0x7F {
        return true;
    }
    !text.chars().any(|c| matches!(c, '\u{7F}'..='\u{9F}' | '\u{FFFE}' | '\u{FFFF}') || binary::stray_byte(c).is_some())
}

/// To kustomize, an object without a namespace is in `default`.
pub(crate) fn check_namespaces<'a>(objects: impl Iterator<Item = (&'a Identity, Origin)> + Clone) -> Vec<Diagnostic> {
    let unplaced: FxHashMap<_, _> = objects.clone().filter(|(identity, _)| identity.namespace.is_none()).collect();
    let in_default = objects.filter(|(identity, _)| in_cluster(identity).namespace.as_deref() == Some("default"));
    let clashes = in_default.filter_map(|(identity, origin)| {
        let other = unplaced.get(&Identity { namespace: None, ..identity.clone() })?;
        let message = format!("kustomize takes {identity} and the one without a namespace for one object, and fails");
        let problem = Diagnostic::error(Code::KustomizeConflict, origin, message).with_note(*other, "the other one");
        Some(problem.with_hint("give both a `metadata.namespace`, or remove one"))
    });
    clashes.collect()
}
