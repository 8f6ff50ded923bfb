//! Spots a hook that Argo CD runs before a Deferred object that it reads can exist.

use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::resource::{Identity, hooks};
use crate::yaml::Node;

/// The fields by which a pod names another object: the field, the key of the name below it, and the kind.
const REFERENCES: [(&str, &str, &str); 9] = [
    ("secretRef", "name", "Secret"),
    ("secretKeyRef", "name", "Secret"),
    ("secret", "secretName", "Secret"),
    ("secret", "name", "Secret"),
    ("imagePullSecrets", "name", "Secret"),
    ("configMapRef", "name", "ConfigMap"),
    ("configMapKeyRef", "name", "ConfigMap"),
    ("configMap", "name", "ConfigMap"),
    ("persistentVolumeClaim", "claimName", "PersistentVolumeClaim"),
];

/// An object without which a hook cannot start.
pub(crate) struct EarlyRead {
    hook: Identity,
    object: Identity,
    origin: Origin,
}

/// Empty unless the manifest is a hook that runs before the sync.
pub(crate) fn early_reads(manifest: &Node, identity: &Identity) -> Vec<EarlyRead> {
    let mut names = Vec::new();
    if hooks::runs_before_sync(manifest) {
        collect(manifest, &mut names);
    }
    let read = |(kind, name): (&str, &Node)| {
        let object = Identity { group: "".into(), kind: kind.into(), name: name.scalar_text()?, ..identity.clone() };
        Some(EarlyRead { hook: identity.clone(), object, origin: name.origin })
    };
    names.into_iter().filter_map(read).collect()
}

fn collect<'n>(node: &'n Node, names: &mut Vec<(&'static str, &'n Node)>) {
    names.extend(node.get("serviceAccountName").map(|name| ("ServiceAccount", name)));
    for (field, key, kind) in REFERENCES {
        let Some(value) = node.get(field) else { continue };
        let references = value.as_list().unwrap_or(std::slice::from_ref(value)).iter();
        let required = references.filter(|reference| reference.get("optional").and_then(Node::as_bool) != Some(true));
        names.extend(required.filter_map(|reference| Some((kind, reference.get(key)?))));
    }
    node.children().for_each(|child| collect(child, names));
}

/// `deferred` are the Deferred objects of the hooks' unit. Only a warning: under Flux the hook waits, and then runs.
pub(crate) fn check(reads: &[EarlyRead], deferred: &[&Identity]) -> Vec<Diagnostic> {
    let warn = |read: &EarlyRead| {
        let (hook, wanted) = (&read.hook, &read.object);
        let may_share_namespace = |found: &Identity| {
            found.namespace.is_none() || wanted.namespace.is_none() || found.namespace == wanted.namespace
        };
        let found = deferred
            .iter()
            .find(|found| found.is("", &wanted.kind) && found.name == wanted.name && may_share_namespace(found))?;
        let message = format!(
            "the hook {hook} runs before the sync that makes the Deferred {found}, so Argo CD's first sync never ends"
        );
        Some(Diagnostic::warning(Code::EarlyHook, read.origin, message).with_hint(
            "annotate the hook `argocd.argoproj.io/hook: Sync`, with a sync-wave after that object's and before the \
             workload's; or move that object to a bundle that is synced first",
        ))
    };
    reads.iter().filter_map(warn).collect()
}
