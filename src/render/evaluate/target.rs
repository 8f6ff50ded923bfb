//! Finishes one manifest: its references, then its Overlay, eagerly or lazily.

use super::answers::Question;
use super::{Evaluation, Outcome, Pending, State};
use crate::diagnostic::{Diagnostic, Origin, Severity, closest};
use crate::overlay::{Link, Mode, Overlay, Scope};
use crate::render::catalog::Found;
use crate::render::plan::Step;
use crate::resource::names::OVERLAY_APPLIED;
use crate::resource::{Identity, Reference, Resource, Slot, annotation, mark_tokens, secret};
use crate::yaml::{Exposure, Node};
use crate::{defer, resolve};

/// Where a target stands with its Overlay.
enum Standing<'a> {
    Unlinked,
    Usable {
        number: usize,
        overlay: &'a Overlay,
        link: &'a Link,
        values: &'a [Option<Node>],
    },
    /// A lazy target goes ahead without it.
    Skipped(Diagnostic),
    Waiting(Diagnostic),
    /// With the error, unless that is the Overlay's own.
    Broken(String, Option<Diagnostic>),
}

impl Evaluation<'_> {
    pub(super) fn manifest(
        &self,
        number: usize,
        step: &Step,
        references: &[Reference],
        link: Option<&(Link, Found)>,
    ) -> Outcome {
        let mut answers = self.answers(step);
        for (reference, lookup) in references.iter().zip(&step.lookups) {
            answers.ask(Question {
                asker: number,
                name: &reference.field,
                selector: &reference.selector,
                slot: reference.slot,
                lookup,
            });
        }
        let standing = link.map_or(Standing::Unlinked, |(link, found)| self.standing(number, link, found));
        let (values, mut diagnostics) = match answers.finish() {
            Ok(finished) => finished,
            Err(mut outcome) => {
                if let Standing::Waiting(problem) | Standing::Broken(_, Some(problem)) = standing {
                    outcome.diagnostics.push(problem);
                }
                return outcome;
            }
        };
        let resource = self.catalog.resource(number);
        let (mut manifest, mut remaining) = (resource.node.clone(), Vec::new());
        for (position, (reference, value)) in references.iter().zip(values).enumerate() {
            match value {
                Some(value) => resolve::fill(&mut manifest, reference, value),
                None => remaining.push(position),
            }
        }
        let is_complete = remaining.is_empty() && resource.tokens().is_empty();
        let mut message = String::new();
        match standing {
            Standing::Unlinked => {}
            Standing::Skipped(warning) => {
                warning.message().clone_into(&mut message);
                diagnostics.push(warning);
            }
            Standing::Waiting(waiting) => {
                let message = waiting.message().to_owned();
                diagnostics.push(waiting);
                return Outcome::new(State::Busy, message, diagnostics);
            }
            Standing::Broken(message, problem) => {
                return Outcome::failed(diagnostics.into_iter().chain(problem).collect(), &message);
            }
            Standing::Usable { number: overlay_number, overlay, link, values } => {
                // On a release, `scope: resource` means the chart's output, which does not exist yet.
                let can_apply = is_complete && !(resource.is_release() && overlay.scope == Scope::Resource);
                let Some(values) = values.iter().cloned().collect::<Option<Vec<_>>>().filter(|_| can_apply) else {
                    return deferred(
                        resource,
                        manifest,
                        references,
                        remaining,
                        Some((overlay_number, overlay)),
                        diagnostics,
                    );
                };
                match overlay.apply(&manifest, link, &values, &self.job.options.limits, &mut diagnostics) {
                    Ok(transformed) => (manifest, message) = (transformed, "Overlay applied successfully".to_owned()),
                    Err(problems) => return Outcome::failed([diagnostics, problems].concat(), ""),
                }
            }
        }
        secret::mark_values(&mut manifest, &resource.identity, |_| Exposure::Secret);
        if !is_complete {
            return deferred(resource, manifest, references, remaining, None, diagnostics);
        }
        defer::handover::protect_if_offered(&mut manifest);
        Outcome::new(State::Ready(manifest), message, diagnostics)
    }

    fn standing<'a>(&'a self, target: usize, link: &'a Link, found: &Found) -> Standing<'a> {
        let label = &link.label;
        let number = match found.matches[..] {
            [] if self.has_gaps => {
                return Standing::Broken(format!("The Overlay `{label}` may be in a file that failed"), None);
            }
            [] => {
                let hint = match closest(label, self.catalog.overlay_labels_near(label)) {
                    Some(near) => format!("did you mean the Overlay labelled `{near}`?"),
                    None => format!("add an Overlay with the label `overlay: {label}` to a bundle of this environment"),
                };
                return self.without_overlay(target, link, format!("no Overlay is labelled `{label}`"), hint);
            }
            [only] => only,
            _ => return Standing::Broken(String::new(), Some(self.several_overlays(link, found))),
        };
        let identity = &self.catalog.resource(number).identity;
        match (self.outcome(number), self.overlay(number)) {
            (Some(Outcome { state: State::Values(values), .. }), Some(overlay)) => {
                Standing::Usable { number, overlay, link, values }
            }
            (Some(Outcome { state: State::Busy, message, .. }), _) => {
                let hint = match link.mode {
                    Mode::Eager => "give the Overlay what it waits for; until then `--keep-going` writes all else",
                    Mode::Lazy => "the Overlay is applied by the first render that has its values",
                }
                .to_owned();
                self.without_overlay(target, link, format!("{identity} is Busy ({message})"), hint)
            }
            _ => Standing::Broken(format!("Failed to apply overlay: {identity} is Unhealthy"), None),
        }
    }

    fn without_overlay(&self, target: usize, link: &Link, reason: String, hint: String) -> Standing<'static> {
        let identity = &self.catalog.resource(target).identity;
        let problem = |severity, code, headline: &str| {
            Diagnostic::new(severity, code, link.origin, format!("{headline}: {reason}")).with_hint(&hint)
        };
        let waiting = || problem(Severity::Waiting, "waiting-for-overlay", "Waiting for overlay");
        match link.mode {
            Mode::Eager => Standing::Waiting(waiting()),
            Mode::Lazy if self.was_overlaid(identity) => Standing::Waiting(waiting().with_note(
                Origin::NONE,
                format!("{identity} is lazy, but its output has the Overlay applied; to go back to its base spec, remove its `overlay` label"),
            )),
            Mode::Lazy => Standing::Skipped(problem(Severity::Warning, "base-configuration", "Deployed with base configuration")),
        }
    }

    /// Whether the baseline has the resource with an Overlay applied, here or in the cluster.
    fn was_overlaid(&self, identity: &Identity) -> bool {
        self.previous.copies(identity).iter().any(|(_, copy)| annotation(copy, OVERLAY_APPLIED).is_some())
            || self.previous.made_for(identity).iter().any(|stored| stored.record.overlaid.contains(&identity.key()))
    }

    fn several_overlays(&self, link: &Link, found: &Found) -> Diagnostic {
        let message = format!("{} Overlays are labelled `{}`", found.matches.len(), link.label);
        let problem = Diagnostic::error("ambiguous-overlay", link.origin, message)
            .with_hint("give each Overlay a label of its own");
        let candidates = found.matches.iter().take(5).map(|number| self.catalog.resource(*number));
        candidates.fold(problem, |problem, overlay| problem.with_note(overlay.origin(), overlay.identity.to_string()))
    }
}

