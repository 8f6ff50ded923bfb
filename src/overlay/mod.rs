//! The Overlay kind: what it reads, which resources take it, and what it does to them.
//!
//! Its selectors are answered by the caller, so nothing here looks at other resources.

mod apply;
mod link;
mod template;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use smol_str::SmolStr;

pub(crate) use link::{Link, Mode, label_of};
pub(crate) use template::Templates;

use self::template::Template;
use crate::diagnostic::{Checked, Code, Diagnostic, Severity, closest};
use crate::resource::document::{self, Document};
use crate::resource::names::{OVERLAY_LABEL, VCF_GROUP};
use crate::resource::{Encoding, Placement, Resource, Selector, Slot, data_values_named, secret};
use crate::yaml::{self, Map, Node};

pub(crate) struct Overlay {
    pub scope: Scope,
    /// The entries of `spec.data`, then the selector of each patch.
    inputs: Vec<Input>,
    data_count: usize,
    template: Arc<Template>,
    placement: Placement,
}

/// One value that the template needs.
pub(crate) struct Input {
    pub name: SmolStr,
    pub source: InputSource,
}

pub(crate) enum InputSource {
    Literal(Node),
    Selector(Selector, Slot),
}

/// What an Overlay transforms.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Scope {
    /// The target's `spec`, or the whole target if it has none.
    #[default]
    Spec,
    /// The whole target, but for its identity.
    Resource,
}

pub(crate) type OverlayFile = Document<OverlaySpec>;

/// A ytt overlay for the resources that have the same `overlay` label.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct OverlaySpec {
    /// The template's `data.values`, by name.
    #[schemars(with = "Option<std::collections::BTreeMap<String, DataEntry>>")]
    data: Option<Node>,
    /// A ytt template of overlay documents.
    #[schemars(with = "String")]
    overlay: Node,
    scope: Option<Scope>,
    /// Leaves the Overlay to the controller, which reads its selectors as this ServiceAccount.
    #[serde(rename = "serviceAccountName")]
    _service_account_name: Option<String>,
    /// Stops the controller from changing the Overlay's Secret.
    #[serde(rename = "suspend")]
    _suspend: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
struct DataEntry {
    /// A literal, taken as text.
    #[schemars(with = "Option<yaml::Text>")]
    value: Option<Node>,
    /// With `yaml`, the literal is parsed.
    #[serde(rename = "as")]
    encoding: Option<Encoding>,
    /// Where the value is read from.
    #[schemars(with = "Option<crate::resource::SelectorFields>")]
    selector: Option<Node>,
}

impl Overlay {
    /// Warnings go to `warnings`, whatever the result.
    pub fn parse(resource: &Resource, templates: &Templates, warnings: &mut Vec<Diagnostic>) -> Checked<Self> {
        let spec = read_spec(resource, warnings)?;
        let mut problems = Vec::new();
        match label_of(resource) {
            Ok(Some(_)) => {}
            Ok(None) => problems.push(
                invalid(&resource.node, "this Overlay has no `overlay` label, so no resource can take it")
                    .with_hint(format!("give it and its target the label `{}` with one value", OVERLAY_LABEL[0])),
            ),
            Err(problem) => problems.push(problem),
        }
        let mut inputs = read_data(spec.data.as_ref(), &mut problems);
        let data_count = inputs.len();
        let placement = Placement::of(&spec.overlay);
        let compiled = match spec.overlay.as_str() {
            Some(text) => templates.compiled(text),
            None => Err(invalid(&spec.overlay, "`spec.overlay` must be text")
                .with_hint("start it with `overlay: |`")
                .into()),
        };
        let template = compiled.map_err(|failures| {
            problems
                .extend(failures.into_iter().map(|failure| placement.place_problem(failure).prefixed(apply::FAILED)));
        });
        let (Ok(template), true) = (template, problems.is_empty()) else { return Err(problems) };
        warnings.extend(unused_literals(spec.data.as_ref(), &template.text));
        inputs.extend(template.patches.iter().map(|patch| {
            let selector =
                Selector { origin: placement.place(patch.selector.origin), encoding: None, ..patch.selector.clone() };
            Input { name: selector.to_string().into(), source: InputSource::Selector(selector, Slot::Values) }
        }));
        inputs.shrink_to_fit();
        Ok(Self { scope: spec.scope.unwrap_or_default(), inputs, data_count, template, placement })
    }

    pub fn inputs(&self) -> &[Input] {
        &self.inputs
    }

