//! One object on its way through a build.

use smol_str::SmolStr;

use super::id::{Alias, Id};
use super::place::at_mut;
use super::scalars::{self, text};
use crate::resource::Revision;
use crate::yaml::{Exposure, Map, Node, Style};

const FORMER_IDS: [&str; 3] = [
    "internal.config.kubernetes.io/previousKinds",
    "internal.config.kubernetes.io/previousNames",
    "internal.config.kubernetes.io/previousNamespaces",
];

#[derive(Clone, Default)]
pub(super) struct Object {
    /// Null once a patch has deleted it.
    pub manifest: Node,
    pub id: Id,
    pub history: History,
    /// The vars that read from it.
    pub vars: Vec<SmolStr>,
    pub input: Option<usize>,
    pub revisions: Vec<Revision>,
    /// How many numbers [`Style::Shared`] has used here.
    shared_values: u16,
}

/// Kustomize keeps all this in annotations, so a patch that replaces those loses it.
#[derive(Clone, Default)]
pub(super) struct History {
    /// Kind, name and effective namespace, oldest first.
    former: Vec<[SmolStr; 3]>,
    pub prefixes: Vec<SmolStr>,
    pub suffixes: Vec<SmolStr>,
    pub is_generated: bool,
    pub wants_hash: bool,
    pub is_from_chart: bool,
}

impl History {
    pub fn is_empty(&self) -> bool {
        self.former.is_empty() && !self.is_generated && !self.is_from_chart
    }
}

impl Object {
    /// Its `id` is filled in when it joins a list. It has a history if an earlier tool left kustomize's annotations in.
    pub fn new(manifest: Node) -> Self {
        let mut object = Self { manifest, ..Self::default() };
        let listed = |key| object.annotation(key).map(text).unwrap_or_default();
        let [kinds, names, namespaces] = FORMER_IDS.map(listed);
        let former = kinds.split_terminator(',').zip(names.split(',')).zip(namespaces.split(','));
        object.history.former =
            former.map(|((kind, name), namespace)| [kind, name, namespace].map(SmolStr::new)).collect();
        object
    }

    pub fn handed_in(manifest: Node, position: usize) -> Self {
        Self { input: Some(position), ..Self::new(manifest) }
    }

    pub fn is_deleted(&self) -> bool {
        scalars::is_blank(&self.manifest)
    }

    /// Lets patches and references find it by its present identity after that has changed.
    pub fn remember_id(&mut self) {
        let Alias { kind, name, namespace } = self.id.alias();
        self.history.former.push([kind, name, namespace].map(SmolStr::new));
    }

    pub fn former(&self) -> impl Iterator<Item = Alias<'_>> {
        self.history.former.iter().map(|[kind, name, namespace]| Alias { kind, name, namespace })
    }

    /// The former identities and the present one.
    pub fn aliases(&self) -> impl Iterator<Item = Alias<'_>> {
        self.former().chain([self.id.alias()])
    }

    pub fn original(&self) -> Alias<'_> {
        self.former().next().unwrap_or_else(|| self.id.alias())
    }

    /// Replaces the value at `place`, and in the fields that share it.
    pub fn overwrite(&mut self, place: &[u32], new: Node) {
        if let Some(shared) = scalars::overwrite(at_mut(&mut self.manifest, place), new) {
            scalars::spread(&mut self.manifest, &shared);
        }
    }

    /// Replaces a scalar, which keeps its quotes.
    pub fn set(&mut self, place: &[u32], new: Node) {
        self.overwrite(place, scalars::in_style_of(super::place::at(&self.manifest, place), new));
    }

    pub fn new_shared_style(&mut self) -> Style {
        self.shared_values.checked_add(1).map_or(Style::Usual, |next| {
            self.shared_values = next;
            Style::Shared(next)
        })
    }

    pub fn annotation(&self, key: &str) -> Option<&Node> {
        self.manifest.at(&["metadata", "annotations", key])
    }

    /// Marks a Secret's values, so that they stay hidden wherever a replacement takes them.
    pub fn hide_values(&mut self) {
        for section in ["data", "stringData"] {
            if self.id.gvk.kind == "Secret" && self.manifest.get(section).is_some_and(has_open_value) {
                let _ = scalars::rewrite(self.manifest.make_map().slot(section), &has_open_value, &mut |value| {
                    value.exposure = Exposure::Secret;
                    Ok(())
                });
            }
        }
    }
}

fn has_open_value(node: &Node) -> bool {
    scalars::any(node, &|value| value.exposure < Exposure::Secret && !value.is_null())
}

/// Makes strings of the labels or annotations that are `kept`, and removes the section if there are none.
pub(super) fn tidy_metadata(manifest: &mut Node, section: &str, kept: impl Fn(&str) -> bool) {
    let Some(found) = manifest.at(&["metadata", section]) else { return };
    let entries = found.as_map().map_or(&[][..], Map::entries);
    let is_string = |node: &Node| node.as_str().is_some() && matches!(node.style(), Style::Usual | Style::Quoted);
    if !entries.is_empty()
        && entries.iter().all(|entry| entry.key.as_str().is_some_and(&kept) && is_string(&entry.value))
    {
        return;
    }
    let mut tidy = Map::default();
    for entry in entries.iter().filter(|entry| kept(&text(&entry.key))) {
        let value = if scalars::is_selector(&entry.value) {
            entry.value.clone()
        } else {
            entry.value.with_value(text(&entry.value))
        };
        tidy.insert(entry.key.with_value(text(&entry.key)), value);
    }
    let tidy = Some(found.with_value(tidy)).filter(|tidy| !scalars::is_blank(tidy));
    let metadata = manifest.make_map().slot("metadata").make_map();
    match tidy {
        Some(tidy) => metadata.set(section, tidy),
        None => drop(metadata.remove(section)),
    }
}
