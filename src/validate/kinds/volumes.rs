//! The volumes of a Pod.

use super::containers::lacks_claim;
use super::field::{Field, distinct};
use super::{environment, resources, storage};
use crate::resource::forms::Form;

/// `claims` are a StatefulSet's claim templates.
pub(super) fn check(volumes: Field, claims: Option<Field>) {
    // A claim template replaces the volume with its name.
    let is_kept = |name: &str| claims.is_none_or(|claims| lacks_claim(claims, name));
    let kept = volumes.items().filter(|volume| claims.is_none() || volume.get("name").text().is_some_and(is_kept));
    for volume in kept.clone() {
        volume.at_most_one(|name| name != "name");
        for (name, field) in volume.fields() {
            match name {
                "name" => _ = field.form(Form::DnsLabel),
                _ => source(name, field),
            }
        }
    }
    distinct(kept.map(|volume| volume.get("name")).filter_map(|name| Some((name.text()?, name))));
}

fn source(kind: &str, source: Field) {
    match kind {
        "configMap" | "secret" => {
            source.get(if kind == "secret" { "secretName" } else { "name" }).require();
            mode(source.get("defaultMode"));
            source.get("items").items().for_each(file);
        }
        "downwardAPI" => {
            mode(source.get("defaultMode"));
            source.get("items").items().for_each(pod_file);
        }
        "projected" => projected(source),
        "emptyDir" => _ = resources::amount(source.get("sizeLimit")),
        "ephemeral" => storage::claim_spec(source.get("volumeClaimTemplate").require().get("spec")),
        "csi" => {
            storage::driver(source.get("driver"));
            let secret = source.get("nodePublishSecretRef");
            if secret.is_set() {
                secret.get("name").require().form(Form::Subdomain);
            }
        }
        _ => storage::path(kind, source),
    }
}

fn mode(mode: Field) {
    if mode.int().is_some_and(|bits| !(0..=0o777).contains(&bits)) {
        mode.invalid("a file mode from 0 to 0777", "write an octal mode with a leading zero, like `0644`");
    }
}

fn file(file: Field) {
    let path = file.get("path").form(Form::RelativePath);
    if path.text().is_some_and(|text| text.starts_with("..") && Form::RelativePath.admits(text)) {
        path.fail("must not start with `..`", "choose another file name");
    }
    mode(file.get("mode"));
}

fn pod_file(item: Field) {
    file(item);
    item.exactly_one(&["fieldRef", "resourceFieldRef"]);
    environment::pod_field(item.get("fieldRef"), true);
    let resource = item.get("resourceFieldRef");
    if resource.is_set() {
        resource.get("containerName").require_when("in a volume");
        environment::resource_field(resource);
    }
}

fn projected(volume: Field) {
    mode(volume.get("defaultMode"));
    let sources = volume.get("sources").items();
    sources.clone().for_each(|source| source.at_most_one(|_| true));
    for (kind, source) in sources.clone().flat_map(Field::fields) {
        match kind {
            "configMap" | "secret" => {
                source.get("name").require();
                source.get("items").items().for_each(file);
            }
            "downwardAPI" => source.get("items").items().for_each(pod_file),
            "serviceAccountToken" => {
                file(source);
                source.get("expirationSeconds").range(600..=1 << 32);
            }
            _ => {}
        }
    }
    let paths = sources.flat_map(Field::fields).flat_map(|(_, source)| source.get("items").items());
    distinct(paths.map(|item| item.get("path")).filter_map(|path| Some((path.text()?, path))));
}
