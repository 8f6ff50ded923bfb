//! Finds what the baseline has of an object, for the rules about change.

use crate::resource::names::OWN_GROUP;
use crate::resource::{Identity, find_references, identity_of, secret, visit_texts};
use crate::units::Previous;
use crate::validate::Before;
use crate::yaml::{Exposure, Node};

/// `text` is the object's new file, unless it is Deferred.
pub(super) fn before(previous: &Previous, identity: &Identity, text: Option<&str>) -> Before {
    if text.is_some_and(|text| previous.has_text(identity, text)) {
        return Before::Same;
    }
    let mut copies = previous.copies(identity);
    for stored in previous.made_for(identity) {
        let wrapped =
            previous.objects_in(stored.unit, stored.name).into_iter().filter_map(|wrapper| unwrapped(&wrapper));
        copies.extend(wrapped.filter(|object| identity_of(object) == *identity).map(|object| (*stored, object)));
    }
    match <[_; 1]>::try_from(copies) {
        Ok([(stored, mut object)]) => {
            secret::mark_ciphertexts(&mut object);
            if identity.is_secret() || !stored.record.secret.is_empty() {
                object.exposure = object.exposure.max(Exposure::Secret);
            }
            Before::Other(object)
        }
        // Of several copies, as after a merge conflict, any may be the one in the cluster.
        Err(copies) => {
            if copies.is_empty() {
                Before::Nothing
            } else {
                Before::Same
            }
        }
    }
}

/// The manifest in a RuntimeResource, in which what the controller fills in is marked.
fn unwrapped(wrapper: &Node) -> Option<Node> {
    let spec = wrapper.get("spec").filter(|_| identity_of(wrapper).is(OWN_GROUP, "RuntimeResource"))?;
    let mut object = spec.get("resource")?.clone();
    let identity = identity_of(&object);
    for reference in find_references(&object, &identity, &mut Vec::new()) {
        reference.field_in(&mut object)?.exposure = Exposure::RuntimeOnly;
    }
    let tokens = spec.get("tokens").and_then(Node::as_map);
    visit_texts(&mut object, &identity, &mut |text, exposure| {
        if tokens.is_some_and(|tokens| tokens.keys().any(|token| text.contains(token))) {
            *exposure = Exposure::RuntimeOnly;
        }
        None
    });
    if spec.get("overlayName").is_some() {
        object.exposure = Exposure::RuntimeOnly;
    }
    Some(object)
}
