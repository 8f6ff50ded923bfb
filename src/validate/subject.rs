//! One object to check.

use crate::resource::Resource;
use crate::yaml::Node;

pub(crate) struct Subject<'a> {
    pub resource: &'a Resource,
    /// Its runtime-only parts are not known yet.
    pub manifest: &'a Node,
    /// Whether the controller applies it.
    pub is_deferred: bool,
    /// It was accepted before, and must render so that its repair can be compared with it. Only its shape is checked.
    pub is_as_deployed: bool,
    /// Called at most once, and only if a rule asks.
    pub before: &'a dyn Fn() -> Before,
}

/// What the baseline has of an object.
pub(crate) enum Before {
    Nothing,
    Same,
    /// With its secrets and runtime-only parts marked.
    Other(Node),
}
