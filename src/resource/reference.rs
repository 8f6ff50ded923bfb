//! Finds the selectors in a resource, and tells them from Kubernetes' own `selector` fields.

use super::names::{SELECTORS, VCF_GROUP};
use super::{FieldPath, Identity, Selector, annotation};
use crate::diagnostic::{Code, Diagnostic, Severity, closest, distance};
use crate::yaml::{Map, Node};

/// A selector that stands in for a field.
#[derive(Clone, Debug)]
pub(crate) struct Reference {
    pub selector: Selector,
    pub field: FieldPath,
    pub slot: Slot,
    /// The way from the resource's root to the field, as positions among each node's children.
    positions: Vec<usize>,
}

/// What the receiving field does to a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Slot {
    Plain,
    /// Takes text as parsed YAML.
    Values,
    /// A Secret's `data` as a whole.
    SecretData,
    /// One entry of a Secret's `data`.
    SecretEntry,
    /// A SupervisorService's `package`, which also fills `packageMetadata`.
    Package,
    /// A VcServiceAccount's `password`, written without the `selector:` wrapper.
    Unwrapped,
}

impl Slot {
    pub fn named(field: &str) -> Self {
        if field == "values" { Self::Values } else { Self::Plain }
    }
}

impl Reference {
    /// The field in `manifest`, which must have the shape that the reference was found in.
    pub fn field_in<'n>(&self, manifest: &'n mut Node) -> Option<&'n mut Node> {
        self.positions.iter().try_fold(manifest, |node, &position| node.child_mut(position))
    }
}

pub(crate) fn find_references(manifest: &Node, identity: &Identity, problems: &mut Vec<Diagnostic>) -> Vec<Reference> {
    if identity.is_crd() || !selectors_are_on(manifest, problems) {
        return Vec::new();
    }
    let mut search = Search { manifest, identity, positions: Vec::new(), found: Vec::new(), problems };
    search.children_of(manifest);
    search.found.shrink_to_fit();
    search.found
}

fn selectors_are_on(manifest: &Node, problems: &mut Vec<Diagnostic>) -> bool {
    match annotation(manifest, SELECTORS).as_deref() {
        None | Some("on" | "true") => true,
        Some("off" | "false") => false,
        Some(_) => {
            let origin =
                manifest.at(&["metadata", "annotations", SELECTORS]).map_or(manifest.origin, |node| node.origin);
            let problem =
                Diagnostic::error(Code::InvalidAnnotation, origin, format!("`{SELECTORS}` has an unknown value"));
            problems.push(problem.with_hint("write \"off\", or remove the annotation"));
            false
        }
    }
}

struct Search<'a> {
    manifest: &'a Node,
    identity: &'a Identity,
    positions: Vec<usize>,
    found: Vec<Reference>,
    problems: &'a mut Vec<Diagnostic>,
}

