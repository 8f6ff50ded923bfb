//! Writes a resource that needs a runtime-only value as the objects from which the controller finishes it.

mod access;
mod pin;
mod vcf;

use std::collections::BTreeSet;

use smol_str::SmolStr;

pub(crate) use vcf::as_authored;

use self::access::Access;
use crate::diagnostic::{Checked, Code, Diagnostic, suggest};
use crate::resource::names::{OVERLAY_LABEL, OWN_API_VERSION, OWN_GROUP, RBAC_GROUP, VCF_GROUP};
use crate::resource::runtime_resource::Workload;
use crate::resource::{
    Identity, Kind, Kinds, Reference, Resource, Selector, Slot, Token, TokenSource, data_values_named, find_references,
    hooks, steering, valid_name,
};
use crate::yaml::{self, Dialect, Node};

const WORKLOADS: [&str; 7] = ["Pod", "Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job", "CronJob"];

/// A resource that the cluster must finish.
pub(crate) struct Deferral<'a> {
    pub target: &'a Resource,
    /// The target with every known value filled in.
    pub manifest: &'a Node,
    pub references: Vec<(&'a Reference, Need<'a>)>,
    pub overlay: Option<DeferredOverlay<'a>>,
    /// The workloads to roll when it changes.
    pub restart: BTreeSet<Workload>,
}

/// A selector that the controller will resolve.
#[derive(Clone, Copy)]
pub(crate) struct Need<'a> {
    pub selector: &'a Selector,
    /// The namespace of the resource that holds it.
    pub home: Option<&'a str>,
    /// What it matches now, if anything.
    pub found: Option<&'a Resource>,
}

pub(crate) struct DeferredOverlay<'a> {
    pub authored: &'a Resource,
    pub label: SmolStr,
    /// The name of its copy, and so of the Secret that the controller writes for it.
    pub name: String,
    pub data: Vec<(&'a str, Datum<'a>)>,
    pub patches: Vec<Need<'a>>,
}

