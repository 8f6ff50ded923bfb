//! The unit `_deploy`: an Application or a Kustomization for each bundle.

use rustc_hash::FxHashMap;

use super::Deployment;
use super::order::{self, Files};
use crate::assemble::Assembled;
use crate::diagnostic::Diagnostic;
use crate::evaluate::Context;
use crate::generate::{application_for, kustomization_for, source_for_bundles};
use crate::project::{DEPLOY_UNIT, Deploy, Tool};
use crate::resource::{identity_of, read_resources, short_digest, valid_name};
use crate::units::{Health, Unit, UnitId};
use crate::validate::{Before, Subject};
use crate::yaml::Node;

/// Both tools put the name into a label.
const LONGEST_NAME: usize = 63;

impl Deployment<'_, '_> {
    /// It covers each bundle that this render writes or the baseline has.
    pub(super) fn deploy_unit(
        &self,
        deploy: &Deploy,
        units: &[Assembled],
        problems: &mut Vec<Diagnostic>,
    ) -> Option<Unit> {
        let (project, environment, Context { catalog, previous, .. }) =
            (self.job.project, self.environment, self.context);
        let id = |bundle: &str| UnitId { environment: environment.name.clone(), bundle: bundle.to_owned() };
        let usable = units.iter().map(|assembled| &assembled.unit).filter(|unit| unit.health.is_usable());
        let fresh: FxHashMap<_, _> = usable.map(|unit| (&*unit.id.bundle, unit)).collect();
        let written = environment.bundles.iter().map(|position| &*project.bundles[*position].name).filter_map(|name| {
            let stored = || previous.records_of(&id(name)).map(|records| Files::Stored(previous, id(name), records));
            Some((name, fresh.get(name).map(|unit| Files::Fresh(&unit.files)).or_else(stored)?))
        });
        let bundles: Vec<_> = written.collect();
        if bundles.is_empty() {
            return None;
        }
        let order = order::of(&bundles, deploy.origin, problems);
        let source = (deploy.tool == Tool::Flux).then(|| source_for_bundles(catalog, deploy)).flatten();
        let mut manifests = vec![Node::default(); bundles.len()];
        let mut by_wave: Vec<_> = (0..bundles.len()).collect();
        by_wave.sort_by_key(|at| order[*at].wave);
        for at in by_wave {
            let (bundle, name) = (bundles[at].0, object_name(&environment.name, bundles[at].0));
            let needs: Vec<_> = order[at].needs.iter().map(|need| &manifests[*need]).collect();
            manifests[at] = match deploy.tool {
                Tool::Argocd => application_for(&name, bundle, order[at].wave, deploy),
                Tool::Flux => kustomization_for(&name, bundle, &needs, source.as_ref(), deploy),
            };
        }
        let mut unit = Unit {
            id: id(DEPLOY_UNIT),
            health: Health::Healthy,
            review: None,
            files: Vec::new(),
            statuses: Vec::new(),
        };
        let mut own = Vec::new();
        for mut manifest in source.into_iter().chain(manifests) {
            manifest.origin = deploy.origin;
            let validated = self.validate(&manifest, &mut own);
            super::add_object(&mut unit, &manifest, Some(validated), &mut own);
        }
        if own.iter().any(Diagnostic::is_error) {
            unit.health = Health::Failed;
        }
        problems.append(&mut own);
        Some(unit)
    }

    /// Says whether there was a schema. The user wrote no object of this kind, so the lack of one gets no warning.
    fn validate(&self, manifest: &Node, problems: &mut Vec<Diagnostic>) -> bool {
        let identity = identity_of(manifest);
        let has_crd = self.context.catalog.kinds().get(&identity.group, &identity.kind).is_some();
        has_crd
            && read_resources(vec![manifest.clone()], None, problems).iter().all(|resource| {
                let (is_as_deployed, before) = (self.job.options.is_as_deployed, &|| Before::Nothing);
                let subject = Subject { resource, manifest, is_deferred: false, is_as_deployed, before };
                self.checkers.of("").check(&subject, problems).has_schema
            })
    }
}

fn object_name(environment: &str, bundle: &str) -> String {
    let name = valid_name(&format!("{environment}-{bundle}"));
    if name.len() <= LONGEST_NAME {
        return name;
    }
    format!("{}-{}", name[..LONGEST_NAME - 9].trim_end_matches(['-', '.']), short_digest(&name))
}
