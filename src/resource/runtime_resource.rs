//! The format of a RuntimeResource.
#![cfg_attr(not(feature = "cluster"), expect(dead_code, reason = "without the controller, it is only checked"))]

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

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
    /// Stops the controller from changing anything.
    #[serde(default, rename = "suspend")]
    _suspend: bool,
}

/// Exactly one of the two.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct TokenSpec {
    pub generate: Option<GeneratedValue>,
    pub selector: Option<Node>,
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