pub(crate) enum Datum<'a> {
    Known(&'a Node),
    Needed(Need<'a>),
}

/// The RuntimeResource that stands for a deferred object.
pub(crate) fn wrapper_identity(target: &Identity) -> Identity {
    Identity {
        group: OWN_GROUP.into(),
        kind: "RuntimeResource".into(),
        namespace: target.namespace.clone(),
        name: valid_name(&format!("{}-{}", target.kind.to_lowercase(), target.name)).into(),
    }
}

/// The RuntimeResource, then its Overlay, ServiceAccount and RBAC.
pub(crate) fn defer(deferral: &Deferral, kinds: &Kinds, warnings: &mut Vec<Diagnostic>) -> Checked<Vec<Node>> {
    let target = deferral.target;
    let kind = kinds.get(&target.identity.group, &target.identity.kind).cloned();
    if kind.is_none() && target.identity.namespace.is_none() && target.identity.group != VCF_GROUP {
        let message =
            format!("{} has no namespace and no CRD in view, so it is assumed to be namespaced", target.identity);
        warnings.push(
            Diagnostic::warning(Code::AssumedScope, target.origin(), message)
                .with_hint("a cluster-scoped kind cannot be deferred; otherwise set its namespace"),
        );
    }
    let kind = kind.unwrap_or_else(|| Kind::assumed(&target.api_version, &target.identity.kind));
    check_target(deferral, &kind)?;
    warnings.extend(workload_advice(deferral));

    let name = wrapper_identity(&target.identity).name;
    let account = format!("parbake-{name}");
    let mut access = Access::new(target, kinds);
    access.write(&kind, &target.identity.name);
    access.write_secret(&format!("{name}-runtime-spec"));
    let manifest = pinned_manifest(deferral, &mut access);

    let mut spec = Node::map([("serviceAccountName", account.as_str().into())]);
    let mut companions = Vec::new();
    if let Some(overlay) = &deferral.overlay {
        spec.set_at(&["overlayName"], overlay.name.as_str().into());
        warnings.extend(undeclared_value(overlay));
        companions.push(overlay_copy(overlay, target, &account, &mut access));
    }
    for token in target.tokens() {
        let source = token_source(token, target, &mut access);
        let escapes = token.escapes_in(deferral.manifest, &target.identity);
        if escapes.first().is_none_or(|times| *times == 0) {
            spec.set_at(&["tokens", &token.text], source.clone());
        }
        for times in escapes.range(1..) {
            spec.set_at(&["tokens", &token.escaped(*times)], escaped_source(source.clone(), *times));
        }
    }
    if !deferral.restart.is_empty() {
        deferral.restart.iter().for_each(|workload| access.restart(workload));
        let entry = |it: &Workload| Node::map([("kind", it.kind.name().into()), ("name", it.name.as_str().into())]);
        spec.set_at(&["restart"], Node::list(deferral.restart.iter().map(entry)));
    }
    spec.set_at(&["resource"], manifest);
    let mut wrapper = object(OWN_API_VERSION, "RuntimeResource", target.identity.namespace.as_deref(), &name);
    wrapper.set_at(&["spec"], spec);

    let mut objects = vec![wrapper];
    objects.extend(companions);
    objects.extend(access.into_objects(&account, warnings)?);
    for object in &mut objects {
        object.origin = target.origin();
        // The companions too: a wrapper in an earlier wave than its ServiceAccount would never become healthy.
        steering::inherit(deferral.manifest, object);
    }
    Ok(objects)
}

fn check_target(deferral: &Deferral, kind: &Kind) -> Result<(), Diagnostic> {
    let target = deferral.target;
    let refuse = |origin, cause: &str, hint: &str| {
        let message = format!("{} needs a runtime-only value, but {cause}", target.identity);
        Err(Diagnostic::error(Code::CannotDefer, origin, message).with_hint(hint))
    };
    let make_it_known = "make the value known when rendering, through `resources` or a snapshot";
    if target.identity.group == RBAC_GROUP {
        return refuse(target.origin(), "an RBAC kind cannot be deferred", make_it_known);
    }
    if !kind.namespaced {
        return refuse(target.origin(), "a cluster-scoped kind cannot be deferred", make_it_known);
    }
    if hooks::is_hook(deferral.manifest) {
        return refuse(
            target.origin(),
            "a hook cannot be deferred",
            "put the value in a Secret that the hook reads; for a hook that runs before the sync, in a bundle that is synced first",
        );
    }
    // The controller would resolve it with this resource's permissions.
    let is_pending = |found: &Reference| deferral.references.iter().any(|(pending, _)| pending.field == found.field);
    match find_references(deferral.manifest, &target.identity, &mut Vec::new()).iter().find(|found| !is_pending(found))
    {
        Some(data) => refuse(
            data.selector.origin,
            &format!("the value selected into `{}` looks like a selector itself", data.field),
            "select it with `as: text`",
        ),
        None => Ok(()),
    }
}

fn workload_advice(deferral: &Deferral) -> Option<Diagnostic> {
    let identity = &deferral.target.identity;
    (matches!(&*identity.group, "" | "apps" | "batch") && WORKLOADS.contains(&&*identity.kind)).then(|| {
        let message = format!("{identity} is deferred, so Argo CD or Flux sees only its RuntimeResource");
        Diagnostic::warning(Code::DeferredWorkload, deferral.target.origin(), message)
            .with_hint("keep the workload plain: put the value in a Secret, and read it with `secretKeyRef`")
    })
}

/// The template will first run in the cluster, so its most common mistake is looked for here.
fn undeclared_value(overlay: &DeferredOverlay) -> Option<Diagnostic> {
    let template = overlay.authored.node.at(&["spec", "overlay"])?;
    let declared = || overlay.data.iter().map(|(name, _)| *name);
    let mut used = data_values_named(template.as_str()?);
    let unknown = used.find(|name| !name.is_empty() && !declared().any(|known| known == *name))?;
    let message = format!("the template reads `data.values.{unknown}`, which `spec.data` does not declare");
    Some(Diagnostic::warning(Code::InvalidOverlay, template.origin, message).with_hint(suggest(unknown, declared())))
}

fn pinned_manifest(deferral: &Deferral, access: &mut Access) -> Node {
    let mut manifest = deferral.manifest.clone();
    for (reference, need) in &deferral.references {
        let selector = access.read_pinned(*need).to_node();
        if let Some(field) = reference.field_in(&mut manifest) {
            *field = if reference.slot == Slot::Unwrapped { selector } else { Node::map([("selector", selector)]) };
        }
    }
    manifest
}

fn token_source(token: &Token, target: &Resource, access: &mut Access) -> Node {
    match &token.source {
        TokenSource::Selected { selector, home, found } => {
            let need = Need { selector, home: home.as_deref(), found: found.as_deref() };
            Node::map([("selector", access.read_pinned(need).to_node())])
        }
        TokenSource::Generated { key, length, format } => {
            let release = target.made_by.as_ref().map_or(&target.identity, |made_by| &made_by.release);
            let secret = valid_name(&format!("{}-generated", release.name));
            // One Secret for the whole release, so that all of its objects get the same value.
            let namespace = release.namespace.clone().filter(|_| release.namespace != target.identity.namespace);
            access.share_secret(namespace.as_deref(), &secret);
            let mut generate = Node::map([
                ("length", (*length as i64).into()),
                ("secretName", secret.into()),
                ("key", key.as_str().into()),
            ]);
            if let Some(namespace) = namespace {
                generate.set_at(&["namespace"], namespace.into());
            }
            if let Some(format) = format {
                generate.set_at(&["format"], format.name().into());
            }
            Node::map([("generate", generate)])
        }
    }
}

fn escaped_source(mut source: Node, times: usize) -> Node {
    if times > 1 {
        source.set_at(&["times"], (times as i64).into());
    }
    Node::map([("urlEscape", source)])
}

fn overlay_copy(overlay: &DeferredOverlay, target: &Resource, account: &str, access: &mut Access) -> Node {
    access.write_secret(&overlay.name);
    overlay.patches.iter().for_each(|need| access.read_as_authored(*need));
    let data = overlay.data.iter().map(|(name, datum)| match datum {
        Datum::Needed(need) => (*name, Node::map([("selector", access.read_pinned(*need).to_node())])),
        Datum::Known(value) => (*name, literal(value)),
    });
    let mut spec = Node::map([("serviceAccountName", account.into()), ("data", Node::map(data))]);
    for field in ["scope", "overlay"] {
        if let Some(authored) = overlay.authored.node.at(&["spec", field]) {
            spec.set_at(&[field], authored.clone());
        }
    }
    let mut copy = object(OWN_API_VERSION, "Overlay", target.identity.namespace.as_deref(), &overlay.name);
    // Under the authored prefix too, since that is the label which people look for in the cluster.
    for key in OVERLAY_LABEL.into_iter().filter(|key| *key == OVERLAY_LABEL[0] || overlay.authored.label(key).is_some())
    {
        copy.set_at(&["metadata", "labels", key], overlay.label.clone().into());
    }
    copy.set_at(&["spec"], spec);
    steering::inherit_substitution(&overlay.authored.node, &mut copy);
    copy
}

/// A data entry that gives the template this value, type included.
fn literal(value: &Node) -> Node {
    if value.as_str().is_some() {
        return Node::map([("value", value.clone())]);
    }
    let mut text = Node::new(yaml::to_string(value, Dialect::Manifest), value.origin);
    text.exposure = value.deepest_exposure();
    Node::map([("value", text), ("as", "yaml".into())])
}

fn object(api_version: &str, kind: &str, namespace: Option<&str>, name: &str) -> Node {
    let metadata = [("name", Some(name)), ("namespace", namespace)]
        .into_iter()
        .filter_map(|(key, value)| Some((key, value?.into())));
    Node::map([("apiVersion", api_version.into()), ("kind", kind.into()), ("metadata", Node::map(metadata))])
}
