//! `deferTo: vcf`: leaves a VCF resource and its Overlay to VCF's own controller.

use super::Deferral;
use crate::diagnostic::{Checked, Code, Diagnostic};
use crate::resource::names::{OVERLAY_LABEL, VCF_GROUP};
use crate::yaml::Node;

/// The target, then its Overlay.
pub(crate) fn as_authored(deferral: &Deferral, warnings: &mut Vec<Diagnostic>) -> Checked<Vec<Node>> {
    let mut objects = vec![deferral.target.node.clone()];
    let Some(overlay) = &deferral.overlay else { return Ok(objects) };
    let vcf_label = OVERLAY_LABEL[1];
    let is_linked = [deferral.target, overlay.authored].iter().all(|resource| resource.label(vcf_label).is_some());
    if overlay.authored.identity.group != VCF_GROUP || !is_linked {
        let message =
            format!("{} is left to VCF's controller, which would not find this Overlay", deferral.target.identity);
        let hint =
            format!("give the Overlay `apiVersion: {VCF_GROUP}/v2`, and link the two with the label `{vcf_label}`");
        return Err(Diagnostic::error(Code::CannotDefer, overlay.authored.origin(), message).with_hint(hint).into());
    }
    warnings.extend(overlay.patches.iter().map(|patch| {
        Diagnostic::warning(
            Code::VcfPatch,
            patch.selector.origin,
            "ytt rejects `selector` and `patch`, so VCF's controller may too",
        )
        .with_hint("write the patch as ordinary overlay keys, or use `deferTo: parbake`")
    }));
    objects.push(overlay.authored.node.clone());
    Ok(objects)
}
