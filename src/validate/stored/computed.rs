//! The defaults that follow from other fields.

use std::borrow::Cow;

use crate::resource::names::RBAC_GROUP;
use crate::resource::secret;
use crate::validate::kinds::JOB_LABELS;
use crate::yaml::{Exposure, Node};

/// `name` is that of the type of `node`, and `kind` that of the whole object.
pub(super) fn filled<'n>(name: &str, kind: &str, node: &'n Node) -> Cow<'n, Node> {
    let mut own = Cow::Borrowed(node);
    // `None` for a field that is not known.
    let text = |field: &str| match node.get(field) {
        Some(value) if value.exposure == Exposure::RuntimeOnly => None,
        value => Some(value.and_then(Node::as_str).unwrap_or_default()),
    };
    let mut default = |path: &[&str], value: Node| {
        if node.at(path).is_none_or(is_zero) {
            own.to_mut().set_at(path, value);
        }
    };
    let lacks = |field: &str| node.get(field).is_none_or(is_unset);
    let empty = || Node::map([]);
    match name {
        "core.v1.Container" => {
            if let Some(image) = node.get("image").filter(|_| text("image").is_some()) {
                default(&["imagePullPolicy"], pull_policy(image));
            }
        }
        "core.v1.ResourceRequirements" if kind == "Pod" && text("requests").is_some() => match node.get("limits") {
            Some(limits) if limits.exposure == Exposure::RuntimeOnly => own.to_mut().set_at(&["requests"], unknown()),
            limits => {
                let limits = limits.and_then(Node::as_map).into_iter().flat_map(|limits| limits.iter());
                for (name, limit) in limits.filter(|(name, _)| node.at(&["requests", name]).is_none()) {
                    own.to_mut().set_at(&["requests", name], limit.clone());
                }
            }
        },
        "core.v1.PodSpec" => {
            let names = ["serviceAccountName", "serviceAccount"];
            if let Some(account) = names.iter().filter_map(|name| node.get(name)).find(|value| !is_unset(value)) {
                names.iter().for_each(|name| own.to_mut().set_at(&[name], account.clone()));
            }
        }
        "core.v1.Volume" if node.children().filter(|value| !is_unset(value)).count() == 1 => {
            default(&["emptyDir"], empty())
        }
        "core.v1.ServicePort" => node.get("port").into_iter().for_each(|port| default(&["targetPort"], port.clone())),
        "core.v1.ServiceSpec" => match text("sessionAffinity") {
            Some("ClientIP") => default(&["sessionAffinityConfig"], empty()),
            _ => _ = own.to_mut().make_map().remove("sessionAffinityConfig"),
        },
        "core.v1.PersistentVolumeClaim" => {
            own.to_mut().set_at(&["apiVersion"], "v1".into());
            own.to_mut().set_at(&["kind"], "PersistentVolumeClaim".into());
        }
        "core.v1.Secret" => merge_string_data(own.to_mut()),
        "core.v1.Namespace" if is_settable(node, &["metadata", "labels"]) => {
            let name = node.at(&["metadata", "name"]).cloned().unwrap_or_default();
            own.to_mut().set_at(&["metadata", "labels", "kubernetes.io/metadata.name"], name);
        }
        "apps.v1.DeploymentStrategy" if text("type") != Some("Recreate") => {
            default(&["rollingUpdate"], if text("type").is_some() { empty() } else { unknown() });
        }
        "apps.v1.StatefulSetUpdateStrategy" if lacks("type") => default(&["rollingUpdate"], empty()),
        "batch.v1.JobSpec" if kind == "Job" => {
            if lacks("parallelism") && lacks("completions") {
                default(&["completions"], 1.into());
            }
            if lacks("backoffLimit") {
                default(&["backoffLimit"], if lacks("backoffLimitPerIndex") { 6.into() } else { unknown() });
            }
        }
        "batch.v1.Job" => label_job(own.to_mut()),
        "rbac.v1.Subject" if matches!(text("kind"), Some("User" | "Group")) => {
            default(&["apiGroup"], RBAC_GROUP.into())
        }
        "networking.v1.NetworkPolicySpec" if text("egress").is_some() => {
            let types = if lacks("egress") { &["Ingress"][..] } else { &["Ingress", "Egress"] };
            default(&["policyTypes"], Node::list(types.iter().copied()));
        }
        _ => {}
    }
    own
}