fn deferred(
    resource: &Resource,
    manifest: Node,
    references: &[Reference],
    remaining: Vec<usize>,
    overlay: Option<(usize, &Overlay)>,
    diagnostics: Vec<Diagnostic>,
) -> Outcome {
    let mut view = manifest.clone();
    mark_tokens(&mut view, &resource.identity, resource.tokens());
    for reference in remaining.iter().map(|position| &references[*position]) {
        reference.field_in(&mut view).into_iter().for_each(|field| field.exposure = Exposure::RuntimeOnly);
        if reference.slot == Slot::Package {
            view.make_map().slot("spec").make_map().slot("packageMetadata").exposure = Exposure::RuntimeOnly;
        }
    }
    match overlay {
        Some((_, overlay)) if overlay.covers_whole(&manifest) => view.exposure = Exposure::RuntimeOnly,
        Some(_) => view.make_map().slot("spec").exposure = Exposure::RuntimeOnly,
        None => {}
    }
    let fields = remaining.iter().map(|position| references[*position].field.to_string());
    let needs: Vec<_> = fields
        .chain(resource.tokens().first().map(|_| "its chart's runtime-only values".to_owned()))
        .chain(overlay.map(|_| "its Overlay".to_owned()))
        .collect();
    let pending = Pending { manifest, view, references: remaining, overlay: overlay.map(|(number, _)| number) };
    Outcome::new(
        State::Deferred(Box::new(pending)),
        format!("Finished in the cluster: [{}]", needs.join(", ")),
        diagnostics,
    )
}
