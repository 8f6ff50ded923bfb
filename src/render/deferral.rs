//! Hands a Deferred resource to [`crate::defer`], and guards the switch between plain and Deferred.

use super::evaluate::{Evaluation, Pending};
use super::plan::{Lookup, Work};
use crate::defer::{self, Datum, Deferral, DeferredOverlay, Need, handover};
use crate::diagnostic::{Checked, Diagnostic};
use crate::overlay::InputSource;
use crate::project::DeferTo;
use crate::resource::names::VCF_GROUP;
use crate::resource::{Resource, Selector, valid_name};
use crate::yaml::Node;

impl Evaluation<'_> {
    /// The objects to write for a Deferred resource of the bundle named `bundle`.
    pub fn deferred_objects(
        &self,
        number: usize,
        pending: &Pending,
        bundle: &str,
        warnings: &mut Vec<Diagnostic>,
    ) -> Checked<Vec<Node>> {
        let target = self.catalog.resource(number);
        let Some((Work::Manifest { references, .. }, lookups)) =
            self.steps[number].as_ref().map(|step| (&step.work, &step.lookups))
        else {
            return Ok(Vec::new());
        };
        let remaining = pending.references.iter().map(|position| (&references[*position], &lookups[*position]));
        let deferral = Deferral {
            target,
            manifest: &pending.manifest,
            references: remaining
                .map(|(reference, lookup)| (reference, self.need(number, &reference.selector, lookup)))
                .collect(),
            overlay: pending.overlay.and_then(|overlay| self.deferred_overlay(overlay, number, bundle)),
        };
        let is_left_to_vcf = self.environment.defer_to == DeferTo::Vcf
            && target.identity.group == VCF_GROUP
            && target.tokens().is_empty();
        self.check_handover(target, !is_left_to_vcf)?;
        if is_left_to_vcf {
            defer::as_authored(&deferral, warnings)
        } else {
            defer::defer(&deferral, self.catalog.kinds(), warnings)
        }
    }

    /// Refuses to change how a resource is deployed, unless the deployed copy expects it.
    pub fn check_handover(&self, resource: &Resource, will_be_wrapped: bool) -> Result<(), Diagnostic> {
        let identity = &resource.identity;
        let copies = match will_be_wrapped {
            _ if self.job.options.is_as_deployed => return Ok(()),
            true => self.previous.copies(identity),
            false if self.previous.made_for(identity).is_empty() => return Ok(()),
            false => self.previous.copies(&defer::wrapper_identity(identity)),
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

    fn need<'n>(&'n self, asker: usize, selector: &'n Selector, lookup: &Lookup) -> Need<'n> {
        Need {
            selector,
            home: self.catalog.namespace_of(asker),
            found: lookup.found.only().map(|number| self.catalog.resource(number)),
        }
    }

    fn deferred_overlay(&self, number: usize, target: usize, bundle: &str) -> Option<DeferredOverlay<'_>> {
        let (overlay, lookups, values) = self.overlay_with_values(number)?;
        let mut deferred = DeferredOverlay {
            authored: self.catalog.resource(number),
            label: self.steps[target].as_ref()?.link()?.0.label.clone(),
            name: self.name_of_copy(number, target, bundle),
            data: Vec::new(),
            patches: Vec::new(),
        };
        for (position, ((input, lookup), value)) in overlay.inputs().iter().zip(lookups).zip(values).enumerate() {
            match (&input.source, value) {
                (InputSource::Selector(selector, _), _) if position >= overlay.data_count() => {
                    deferred.patches.push(self.need(number, selector, lookup))
                }
                (InputSource::Selector(selector, _), None) => {
                    deferred.data.push((&input.name, Datum::Needed(self.need(number, selector, lookup))))
                }
                (_, Some(value)) | (InputSource::Literal(value), None) => {
                    deferred.data.push((&input.name, Datum::Known(value)))
                }
            }
        }
        Some(deferred)
    }

    /// The authored name, unless another bundle's copy or a Secret could have it too.
    fn name_of_copy(&self, overlay: usize, target: usize, bundle: &str) -> String {
        let (catalog, home) = (self.catalog, self.catalog.namespace_of(target));
        let mut name = catalog.resource(overlay).identity.name.to_string();
        let bundle_of = |number: usize| catalog.objects[number].bundle;
        let has_namesake =
            catalog.named("Overlay", &name, home).iter().any(|other| *other != overlay && bundle_of(*other).is_some());
        if has_namesake || bundle_of(overlay) != bundle_of(target) {
            name = format!("{name}-{bundle}");
        }
        // The controller writes the Overlay's values to a Secret of the same name.
        let is_foreign = |secret: &usize| {
            crate::overlay::label_of(catalog.resource(*secret)).ok().flatten().is_none() || bundle_of(*secret).is_some()
        };
        if catalog.named("Secret", &name, home).iter().any(is_foreign) {
            name.push_str("-overlay");
        }
        valid_name(&name)
    }
}
