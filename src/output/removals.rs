//! Removals that take other objects or data with them: Namespaces, volumes and CRDs.

use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::render::Rendering;
use crate::resource::names::{CRD_GROUP, OWN_GROUP};
use crate::resource::{Identity, identity_of};
use crate::units::{Baseline, File, Status, UnitId, parse_stored};
use crate::yaml::Node;

/// Group, kind, and what is lost with an object of it.
const LOSSES: &[(&str, &str, &str)] = &[
    ("", "Namespace", "everything in it"),
    ("", "PersistentVolume", "possibly its data"),
    ("", "PersistentVolumeClaim", "possibly its data"),
    (CRD_GROUP, "CustomResourceDefinition", "every object of its kind"),
];

/// A warning for each such object that writing the usable units of `rendering` takes out of `baseline`.
///
/// Call it before writing: it reads the files that are about to go.
pub(crate) fn removal_warnings(baseline: &Baseline, rendering: &Rendering) -> Vec<Diagnostic> {
    let usable = rendering.usable_units().map(|unit| (&unit.id, &unit.files[..]));
    let units: Vec<_> = usable.chain(rendering.stale.iter().map(|id| (id, &[][..]))).collect();
    let removals = Removals::new(rendering);
    let warnings_of = |(unit, files): &(&UnitId, &[File])| {
        let objects = replaced_objects(baseline, unit, files);
        let mut messages: Vec<_> = objects
            .iter()
            .filter_map(|object| Some(format!("{unit}: {} {}", identity_of(object), removals.effect(unit, object)?)))
            .collect();
        // Both sides of a merge conflict may hold the object.
        messages.dedup();
        messages.into_iter().map(|message| {
            Diagnostic::warning(Code::RiskyRemoval, Origin::NONE, message)
                .with_hint("if that is not meant, restore its source and render again before this is deployed")
        })
    };
    units.par_iter().flat_map_iter(warnings_of).collect()
}

/// The stored objects of those files of a unit that could lose one of the kinds in [`LOSSES`].
fn replaced_objects(baseline: &Baseline, unit: &UnitId, files: &[File]) -> Vec<Node> {
    let Some(records) = baseline.units().get(unit) else { return Vec::new() };
    let kept: FxHashMap<&str, &File> = files.iter().map(|file| (file.name.as_str(), file)).collect();
    // A file is named after its object. Only a SOPS file holds several, and so can stay while one of them goes.
    let may_be_sops = |file: &File| file.name.starts_with("secret_") || file.text.contains("ENC[");
    let replaced = records.keys().filter_map(|name| match kept.get(name.as_str()) {
        None => baseline.read(unit, name),
        Some(file) if may_be_sops(file) => baseline.read(unit, name).filter(|text| *text != file.text),
        Some(_) => None,
    });
    let relevant = replaced.filter(|text| LOSSES.iter().any(|(_, kind, _)| text.contains(kind)));
    relevant.flat_map(|text| parse_stored(&text)).collect()
}

/// Says what it means that an object of the baseline is no longer in its file.
pub(super) struct Removals<'r> {
    rendering: &'r Rendering,
    /// By environment and identity, the bundles that render such an object now.
    bundles: OnceLock<FxHashMap<(&'r str, &'r Identity), Vec<&'r str>>>,
}

impl<'r> Removals<'r> {
    pub fn new(rendering: &'r Rendering) -> Self {
        Self { rendering, bundles: OnceLock::new() }
    }

    /// The rest of a sentence that starts with the object. `None` if nothing else is lost, or its unit still has it.
    pub fn effect(&self, unit: &UnitId, object: &Node) -> Option<String> {
        let is_wrapper = identity_of(object).is(OWN_GROUP, "RuntimeResource");
        let identity = identity_of(if is_wrapper { object.at(&["spec", "resource"])? } else { object });
        let loss = loss_of(&identity)?;
        let bundles = self.bundles.get_or_init(|| bundles_by_object(self.rendering));
        let bundles = bundles.get(&(unit.environment.as_str(), &identity)).map_or(&[][..], Vec::as_slice);
        if bundles.contains(&unit.bundle.as_str()) {
            return None;
        }
        Some(match (bundles.first(), is_wrapper) {
            (Some(bundle), false) => format!(
                "moves to the bundle {bundle}; if its old application prunes first, it is deleted, and with it {loss}"
            ),
            (None, false) => format!("is deleted, and with it {loss}"),
            (Some(bundle), true) => format!("is deleted here, and its {identity} moves to the bundle {bundle}"),
            (None, true) => format!("is deleted, which removes {identity}; the controller leaves its data behind"),
        })
    }
}

fn loss_of(identity: &Identity) -> Option<&'static str> {
    LOSSES.iter().find(|(group, kind, _)| identity.is(group, kind)).map(|(_, _, loss)| *loss)
}

fn bundles_by_object(rendering: &Rendering) -> FxHashMap<(&str, &Identity), Vec<&str>> {
    let mut bundles = FxHashMap::<_, Vec<_>>::default();
    for unit in rendering.usable_units() {
        let written = unit.statuses.iter().filter(|found| matches!(found.status, Status::Healthy | Status::Deferred));
        for resource in written.filter(|resource| loss_of(&resource.identity).is_some()) {
            bundles.entry((unit.id.environment.as_str(), &resource.identity)).or_default().push(&*unit.id.bundle);
        }
    }
    bundles
}
