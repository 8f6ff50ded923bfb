//! Rules about meaning, as a user meets them. tests/cluster compares their verdicts with a real API server's.

use crate::support::*;

const ADMISSION: &str = "admissionregistration.k8s.io/v1";
const LATER: &str = "{selector: {kind: ConfigMap, name: later, path: data.zone, runtime: true}}";
const FROM_SECRET: &str = "{selector: {kind: Secret, name: keys, path: data.password}}";

/// The CRD of [`app`], with these rules on its spec.
fn crd(rules: &str) -> String {
    let fields = "{zone: {type: string}, low: {type: integer, default: 1}, high: {type: integer}}";
    let spec = format!("{{type: object, properties: {fields},\n    x-kubernetes-validations: [{rules}]}}");
    let version = format!(
        "{{name: v1, served: true, storage: true, schema: {{openAPIV3Schema: {{type: object, properties: {{spec: {spec}}}}}}}}}"
    );
    let spec = format!(
        "spec: {{group: shop.example, scope: Namespaced, names: {{kind: App, plural: apps}}, versions: [{version}]}}"
    );
    object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "name: apps.shop.example", &spec)
}

/// A policy on ConfigMaps and Secrets, and its binding. `spec` and `binding` are the insides of flow maps.
fn policy(operations: &str, spec: &str, binding: &str) -> String {
    let rule =
        format!("{{apiGroups: [''], apiVersions: [v1], operations: [{operations}], resources: [configmaps, secrets]}}");
    let spec = format!("spec: {{matchConstraints: {{resourceRules: [{rule}]}}, {spec}}}");
    let binding = format!("spec: {{policyName: tidy, validationActions: [Deny], {binding}}}");
    object(ADMISSION, "ValidatingAdmissionPolicy", "name: tidy", &spec)
        + &object(ADMISSION, "ValidatingAdmissionPolicyBinding", "name: tidy", &binding)
}

pub fn demands(expression: &str) -> String {
    policy("CREATE, UPDATE", &format!("validations: [{{expression: \"{expression}\"}}]"), "")
}

fn settings(data: &str) -> String {
    core("ConfigMap", "name: settings, namespace: shop", &format!("data: {data}"))
}

fn keys() -> String {
    core("Secret", "name: keys, namespace: shop", &format!("stringData: {{password: {CANARY}}}"))
}

fn deployment(metadata: &str, label: &str, container: &str) -> String {
    let template =
        format!("{{metadata: {{labels: {{a: {label}}}}}, spec: {{containers: [{{name: c, image: i, {container}}}]}}}}");
    let spec = format!("spec:\n  selector: {{matchLabels: {{a: {label}}}}}\n  template: {template}");
    object("apps/v1", "Deployment", &format!("name: till, namespace: shop, {metadata}"), &spec)
}

fn warnings(repo: &Repo) -> String {
    repo.run("render", 0).stderr
}

#[test]
fn a_broken_rule_names_the_field_the_line_and_the_rule() {
    let rule =
        "{rule: self.low <= self.high, fieldPath: .high, messageExpression: \"'raise it to ' + string(self.low)\"}";
    let repo = Repo::with(&[app("name: a", "\n  zone: north\n  high: 0")]);
    repo.bundle("crds", &[crd(rule)]);
    repo.fails(&["App a: `spec.high` breaks a rule of its CRD: raise it to 1", "shop/all.yaml:7", "crds/all.yaml:6"]);
    repo.shop(&[app("name: a", "{zone: north}")]);
    repo.fails(&["`self.low <= self.high` must hold", "there is no field `high`"]);
}

#[test]
fn a_rule_that_cannot_be_read_or_afforded_is_one_warning() {
    let costly = "{rule: 'lists.range(9999).all(a, lists.range(9999).all(b, true))'}";
    let repo = Repo::with(&[crd("{rule: self.zone.shout()}"), app("name: a", "{}"), app("name: b", "{}")]);
    assert_eq!(warnings(&repo).matches("the function `shout` is not known").count(), 1);
    repo.shop(&[crd(costly), app("name: a", "{}")]);
    assert_mentions(&warnings(&repo), &["unchecked-rule", "steps"]);
}

#[test]
fn only_the_rules_that_need_an_unknown_value_are_not_judged() {
    let rules = crd("{rule: \"self.zone == 'north'\"}, {rule: self.low < 5, message: too high}");
    let repo = Repo::with(&[rules.clone(), app("name: a, namespace: shop", &format!("{{zone: {LATER}}}"))]);
    repo.run("render", 0);
    repo.shop(&[rules, app("name: a, namespace: shop", &format!("{{zone: {LATER}, low: 9}}"))]);
    repo.fails(&["too high"]);
}

#[test]
fn no_message_quotes_a_secret() {
    let telling = "messageExpression: \"'it is ' + self.zone\", message: plain words";
    let rules = crd(&format!(
        "{{rule: size(self.zone) < 2, {telling}}}, {{rule: \"{{'a': 1}}[self.zone] == int(self.zone)\"}}"
    ));
    let spec = "validations: [{expression: 'false', messageExpression: object.data.password, message: other words}]";
    let container = format!("volumeMounts: [{{name: {FROM_SECRET}, mountPath: /a}}]");
    let repo = Repo::with(&[
        rules,
        policy("CREATE", spec, ""),
        keys(),
        app("name: a, namespace: shop", &format!("{{zone: {FROM_SECRET}}}")),
        settings(&format!("{{password: {FROM_SECRET}}}")),
        deployment("", "b", &container),
    ]);
    assert_no_leak(&repo.fails(&["plain words", "other words", "no such key", "must be the name of a volume"]));
    assert_no_leak(&repo.report(2).to_string());
}

