//! One bundle in one environment, as rendered.

use std::fmt;

use serde::Serialize;

use super::record::FileRecord;
use crate::resource::{AuditEntry, Identity};

/// The file that lists a unit's manifests.
pub(crate) const KUSTOMIZATION: &str = "kustomization.yaml";
/// What that file lists in a unit for review only.
pub(crate) const REVIEW_ONLY: &str = "this-unit-is-for-review-only-and-must-not-be-applied";

/// One bundle in one environment. It displays as its directory in the output.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct UnitId {
    pub environment: String,
    pub bundle: String,
}

impl fmt::Display for UnitId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.environment, self.bundle)
    }
}

pub(crate) struct Unit {
    pub id: UnitId,
    pub health: Health,
    /// Why it is for review only, and must not be applied.
    pub review: Option<String>,
    /// In the order to apply them in.
    pub files: Vec<File>,
    pub statuses: Vec<ResourceStatus>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Health {
    Healthy,
    /// Its only problem is Busy resources, which have their baseline's files or none.
    Busy,
    /// Its files are incomplete and must not be used.
    Failed,
    /// It only holds Overlays or policies, and gets no directory.
    NothingToDeploy,
}

impl Health {
    /// Whether its files are fit to write.
    pub fn is_usable(self) -> bool {
        matches!(self, Self::Healthy | Self::Busy)
    }
}

pub(crate) struct File {
    pub name: String,
    pub text: String,
    pub record: FileRecord,
}

pub(crate) struct ResourceStatus {
    pub identity: Identity,
    pub status: Status,
    pub message: String,
    /// Whether a schema was there to check it against; `None` if it came to no manifest.
    pub validated: Option<bool>,
    /// Its changes from the baseline that the API server forbids, each as it reads after the resource's name.
    pub forbidden_changes: Vec<String>,
    /// For a HelmRender, what became of each key.
    pub audit: Vec<AuditEntry>,
}

impl ResourceStatus {
    /// For a resource that came to no manifest.
    pub fn new(identity: Identity, status: Status, message: &str) -> Self {
        Self {
            identity,
            status,
            message: message.to_owned(),
            validated: None,
            audit: Vec::new(),
            forbidden_changes: Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub(crate) enum Status {
    Healthy,
    Busy,
    Unhealthy,
    Deferred,
}
