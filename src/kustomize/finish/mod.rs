//! What happens once, after the top kustomization: hashes, references, vars, local objects, order and clean-up.

mod order;
mod references;
mod vars;

use rayon::prelude::*;

pub(super) use self::order::SortOptions;
pub(super) use self::vars::{Var, Vars};
use super::config::Text;
use super::documents::check_identity;
use super::fields::{Table, Tables};
use super::interface::{Built, Options};
use super::object::{Object, tidy_metadata};
use super::objects::{MANY, Objects, about};
use super::problem::Outcome;
use super::provenance::{ORIGIN, TRANSFORMATIONS};
use super::report::Report;
use super::scalars::{self, text};
use super::transform::{add_hashes, add_pairs, own_labels};
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::resource::names::LOCAL_CONFIG;
use crate::yaml::Node;

/// The release whose behaviour the engine has.
pub(crate) const VERSION: &str = "v5.8.1";

/// What the top kustomization and the caller ask for.
pub(super) struct Wishes<'a> {
    pub options: &'a Options,
    pub sort_options: Option<&'a SortOptions>,
    pub build_metadata: &'a [Text],
    /// Whether the objects that were handed in are the caller's to check and to filter.
    pub spares_inputs: bool,
}

pub(super) fn finish(
    mut objects: Objects,
    tables: &Tables,
    vars: &Vars,
    wishes: &Wishes,
    report: &mut Report,
) -> Outcome<Vec<Built>> {
    let record = |objects: &mut Objects, step| wishes.options.traces.then(|| objects.record(step, Origin::NONE));
    let wants = |option: &str| wishes.build_metadata.iter().any(|given| &**given == option);
    add_hashes(&mut objects)?;
    record(&mut objects, "name hash");
    references::update(&mut objects, tables)?;
    record(&mut objects, "name reference");
    vars.resolve(&mut objects, &tables[Table::Vars], report)?;
    record(&mut objects, "vars");
    if wishes.options.adds_managed_by_label || wants("managedByLabel") {
        let pair =
            ["app.kubernetes.io/managed-by", &format!("kustomize-{VERSION}")].map(|text| Text::new(text, Origin::NONE));
        add_pairs(&vec![pair.into()], &[own_labels()], &mut objects)?;
    }
    let is_spared = |object: &Object| wishes.spares_inputs && object.input.is_some();
    objects.edit_all(|object| {
        if !is_spared(object) {
            check_identity(&object.manifest)?;
            if object.annotation(LOCAL_CONFIG).is_some_and(|value| text(value) != "false") {
                object.manifest = Node::default();
            }
        }
        Ok(())
    })?;
    if !wishes.spares_inputs {
        objects.check_distinct(Origin::NONE)?;
    }
    let mut objects = objects.into_vec();
    order::sort(&mut objects, wishes.sort_options, wishes.options.order)?;
    let is_kept = |key: &str| match key {
        ORIGIN => wants("originAnnotations"),
        TRANSFORMATIONS => wants("transformerAnnotations"),
        _ => !is_build_annotation(key),
    };
    let may_repeat_keys = report.warnings.iter().any(|warning| warning.0.code == Code::DuplicateKey);
    let built = |mut object: Object| {
        let mut checked = Ok(());
        if !is_spared(&object) {
            tidy_metadata(&mut object.manifest, "annotations", is_kept);
            checked = check_keys(&object.manifest, may_repeat_keys);
        }
        checked
            .and_then(|()| scalars::settle(&mut object.manifest))
            .map_err(|problem| about(problem, &object.id, object.manifest.origin))?;
        let namespace = (!object.id.is_cluster_scoped).then(|| object.id.alias().namespace.into());
        Ok(Built { manifest: object.manifest, namespace, input: object.input, revisions: object.revisions })
    };
    match wishes.options.is_parallel && objects.len() >= MANY {
        // Gathered first, so that an error is that of the first object which has one.
        true => objects.into_par_iter().map(built).collect::<Vec<_>>().into_iter().collect(),
        false => objects.into_iter().map(built).collect(),
    }
}

fn is_build_annotation(key: &str) -> bool {
    const INTERNAL: &str = "previousKinds previousNames previousNamespaces prefixes suffixes allowNameChange allowKindChange \
        refBy generatorBehavior needsHashSuffix helm-generated path index seqindent id annotations-migration-resource-id";
    matches!(key, "config.kubernetes.io/path" | "config.kubernetes.io/index" | "config.k8s.io/id")
        || key
            .strip_prefix("internal.config.kubernetes.io/")
            .is_some_and(|name| INTERNAL.split(' ').any(|known| known == name))
}

/// Kustomize writes by way of JSON, in which keys are distinct strings.
fn check_keys(node: &Node, may_repeat: bool) -> Outcome<()> {
    for (position, entry) in node.as_map().into_iter().flat_map(|map| map.entries()).enumerate() {
        let Some(key) = entry.key.as_str() else {
            let message = format!("kustomize needs keys to be strings, but this is of type {}", entry.key.type_name());
            return Err(Diagnostic::error(Code::InvalidKey, entry.key.origin, message).with_hint("put it in quotes"));
        };
        if let Some(first) =
            node.as_map().filter(|map| may_repeat && map.position(key) != Some(position)).and_then(|map| map.entry(key))
        {
            let problem = Diagnostic::error(Code::DuplicateKey, entry.key.origin, format!("duplicate key `{key}`"));
            return Err(problem.with_note(first.key.origin, "it is first set here").with_hint("remove one of the two"));
        }
    }
    node.children().filter(|child| child.is_collection()).try_for_each(|child| check_keys(child, may_repeat))
}
