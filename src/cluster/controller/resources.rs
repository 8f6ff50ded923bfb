//! Turns objects from the API server into the resources that a render works with.

use serde_json::Value as Json;

use crate::resource::{Resource, identity_of};
use crate::yaml::{self, Node};

/// An object from the API server, with its status in place.
pub(super) fn resource_from(object: &Json) -> Resource {
    resource_of(yaml::from_json(object))
}

pub(super) fn resource_of(node: Node) -> Resource {
    let api_version = node.str_at(&["apiVersion"]).unwrap_or_default().into();
    Resource {
        identity: identity_of(&node),
        api_version,
        node,
        status: None,
        sops_file: None,
        made_by: None,
        revisions: None,
        template_run: None,
        has_made_up_name: false,
        adoption: Default::default(),
        is_changed_by_component: false,
    }
}
