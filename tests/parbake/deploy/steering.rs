//! What tells Argo CD, Flux or Helm how to handle an object keeps its effect.

use crate::support::*;

const RUNTIME: &str = "{selector: {kind: Secret, name: login, path: data.password, runtime: true}}";
const OPTIONS: &str = "argocd.argoproj.io/sync-options";
const PRUNE: &str = "kustomize.toolkit.fluxcd.io/prune";

#[test]
fn helms_keep_stops_pruning_unless_the_object_says_otherwise() {
    let kept = |name: &str, more: &str| {
        app(&format!("name: {name}, annotations: {{helm.sh/resource-policy: keep, {more}}}"), "{}")
    };
    let chosen = format!("{OPTIONS}: Prune=confirm, {PRUNE}: enabled");
    let rendered = Repo::with(&[kept("a", &format!("{OPTIONS}: Replace=true")), kept("b", &chosen)]).render("");
    let said = |name| [OPTIONS, PRUNE].map(|key| rendered.get("App", name)["metadata"]["annotations"][key].clone());
    assert_eq!(said("a"), ["Replace=true,Prune=false", "disabled"]);
    assert_eq!(said("b"), ["Prune=confirm", "enabled"]);
}

#[test]
fn all_that_stands_for_a_deferred_object_is_handled_like_it() {
    let metadata = "name: a, namespace: store, \
        labels: {parbake.dev/overlay: o, kustomize.toolkit.fluxcd.io/substitute: disabled, team: till}, \
        annotations: {helm.sh/resource-policy: keep, kustomize.toolkit.fluxcd.io/ssa: Merge, \
                      argocd.argoproj.io/compare-options: IgnoreExtraneous}";
    let rendered = Repo::with(&[app(metadata, &format!("{{v: {RUNTIME}}}")), overlay("o", "{}", "v: 2")]).render("");
    assert_eq!(rendered.0.len(), 5);
    for metadata in rendered.0.iter().map(|object| &object["metadata"]) {
        let keys = [OPTIONS, PRUNE, "kustomize.toolkit.fluxcd.io/ssa", "argocd.argoproj.io/compare-options"];
        assert_eq!(
            keys.map(|key| metadata["annotations"][key].clone()),
            ["Prune=false", "disabled", "Merge", "IgnoreExtraneous"]
        );
        assert_eq!(metadata["labels"]["kustomize.toolkit.fluxcd.io/substitute"], "disabled");
        assert_eq!(metadata["labels"]["team"], Value::Null);
    }
}

#[test]
fn a_shared_overlay_comes_with_its_earliest_target_and_is_protected_with_any() {
    let target = |name: &str, annotations: &str| {
        app(&format!("name: {name}, labels: {{parbake.dev/overlay: o}}, annotations: {{{annotations}}}"), "{v: 1}")
    };
    let rendered = Repo::with(&[
        target("late", &format!("{PRUNE}: disabled, {OPTIONS}: Delete=false")),
        target("early", "argocd.argoproj.io/sync-wave: '-1'"),
        overlay("o", &format!("{{v: {RUNTIME}}}"), "v: #@ data.values.v"),
    ])
    .render("");
    let copy = rendered.get("Overlay", "o");
    assert_eq!(copy["spec"]["serviceAccountName"], "parbake-app-early");
    let annotations = json!({"argocd.argoproj.io/sync-wave": "-1", PRUNE: "disabled", OPTIONS: "Delete=false"});
    assert_eq!(copy["metadata"]["annotations"], annotations);
}

#[test]
fn a_hook_that_runs_before_what_it_reads_gets_a_warning() {
    let warns = |hook: &str, volume: &str| {
        let pod =
            format!("{{restartPolicy: Never, containers: [{{name: a, image: a}}], volumes: [{{name: v, {volume}}}]}}");
        let metadata = format!("name: migrate, namespace: store, annotations: {{{hook}}}");
        let job = object("batch/v1", "Job", &metadata, &format!("spec: {{template: {{spec: {pod}}}}}"));
        let secret = core("Secret", "name: db, namespace: store", &format!("stringData: {{a: {RUNTIME}}}"));
        Repo::with(&[job, secret]).run("render", 0).stderr.contains("early-hook")
    };
    assert!(warns("helm.sh/hook: pre-upgrade", "secret: {secretName: db}"));
    assert!(warns("argocd.argoproj.io/hook: PreSync", "projected: {sources: [{secret: {name: db}}]}"));
    assert!(!warns("helm.sh/hook: pre-upgrade, argocd.argoproj.io/hook: Sync", "secret: {secretName: db}"));
    assert!(!warns("helm.sh/hook: pre-upgrade", "secret: {secretName: db, optional: true}"));
    assert!(!warns("helm.sh/hook: pre-upgrade", "configMap: {name: db}"));
}
