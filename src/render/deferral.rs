//! Hands a Deferred resource to [`crate::defer`], and guards the switch between plain and Deferred.

use super::restarts::Restarts;
use crate::catalog::{Catalog, ObjectId};
use crate::defer::{self, Datum, Deferral, DeferredOverlay, Need};
use crate::diagnostic::{Checked, Diagnostic};
use crate::evaluate::{Evaluation, Lookup, Pending, Step, Work};
use crate::overlay::InputSource;
use crate::project::DeferTo;
use crate::resource::names::VCF_GROUP;
use crate::resource::{Resource, Selector, handover, valid_name};
use crate::yaml::Node;

pub(super) struct Deferrer<'a> {
    pub evaluation: &'a Evaluation<'a>,
    pub restarts: &'a Restarts,
    pub defer_to: DeferTo,
    /// No rule about changes from the baseline applies.
    pub is_as_deployed: bool,
}

impl Deferrer<'_> {
    fn catalog(&self) -> &Catalog {
        self.evaluation.context.catalog
    }

    /// The objects to write for a Deferred resource.
    pub fn objects(&self, id: ObjectId, pending: &Pending, warnings: &mut Vec<Diagnostic>) -> Checked<Vec<Node>> {
        let target = self.catalog().resource(id);
        let Some(Step { work: Work::Manifest { references, .. }, lookups, .. }) = self.evaluation.step(id) else {
            return Ok(Vec::new());
        };
        let remaining = pending.references.iter().map(|position| (&references[*position], &lookups[*position]));
        let deferral = Deferral {
            target,
            manifest: &pending.manifest,
            references: remaining
                .map(|(reference, lookup)| (reference, self.need(id, &reference.selector, lookup)))
                .collect(),
            overlay: pending.overlay.and_then(|overlay| self.deferred_overlay(overlay, id)),
            restart: self.restarts.workloads_of(&self.evaluation.context, id),
        };
        let is_left_to_vcf =
            self.defer_to == DeferTo::Vcf && target.identity.group == VCF_GROUP && target.tokens().is_empty();
        self.check_handover(target, !is_left_to_vcf)?;
        if is_left_to_vcf {
            defer::as_authored(&deferral, warnings)
        } else {
            defer::defer(&deferral, self.catalog().kinds(), warnings)
        }
    }

    /// Refuses to change how a resource is deployed, unless the deployed copy expects it.
    pub fn check_handover(&self, resource: &Resource, will_be_wrapped: bool) -> Result<(), Diagnostic> {
        let (identity, previous) = (&resource.identity, self.evaluation.context.previous);
        let copies = match will_be_wrapped {
            _ if self.is_as_deployed => return Ok(()),
            true => previous.copies(identity),
            false if previous.made_for(identity).is_empty() => return Ok(()),
            false => previous.copies(&defer::wrapper_identity(identity)),
        };
        let is_offered = |copy: &Node| {
            handover::is_offered(copy.at(&["spec", "resource"]).filter(|_| !will_be_wrapped).unwrap_or(copy))
        };
        if copies.iter().all(|(_, copy)| is_offered(copy)) {
            Ok(())
        } else {
            Err(handover::refusal(resource, will_be_wrapped))
        }
    }

    fn need<'n>(&'n self, asker: ObjectId, selector: &'n Selector, lookup: &Lookup) -> Need<'n> {
        Need {
            selector,
            home: self.catalog().namespace_of(asker),
            found: lookup.found.only().map(|id| self.catalog().resource(id)),
        }
    }

    fn deferred_overlay(&self, id: ObjectId, target: ObjectId) -> Option<DeferredOverlay<'_>> {
        let (overlay, lookups, values) = self.evaluation.overlay_with_values(id)?;
        let mut deferred = DeferredOverlay {
            authored: self.catalog().resource(id),
            label: self.evaluation.step(target)?.link()?.0.label.clone(),
            name: self.name_of_copy(id, target),
            data: Vec::new(),
            patches: Vec::new(),
        };
        for (position, ((input, lookup), value)) in overlay.inputs().iter().zip(lookups).zip(values).enumerate() {
            match (&input.source, value) {
                (InputSource::Selector(selector, _), _) if position >= overlay.data_count() => {
                    deferred.patches.push(self.need(id, selector, lookup))
                }
                (InputSource::Selector(selector, _), None) => {
                    deferred.data.push((&input.name, Datum::Needed(self.need(id, selector, lookup))))
                }
                (_, Some(value)) | (InputSource::Literal(value), None) => {
                    deferred.data.push((&input.name, Datum::Known(value)))
                }
            }
        }
        Some(deferred)
    }

    /// The authored name, unless another bundle's copy or a Secret could have it too.
    fn name_of_copy(&self, overlay: ObjectId, target: ObjectId) -> String {
        let (catalog, home) = (self.catalog(), self.catalog().namespace_of(target));
        let mut name = catalog.resource(overlay).identity.name.to_string();
        let unit_of = |id: ObjectId| catalog.object(id).unit;
        let has_namesake =
            catalog.named("Overlay", &name, home).iter().any(|other| *other != overlay && unit_of(*other).is_some());
        if has_namesake || unit_of(overlay) != unit_of(target) {
            name = format!("{name}-{}", catalog.unit_of(target).map_or("", |unit| &unit.about.name));
        }
        // The controller writes the Overlay's values to a Secret of the same name.
        let is_foreign = |secret: &ObjectId| {
            crate::overlay::label_of(catalog.resource(*secret)).ok().flatten().is_none() || unit_of(*secret).is_some()
        };
        if catalog.named("Secret", &name, home).iter().any(is_foreign) {
            name.push_str("-overlay");
        }
        valid_name(&name)
    }
}
