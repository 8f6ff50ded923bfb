//! Says why a cluster does not serve an API version and kind that look built in.

use crate::diagnostic::{Code, Diagnostic, Origin, closest};
use crate::resource::{BuiltIn, group_of};

const SET_VERSION: &str = "if the cluster has another version, set `kubeVersion` in parbake.yaml";

/// The error for a kind that Kubernetes `1.<release>` no longer or not yet serves.
pub(super) fn out_of_range(known: &BuiltIn, release: u32) -> Option<Diagnostic> {
    let (api_version, kind) = (&known.kind.api_version, &known.kind.kind);
    let (code, cause) = match &known.releases {
        releases if release >= releases.end => {
            (Code::RemovedApi, format!("was removed in Kubernetes 1.{}", releases.end))
        }
        releases if release < releases.start => (Code::UnknownKind, format!("needs Kubernetes 1.{}", releases.start)),
        _ => return None,
    };
    let advice = match version_for(kind, group_of(api_version), release) {
        Some(other) => format!("use `{other}`"),
        None => "no other version has this kind".to_owned(),
    };
    let message = format!("`{api_version}` {kind} {cause}, and the environment has 1.{release}; {advice}");
    Some(
        Diagnostic::error(code, Origin::NONE, message)
            .with_hint(format!("fields may differ between versions; {SET_VERSION}")),
    )
}

/// The error for a kind that is not in the table, if its group is Kubernetes' own and the table lists all of it.
pub(super) fn misspelt(api_version: &str, kind: &str, release: u32) -> Option<Diagnostic> {
    let group = group_of(api_version);
    let in_group = || BuiltIn::all().iter().map(|known| &known.kind).filter(|known| known.group() == group);
    let is_trial = api_version.contains("alpha") || api_version.contains("beta");
    let is_sure = release == BuiltIn::release() || (release < BuiltIn::release() && !is_trial);
    // The group of a CRD has a dot, and may be one of Kubernetes' own.
    let is_built_in = match group.contains('.') {
        true => closest(kind, in_group().map(|known| known.kind.as_str())).is_some(),
        false => in_group().next().is_some() || version_for(kind, group, release).is_some(),
    };
    if !is_sure || !is_built_in {
        return None;
    }
    let advice = match (version_for(kind, group, release), closest(kind, in_group().map(|known| known.kind.as_str()))) {
        (Some(other), _) => format!("did you mean `apiVersion: {other}`?"),
        (None, Some(near)) => format!("did you mean `{near}`?"),
        (None, None) => "check `apiVersion` and `kind`".to_owned(),
    };
    let message = format!("Kubernetes 1.{release} has no kind {kind} in `{api_version}`");
    Some(Diagnostic::error(Code::UnknownKind, Origin::NONE, message).with_hint(format!("{advice}\n{SET_VERSION}")))
}

/// The version in which `kind` is served, in `group` if possible.
fn version_for(kind: &str, group: &str, release: u32) -> Option<&'static str> {
    let served = BuiltIn::all().iter().filter(|known| known.kind.kind == kind && known.releases.contains(&release));
    served.min_by_key(|known| known.kind.group() != group).map(|known| known.kind.api_version.as_str())
}
