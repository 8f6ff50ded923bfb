//! The envelope of our own kinds.

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::diagnostic::Checked;
use crate::yaml::{self, Node};

// No doc comment: it would become the description in each kind's published schema.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Document<Spec> {
    #[serde(rename = "apiVersion")]
    _api_version: String,
    #[serde(rename = "kind")]
    _kind: String,
    #[serde(rename = "metadata")]
    _metadata: Node,
    spec: Spec,
}

pub(crate) fn read_spec<Spec: DeserializeOwned>(manifest: &Node) -> Checked<Spec> {
    Ok(yaml::from_node::<Document<Spec>>(manifest)?.spec)
}
