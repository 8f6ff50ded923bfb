//! Finishes one manifest: its references, then its Overlay, eagerly or lazily.

use super::answers::{Answers, Question};
use super::context::Context;
use super::evaluation::Evaluation;
use super::outcome::{Outcome, Pending, State};
use super::step::Step;
use crate::catalog::{Found, ObjectId};
use crate::diagnostic::{Code, Diagnostic, Origin, Severity, closest};
use crate::overlay::{Link, Mode, Overlay, Scope};
use crate::resolve;
use crate::resource::names::OVERLAY_APPLIED;
use crate::resource::{Identity, Reference, Resource, Slot, annotation, handover, mark_tokens, secret};
use crate::yaml::{Exposure, Node};

/// Whether a target can take its Overlay.
enum OverlayState<'a> {
    Unlinked,
    Usable {
        id: ObjectId,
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

pub(super) fn evaluate(
    evaluation: &Evaluation,
    id: ObjectId,
    step: &Step,
    references: &[Reference],
    link: Option<&(Link, Found)>,
) -> Outcome {
    let context = &evaluation.context;
    let mut answers = Answers::new(evaluation, step);
    for (reference, lookup) in references.iter().zip(&step.lookups) {
        answers.ask(Question {
            asker: id,
            name: &reference.field,
            selector: &reference.selector,
            slot: reference.slot,
            lookup,
        });
    }
    let overlay_state = link.map_or(OverlayState::Unlinked, |(link, found)| overlay_state(evaluation, id, link, found));
    let (values, mut diagnostics) = match answers.finish() {
        Ok(finished) => finished,
        Err(mut outcome) => {
            if let OverlayState::Waiting(problem) | OverlayState::Broken(_, Some(problem)) = overlay_state {
                outcome.diagnostics.push(problem);
            }
            return outcome;
        }
    };
    let resource = context.catalog.resource(id);
    let (mut manifest, mut remaining) = (resource.node.clone(), Vec::new());
    for (position, (reference, value)) in references.iter().zip(values).enumerate() {
        match value {
            Some(value) => resolve::fill(&mut manifest, reference, value),
            None => remaining.push(position),
        }
    }
    let is_complete = remaining.is_empty() && resource.tokens().is_empty();
    let mut message = String::new();
    match overlay_state {
        OverlayState::Unlinked => {}
        OverlayState::Skipped(warning) => {
            warning.message().clone_into(&mut message);
            diagnostics.push(warning);
        }
        OverlayState::Waiting(waiting) => {
            let message = waiting.message().to_owned();
            diagnostics.push(waiting);
            return Outcome::new(State::Busy, message, diagnostics);
        }
        OverlayState::Broken(message, problem) => {
            return Outcome::failed(diagnostics.into_iter().chain(problem).collect(), &message);
        }
        OverlayState::Usable { id: overlay_id, overlay, link, values } => {
            // On a generator, `scope: resource` means its output, which does not exist yet.
            let can_apply =
                is_complete && !(context.catalog.object(id).is_generator && overlay.scope == Scope::Resource);
            let Some(values) = values.iter().cloned().collect::<Option<Vec<_>>>().filter(|_| can_apply) else {
                return deferred(resource, manifest, references, remaining, Some((overlay_id, overlay)), diagnostics);
            };
            match overlay.apply(&manifest, link, &values, context.limits, &mut diagnostics) {
                Ok(transformed) => (manifest, message) = (transformed, "Overlay applied successfully".to_owned()),
                Err(problems) => return Outcome::failed([diagnostics, problems].concat(), ""),
            }
        }
    }
    secret::mark_values(&mut manifest, &resource.identity, |_| Exposure::Secret);
    if !is_complete {
        return deferred(resource, manifest, references, remaining, None, diagnostics);
    }
    handover::protect_if_offered(&mut manifest);
    Outcome::new(State::Ready(manifest), message, diagnostics)
}

fn overlay_state<'a>(evaluation: &'a Evaluation, target: ObjectId, link: &'a Link, found: &Found) -> OverlayState<'a> {
    let (context, label) = (&evaluation.context, &link.label);
    let id = match found.matches[..] {
        [] if context.has_gaps => {
            return OverlayState::Broken(format!("The Overlay `{label}` may be in a file that failed"), None);
        }
        [] => {
            let hint = match closest(label, context.catalog.overlay_labels_near(label)) {
                Some(near) => format!("did you mean the Overlay labelled `{near}`?"),
                None => format!("add an Overlay with the label `overlay: {label}` to a bundle of this environment"),
            };
            return without_overlay(context, target, link, format!("no Overlay is labelled `{label}`"), hint);
        }
        [only] => only,
        _ => return OverlayState::Broken(String::new(), Some(several_overlays(context, link, found))),
    };
    let identity = &context.catalog.resource(id).identity;
    match (evaluation.outcome(id).map(AsRef::as_ref), evaluation.overlay(id)) {
        (Some(Outcome { state: State::Values(values), .. }), Some(overlay)) => {
            OverlayState::Usable { id, overlay, link, values }
        }
        (Some(Outcome { state: State::Busy, message, .. }), _) => {
            let hint = match link.mode {
                Mode::Eager => "give the Overlay what it waits for; until then `--keep-going` writes all else",
                Mode::Lazy => "the Overlay is applied by the first render that has its values",
            }
            .to_owned();
            without_overlay(context, target, link, format!("{identity} is Busy ({message})"), hint)
        }
        _ => OverlayState::Broken(format!("Failed to apply overlay: {identity} is Unhealthy"), None),
    }
}

fn without_overlay(
    context: &Context,
    target: ObjectId,
    link: &Link,
    reason: String,
    hint: String,
) -> OverlayState<'static> {
    let identity = &context.catalog.resource(target).identity;
    let problem = |severity, code, headline: &str| {
        Diagnostic::new(severity, code, link.origin, format!("{headline}: {reason}")).with_hint(&hint)
    };
    let waiting = || problem(Severity::Waiting, Code::WaitingForOverlay, "Waiting for overlay");
    match link.mode {
        Mode::Eager => OverlayState::Waiting(waiting()),
        Mode::Lazy if was_overlaid(context, identity) => OverlayState::Waiting(waiting().with_note(
            Origin::NONE,
            format!("{identity} is lazy, but its output has the Overlay applied; to go back to its base spec, remove its `overlay` label"),
        )),
        Mode::Lazy => OverlayState::Skipped(problem(Severity::Warning, Code::BaseConfiguration, "Deployed with base configuration")),
    }
}

