//! Expands a Kustomization, or the root of the environment, which one of them may describe.

use std::sync::Arc;

use super::artifact::Artifact;
use super::references::{Inputs, Reference, is_kustomization};
use super::substitution::Substitution;
use super::{Flux, build};
use crate::catalog::{Catalog, ObjectId};
use crate::diagnostic::{Code, Diagnostic, Origin, listed};
use crate::generate::adopted::{self, Expandable, Made, ROOT, Stop, known_text, origin_of, spec_of};
use crate::generate::generator::Record;
use crate::kustomize::Attempt;
use crate::resource::{Adoption, BuiltIn, Identity, Resource, annotation, is_sops_document};
use crate::source::path;
use crate::yaml::Node;

/// A Kustomization's objects before substitution.
pub(super) struct Built {
    pub objects: Vec<Resource>,
    pub attempts: Vec<Attempt>,
    warnings: Vec<Diagnostic>,
    /// What it read to find its source.
    record: Record,
    /// The Kustomization that holds for it. For the root, that is the one that describes it, if any does.
    owner: Option<(Identity, Node)>,
}

impl<'s> Flux<'_, 's> {
    /// Builds each once, though it is first looked at while its generator still waits.
    pub(super) fn built(&self, catalog: &Catalog, id: ObjectId, manifest: &Node) -> Expandable<Arc<Built>> {
        let known = self.builds().get(&id).filter(|(of, _)| of == manifest).map(|(_, built)| built.clone());
        if let Some(built) = known {
            return Ok(built);
        }
        let (holder, spec) = (&catalog.resource(id).identity, spec_of(manifest));
        let built =
            Arc::new(if holder.name == ROOT { self.build_root(catalog)? } else { self.build(catalog, holder, spec)? });
        self.builds().insert(id, (manifest.clone(), built.clone()));
        Ok(built)
    }

    /// Its files, and the directory among them with where that is written.
    fn place(&self, spec: &Node, inputs: &mut Inputs) -> Expandable<(Arc<Artifact<'s>>, String, Origin)> {
        let reference = Reference::source(spec.get("sourceRef").unwrap_or(spec), inputs.holder);
        let artifact = self.shared.artifact(&reference, inputs)?;
        let origin = origin_of(spec, "path");
        let written = spec.get("path").map_or(Ok(None), known_text)?.unwrap_or_default();
        Ok((artifact.clone(), artifact.path(&written, origin)?, origin))
    }

    fn build(&self, catalog: &Catalog, holder: &Identity, spec: &Node) -> Expandable<Built> {
        let mut record = Record::default();
        let mut inputs = Inputs { catalog, holder, own: &[], record: &mut record, has_open: false };
        let (artifact, directory, origin) = self.place(spec, &mut inputs)?;
        if artifact.tree().pin.is_none() && directory == self.root.value {
            return Err(Stop::IsRoot);
        }
        Ok(Built {
            record,
            owner: Some((holder.clone(), spec.clone())),
            ..self.run(&artifact, &directory, origin, spec)?
        })
    }

    fn run(&self, artifact: &Artifact, directory: &str, origin: Origin, spec: &Node) -> Expandable<Built> {
        let output = build::build(
            artifact,
            &self.charts.kustomize_host(artifact, &build::refuse_charts),
            directory,
            origin,
            spec,
        )?;
        let (manifests, mut warnings) =
            (output.objects.into_iter().map(|built| built.manifest).collect(), output.warnings);
        let objects = adopted::read(manifests, &mut warnings)?;
        Ok(Built { objects, attempts: output.attempts, warnings, record: Record::default(), owner: None })
    }

    /// The Kustomization that describes the root is among its objects, and may patch itself.
    fn build_root(&self, catalog: &Catalog) -> Expandable<Built> {
        let (directory, origin) = (&self.root.value, self.root.origin);
        let mut built = self.run(&*self.shared.root(&[], origin)?, directory, origin, &Node::default())?;
        for _ in 0..2 {
            let describes_root = |object: &&Resource| {
                let Some(spec) = object.node.get("spec").filter(|_| is_kustomization(&object.identity)) else {
                    return false;
                };
                let written = path::normalize(spec.str_at(&["path"]).unwrap_or_default().trim_start_matches('/'));
                let (holder, own, record) = (&object.identity, &built.objects[..], &mut Record::default());
                // The first test saves fetching the sources of all others.
                written.is_some_and(|written| written.ends_with(directory))
                    && self
                        .place(spec, &mut Inputs { catalog, holder, own, record, has_open: false })
                        .is_ok_and(|(artifact, place, _)| artifact.tree().pin.is_none() && place == *directory)
            };
            let found = built.objects.iter().find(describes_root);
            let owner = found.and_then(|object| Some((object.identity.clone(), object.node.get("spec")?.clone())));
            let Some((_, spec)) = owner.as_ref().filter(|_| owner != built.owner) else { break };
            built = Built {
                owner: owner.clone(),
                ..self.run(&*self.shared.root(&built.objects, origin)?, directory, origin, spec)?
            };
        }
        Ok(built)
    }

    pub(super) fn expand_kustomization(
        &self,
        catalog: &Catalog,
        id: ObjectId,
        manifest: &Node,
        made: &mut Made,
    ) -> Expandable<()> {
        let built = self.built(catalog, id, manifest)?;
        made.warnings.extend(built.warnings.iter().cloned());
        (made.record.inputs, made.record.absent) = (built.record.inputs.clone(), built.record.absent.clone());
        let (generator, none) = (catalog.resource(id), Node::default());
        let (holder, spec) = built.owner.as_ref().map_or((&generator.identity, &none), |(holder, spec)| (holder, spec));
        let has_open = generator.adoption > Adoption::Exact;
        let mut inputs = Inputs { catalog, holder, own: &built.objects, record: &mut made.record, has_open };
        let mut substitution = Substitution::new(spec, &mut inputs)?;
        let has_open = inputs.has_open;
        let is_unseen = |identity: &&Identity| {
            identity.kind == "ConfigMap"
                && !self.charts.has_snapshot(catalog)
                && catalog.facts().all(|fact| fact.identity != **identity)
        };
        let unseen = made.record.absent.iter().map(|(identity, _)| identity).find(is_unseen);
        made.record.doubt =
            unseen.map(|it| format!("the cluster may have the optional {it}; `parbake snapshot` finds that out"));

        let (mut manifests, mut problems) = (Vec::with_capacity(built.objects.len()), Vec::new());
        for object in &built.objects {
            let (mut manifest, is_encrypted) = (object.node.clone(), is_sops_document(&object.node));
            if substitution.applies_to(&manifest) {
                let part = if is_encrypted { manifest.get_mut("metadata") } else { Some(&mut manifest) };
                problems.extend(part.and_then(|part| substitution.apply(part).err()));
                made.review_if(is_encrypted, || {
                    format!("Flux substitutes in the decrypted text of {}", object.identity)
                });
            }
            made.review_if(adopted::needs_decrypted_input(object), || {
                format!("{} is made from an encrypted file", object.identity)
            });
            made.warnings.extend(built.owner.as_ref().and_then(|_| mistake(object, spec)));
            adopted::add_common_metadata(&mut manifest, spec);
            manifests.push(manifest);
        }
        made.warnings.append(&mut substitution.warnings);
        if self.charts.settings.keeps_values {
            made.record.variables = std::mem::take(&mut substitution.uses);
        }
        if !problems.is_empty() {
            return Err(problems.into());
        }
        made.objects = adopted::read(manifests, &mut made.warnings)?;
        if has_open || !substitution.open.is_empty() {
            let is_any_open = adopted::note_open_variables(&mut made.objects);
            made.review_if(is_any_open, || match substitution.open.len() {
                0 => "it has variables that only the cluster knows".to_owned(),
                count => format!("only the cluster knows {count} of its variables"),
            });
        }
        let unplaced = made.objects.iter().filter(|object| built.owner.is_some() && lacks_namespace(&object.identity));
        let unplaced: Vec<_> = unplaced.collect();
        if let Some(first) = unplaced.first() {
            let message =
                format!("Flux cannot apply what has no namespace: {}", listed(unplaced.iter().map(|it| &it.identity)));
            let warning = Diagnostic::warning(Code::NoNamespace, first.origin(), message);
            made.warnings.push(warning.with_hint("set `metadata.namespace`, or the Kustomization's `targetNamespace`"));
        }
        Ok(())
    }
}

fn lacks_namespace(identity: &Identity) -> bool {
    let is_namespaced = |known: &BuiltIn| known.kind.namespaced && identity.is(known.kind.group(), &known.kind.kind);
    identity.namespace.is_none() && BuiltIn::all().iter().any(is_namespaced)
}

/// Flux refuses a Secret that is still encrypted.
fn mistake(object: &Resource, spec: &Node) -> Option<Diagnostic> {
    let is_exempt = annotation(&object.node, "kustomize.toolkit.fluxcd.io/decrypt").is_some();
    let is_refused = object.identity.is_secret() && is_sops_document(&object.node) && spec.get("decryption").is_none();
    (is_refused && !is_exempt).then(|| {
        let message = format!("{} is encrypted, but its Kustomization has no `decryption`", object.identity);
        Diagnostic::warning(Code::UndecryptedSops, object.origin(), message)
            .with_note(spec.origin, "the Kustomization")
            .with_hint("give it `decryption: {provider: sops}`, with the Secret of its key")
    })
}
