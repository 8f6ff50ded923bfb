//! The two things that a template's process is asked to do, with the same code as a render.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json, json};

use crate::diagnostic::Checked;
use crate::overlay::{InputSource, Link, Overlay, Templates};
use crate::resource::names::{OVERLAY_LABEL, OWN_API_VERSION};
use crate::resource::{Resource, Slot, secret};
use crate::yaml::{self, Exposure, Node};
use crate::ytt::Limits;

pub(in super::super) trait Job {
    type Output: Serialize + DeserializeOwned;

    fn into_work(self) -> Work;

    fn perform(self, limits: &Limits) -> Checked<Self::Output>;
}

#[derive(Serialize, Deserialize)]
pub(in super::super) enum Work {
    Inspect(Inspect),
    Transform(Transform),
}

/// Checks an Overlay, and lists what its template needs.
#[derive(Serialize, Deserialize)]
pub(in super::super) struct Inspect {
    pub overlay: Json,
}

#[derive(Serialize, Deserialize)]
pub(in super::super) struct Input {
    pub name: String,
    /// Whether it is an entry of `spec.data`, and not the selector of a patch.
    pub is_data: bool,
    pub selector: Option<Json>,
    /// Whether selected text is taken as YAML.
    pub is_parsed: bool,
    /// The value, if there is no selector.
    pub literal: Json,
}

impl Job for Inspect {
    type Output = Vec<Input>;

    fn into_work(self) -> Work {
        Work::Inspect(self)
    }

    fn perform(self, _: &Limits) -> Checked<Vec<Input>> {
        let overlay = parse(&self.overlay)?;
        let inputs = overlay.inputs().iter().enumerate().map(|(position, input)| {
            let (selector, is_parsed, literal) = match &input.source {
                InputSource::Literal(value) => (None, false, yaml::to_json(value)),
                InputSource::Selector(selector, slot) => {
                    (Some(yaml::to_json(&selector.to_node())), *slot == Slot::Values, Json::Null)
                }
            };
            Input {
                name: input.name.to_string(),
                is_data: position < overlay.data_count(),
                selector,
                is_parsed,
                literal,
            }
        });
        Ok(inputs.collect())
    }
}

/// An Overlay as its Secret holds it.
#[derive(Serialize, Deserialize)]
pub(in super::super) struct Resolved {
    pub template: String,
    pub scope: String,
    pub values: Map<String, Json>,
    pub selected: Vec<Json>,
    /// The names of the values that are written in the Overlay, and so are no secret.
    pub literals: Vec<String>,
}

/// Applies an Overlay to a manifest.
#[derive(Serialize, Deserialize)]
pub(in super::super) struct Transform {
    manifest: Json,
    /// Whether each node of the manifest is secret, parents before their children.
    secrecy: Vec<bool>,
    overlay: Resolved,
}

impl Transform {
    pub fn new(manifest: &Node, overlay: Resolved) -> Self {
        fn record(node: &Node, secrecy: &mut Vec<bool>) {
            secrecy.push(node.exposure != Exposure::Open);
            match node.as_map() {
                // Keys like 1 and "1" become one in JSON, so the list of secret flags could fall out of step with the
                // nodes.
                Some(map) if map.keys().count() != map.len() => {
                    secrecy.pop();
                    secrecy.extend(std::iter::repeat_n(true, size(&yaml::to_json(node))));
                }
                _ => node.children().for_each(|child| record(child, secrecy)),
            }
        }
        let mut secrecy = Vec::new();
        record(manifest, &mut secrecy);
        Self { manifest: yaml::to_json(manifest), secrecy, overlay }
    }

    fn manifest(&self) -> Node {
        fn restore(node: &mut Node, secrecy: &mut dyn Iterator<Item = &bool>) {
            node.exposure = if secrecy.next() == Some(&false) { Exposure::Open } else { Exposure::Secret };
            node.for_each_child(|child| restore(child, secrecy));
        }
        let mut manifest = yaml::from_json(&self.manifest);
        restore(&mut manifest, &mut self.secrecy.iter());
        manifest
    }
}

fn size(value: &Json) -> usize {
    let fields = value.as_object().into_iter().flat_map(Map::values);
    1 + value.as_array().into_iter().flatten().chain(fields).map(size).sum::<usize>()
}

impl Job for Transform {
    type Output = Json;

    fn into_work(self) -> Work {
        Work::Transform(self)
    }

    fn perform(self, limits: &Limits) -> Checked<Json> {
        let (target, resolved) = (Resource::new(self.manifest()), &self.overlay);
        let Some(link) = Link::of(&target, &mut Vec::new())? else { return Ok(self.manifest) };
        let declared: Map<_, _> = resolved.values.keys().map(|name| (name.clone(), json!({"value": ""}))).collect();
        let overlay = parse(&json!({
            "apiVersion": OWN_API_VERSION,
            "kind": "Overlay",
            "metadata": {"labels": {OVERLAY_LABEL[0]: link.label.as_str()}},
            "spec": {"data": declared, "overlay": resolved.template, "scope": resolved.scope},
        }))?;
        let data = resolved.values.iter().map(|(name, value)| (value, resolved.literals.contains(name)));
        let values = data.chain(resolved.selected.iter().map(|value| (value, false))).map(|(value, is_open)| {
            let mut value = yaml::from_json(value);
            secret::restrict(&mut value, if is_open { Exposure::Open } else { Exposure::Secret });
            value
        });
        let values: Vec<_> = values.collect();
        Ok(yaml::to_json(&overlay.apply(&target.node, &link, &values, limits, &mut Vec::new())?))
    }
}

fn parse(overlay: &Json) -> Checked<Overlay> {
    Overlay::parse(&Resource::new(yaml::from_json(overlay)), &Templates::default(), &mut Vec::new())
}
