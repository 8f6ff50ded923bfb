//! An object as a selector sees it.

use crate::diagnostic::{Code, Diagnostic};
use crate::resource::{Encoding, FieldPath, Identity, Selector, secret};
use crate::yaml::{Exposure, Map, Node, Value};

/// The object that a selector matched.
pub(crate) struct Subject<'a> {
    pub identity: &'a Identity,
    pub manifest: &'a Node,
    /// The same object as the cluster has it, which supplies the fields that `manifest` lacks.
    pub observed: Option<&'a Node>,
}

impl Subject<'_> {
    /// An object that is complete at least at `path`.
    pub(super) fn view(&self, path: &FieldPath) -> Node {
        let entry = path.key_at(1).filter(|_| path.starts_with(&["data"]));
        let stored =
            |node: &Node| if self.identity.is_secret() { with_string_data_stored(node, entry) } else { node.clone() };
        let mut view = stored(self.manifest);
        match (self.observed.map(stored), path.key_at(0)) {
            (Some(observed), Some(key)) => {
                let part = Node::map(observed.get(key).map(|value| (key, value.clone())));
                underlay(&mut view, &part);
            }
            (Some(observed), None) => underlay(&mut view, &observed),
            (None, _) => {}
        }
        view
    }
}

/// Adds to `top` the fields that only `bottom` has, at any depth. Lists gain no items.
pub(crate) fn underlay(top: &mut Node, bottom: &Node) {
    match (&top.value, &bottom.value) {
        _ if top.exposure == Exposure::RuntimeOnly && !top.is_null() => {}
        (Value::Null, _) => {
            let exposure = top.exposure.max(bottom.exposure);
            *top = bottom.clone();
            top.exposure = exposure;
        }
        (Value::Map(_), Value::Map(supplied)) => {
            let map = top.make_map();
            for entry in supplied.entries() {
                match map.position_of(&entry.key) {
                    Some(position) => underlay(map.value_mut(position), &entry.value),
                    None => {
                        let mut value = entry.value.clone();
                        secret::restrict(&mut value, bottom.exposure);
                        map.push(entry.key.clone(), value);
                    }
                }
            }
        }
        (Value::List(_), Value::List(supplied)) => {
            for (position, item) in top.as_list_mut().into_iter().flatten().enumerate() {
                if let Some(counterpart) = same_item(item, position, supplied) {
                    underlay(item, counterpart);
                }
            }
        }
        _ => {}
    }
}

/// The item with the same name, else the one in the same place if nothing in it says otherwise.
fn same_item<'n>(item: &Node, position: usize, others: &'n [Node]) -> Option<&'n Node> {
    let in_place = others.get(position);
    if let Some(name) = item.get("name") {
        return in_place.into_iter().chain(others).find(|other| other.get("name") == Some(name));
    }
    let fields = item.as_map()?;
    let agrees = |other: &Node, key, value: &Node| {
        value.scalar_text().is_none() || other.get(key).is_none_or(|theirs| theirs == value)
    };
    in_place.filter(|other| fields.iter().all(|(key, value)| agrees(other, key, value)))
}

/// A Secret as the API server stores it. If `stringData` has the `needed` key, its other keys are left out.
fn with_string_data_stored(secret: &Node, needed: Option<&str>) -> Node {
    let Some(string_data) = secret.get("stringData") else { return secret.clone() };
    let mut stored = secret.clone();
    stored.make_map().remove("stringData");
    let data = stored.make_map().slot("data");
    if string_data.exposure == Exposure::RuntimeOnly {
        data.exposure = Exposure::RuntimeOnly;
    }
    let only = needed.and_then(|key| string_data.as_map()?.entry(key)).map(std::slice::from_ref);
    for entry in only.or(string_data.as_map().map(Map::entries)).unwrap_or_default() {
        let encoded =
            Some(entry.value.clone()).filter(|text| !text.is_null()).and_then(|text| Encoding::Base64.apply(text).ok());
        data.make_map().insert(entry.key.clone(), encoded.unwrap_or_else(|| entry.value.clone()));
    }
    stored
}

/// One value of a Secret's `data`, or the map of all of them, as text.
pub(super) fn decoded(mut stored: Node, selector: &Selector) -> Result<Node, Diagnostic> {
    if let Some(entries) = stored.as_map_mut() {
        for value in entries.values_mut() {
            *value = decoded(value.clone(), selector)?;
        }
    }
    let Some(encoded) = stored.scalar_text() else { return Ok(stored) };
    let problem = |message, hint| {
        Diagnostic::error(Code::InvalidSecret, stored.origin, message)
            .with_note(selector.origin, "the value is read by this selector")
            .with_hint(hint)
    };
    let bytes = secret::decode(&encoded)
        .ok_or_else(|| problem("this Secret value is not base64", "encode it, or move it to `stringData`"))?;
    let text = String::from_utf8(bytes)
        .map_err(|_| problem("this Secret value is binary, not text", "select it by its key, with `as: base64`"))?;
    let mut node = Node::new(text, stored.origin);
    node.exposure = stored.exposure;
    Ok(node)
}