/// A field of `node` that the server may drop, depending on its release and feature gates.
pub(super) fn uncertain_field(name: &str, node: &Node) -> Option<&'static str> {
    let field = match name {
        "core.v1.Container" if node.str_at(&["restartPolicy"]) != Some("Always") => "restartPolicy",
        "core.v1.ServiceSpec" if node.str_at(&["type"]) == Some("ExternalName") => "internalTrafficPolicy",
        "apps.v1.RollingUpdateStatefulSetStrategy" => "maxUnavailable",
        _ => return None,
    };
    node.get(field).map(|_| field)
}

fn unknown() -> Node {
    let mut node = Node::default();
    node.exposure = Exposure::RuntimeOnly;
    node
}

fn is_unset(node: &Node) -> bool {
    let is_empty = node.is_null() || node.as_str() == Some("") || node.as_list().is_some_and(<[Node]>::is_empty);
    is_empty && node.exposure != Exposure::RuntimeOnly
}

fn is_zero(node: &Node) -> bool {
    is_unset(node) || (*node == Node::from(0) && node.exposure != Exposure::RuntimeOnly)
}

/// Whether nothing on the way to `path` is unknown.
fn is_settable(node: &Node, path: &[&str]) -> bool {
    (1..=path.len()).all(|depth| node.at(&path[..depth]).is_none_or(|step| step.exposure != Exposure::RuntimeOnly))
}

fn pull_policy(image: &Node) -> Node {
    let text = image.as_str().unwrap_or_default();
    let (name, digest) = text.split_once('@').unwrap_or((text, ""));
    let (path, tag) = name.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((name, ""));
    let is_part = |part: &str| {
        let is_plain = |next: char| next.is_ascii_lowercase() || next.is_ascii_digit();
        part.starts_with(is_plain) && part.ends_with(is_plain) && part.chars().all(is_plain)
    };
    match (tag, digest) {
        // The server takes a name that it cannot read for one with a fixed tag.
        ("latest", _) | ("", "") if !path.split(['/', '.', '-', '_', ':']).all(is_part) => unknown(),
        ("latest", _) | ("", "") => image.with_value("Always"),
        _ => image.with_value("IfNotPresent"),
    }
}

fn merge_string_data(manifest: &mut Node) {
    let Some(plain) = manifest.make_map().remove("stringData") else { return };
    if plain.exposure == Exposure::RuntimeOnly || !is_settable(manifest, &["data"]) {
        return manifest.set_at(&["data"], unknown());
    }
    for (key, value) in plain.as_map().into_iter().flat_map(|entries| entries.iter()) {
        manifest.set_at(&["data", key], value.with_value(secret::encode(value.as_str().unwrap_or_default())));
    }
    if let Some(data) = manifest.get_mut("data") {
        data.exposure = data.exposure.max(plain.exposure);
    }
}

/// A Job's Pods get labels that name it, and a Job with no labels takes those of its Pods.
fn label_job(job: &mut Node) {
    const LABELS: [&str; 4] = ["spec", "template", "metadata", "labels"];
    let is_empty = |labels: &Node| labels.children().next().is_none() && labels.exposure != Exposure::RuntimeOnly;
    let inherits = job.at(&["metadata", "labels"]).is_none_or(is_empty) && is_settable(job, &["metadata"]);
    if !is_settable(job, &LABELS) {
        return if inherits {
            job.set_at(&["metadata", "labels"], unknown())
        };
    }
    if job.at(&["spec", "manualSelector"]).and_then(Node::as_bool) != Some(true) {
        for key in JOB_LABELS {
            job.set_at(&[&LABELS[..], &[key]].concat(), unknown());
        }
    }
    if let Some(labels) = job.at(&LABELS).filter(|_| inherits).cloned() {
        job.set_at(&["metadata", "labels"], labels);
    }
}
