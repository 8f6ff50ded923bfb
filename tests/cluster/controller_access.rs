//! What the controller may not do: exceed a ServiceAccount's rights, or write over what is somebody else's.

use crate::controller_support::{Cluster, SOURCE, copy};
use crate::support::{CANARY, Value, core, json, object, overlay};

#[test]
fn it_reads_and_writes_only_what_the_service_account_may() {
    let Some(cluster) = Cluster::shared() else { return };
    let here = cluster.namespace("access");
    here.set_source("allowed");
    here.apply(&core("Secret", "name: private", &format!("stringData: {{value: {CANARY}}}")));
    let rendered = here.render(&[copy("name: copy")]);
    let wrapper = |target: &str, source: &str| {
        let data = SOURCE.replace("source", source);
        let resource = format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{{target}}}, data: {{value: {data}}}}}");
        let spec = format!("spec: {{serviceAccountName: parbake-configmap-copy, resource: {resource}}}");
        here.apply(&object("parbake.dev/v1alpha1", "RuntimeResource", "name: configmap-copy", &spec));
    };
    let fails = |words| here.until_status("runtimeresources/configmap-copy", "Unhealthy", words);
    here.apply(&rendered);
    here.until_field("configmaps/copy", "/data/value", "allowed");

    wrapper("name: copy", "private");
    fails("ServiceAccount parbake-configmap-copy cannot get Secret access/private: Forbidden");
    here.kubectl("create role look --verb=get --resource=configmaps");
    here.kubectl("create rolebinding look --role=look --serviceaccount=access:parbake-configmap-copy");
    wrapper("name: other", "source");
    fails("cannot apply ConfigMap access/other: Forbidden");
    assert_eq!(here.get("configmaps/other"), Value::Null);
    wrapper("name: copy, namespace: default", "source");
    fails("not in the namespace of its RuntimeResource");
    wrapper("name: '..'", "source");
    fails("not a valid name");

    here.apply(&rendered);
    here.until_status("runtimeresources/configmap-copy", "Healthy", "");
    here.kubectl("annotate serviceaccount parbake-configmap-copy parbake.dev/allow-impersonation-");
    here.set_source("changed");
    fails("has not opted in");
    assert_eq!(here.get("configmaps/copy")["data"], json!({"value": "allowed"}));
    cluster.assert_silent_on(CANARY);
}

#[test]
fn it_never_overwrites_a_secret_that_is_not_its_own() {
    let Some(cluster) = Cluster::shared() else { return };
    let here = cluster.namespace("foreign");
    let names = ["taken", "wiring", "configmap-copy-runtime-spec"];
    here.apply(&names.map(|name| core("Secret", &format!("name: {name}"), "stringData: {value: theirs}")).concat());
    let secrets = || names.map(|name| here.get(&format!("secrets/{name}")));
    let before = secrets();
    here.set_source("ours");
    here.deploy(&[
        core("Secret", "name: taken", &format!("stringData: {{value: {SOURCE}}}")),
        copy("name: copy"),
        overlay("wiring", &format!("{{it: {SOURCE}}}"), "data: {}"),
        core("ConfigMap", "name: wired, labels: {parbake.dev/overlay: wiring}", "data: {}"),
    ]);
    for object in ["runtimeresources/secret-taken", "overlays/wiring", "runtimeresources/configmap-copy"] {
        here.until_status(object, "Unhealthy", "exists and was not written for this object");
    }
    assert_eq!(secrets(), before);
}

/// The controller's creations rely on this, since a Role that names objects does not allow a POST.
#[test]
fn an_apply_with_an_impossible_version_only_creates() {
    let Some(cluster) = Cluster::shared() else { return };
    let here = cluster.namespace("create-only");
    let secret = |value| core("Secret", "name: once, resourceVersion: '1'", &format!("stringData: {{value: {value}}}"));
    here.apply(&secret("first"));
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, secret("second")).unwrap();
    let mut again = std::process::Command::new("kubectl");
    again.env("KUBECONFIG", cluster.server.kubeconfig()).env("HOME", cluster.server.kubeconfig().parent().unwrap());
    again
        .args(["apply", "--server-side", "--force-conflicts", "--namespace=create-only", "--filename"])
        .arg(file.path());
    crate::support::Run::of(&mut again, 1);
    assert_eq!(here.secret("once", "value"), "first");
}
