//! The API server's rules for names, labels, annotations and data keys, which no schema states.

use super::place::Place;
use crate::diagnostic::{Code, Diagnostic};
use crate::resource::Identity;
use crate::resource::forms::Form;

const MAX_ANNOTATION_BYTES: usize = 256 << 10;

/// The built-in kinds whose names are DNS subdomains. Others, such as RBAC's, take almost any.
const SUBDOMAIN_KINDS: &str = "APIService CSIDriver ConfigMap CustomResourceDefinition DaemonSet Deployment EndpointSlice Endpoints \
    HorizontalPodAutoscaler Ingress IngressClass Job Lease LimitRange MutatingWebhookConfiguration NetworkPolicy Node \
    PersistentVolume PersistentVolumeClaim Pod PodTemplate PriorityClass ReplicaSet ReplicationController \
    ResourceQuota RuntimeClass Secret ServiceAccount StorageClass ValidatingAdmissionPolicy \
    ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration";

#[derive(Clone, Copy)]
pub(super) enum NameRule {
    /// A DNS subdomain of up to so many characters.
    Subdomain(usize),
    Other(Form),
}

impl NameRule {
    /// `is_newer` is for a cluster that is newer than the embedded schemas, and may have relaxed a rule.
    pub fn of_built_in(kind: &str, is_newer: bool) -> Self {
        match kind {
            "Service" if !is_newer => Self::Other(Form::Hostname),
            "Service" | "Namespace" | "StatefulSet" => Self::Other(Form::DnsLabel),
            // The names of its Jobs are 11 characters longer, and become label values.
            "CronJob" => Self::Subdomain(52),
            _ if SUBDOMAIN_KINDS.split(' ').any(|listed| listed == kind) => Self::Subdomain(253),
            _ => Self::Other(Form::PathSegment),
        }
    }

    fn check(self, place: &Place) -> Option<Diagnostic> {
        let name = place.node.as_str().filter(|name| !name.is_empty() && !place.is_pending())?;
        match self {
            Self::Subdomain(longest) if name.len() > longest || !Form::Subdomain.admits(name) => {
                let hint =
                    format!("use up to {longest} of a-z, 0-9, `-` and `.`; start and end with a letter or digit");
                Some(place.invalid("a valid name").with_hint(hint))
            }
            Self::Subdomain(_) => None,
            Self::Other(form) => (!form.admits(name)).then(|| place.not_in_form(form)),
        }
    }
}

/// `namespaced` is false for a kind whose `namespace` the server ignores, or may ignore.
pub(super) fn check_names(metadata: &Place, rule: NameRule, namespaced: bool, problems: &mut Vec<Diagnostic>) {
    problems.extend(metadata.field("name").and_then(|name| rule.check(&name)));
    problems.extend(
        metadata
            .field("namespace")
            .filter(|_| namespaced)
            .and_then(|name| NameRule::Other(Form::DnsLabel).check(&name)),
    );
}

/// Checks labels and annotations.
pub(super) fn check_tags(metadata: &Place, problems: &mut Vec<Diagnostic>) {
    let is_key = |key: &str| Form::QualifiedName.admits(key);
    let known = |name| metadata.field(name).filter(|tags| !tags.is_pending());
    if let Some(labels) = known("labels") {
        for (key, label) in labels.entries() {
            problems.extend((!is_key(&key)).then(|| label.invalid_key(Form::QualifiedName)));
            if label.node.as_str().is_some_and(|text| !Form::LabelValue.admits(text)) && !label.is_pending() {
                problems.push(label.not_in_form(Form::LabelValue));
            }
        }
    }
    if let Some(annotations) = known("annotations") {
        let mut bytes = 0;
        for (key, annotation) in annotations.entries() {
            let is_valid = is_key(&key) || is_key(&key.to_ascii_lowercase());
            problems.extend((!is_valid).then(|| annotation.invalid_key(Form::QualifiedName)));
            bytes += key.len() + annotation.node.as_str().map_or(0, str::len);
        }
        if bytes > MAX_ANNOTATION_BYTES {
            let problem =
                annotations.key_problem(Code::InvalidValue, "holds more than the 256 KiB that Kubernetes allows");
            problems.push(problem.with_hint("move the large values to a ConfigMap"));
        }
    }
}

/// The keys of a ConfigMap or Secret become file names.
pub(super) fn check_data_keys(identity: &Identity, manifest: &Place, problems: &mut Vec<Diagnostic>) {
    if !identity.is_secret() && !identity.is("", "ConfigMap") {
        return;
    }
    let sections = ["data", "stringData", "binaryData"].into_iter().filter_map(|name| manifest.field(name));
    for section in sections.filter(|section| !section.is_pending()) {
        let invalid = section.entries().filter(|(key, _)| !Form::DataKey.admits(key));
        problems.extend(invalid.map(|(_, entry)| entry.invalid_key(Form::DataKey)));
    }
}
