//! Expands an ApplicationSet into its Applications.
//!
//! | Module | Job |
//! |---|---|
//! | `generators`, `git`, `clusters` | from a generator to sets of parameters |
//! | `params` | one set of parameters, nested for Go templates and flat for the older syntax |
//! | `template`, `functions` | fills parameters into text |

mod clusters;
mod functions;
mod generators;
mod git;
mod params;
mod template;

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use self::generators::{Context, KINDS};
use self::params::Params;
use self::template::Templates;
use super::merge::{is_empty, merge_patch};
use super::{API_VERSION, ArgoCd, items, text};
use crate::catalog::{Catalog, ObjectId};
use crate::diagnostic::{Code, Diagnostic};
use crate::generate::adopted::{self, Expandable, Made, Stop, flag, spec_of};
use crate::resource::{merge, parse_embedded};
use crate::yaml::Node;

const FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";

/// Whether its generators read cluster Secrets or Argo CD's settings, which any other unit may bring.
pub(super) fn reads_objects(spec: &Node) -> bool {
    items(spec, "generators").iter().any(|generator| {
        generator.get("clusters").is_some()
            || generator.at(&["git", "files"]).is_some()
            || ["matrix", "merge"].iter().filter_map(|kind| generator.get(kind)).any(reads_objects)
    })
}

impl ArgoCd<'_> {
    pub(super) fn expand_set(
        &self,
        catalog: &Catalog,
        id: ObjectId,
        manifest: &Node,
        made: &mut Made,
    ) -> Expandable<()> {
        let spec = spec_of(manifest);
        let templates = Templates::new(spec, self.charts.settings.limits)?;
        let context = Context { argo: self, catalog, id, templates: &templates, made: RefCell::new(made) };
        let (mut applications, mut live) = (Vec::new(), Vec::new());
        for generator in items(spec, "generators") {
            match context.params_of(generator, &Params::default()) {
                Err(Stop::Unsupported(reason)) => live.push((generator.origin, reason)),
                all => {
                    let template = template_of(spec, generator);
                    for params in all? {
                        applications.push(application(manifest, &template, &params, &templates)?);
                    }
                }
            }
        }
        let made = context.made.into_inner();
        if !live.is_empty() && live.len() == items(spec, "generators").len() {
            return Err(Stop::Unsupported(live.swap_remove(0).1));
        }
        for (origin, reason) in live {
            let warning =
                Diagnostic::warning(Code::NotExpanded, origin, format!("this generator is left out: {reason}"));
            made.warnings
                .push(warning.with_hint("its Applications do not show in the output; `warnings.allow` accepts this"));
            made.doubt_if(true, || reason);
        }
        check_names(&applications)?;
        made.review_if(templates.is_unstable.get(), || "its template needs chance or the clock".to_owned());
        made.warnings.extend(templates.warnings.take());
        made.objects = adopted::read(applications, &mut made.warnings)?;
        Ok(())
    }
}

/// The set's template, under what the generator's own sets.
fn template_of(spec: &Node, generator: &Node) -> Node {
    fn set_fields(node: &Node) -> Node {
        let mut kept = node.clone();
        if let Some(map) = kept.as_map_mut() {
            map.entries_mut().retain(|entry| !is_empty(&entry.value));
            let nested = map.entries_mut().iter_mut().filter(|entry| entry.key.as_str() != Some("valuesObject"));
            nested.for_each(|entry| entry.value = set_fields(&entry.value));
        }
        kept
    }
    let mut template = spec.get("template").cloned().unwrap_or_default();
    if let Some(own) = KINDS.iter().find_map(|kind| generator.at(&[kind, "template"])).map(set_fields) {
        // Argo CD does not look into `valuesObject` as it merges.
        let values = ["spec", "source", "helm", "valuesObject"];
        merge(&mut template, &own);
        own.at(&values).into_iter().for_each(|object| template.set_at(&values, object.clone()));
    }
    template
}

fn application(set: &Node, template: &Node, params: &Params, templates: &Templates) -> Expandable<Node> {
    let filled = if params.is_empty() { template.clone() } else { templates.fill_tree(template, params)? };
    let part = |key| filled.at(&["metadata", key]).filter(|part| !is_empty(part)).map(|part| (key, part.clone()));
    let metadata = ["name", "namespace", "labels", "annotations", "finalizers"].into_iter().filter_map(part);
    let fields =
        [("apiVersion", API_VERSION.into()), ("kind", "Application".into()), ("metadata", Node::map(metadata))];
    let mut manifest = Node::new(Node::map(fields).value, template.origin.or(set.origin));
    manifest.set_at(&["spec"], spec_of(&filled).clone());
    if part("finalizers").is_none() && !flag(set, &["spec", "syncPolicy", "preserveResourcesOnDeletion"]) {
        manifest.set_at(&["metadata", "finalizers"], Node::list([FINALIZER]));
    }
    if let Some(patch) = set.at(&["spec", "templatePatch"]).filter(|patch| !patch.is_null()) {
        let text = templates.fill(patch, params)?;
        parse_embedded(&text)?
            .iter()
            .take(1)
            .filter(|it| !it.is_null())
            .try_for_each(|it| apply_patch(&mut manifest, it))?;
    }
    set.at(&["metadata", "namespace"])
        .into_iter()
        .for_each(|own| manifest.set_at(&["metadata", "namespace"], own.clone()));
    Ok(manifest)
}

/// Lists are replaced, except finalizers. The project cannot change.
fn apply_patch(manifest: &mut Node, patch: &Node) -> Result<(), Diagnostic> {
    if patch.as_map().is_none() {
        let problem = Diagnostic::error(Code::InvalidApplication, patch.origin, "`templatePatch` must give a map");
        return Err(problem.with_hint("write it like an Application, from `metadata` or `spec` on").without_excerpt());
    }
    let before = manifest.clone();
    merge_patch(manifest, patch);
    if let Some(added) = patch.at(&["metadata", "finalizers"]).and_then(Node::as_list) {
        let kept = before.at(&["metadata", "finalizers"]).into_iter().flat_map(Node::children);
        let all = added.iter().chain(kept.filter(|kept| !added.contains(kept))).cloned();
        manifest.set_at(&["metadata", "finalizers"], Node::list(all));
    }
    match before.at(&["spec", "project"]) {
        Some(project) => manifest.set_at(&["spec", "project"], project.clone()),
        None => drop(manifest.make_map().slot("spec").make_map().remove("project")),
    }
    Ok(())
}

fn check_names(applications: &[Node]) -> Result<(), Diagnostic> {
    let mut seen = FxHashMap::default();
    for manifest in applications {
        let origin = manifest.at(&["metadata", "name"]).map_or(manifest.origin, |name| name.origin);
        let message = match text(manifest, &["metadata", "name"]) {
            None => "this template gives an Application no name".to_owned(),
            Some(name) if seen.insert(name, ()).is_some() => {
                format!("this template gives two Applications the name `{name}`")
            }
            Some(_) => continue,
        };
        let problem = Diagnostic::error(Code::InvalidApplication, origin, message);
        return Err(problem.with_hint("make the name of parameters that differ between all of them"));
    }
    Ok(())
}
