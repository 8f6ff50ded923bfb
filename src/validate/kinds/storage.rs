//! Claims, persistent volumes and storage classes.

use super::field::Field;
use super::{labels, scheduling};
use crate::resource::forms::Form;

/// The fields of a PersistentVolume's spec that are not its source.
const SETTINGS: [&str; 9] = [
    "accessModes",
    "capacity",
    "claimRef",
    "mountOptions",
    "nodeAffinity",
    "persistentVolumeReclaimPolicy",
    "storageClassName",
    "volumeAttributesClassName",
    "volumeMode",
];

pub(super) fn claim(root: Field) {
    claim_spec(root.get("spec"));
}

pub(super) fn claim_spec(spec: Field) {
    shared(spec);
    size(spec.get("resources").get("requests").get("storage"));
    labels::selector(spec.get("selector"));
    let source = spec.get("dataSourceRef");
    if source.is_set() {
        source.get("name").require();
        if source.get("kind").require().is_set() && source.get("apiGroup").form(Form::Subdomain).is_unset() {
            source.get("kind").one_of(&["PersistentVolumeClaim"]);
        }
    }
}

/// What a claim and a volume both have.
fn shared(spec: Field) {
    let modes = spec.get("accessModes").require();
    for mode in modes.items() {
        mode.require().one_of(&["ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod"]);
    }
    let is_other = |mode: Field| mode.text().is_some_and(|text| text != "ReadWriteOncePod");
    if modes.items().any(|mode| mode.is("ReadWriteOncePod")) && modes.items().any(is_other) {
        modes.fail("has `ReadWriteOncePod` and another mode", "keep one of the two");
    }
    spec.get("storageClassName").form(Form::Subdomain);
    spec.get("volumeMode").not_empty();
}

fn size(size: Field) {
    if size.require().quantity().is_some_and(|quantity| quantity.nanos <= 0) {
        size.invalid("more than 0", "write a size like `10Gi`");
    }
}

pub(super) fn driver(name: Field) {
    if name.text().is_some_and(|text| text.len() > 63 || !Form::Subdomain.admits(&text.to_lowercase())) {
        name.invalid("the name of a CSI driver", "use a DNS name of up to 63 characters");
    }
}

/// The sources that name a directory.
pub(super) fn path(kind: &str, source: Field) {
    let path = source.get("path");
    match (kind, path.text()) {
        ("nfs", Some(text)) if !text.starts_with('/') => path.invalid("an absolute path", "start it with `/`"),
        ("hostPath" | "local", Some(text)) if text.split('/').any(|part| part == "..") => {
            path.invalid("a path without `..`", "write the path in full");
        }
        _ => {}
    }
}

pub(super) fn persistent_volume(root: Field) {
    let spec = root.get("spec");
    shared(spec);
    size(spec.get("capacity").get("storage"));
    spec.get("capacity")
        .fields()
        .filter(|(name, _)| *name != "storage")
        .for_each(|(_, other)| other.forbid("beside `storage`"));
    let is_source = |name: &str| !SETTINGS.contains(&name);
    spec.at_most_one(is_source);
    let is_there = |field: Field| field.known().is_none_or(|node| !node.is_null());
    if spec.is_set() && !spec.entries().any(|(name, field)| is_source(name) && is_there(field)) {
        spec.fail("has no source", "add one, such as `csi`, `nfs` or `local`");
    }
    spec.fields().for_each(|(kind, source)| path(kind, source));
    driver(spec.get("csi").get("driver"));
    let affinity = spec.get("nodeAffinity");
    if spec.get("local").is_set() {
        spec.get("local").get("path").require();
        affinity.require_when("for a local volume");
    }
    if affinity.is_set() {
        scheduling::node_selector(affinity.get("required").require());
    }
}

pub(super) fn storage_class(root: Field) {
    let provisioner = root.get("provisioner");
    if provisioner.text().is_some_and(|text| !Form::QualifiedName.admits(&text.to_lowercase())) {
        provisioner.invalid("the name of a provisioner", Form::QualifiedName.description().1);
    }
    root.get("reclaimPolicy").one_of(&["Delete", "Retain"]);
    root.get("volumeBindingMode").not_empty();
}
