//! Reads the value that a selector names out of the object that it matched.
//!
//! Reads no files, clock or cluster, so the command line and the controller always agree.

mod mismatch;
mod package;
mod view;

pub(crate) use mismatch::{MOST_MATCHES, no_match, several_matches};
pub(crate) use view::{Subject, underlay};

use crate::diagnostic::{Code, Diagnostic};
use crate::resource::{Encoding, FieldPath, Reference, Segment, Selector, Slot, secret};
use crate::yaml::{Exposure, Node, Value};

pub(crate) enum Answer {
    Known(Node),
    /// The value exists only in the cluster, or must stay there.
    RuntimeOnly,
    /// There is no value yet, for the reason given.
    Missing(Diagnostic),
}

/// The selected value, in the form that `slot` takes.
pub(crate) fn read(selector: &Selector, slot: Slot, subject: &Subject) -> Result<Answer, Diagnostic> {
    let path = stored_path(selector, &subject.identity.group, &subject.identity.kind);
    let value = match walk(selector, &path, subject)? {
        Answer::Known(value) if value.deepest_exposure() == Exposure::RuntimeOnly => return Ok(Answer::RuntimeOnly),
        Answer::Known(value) => value,
        other => return Ok(other),
    };
    let empty = || Ok(Answer::Missing(mismatch::empty(selector, &path, subject)));
    if is_empty(&value) {
        return empty();
    }
    let is_stored_form = subject.identity.is_secret() && path.starts_with(&["data"]) && path.0.len() <= 2;
    if is_stored_form && wants_stored_form(selector, slot, &path) {
        return Ok(Answer::Known(value));
    }
    let value = if is_stored_form { view::decoded(value, selector)? } else { value };
    let value = shape(value, selector, slot)
        .map_err(|problem| problem.with_note(selector.origin, "the value is read by this selector"))?;
    if is_empty(&value) { empty() } else { Ok(Answer::Known(value)) }
}

/// Puts a value that [`read`] gave in the place of its reference.
pub(crate) fn fill(manifest: &mut Node, reference: &Reference, value: Node) {
    let mut value = match reference.slot {
        Slot::Package => package::fill_metadata(manifest, value),
        _ => value,
    };
    if let Some(field) = reference.field_in(manifest) {
        secret::restrict(&mut value, field.exposure);
        value.origin = value.origin.or(field.origin);
        *field = value;
    }
}

/// What a selector reads in an object of this group and kind, as the API server stores it.
pub(crate) fn stored_path(selector: &Selector, group: &str, kind: &str) -> FieldPath {
    let data = Segment::Key("data".into());
    match (selector.path.clone(), group, kind) {
        (Some(mut path), "", "Secret") if path.starts_with(&["stringData"]) => {
            path.0[0] = data;
            path
        }
        (Some(path), ..) => path,
        (None, "", "Secret" | "ConfigMap") => FieldPath(vec![data]),
        (None, ..) => FieldPath::default(),
    }
}

fn walk(selector: &Selector, path: &FieldPath, subject: &Subject) -> Result<Answer, Diagnostic> {
    let mut node = subject.view(path);
    for (depth, segment) in path.0.iter().enumerate() {
        if node.exposure == Exposure::RuntimeOnly {
            return Ok(Answer::RuntimeOnly);
        }
        if depth == 2 && subject.identity.is_secret() && path.starts_with(&["data"]) {
            node = view::decoded(node, selector)?;
        }
        if node.as_str().is_some() {
            node = Encoding::Yaml.apply(node).map_err(|problem| {
                problem.with_note(
                    selector.origin,
                    format!("this selector's path continues into the text of `{}`", path.prefix(depth)),
                )
            })?;
        }
        let mut child = match segment.select(&node)[..] {
            [only] => only.clone(),
            [] => return Ok(Answer::Missing(mismatch::no_field(selector, path, depth, &node, subject))),
            ref several => return Err(mismatch::several_items(selector, path, depth, several.len())),
        };
        child.exposure = child.exposure.max(node.exposure);
        node = child;
    }
    let inherited = node.exposure;
    secret::restrict(&mut node, inherited);
    Ok(Answer::Known(node))
}

fn is_empty(node: &Node) -> bool {
    match &node.value {
        Value::Null => true,
        Value::Str(text) => text.is_empty(),
        Value::List(items) => items.is_empty(),
        Value::Map(map) => map.is_empty(),
        Value::Bool(_) | Value::Int(_) | Value::UInt(_) | Value::Float(_) => false,
    }
}

/// Whether a Secret's base64 can be handed on undecoded, which lets binary values through.
fn wants_stored_form(selector: &Selector, slot: Slot, path: &FieldPath) -> bool {
    match path.0.len() {
        1 => slot == Slot::SecretData,
        _ => slot == Slot::SecretEntry || selector.encoding == Some(Encoding::Base64),
    }
}

fn shape(value: Node, selector: &Selector, slot: Slot) -> Result<Node, Diagnostic> {
    match (slot, selector.encoding) {
        (Slot::Package, _) => package::extract(&value, selector),
        (Slot::SecretEntry, _) => Encoding::Base64.apply(value),
        (Slot::SecretData, _) => encode_entries(Encoding::Yaml.apply(value)?, selector),
        (_, Some(encoding)) => encoding.apply(value),
        (Slot::Values, None) => Encoding::Yaml.apply(value),
        (Slot::Plain | Slot::Unwrapped, None) => Ok(value),
    }
}

fn encode_entries(mut data: Node, selector: &Selector) -> Result<Node, Diagnostic> {
    let found = data.type_name();
    let entries = data.as_map_mut().ok_or_else(|| {
        Diagnostic::error(
            Code::InvalidSelector,
            selector.origin,
            format!("a Secret's `data` needs a map, but this selects a {found}"),
        )
        .with_hint("put the selector under one key of `data`")
    })?;
    for value in entries.values_mut() {
        *value = Encoding::Base64.apply(value.clone())?;
    }
    Ok(data)
}
