//! What an environment knows about its cluster: its `resources` and its snapshot.

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::contents::Contents;
use super::inputs::Inputs;
use crate::diagnostic::{Code, Diagnostic};
use crate::project::{Environment, SNAPSHOTS};
use crate::resolve::underlay;
use crate::resource::names::{MANAGED, OWN_API_VERSION, OWN_GROUP};
use crate::resource::{Resource, is_sops_document, read_resources, secret};
use crate::source::{EntryKind, Walk, path, warn_if_empty};
use crate::yaml::{self, Exposure, Node};

/// Each object once, `status` included. Where several files have it, the earlier wins field by field.
pub(crate) fn facts(inputs: Inputs, environment: &Environment) -> Contents {
    let mut facts = Contents::default();
    let root = Walk::new(inputs.source);
    let snapshot = path::join(SNAPSHOTS, &environment.name);
    let named = environment.resources.iter().map(|template| (template.path.as_str(), template.absent(&template.path)));
    let mut files = Vec::new();
    for (place, if_absent) in named.chain([(snapshot.as_str(), None)]) {
        match files_at(&root, place) {
            Ok(Some(found)) => files.extend(found),
            Ok(None) => facts.problems.extend(if_absent),
            Err(problem) => facts.problems.push(problem),
        }
    }
    let read: Vec<_> = files.par_iter().map(|file| read_file(inputs, file)).collect();
    let count = read.iter().map(|contents| contents.resources.len()).sum();
    let mut positions = FxHashMap::with_capacity_and_hasher(count, FxBuildHasher);
    facts.resources.reserve_exact(count);
    for contents in read {
        facts.problems.extend(contents.problems);
        for resource in contents.resources {
            let position = *positions.entry(resource.identity.clone()).or_insert(facts.resources.len());
            match facts.resources.get_mut(position) {
                Some(earlier) => underlay(&mut earlier.node, &resource.node),
                None => facts.resources.push(resource),
            }
        }
    }
    facts
}

fn files_at(root: &Walk, place: &str) -> Result<Option<Vec<String>>, Diagnostic> {
    let is_no_manifest = |entry: &str, kind| kind == EntryKind::File && !path::is_yaml_or_json(entry);
    match root.source().probe(place)? {
        Some(EntryKind::Directory) => root.enter(place).files(&is_no_manifest).map(Some),
        Some(EntryKind::File) => Ok(Some(vec![place.to_owned()])),
        None => Ok(None),
    }
}

fn read_file(inputs: Inputs, file: &str) -> Contents {
    let mut contents = Contents::default();
    let content = inputs.source.load(file).inspect(|content| contents.problems.extend(warn_if_empty(file, content)));
    match content.and_then(|content| yaml::parse_file(file, &content)) {
        Ok(documents) => {
            contents.resources.reserve_exact(documents.len());
            documents.into_iter().for_each(|document| read_document(document, &mut contents));
        }
        Err(problem) => contents.problems.push(problem),
    }
    contents.resources.iter_mut().for_each(|resource| prepare(resource, inputs.inline_secrets));
    contents
}

fn read_document(document: Node, contents: &mut Contents) {
    for resource in read_resources(vec![document], None, &mut contents.problems) {
        match unknown_format(&resource) {
            Some(problem) => contents.problems.push(problem),
            None => contents.resources.push(resource),
        }
    }
}

fn unknown_format(fact: &Resource) -> Option<Diagnostic> {
    (fact.identity.is(OWN_GROUP, "ClusterFacts") && fact.api_version != OWN_API_VERSION).then(|| {
        let message =
            format!("this snapshot's format is `{}`, and this parbake reads `{OWN_API_VERSION}`", fact.api_version);
        Diagnostic::error(Code::UnknownSnapshotVersion, fact.origin(), message)
            .with_hint("use the parbake that wrote it, or run `parbake snapshot` again")
    })
}

fn prepare(fact: &mut Resource, inline_secrets: bool) {
    if let Some(status) = fact.status.take() {
        fact.node.set_at(&["status"], status);
    }
    // A snapshot keeps a Secret's keys with empty values, which cannot be inlined.
    let is_readable = |value: &Node| value.scalar_text().is_some_and(|text| !text.is_empty());
    let exposure_of =
        |value: &Node| if inline_secrets && is_readable(value) { Exposure::Secret } else { Exposure::RuntimeOnly };
    secret::mark_values(&mut fact.node, &fact.identity, exposure_of);
    if is_sops_document(&fact.node) {
        secret::mark_ciphertexts(&mut fact.node);
    }
    if fact.identity.is_secret() {
        mark_blank_annotations(&mut fact.node);
    }
    if fact.label(MANAGED).is_some_and(|value| value == "true") {
        mark_all_but(&mut fact.node, &["apiVersion", "kind", "metadata", "status"]);
        fact.node.get_mut("metadata").into_iter().for_each(|metadata| mark_all_but(metadata, &["name", "namespace"]));
    }
}

/// A snapshot keeps only the keys of a Secret's annotations.
fn mark_blank_annotations(manifest: &mut Node) {
    let annotations = manifest.get_mut("metadata").and_then(|metadata| metadata.get_mut("annotations"));
    let values = annotations.and_then(Node::as_map_mut).into_iter().flat_map(|map| map.values_mut());
    values.filter(|value| value.as_str() == Some("")).for_each(|value| value.exposure = Exposure::RuntimeOnly);
}

/// The controller may have put a runtime-only value in any field of what it writes.
fn mark_all_but(map: &mut Node, open: &[&str]) {
    for entry in map.as_map_mut().into_iter().flat_map(|map| map.entries_mut()) {
        if !entry.key.as_str().is_some_and(|key| open.contains(&key)) {
            secret::restrict(&mut entry.value, Exposure::RuntimeOnly);
        }
    }
}
