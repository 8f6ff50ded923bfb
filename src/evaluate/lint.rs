//! Catches typos in the kinds, labels and annotations that are addressed to parbake.

use crate::diagnostic::{Code, Diagnostic, closest, distance, suggest};
use crate::resource::names::{self, HANDOVER, OWN_API_VERSION, OWN_GROUP};
use crate::resource::runtime_resource::RuntimeResourceSpec;
use crate::resource::{Resource, read_spec};

/// The kinds of our own API group that may stand in a bundle.
const OWN_KINDS: [&str; 4] = ["HelmRender", "Overlay", "OverridePolicy", "RuntimeResource"];

pub(super) fn check(resource: &Resource, problems: &mut Vec<Diagnostic>) {
    if resource.identity.group == OWN_GROUP {
        problems.extend(check_own_kind(resource).err().unwrap_or_default());
    }
    for (section, known, other) in
        [("labels", names::LABELS, names::ANNOTATIONS), ("annotations", names::ANNOTATIONS, names::LABELS)]
    {
        let entries = resource
            .node
            .at(&["metadata", section])
            .and_then(|node| node.as_map())
            .into_iter()
            .flat_map(|map| map.entries());
        for (entry, key) in entries
            .filter_map(|entry| Some((entry, entry.key.as_str()?)))
            .filter(|(_, key)| key.starts_with("parbake."))
        {
            let hint = match key {
                HANDOVER
                    if section == "annotations"
                        && !matches!(entry.value.scalar_text().as_deref(), Some("true" | "false")) =>
                {
                    "its value must be \"true\"".to_owned()
                }
                _ if known.contains(&key) => continue,
                _ if other.contains(&key) => format!(
                    "move it out of `{section}`; it is {}",
                    if section == "labels" { "an annotation" } else { "a label" }
                ),
                _ => match closest(key, known.iter().copied()).filter(|near| distance(near, key) <= 2) {
                    Some(near) => format!("did you mean `{near}`?"),
                    None => continue,
                },
            };
            problems.push(
                Diagnostic::warning(Code::UnknownKey, entry.key.origin, format!("`{key}` has no effect as it stands"))
                    .with_hint(hint),
            );
        }
    }
}

fn check_own_kind(resource: &Resource) -> Result<(), Vec<Diagnostic>> {
    let kind = resource.identity.kind.as_str();
    let unknown = |field: &str, hint: String| {
        let origin = resource.node.get(field).map_or(resource.origin(), |node| node.origin);
        Err(Diagnostic::error(
            Code::UnknownKind,
            origin,
            format!("parbake has no kind `{kind}` in `{}`", resource.api_version),
        )
        .with_hint(hint)
        .into())
    };
    match kind {
        _ if resource.api_version != OWN_API_VERSION => {
            unknown("apiVersion", format!("write `{OWN_API_VERSION}`, or upgrade parbake"))
        }
        // A policy binds every generator, so none may make one.
        "OverridePolicy" if resource.made_by.is_some() => {
            Err(Diagnostic::error(Code::UnknownKind, resource.origin(), "a chart cannot make an OverridePolicy")
                .with_hint("author it in a bundle")
                .into())
        }
        "RuntimeResource" => read_spec::<RuntimeResourceSpec>(&resource.node).map(drop),
        _ if OWN_KINDS.contains(&kind) => Ok(()),
        _ => unknown("kind", suggest(kind, OWN_KINDS)),
    }
}
