//! From a chart's documents to the objects of its release.

use super::Invocation;
use crate::diagnostic::{Checked, Code, Diagnostic};
use crate::helm::spec::Hooks;
use crate::resource::{Resource, annotation, copies, hooks, read_resources, settle_names};
use crate::yaml::Node;

pub(super) fn read(invocation: &Invocation, mut documents: Vec<Node>, problems: &mut Vec<Diagnostic>) -> Vec<Resource> {
    documents.retain(|document| document.as_map().is_none_or(|map| !map.is_empty()));
    read_resources(documents, Some(&invocation.release.name), problems)
}

/// Drops the hooks that are not wanted, and merges copies. `problems` are all that came up so far.
pub(super) fn finish(
    invocation: &Invocation,
    mut objects: Vec<Resource>,
    problems: &mut Vec<Diagnostic>,
) -> Checked<Vec<Resource>> {
    objects.retain(|object| is_kept(invocation.hooks, object, problems));
    settle_names(&mut objects, problems);
    if problems.iter().any(Diagnostic::is_error) {
        return Err(problems.extract_if(.., |problem| problem.is_error()).collect());
    }
    // Two runs are compared object by object, so each must be there once.
    Ok(copies::merge(objects, problems))
}

fn is_kept(wanted: Hooks, object: &Resource, warnings: &mut Vec<Diagnostic>) -> bool {
    let Some(events) = annotation(&object.node, hooks::HELM_HOOK) else { return true };
    let runs_on = |endings: [&str; 2]| {
        events.split(',').any(|event| endings.iter().any(|ending| event.trim().to_lowercase().ends_with(ending)))
    };
    if wanted == Hooks::AllButTests {
        return !events.split(',').all(|event| event.trim().to_lowercase().starts_with("test"));
    }
    if wanted != Hooks::Install || runs_on(["install", "upgrade"]) {
        return wanted != Hooks::None;
    }
    if runs_on(["delete", "rollback"]) {
        let message =
            format!("{} is a `{events}` hook, which Flux would apply at once, so it is dropped", object.identity);
        let warning = Diagnostic::warning(Code::DroppedHook, object.origin(), message);
        warnings.push(warning.with_hint("`hooks: all` keeps it; `hooks: none` drops every hook without a word"));
    }
    false
}
