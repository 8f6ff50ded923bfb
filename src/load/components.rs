//! Applies the `components` of a bundle and of its environment.
//!
//! They run on the bundle's own objects, and again on the output of each of its generators.

use std::sync::Arc;

use super::contents::Contents;
use super::kustomization;
use crate::diagnostic::{Checked, Code, Diagnostic};
use crate::kustomize::{Built, Engine};
use crate::project::{BundleDirectory, Environment, PathTemplate};
use crate::resource::names::OWN_GROUP;
use crate::resource::{Adoption, Provenance, Resource, Token, identity_of, mark_tokens};
use crate::yaml::Node;

pub(crate) struct Components<'a> {
    engine: &'a Engine<'a>,
    environment: &'a Environment,
    /// A unit of an adopted repository has none.
    bundle: Option<&'a BundleDirectory>,
}

impl<'a> Components<'a> {
    pub fn of(engine: &'a Engine<'a>, environment: &'a Environment, bundle: Option<&'a BundleDirectory>) -> Self {
        Self { engine, environment, bundle }
    }

    pub fn apply_to_bundle(&self, contents: &mut Contents) {
        self.apply(contents, true);
    }

    /// What a component adds is left out here, since the bundle has it already.
    pub fn apply_to_output(&self, contents: &mut Contents) {
        self.apply(contents, false);
    }

    fn paths(&self) -> Checked<Vec<Node>> {
        let own = self
            .bundle
            .iter()
            .flat_map(|bundle| &bundle.components)
            .map(|path| PathTemplate::new(path, &self.environment.name, &["env"]));
        let mut paths = Vec::new();
        for template in own.chain(self.environment.components.iter().cloned().map(Ok)) {
            let PathTemplate { path, origin, may_be_absent, .. } = template?;
            if !may_be_absent || self.engine.source.probe(&path)?.is_some() {
                paths.push(Node::new(format!("./{path}"), origin));
            }
        }
        Ok(paths)
    }

    fn apply(&self, contents: &mut Contents, adds: bool) {
        let Some(paths) = contents.keep(self.paths()).filter(|paths| !paths.is_empty()) else { return };
        // These are addressed to parbake, or may not be changed.
        let is_spared = |it: &Resource| it.identity.group == OWN_GROUP || it.is_overlay() || it.sops_file.is_some();
        let handed: Vec<usize> =
            (0..contents.resources.len()).filter(|at| !is_spared(&contents.resources[*at])).collect();
        let manifests = handed.iter().map(|at| contents.resources[*at].node.clone()).collect();
        let Some(output) = contents.keep(self.engine.apply_components(paths, manifests)) else { return };
        contents.problems.extend(output.warnings);
        contents.usage.add_attempts(output.attempts);
        contents.usage.kustomize_files.extend(output.files);
        let tokens: Vec<Token> = contents.resources.iter().flat_map(Resource::tokens).cloned().collect();
        let mut is_kept: Vec<bool> = contents.resources.iter().map(is_spared).collect();
        for object in output.objects {
            match object.input.map(|input| handed[input]) {
                Some(position) => {
                    is_kept[position] = true;
                    update(&mut contents.resources[position], object, &tokens);
                }
                None => match self.bundle {
                    Some(bundle) if adds => kustomization::add(self.engine.source, object, &bundle.name, contents),
                    None if self.environment.bundles.is_empty() => contents.problems.push(not_added(&object.manifest)),
                    _ => {}
                },
            }
        }
        let mut is_kept = is_kept.into_iter();
        contents.resources.retain(|_| is_kept.next().unwrap_or(true));
    }
}

fn not_added(manifest: &Node) -> Diagnostic {
    let kind = identity_of(manifest).kind;
    let message = format!("this {kind} is not rendered: a component adds objects only to bundles, and there is none");
    Diagnostic::warning(Code::UnusedFile, manifest.origin, message)
        .with_hint("put it where a Kustomization or an Application applies it, or give the environment a bundle")
}

/// A replacement may have brought in any of the `tokens`.
fn update(resource: &mut Resource, Built { manifest, revisions, .. }: Built, tokens: &[Token]) {
    let (mut identity, earlier) = (identity_of(&manifest), std::mem::take(&mut resource.identity));
    // A `generateName` has not been made into a name yet.
    if identity.name.is_empty() {
        identity.name = earlier.name;
    }
    resource.api_version = manifest.str_at(&["apiVersion"]).unwrap_or_default().into();
    resource.is_changed_by_component |= resource.adoption != Adoption::No && resource.node != manifest;
    (resource.identity, resource.node) = (identity, manifest);
    resource.mark_secrets();
    if let Some(made_by) = resource.made_by.as_ref().filter(|_| !tokens.is_empty()) {
        let mut tokens = mark_tokens(&mut resource.node.clone(), &resource.identity, tokens);
        let mut seen = rustc_hash::FxHashSet::default();
        tokens.retain(|token| seen.insert(token.text.clone()));
        resource.made_by =
            Some(Arc::new(Provenance { release: made_by.release.clone(), tokens, sources: made_by.sources.clone() }));
    }
    if revisions.len() > 1 {
        resource.keep_revisions(revisions);
    }
}
