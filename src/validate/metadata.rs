//! The API server's rules for names, labels, annotations and data keys, which no schema states.

use super::place::Place;
use crate::diagnostic::{Code, Diagnostic};
use crate::resource::Identity;

const MAX_ANNOTATION_BYTES: usize = 256 << 10;

/// The built-in kinds whose names are DNS subdomains. OtherFields, such as RBAC's, take almost any.
const SUBDOMAIN_KINDS: &str = "APIService CSIDriver ConfigMap CustomResourceDefinition DaemonSet Deployment EndpointSlice Endpoints \
    HorizontalPodAutoscaler Ingress IngressClass Job Lease LimitRange MutatingWebhookConfiguration NetworkPolicy Node \
    PersistentVolume PersistentVolumeClaim Pod PodTemplate PriorityClass ReplicaSet ReplicationController \
    ResourceQuota RuntimeClass Secret ServiceAccount StorageClass ValidatingAdmissionPolicy \
    ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration";

#[derive(Clone, Copy)]
pub(super) enum NameRule {
    /// Anything that can be part of a URL path.
    PathSegment,
    /// A DNS subdomain of up to so many characters.
    Subdomain(usize),
    Label,
    /// A DNS label that starts with a letter.
    Hostname,
}

impl NameRule {
    /// `is_newer` is for a cluster that is newer than the embedded schemas, and may have relaxed a rule.
    pub fn of_built_in(kind: &str, is_newer: bool) -> Self {
        match kind {
            "Service" if !is_newer => Self::Hostname,
            "Service" | "Namespace" | "StatefulSet" => Self::Label,
            // The names of its Jobs are 11 characters longer, and become label values.
            "CronJob" => Self::Subdomain(52),
            _ if SUBDOMAIN_KINDS.split(' ').any(|listed| listed == kind) => Self::Subdomain(253),
            _ => Self::PathSegment,
        }
    }

    fn admits(self, name: &str) -> bool {
        match self {
            Self::PathSegment => !matches!(name, "." | "..") && !name.contains(['/', '%']),
            Self::Subdomain(longest) => name.len() <= longest && name.split('.').all(is_dns_word),
            Self::Label => name.len() <= 63 && is_dns_word(name),
            Self::Hostname => Self::Label.admits(name) && name.starts_with(|first: char| first.is_ascii_lowercase()),
        }
    }

    fn check(self, place: &Place) -> Option<Diagnostic> {
        place.node.as_str().filter(|name| !name.is_empty() && !self.admits(name) && !place.is_pending())?;
        let hint = match self {
            Self::PathSegment => "leave out `/` and `%`".to_owned(),
            Self::Subdomain(longest) => format!("use up to {longest} of a-z, 0-9, `-` and `.`; {ENDS}"),
            Self::Label => format!("use up to 63 of a-z, 0-9 and `-`; {ENDS}"),
            Self::Hostname => {
                "use up to 63 of a-z, 0-9 and `-`; start with a letter, and do not end with `-`".to_owned()
            }
        };
        Some(place.invalid("a valid name").with_hint(hint))
    }
}

const ENDS: &str = "start and end with a letter or digit";

/// Whether `text` is made of `allowed` bytes, and starts and ends with a letter or digit.
fn is_word(text: &str, allowed: impl Fn(u8) -> bool) -> bool {
    let is_end = |byte: Option<u8>| byte.is_some_and(|byte| byte.is_ascii_alphanumeric());
    is_end(text.bytes().next()) && is_end(text.bytes().next_back()) && text.bytes().all(allowed)
}

fn is_dns_word(text: &str) -> bool {
    is_word(text, |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

fn is_key_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.')
}

fn is_label_word(text: &str) -> bool {
    text.len() <= 63 && is_word(text, is_key_byte)
}

fn is_qualified_name(key: &str) -> bool {
    match key.split_once('/') {
        Some((prefix, name)) => NameRule::Subdomain(253).admits(prefix) && is_label_word(name),
        None => is_label_word(key),
    }
}

/// `namespaced` is false for a kind whose `namespace` the server ignores, or may ignore.
pub(super) fn check_names(metadata: &Place, rule: NameRule, namespaced: bool, problems: &mut Vec<Diagnostic>) {
    problems.extend(metadata.field("name").and_then(|name| rule.check(&name)));
    problems.extend(metadata.field("namespace").filter(|_| namespaced).and_then(|name| NameRule::Label.check(&name)));
}

/// Checks labels and annotations.
pub(super) fn check_tags(metadata: &Place, problems: &mut Vec<Diagnostic>) {
    let word_hint = || format!("use up to 63 letters, digits, `-`, `_` and `.`; {ENDS}");
    let bad_key = |tag: &Place| {
        tag.key_problem(Code::InvalidKey, "is not a valid key")
            .with_hint(format!("after an optional DNS name and `/`, {}", word_hint()))
    };
    let known = |name| metadata.field(name).filter(|tags| !tags.is_pending());
    if let Some(labels) = known("labels") {
        for (key, label) in labels.entries() {
            problems.extend((!is_qualified_name(&key)).then(|| bad_key(&label)));
            if label.node.as_str().is_some_and(|text| !text.is_empty() && !is_label_word(text)) && !label.is_pending() {
                problems.push(label.invalid("a valid label value").with_hint(word_hint()));
            }
        }
    }
    if let Some(annotations) = known("annotations") {
        let mut bytes = 0;
        for (key, annotation) in annotations.entries() {
            let is_valid = is_qualified_name(&key) || is_qualified_name(&key.to_ascii_lowercase());
            problems.extend((!is_valid).then(|| bad_key(&annotation)));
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
    let is_valid = |key: &str| {
        (1..=253).contains(&key.len()) && key.bytes().all(is_key_byte) && key != "." && !key.starts_with("..")
    };
    let sections = ["data", "stringData", "binaryData"].into_iter().filter_map(|name| manifest.field(name));
    for section in sections.filter(|section| !section.is_pending()) {
        problems.extend(section.entries().filter(|(key, _)| !is_valid(key)).map(|(_, entry)| {
            entry
                .key_problem(Code::InvalidKey, "is not a valid key")
                .with_hint("use up to 253 letters, digits, `-`, `_` and `.`")
        }));
    }
}