#[test]
fn a_message_about_a_change_does_not_quote_the_old_secret() {
    let rules =
        crd("{rule: self.zone == oldSelf.zone, messageExpression: \"'it was ' + oldSelf.zone\", message: fixed}");
    let zone = |zone: &str| [rules.clone(), keys(), app("name: a, namespace: shop", &format!("{{zone: {zone}}}"))];
    let repo = Repo::with(&zone("north"));
    repo.run("render", 0);
    repo.shop(&zone("south"));
    assert_mentions(&repo.run("diff", 1).stdout, &["it was north"]);
    repo.shop(&zone(FROM_SECRET));
    repo.run("render", 0);
    repo.shop(&zone("south"));
    let said = warnings(&repo);
    assert_mentions(&said, &["forbidden-change", "fixed"]);
    assert_no_leak(&said);
}

#[test]
fn an_error_points_through_an_overlay_and_into_a_chart() {
    let repo = Repo::with(&[deployment("labels: {parbake.dev/overlay: few}", "b", "")]);
    repo.bundle("overlays", &[overlay("few", "{}", "#@overlay/match missing_ok=True\nreplicas: -1")]);
    repo.fails(&["`spec.replicas` must be at least 0", "overlays/all.yaml:12"]);
    let repo = Repo::with(&[release("values: {}")]);
    repo.chart("site", "", &core("Service", "name: web", "spec:\n  ports:\n    - port: 70000"));
    repo.fails(&["from 1 to 65535", "charts/site/templates/all.yaml"]);
}

#[test]
fn a_repeated_key_is_an_error_only_under_server_side_apply() {
    let twice = "env: [{name: A, value: x}, {name: A, value: z}]";
    let repo = Repo::with(&[deployment("", "b", twice)]);
    assert_mentions(&warnings(&repo), &["duplicate-item", "env[1]"]);
    repo.shop(&[deployment("annotations: {argocd.argoproj.io/sync-options: ServerSideApply=true}", "b", twice)]);
    repo.fails(&["duplicate-item"]);
}

#[test]
fn an_immutable_field_warns_once_and_not_for_a_hook() {
    let repo = Repo::with(&[deployment("", "old", "")]);
    repo.run("render", 0);
    repo.shop(&[deployment("", "new", "")]);
    assert_mentions(&warnings(&repo), &["changes the immutable field spec.selector", "all.yaml:6"]);
    assert!(!warnings(&repo).contains("immutable"));
    repo.shop(&[deployment("annotations: {argocd.argoproj.io/hook: PreSync}", "newer", "")]);
    assert!(!warnings(&repo).contains("immutable"));
}

#[test]
fn what_only_the_cluster_knows_is_not_judged() {
    for expression in [
        "request.userInfo.username == 'robot'",
        "authorizer.group('').resource('pods').check('get').allowed()",
        "namespaceObject.metadata.labels.tier == 'live'",
        "'kustomize.toolkit.fluxcd.io/name' in object.metadata.labels",
        "object.metadata.uid == ''",
    ] {
        Repo::with(&[demands(expression), settings("{}")]).run("render", 0);
    }
    let params =
        "paramKind: {apiVersion: v1, kind: ConfigMap}, validations: [{expression: \"params.data.zone == 'north'\"}]";
    let binding = "paramRef: {name: settings, parameterNotFoundAction: Deny}";
    let repo = Repo::with(&[policy("CREATE", params, binding), keys()]);
    assert_mentions(&warnings(&repo), &["`tidy` is not checked with its params in `shop`"]);
    repo.shop(&[policy("CREATE", params, binding), keys(), settings(&format!("{{zone: {LATER}}}"))]);
    assert!(!warnings(&repo).contains("tidy"));
    let never = "validations: [{expression: 'false'}]";
    repo.shop(&[policy("CREATE", never, "matchResources: {namespaceSelector: {matchLabels: {tier: live}}}"), keys()]);
    assert_mentions(&repo.run("render --stdout", 0).stderr, &["that Namespace's labels are not known"]);
}

#[test]
fn a_policy_tells_a_new_object_from_one_that_exists() {
    let repo = Repo::with(&[settings("{zone: north}")]);
    repo.run("render", 0);
    repo.bundle("platform", &[demands("oldObject == null || object.data.zone == oldObject.data.zone")]);
    repo.shop(&[settings("{zone: south}")]);
    assert_mentions(&warnings(&repo), &["cannot be updated like this under the policy `tidy`"]);
    repo.bundle("platform", &[demands("request.operation == 'UPDATE'")]);
    assert_mentions(&warnings(&repo), &["could not be created again"]);
    repo.shop(&[settings("{zone: south}"), keys()]);
    repo.fails(&["Secret shop/keys: breaks the policy `tidy`"]);
}

#[test]
fn a_policy_of_a_chart_counts_in_a_partial_render() {
    let repo = Repo::with(&[settings("{zone: north}")]);
    repo.chart("site", "", &demands("object.data.zone == 'north'"));
    repo.bundle("platform", &[release("values: {}")]);
    repo.run("render", 0);
    repo.shop(&[settings("\n  other: x\n  zone: south")]);
    assert_mentions(&repo.run("render --bundle shop", 2).stderr, &["breaks the policy `tidy`", "shop/all.yaml:7"]);
}

#[test]
fn a_base_revision_that_breaks_a_rule_can_be_compared_with_its_repair() {
    let repo = Repo::with(&[deployment("", "b", "ports: [{containerPort: 70000}]")]);
    let base = repo.commit();
    repo.shop(&[deployment("", "b", "ports: [{containerPort: 7000}]")]);
    assert_mentions(&repo.run(&format!("diff --base {base}"), 1).stdout, &["70000"]);
}