impl Search<'_> {
    fn children_of(&mut self, node: &Node) {
        for (position, child) in node.children().enumerate() {
            if child.is_collection() {
                self.positions.push(position);
                if !self.take(child) {
                    self.children_of(child);
                }
                self.positions.pop();
            }
        }
    }

    /// Whether `node` is a reference, or else must not be searched.
    fn take(&mut self, node: &Node) -> bool {
        let wrapped = node.as_map().filter(|map| map.len() == 1).and_then(|map| map.get("selector"));
        let is_vcf = self.identity.group == VCF_GROUP;
        if self.positions.len() > 1 {
            self.problems.extend(node.as_map().and_then(misshapen));
        }
        if wrapped.is_none() && !is_vcf {
            return false;
        }
        let field = FieldPath::of_positions(self.manifest, &self.positions);
        let last = field.0.last().and_then(|segment| segment.key());
        if is_vcf && matches!(last, Some("tokenConfig" | "supervisorSelector")) {
            return wrapped.is_some() || last == Some("supervisorSelector");
        }
        let is_password = self.identity.is(VCF_GROUP, "VcServiceAccount") && field.is(&["spec", "password"]);
        let (authored, slot) = match wrapped {
            None if is_password => (node, Slot::Unwrapped),
            Some(inner) if !field.is(&["spec"]) && self.is_reference(inner) => (inner, self.slot_of(&field, inner)),
            _ => return false,
        };
        match Selector::parse(authored) {
            Ok(selector) => self.found.push(Reference { selector, field, slot, positions: self.positions.clone() }),
            Err(problems) => self.problems.extend(problems),
        }
        true
    }

    fn is_reference(&mut self, inner: &Node) -> bool {
        let Some(map) = inner.as_map() else { return false };
        let has = |key| map.get(key).is_some();
        if has("kind") && (has("name") || has("labels")) {
            return true;
        }
        self.problems.extend(near_miss(map, inner));
        false
    }

    fn slot_of(&self, field: &FieldPath, selector: &Node) -> Slot {
        let holds_text = self.identity.is_secret() || self.identity.is("", "ConfigMap");
        let whole_config_map = selector.str_at(&["kind"]) == Some("ConfigMap") && selector.get("path").is_none();
        match field.0.len() {
            1 if self.identity.is_secret() && field.is(&["data"]) => Slot::SecretData,
            2 if self.identity.is_secret() && field.starts_with(&["data"]) => Slot::SecretEntry,
            2 if self.identity.is(VCF_GROUP, "SupervisorService")
                && field.is(&["spec", "package"])
                && whole_config_map =>
            {
                Slot::Package
            }
            _ if holds_text || field.starts_with(&["metadata"]) => Slot::Plain,
            length => Slot::named(field.key_at(length - 1).unwrap_or_default()),
        }
    }
}

/// A problem for a map that is one typo away from a reference, and would otherwise be deployed as it is.
fn near_miss(map: &Map, selector: &Node) -> Option<Diagnostic> {
    let has = |key| map.get(key).is_some();
    let lacking: &[&str] = match (has("kind"), has("name") || has("labels")) {
        (true, _) => &["name", "labels"],
        (false, true) => &["kind"],
        (false, false) => return None,
    };
    let misspelt = map.entries().iter().find_map(|entry| {
        let key = entry.key.as_str()?;
        let meant = if key == "matchLabels" && has("path") && has("kind") {
            "labels"
        } else {
            closest(key, lacking.iter().copied())?
        };
        Some((entry.key.origin, key, meant))
    });
    let opt_out = format!("if it is not meant for parbake, annotate the resource `{SELECTORS}: \"off\"`");
    match misspelt {
        Some((origin, key, meant)) => {
            // Without a path it may well be another API's selector.
            let severity = if has("path") { Severity::Error } else { Severity::Warning };
            let problem =
                Diagnostic::new(severity, Code::UnknownField, origin, format!("unknown field `{key}` in a selector"));
            Some(problem.with_hint(format!("did you mean `{meant}`? Or, {opt_out}")))
        }
        None => has("path").then(|| {
            let message = format!("this selector has no `{}`, so it is written as it is", lacking.join("` or `"));
            Diagnostic::warning(Code::InvalidSelector, selector.origin, message)
                .with_hint(format!("complete it; or, {opt_out}"))
        }),
    }
}

/// A warning for a complete selector under a misspelt key, or with its `path` indented too little.
fn misshapen(map: &Map) -> Option<Diagnostic> {
    let first = map.entries().first().filter(|_| map.len() <= 4)?;
    let is_complete =
        first.value.get("kind").is_some() && first.value.get("name").or(first.value.get("labels")).is_some();
    let key = first.key.as_str().filter(|_| is_complete)?;
    let hint = match map.keys().nth(1) {
        None if key != "selector" && first.value.get("path").is_some() && distance(key, "selector") <= 2 => {
            "did you mean `selector`?".to_owned()
        }
        Some(stray)
            if key == "selector"
                && map.keys().skip(1).all(|key| matches!(key, "path" | "as" | "runtime" | "namespace")) =>
        {
            format!("indent `{stray}` under `selector`")
        }
        _ => return None,
    };
    Some(
        Diagnostic::warning(
            Code::InvalidSelector,
            first.key.origin,
            "this is nearly a selector, and is written as it is",
        )
        .with_hint(hint),
    )
}
