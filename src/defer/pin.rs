//! Narrows a selector to what it means now, so that a Role can name exactly that.

use super::Need;
use crate::diagnostic::{Code, Diagnostic};
use crate::resource::names::{VCF_GROUP, is_link};
use crate::resource::{Kind, Kinds, Resource, Selector, group_of};

/// The kind that a selector reads.
pub(super) fn kind_of(need: Need, target: &Resource, kinds: &Kinds) -> Result<Kind, Diagnostic> {
    let name = &need.selector.kind;
    let api_version = need.selector.api_version.as_ref().or(need.found.map(|found| &found.api_version));
    let known = match api_version {
        Some(version) => kinds.get(group_of(version), name),
        None => kinds.named(name),
    };
    // VCF's selectors name its kinds without a version.
    let implied = (target.identity.group == VCF_GROUP || target.identity.kind == *name).then_some(&target.api_version);
    match (known, api_version) {
        (Some(known), Some(version)) => Ok(Kind { api_version: version.clone(), ..known.clone() }),
        (Some(known), None) => Ok(known.clone()),
        (None, _) => api_version.or(implied).map(|version| Kind::assumed(version, name)).ok_or_else(|| {
            Diagnostic::error(
                Code::CannotDefer,
                need.selector.origin,
                format!("the API group of `{name}` is unknown, so no Role can name it"),
            )
            .with_hint("add `apiVersion` to the selector")
        }),
    }
}

/// The selector with its version, its namespace where that is not `namespace`, and a Secret's name.
pub(super) fn pinned(need: Need, kind: &Kind, namespace: Option<&str>) -> Selector {
    let mut selector = need.selector.clone();
    selector.api_version = Some(kind.api_version.clone());
    let found_in = need.found.and_then(|found| found.identity.namespace.as_deref());
    let source = selector.namespace.as_deref().or(found_in).or(need.home).filter(|_| kind.namespaced);
    selector.namespace = source.filter(|source| Some(*source) != namespace).map(Into::into);
    // A target loses its overlay labels on the way to the cluster.
    if let Some(found) =
        need.found.filter(|found| found.identity.is_secret() || selector.labels.iter().any(|(key, _)| is_link(key)))
    {
        selector.name = Some(found.identity.name.clone());
        selector.labels.retain(|(key, _)| !is_link(key));
    }
    selector
}