/// Whether the baseline has the resource with an Overlay applied, here or in the cluster.
fn was_overlaid(context: &Context, identity: &Identity) -> bool {
    context.previous.copies(identity).iter().any(|(_, copy)| annotation(copy, OVERLAY_APPLIED).is_some())
        || context.previous.made_for(identity).iter().any(|stored| stored.record.overlaid.contains(&identity.key()))
}

fn several_overlays(context: &Context, link: &Link, found: &Found) -> Diagnostic {
    let message = format!("{} Overlays are labelled `{}`", found.matches.len(), link.label);
    let problem = Diagnostic::error(Code::AmbiguousOverlay, link.origin, message)
        .with_hint("give each Overlay a label of its own");
    let candidates = found.matches.iter().take(5).map(|id| context.catalog.resource(*id));
    candidates.fold(problem, |problem, overlay| problem.with_note(overlay.origin(), overlay.identity.to_string()))
}

fn deferred(
    resource: &Resource,
    manifest: Node,
    references: &[Reference],
    remaining: Vec<usize>,
    overlay: Option<(ObjectId, &Overlay)>,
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
    let pending = Pending { manifest, view, references: remaining, overlay: overlay.map(|(id, _)| id) };
    Outcome::new(
        State::Deferred(Box::new(pending)),
        format!("Finished in the cluster: [{}]", needs.join(", ")),
        diagnostics,
    )
}