    /// How many of the inputs are entries of `spec.data`; the rest belong to patches.
    pub fn data_count(&self) -> usize {
        self.data_count
    }

    /// Whether it transforms all of `target`, and not only its `spec`.
    pub fn covers_whole(&self, target: &Node) -> bool {
        self.scope == Scope::Resource || target.get("spec").is_none()
    }
}

fn read_spec(resource: &Resource, warnings: &mut Vec<Diagnostic>) -> Checked<OverlaySpec> {
    let mut node = resource.node.clone();
    // VCF may have fields that we do not know of.
    if resource.identity.group == VCF_GROUP
        && let Err(problems) = yaml::from_node::<OverlayFile>(&node)
    {
        let unknown: Vec<_> = problems.into_iter().filter(|problem| problem.is(Code::UnknownField)).collect();
        if let Some(spec) = node.get_mut("spec").and_then(Node::as_map_mut) {
            let in_spec =
                |problem: &Diagnostic| spec.entries().iter().any(|entry| entry.key.origin == problem.origin());
            let tolerated: Vec<_> = unknown.into_iter().filter(in_spec).collect();
            spec.entries_mut().retain(|entry| tolerated.iter().all(|problem| problem.origin() != entry.key.origin));
            warnings.extend(tolerated.into_iter().map(|problem| problem.with_severity(Severity::Warning)));
        }
    }
    document::read_spec(&node)
}

fn read_data(data: Option<&Node>, problems: &mut Vec<Diagnostic>) -> Vec<Input> {
    let Some(data) = data.filter(|data| !data.is_null()) else { return Vec::new() };
    if data.as_map().is_none() {
        problems.push(
            invalid(data, "`spec.data` must be a map")
                .with_hint("write `name: {value: text}` or `name: {selector: ...}`"),
        );
    }
    let entries = data.as_map().map(Map::entries).unwrap_or_default();
    let inputs = entries.iter().map(|entry| read_entry(&entry.key, &entry.value));
    inputs.filter_map(|input| input.map_err(|failures| problems.extend(failures)).ok()).collect()
}

/// An unread selector is not reported: it still makes the target wait for its value.
fn unused_literals(data: Option<&Node>, template: &str) -> Vec<Diagnostic> {
    let entries = data.and_then(Node::as_map).map(Map::entries).unwrap_or_default();
    let reads_all = || template.split("data.values").skip(1).any(|rest| !rest.starts_with('.'));
    let unused = entries.iter().filter(|entry| entry.value.get("value").is_some()).filter_map(|entry| {
        let name = entry.key.as_str().filter(|name| !template.contains(name) && !reads_all())?;
        let hint = match closest(name, data_values_named(template)) {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("read it as `data.values.{name}`, or remove it"),
        };
        let message = format!("the template does not read the data entry `{name}`");
        Some(Diagnostic::warning(Code::UnusedKey, entry.key.origin, message).with_hint(hint))
    });
    unused.collect()
}

fn read_entry(key: &Node, authored: &Node) -> Checked<Input> {
    let name = key.scalar_text().unwrap_or_default();
    let refuse =
        |cause: &str, hint: &str| Err(invalid(key, format!("the data entry `{name}` {cause}")).with_hint(hint).into());
    let exactly_one = "give it exactly one of `value` and `selector`";
    if authored.as_map().is_none() {
        return refuse("has neither `value` nor `selector`", exactly_one);
    }
    let entry: DataEntry = yaml::from_node(authored)?;
    let source = match (entry.value, entry.selector) {
        (Some(_), Some(_)) => return refuse("has both `value` and `selector`", exactly_one),
        (None, None) => return refuse("has neither `value` nor `selector`", exactly_one),
        (None, Some(_)) if entry.encoding.is_some() => {
            return refuse("has `as` beside its selector", "move `as` into the selector");
        }
        (None, Some(selector)) => InputSource::Selector(Selector::parse(&selector)?, Slot::named(&name)),
        (Some(value), None) if value.scalar_text().is_none() => {
            return refuse("has a `value` that is not text", "for a map or list, write it as text and add `as: yaml`");
        }
        (Some(value), None) => {
            let mut value = entry.encoding.unwrap_or(Encoding::Text).apply(value)?;
            secret::mark_credential(&name, &mut value);
            InputSource::Literal(value)
        }
    };
    Ok(Input { name, source })
}

fn invalid(node: &Node, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::InvalidOverlay, node.origin, message)
}
