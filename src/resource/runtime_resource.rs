//! The format of a RuntimeResource.
#![cfg_attr(not(feature = "cluster"), expect(dead_code, reason = "without the controller, it is only checked"))]

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Identity, Kind};
use crate::yaml::Node;

/// A manifest that the controller finishes and applies.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RuntimeResourceSpec {
    /// The ServiceAccount in this namespace that the controller reads and writes as.
    #[serde(rename = "serviceAccountName")]
    _service_account_name: String,
    /// The manifest, with selectors or tokens for the values that only the cluster knows.
    pub resource: Node,
    /// The Overlay to apply. The default is the one with the manifest's `overlay` label.
    pub overlay_name: Option<String>,
    /// What replaces each token in the manifest's strings.
    #[serde(default)]
    pub tokens: BTreeMap<String, TokenSpec>,
    /// The workloads in this namespace to roll when the data of the target, a Secret or ConfigMap, changes.
    #[serde(default)]
    pub restart: Vec<Workload>,
    /// Stops the controller from changing anything.
    #[serde(default, rename = "suspend")]
    _suspend: bool,
}

/// Exactly one of the three.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct TokenSpec {
    pub generate: Option<GeneratedValue>,
    pub selector: Option<Node>,
    pub url_escape: Option<EscapedValue>,
}

/// A selected value, percent-encoded for any part of a URL.
// It is not an option beside `selector`, which an older controller would ignore, and write the value unescaped.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct EscapedValue {
    pub selector: Node,
    /// How often it is encoded, as for a URL inside a URL. The default is once.
    pub times: Option<u8>,
}

/// A workload of the group `apps`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
pub(crate) struct Workload {
    pub kind: WorkloadKind,
    pub name: String,
}

/// The kinds that replace their pods when their pod template changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
pub(crate) enum WorkloadKind {
    DaemonSet,
    Deployment,
    StatefulSet,
}

impl WorkloadKind {
    pub fn of(identity: &Identity) -> Option<Self> {
        [Self::DaemonSet, Self::Deployment, Self::StatefulSet].into_iter().find(|kind| identity.is("apps", kind.name()))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::DaemonSet => "DaemonSet",
            Self::Deployment => "Deployment",
            Self::StatefulSet => "StatefulSet",
        }
    }

    pub fn served(self) -> Kind {
        Kind::assumed("apps/v1", self.name())
    }
}

/// A random value, made once and kept in a Secret.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct GeneratedValue {
    pub length: usize,
    pub secret_name: String,
    pub key: String,
    /// The Secret's namespace, if it is not the RuntimeResource's.
    pub namespace: Option<String>,
    /// The default is letters and digits.
    pub format: Option<Format>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Format {
    Letters,
    Digits,
    /// Of version 4, whatever the length.
    Uuid,
}

impl Format {
    pub fn name(self) -> &'static str {
        match self {
            Self::Letters => "letters",
            Self::Digits => "digits",
            Self::Uuid => "uuid",
        }
    }
}
