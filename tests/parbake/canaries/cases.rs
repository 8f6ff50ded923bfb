//! The ways in which a password enters, and what is then made of it.

use super::{Case, assert_hidden};
use crate::argocd::{URL, application, set, source};
use crate::flux::{config, helm_release, kustomization};
use crate::support::*;

/// A release with one of these names runs that action on the password `$w`, and fails with that phrase.
const FAILURES: [(&str, &str, &str); 9] = [
    ("fail", "{{ fail (print `too weak: ` (upper $w)) }}", "too weak"),
    ("required", "{{ required (print `not with ` (b64enc $w)) .Values.none }}", "not with"),
    ("pattern", "{{ mustRegexMatch (print `(` $w) `a` }}", "all.yaml"),
    ("include", "{{ include $w . }}", "all.yaml"),
    ("tpl", "{{ tpl (print `{` `{ ` $w ` }` `}`) . }}", "all.yaml"),
    ("syntax", "data: *{{ $w }}", "all.yaml"),
    ("type", "immutable: {{ upper $w }}", "immutable"),
    ("field", "{{ $w }}: 1", "all.yaml"),
    ("key", "data: {'{{ $w }} ': a}", "all.yaml"),
];
const MADE: &str = "data: {plain: '{{ $w }}', upper: 'a {{ upper $w }}', coded: '{{ b64enc $w }}', open: in-sight}";

fn bundles(name: &str) -> Case {
    Case::new(name, "bundles: [bundles/*]\nenvironments: [{name: live, helm: 4, resources: [facts]}]")
        .file("facts/.keep", "")
}

fn flux(name: &str) -> Case {
    let deploy = format!("deploy: {{with: flux, repository: '{URL}'}}");
    let url = format!("spec: {{interval: 1h, url: '{URL}', ref: {{branch: main}}}}");
    let own = object("source.toolkit.fluxcd.io/v1", "GitRepository", "name: flux-system, namespace: flux-system", &url);
    Case::new(name, &format!("environments: [{{name: live, helm: 4, flux: cluster, {deploy}}}]"))
        .file("cluster/source.yaml", own)
}

fn argocd(name: &str) -> Case {
    let environment = format!("name: live, helm: 4, argocd: cluster, deploy: {{with: argocd, repository: '{URL}'}}");
    Case::new(name, &format!("sources: [{{url: '{URL}', path: .}}]\nenvironments: [{{{environment}}}]"))
}

fn secret(namespace: &str, data: &str) -> String {
    core("Secret", &format!("name: keys, namespace: {namespace}"), data)
}

/// The chart `site`, in which `$w` is what `read` gives.
fn with_chart(case: Case, read: &str, body: &str) -> Case {
    let made = core("ConfigMap", "name: '{{ .Release.Name }}'", body);
    case.file("charts/site/Chart.yaml", "{apiVersion: v2, name: site, version: 1.0.0}")
        .file("charts/site/templates/all.yaml", format!("{{{{ $w := {read} }}}}\n{made}"))
}

/// A chart that succeeds, one that fails in each way, and one with a schema. `project` has a release of each name.
fn through_charts(project: impl Fn(&[&str]) -> Case, key: &str, release: &'static str) {
    let (read, subjects) = (format!(".Values.{key}"), ["ConfigMap/web", "ConfigMap/web data.upper", release]);
    let body = FAILURES.map(|(name, action, _)| format!("{{{{ if eq .Release.Name `{name}` }}}}{action}{{{{ end }}}}"));
    let rules = json!({"pattern": "^a$", "enum": ["a"], "format": "ipv4", "maxLength": 3, "not": {"type": "string"}});
    assert_hidden(vec![
        with_chart(project(&["web"]), &read, MADE).explains(&subjects).says(&["in-sight", "(hidden)"]),
        with_chart(project(&FAILURES.map(|(name, ..)| name)), &read, &body.concat())
            .explains(&["ConfigMap/type"])
            .fails(&FAILURES.map(|(.., phrase)| phrase)),
        with_chart(project(&["web"]), &read, MADE)
            .file("charts/site/values.schema.json", json!({"properties": {key: rules}}).to_string())
            .explains(&[release])
            .fails(&["must be"]),
    ]);
}

fn each(names: &[&str], release: impl Fn(&str) -> String) -> String {
    names.iter().map(|name| release(name)).collect()
}

fn helm_renders(names: &[&str], spec: &str) -> String {
    each(names, |name| release(spec).replace("demo", name))
}

fn helm_releases(names: &[&str], spec: &str) -> String {
    each(names, |name| helm_release(spec).replace("name: web", &format!("name: {name}")))
}

#[test]
fn a_value_of_a_helm_render() {
    let project = |names: &[&str]| {
        bundles("values").file("bundles/shop/all.yaml", helm_renders(names, "values: {password: '@WORD@'}"))
    };
    through_charts(project, "password", "HelmRender/web password");
}

#[test]
fn a_secret_that_a_helm_render_selects() {
    let spec = "runtime: {word: {selector: {kind: Secret, name: keys, path: data.word}}}";
    let project = |names: &[&str]| {
        bundles("selector")
            .file("bundles/shop/all.yaml", helm_renders(names, spec) + &secret("edge", "data: {word: '@BASE64@'}"))
    };
    through_charts(project, "word", "HelmRender/web");
}

#[test]
fn a_value_of_a_kustomizations_chart() {
    let project = |names: &[&str]| {
        let entry =
            |name: &str| format!("- {{name: site, releaseName: {name}, valuesInline: {{password: '@WORD@'}}}}\n");
        let text = format!("helmGlobals: {{chartHome: ../../charts}}\nhelmCharts:\n{}", each(names, entry));
        bundles("helmCharts").file("bundles/shop/kustomization.yaml", text).file("charts/site/values.yaml", "{}")
    };
    // A build ends at the first chart that fails.
    let case = |name: &str, body: &str| with_chart(project(&[name]), ".Values.password", body);
    let failures = FAILURES.iter().map(|(name, action, phrase)| case(name, action).fails(&[phrase]));
    let made = case("web", MADE).explains(&["ConfigMap/web data.upper"]).says(&["in-sight"]);
    assert_hidden(failures.step_by(2).chain([made]).collect());
}

#[test]
fn a_secret_under_values_from() {
    let project = |names: &[&str]| {
        let releases = helm_releases(names, "valuesFrom: [{kind: Secret, name: keys}]");
        flux("valuesFrom")
            .file("cluster/all.yaml", releases + &secret("shop", "stringData: {values.yaml: 'word: @WORD@'}"))
    };
    through_charts(project, "word", "HelmRelease/web word");
}

#[test]
fn a_parameter_of_an_application() {
    let project = |names: &[&str]| {
        let options = "helm: {parameters: [{name: db.password, value: '@WORD@'}, {name: token, value: '@WORD@'}]}";
        argocd("parameters").file("cluster/all.yaml", each(names, |name| application(name, "charts/site", options)))
    };
    through_charts(project, "token", "Application/web");
}

#[test]
fn what_a_chart_looks_up_or_generates() {
    let found = "(lookup `v1` `Secret` `edge` `keys`).data.word | b64dec";
    let looks_up = |body: &str| {
        let case = bundles("lookup").file("facts/all.yaml", secret("edge", "data: {word: '@BASE64@'}"));
        with_chart(case.file("bundles/shop/all.yaml", helm_renders(&["web"], "lookup: true")), found, body)
    };
    let generates = |body: &str| {
        let releases = helm_renders(&["web"], "unstable: generate, values: {password: '@WORD@'}");
        with_chart(bundles("generate").file("bundles/shop/all.yaml", releases), ".Values.password", body)
    };
    let subjects = ["ConfigMap/web", "ConfigMap/web data.a", "HelmRender/web"];
    let cases = [
        looks_up("data: {a: '{{ $w }}'}").says(&["RuntimeResource"]),
        looks_up("{{ fail $w }}").fails(&["all.yaml"]),
        generates("data: {a: '{{ upper $w }}-{{ randAlphaNum 20 }}', b: '{{ upper $w }}'}").says(&["RuntimeResource"]),
        generates("data: {a: '{{ $w }}{{ randAlphaNum 20 | sha256sum }}'}").fails(&["all.yaml"]),
    ];
    assert_hidden(cases.map(|case| case.explains(&subjects)).into());
}

#[test]
fn a_kustomization() {
    let built = |name: &str, text: &str| {
        let resources =
            config("shop", "web", "{a: b, json: '{\"a\": \"b\"}'}") + &secret("shop", "stringData: {word: '@WORD@'}");
        bundles(name)
            .file("bundles/shop/kustomization.yaml", format!("resources: [all.yaml]\n{text}\n"))
            .file("bundles/shop/all.yaml", resources)
    };
    let generator = |name: &str, fields: &str| built(name, &format!("secretGenerator: [{{name: made, {fields}}}]"));
    let patch = |name: &str, patch: &str| {
        built(name, &format!("patches:\n- target:\n    name: keys\n  patch: |\n    {}", patch.replace('\n', "\n    ")))
    };
    let copy = |target: &str| {
        format!(
            "replacements:\n- source: {{name: keys, fieldPath: stringData.word}}\n  targets: [{{select: {{name: web}}, {target}}}]"
        )
    };
    let variable = "vars: [{name: W, objref: {apiVersion: v1, kind: Secret, name: keys}, fieldref: {fieldPath: stringData.word}}]\n\
                    commonAnnotations: {note: 'is $(W)'}";
    assert_hidden(vec![
        generator(
            "generator",
            "literals: ['a=@WORD@'], envs: [keys.env], files: [c], options: {disableNameSuffixHash: true}",
        )
        .file("bundles/shop/keys.env", "B=@WORD@\n")
        .file("bundles/shop/c", "@WORD@")
        .explains(&["Secret/made", "Secret/made data.B"]),
        generator("literal without a key", "literals: ['@WORD@']").fails(&["kustomization.yaml"]),
        generator("literal with a colon", "literals: ['a: @WORD@==']").fails(&[]),
        generator("literal as a map", "literals: [a: '@WORD@']").fails(&["kustomization.yaml"]),
        generator("literal twice", "literals: ['a=@WORD@', 'a=@WORD@']").fails(&["kustomization.yaml"]),
        generator("env file", "envs: [keys.env]").file("bundles/shop/keys.env", "A: @WORD@\n").fails(&[]),
        generator("broken env line", "envs: [keys.env]").file("bundles/shop/keys.env", "A=a\n@WORD@\n"),
        patch("patch", "- {op: add, path: /stringData/more, value: '@WORD@'}")
            .explains(&["Secret/keys stringData.more"]),
        patch("failed test", "- {op: test, path: /stringData/word, value: 'x@WORD@'}").fails(&["kustomization.yaml"]),
        patch("failed patch", "- {op: replace, path: /data/a/b, value: '@BASE64@'}").fails(&["kustomization.yaml"]),
        built("patch file", "patches: [{path: patch.yaml, target: {name: keys}}]")
            .file("bundles/shop/patch.yaml", "- {op: replace, path: /data/a/b, value: '@WORD@'}")
            .fails(&["patch.yaml"]),
        built("replacement", &copy("fieldPaths: [data.a, data.json.a], options: {delimiter: '-', index: 1}"))
            .explains(&["ConfigMap/web", "ConfigMap/web data.a"]),
        built("replacement of a type", &copy("fieldPaths: [immutable], options: {create: true}")).fails(&["immutable"]),
        built(
            "part of a replacement",
            &copy("fieldPaths: [data.a]").replace("word}", "word, options: {delimiter: '-', index: 0}}"),
        )
        .explains(&["ConfigMap/web data.a"]),
        built(
            "missing part",
            &copy("fieldPaths: [data.a]").replace("word}", "word, options: {delimiter: '-', index: 9}}"),
        )
        .fails(&["kustomization.yaml"]),
        built("var", variable).explains(&["ConfigMap/web"]),
    ]);
}

#[test]
fn a_flux_kustomization() {
    let substitutes = |name: &str, objects: String| {
        let owner = kustomization("apps", "apps", "postBuild: {substituteFrom: [{kind: Secret, name: keys}]}");
        flux(name)
            .file("cluster/all.yaml", owner + &secret("flux-system", "data: {WORD: '@BASE64@'}"))
            .file("apps/all.yaml", objects)
            .explains(&["ConfigMap/web", "ConfigMap/web data.a", "Kustomization/apps"])
    };
    let inline = |name: &str, spec: &str| {
        flux(name)
            .file("cluster/all.yaml", kustomization("apps", "apps", spec))
            .file(
                "apps/all.yaml",
                config("shop", "web", "{a: '${DB_PASSWORD^^}'}") + &secret("shop", "stringData: {a: b}"),
            )
            .explains(&["ConfigMap/web data.a", "Kustomization/apps"])
    };
    let values = |name: &str, entry: &str, text: &str| {
        let release = helm_release(&format!("valuesFrom: [{{kind: Secret, name: keys, {entry}}}]"));
        let objects = release + &secret("shop", &format!("stringData: {{values.yaml: '{text}'}}"));
        with_chart(flux(name).file("cluster/all.yaml", objects), "toJson .Values", MADE).explains(&["HelmRelease/web"])
    };
    let cipher = "'ENC[AES256_GCM,data:@BASE64@,iv:aXY=,tag:dGFn,type:str]'";
    let encrypted = secret("shop", &format!("stringData: {{a: {cipher}}}\nsops: {{mac: {cipher}, version: 3.9.0}}"));
    let patch = "patches: [{target: {kind: Secret}, patch: '[{\"op\": \"add\", \"path\": \"/stringData/b\", \"value\": \"@WORD@\"}]'}]";
    assert_hidden(vec![
        substitutes("operators", config("shop", "web", "{a: '${WORD^^}', b: '${WORD:1}', c: '${NONE:=${WORD}}'}")),
        substitutes("key", config("shop", "web", "{'${WORD}': b}")),
        substitutes("type", core("ConfigMap", "name: web, namespace: shop", "immutable: ${WORD}"))
            .fails(&["immutable"]),
        substitutes("label", core("ConfigMap", "name: web, namespace: shop, labels: {a: '${WORD} '}", ""))
            .fails(&["label"]),
        with_chart(substitutes("release", helm_release("values: {word: '${WORD}'}")), ".Values.word", MADE),
        substitutes("SOPS", encrypted).explains(&["Secret/keys"]),
        inline("substitute", "postBuild: {substitute: {DB_PASSWORD: '@WORD@'}}"),
        inline("patch", patch),
        values("values that are no YAML", "", "a: *@WORD@").fails(&[]),
        values("values that are no map", "", "@WORD@").fails(&[]),
        values("targetPath with a comma", "targetPath: a", "a,@WORD@").fails(&[]),
        values("targetPath with a list", "targetPath: a", "{a,@WORD@}"),
    ]);
}

#[test]
fn an_argo_cd_repository() {
    let app = |name: &str, options: &str| {
        let case = argocd(name).file("cluster/all.yaml", application("web", "charts/site", options));
        with_chart(case, "toJson .Values", MADE).explains(&["Application/web", "ConfigMap/web data.upper"])
    };
    let generated = |name: &str, generator: &str, value: &str| {
        let source = source("charts/site", &format!("helm: {{valuesObject: {{word: '{value}'}}}}"));
        let case = argocd(name).file("cluster/all.yaml", set(generator, "web", &source, "goTemplate: true"));
        with_chart(case, ".Values.word", MADE).explains(&[
            "ApplicationSet/all",
            "Application/web",
            "ConfigMap/web data.upper",
        ])
    };
    let list = "{list: {elements: [{password: '@WORD@'}]}}";
    let files = format!("{{git: {{repoURL: '{URL}', revision: HEAD, files: [{{path: site.json}}]}}}}");
    let cluster = crate::argocd::cluster("east", "").replace(CANARY, "'@WORD@'");
    assert_hidden(vec![
        app("valuesObject", "helm: {valuesObject: {password: '@WORD@'}}"),
        app("values", "helm: {values: 'password: @WORD@'}"),
        app("broken values", "helm: {values: 'password: *@WORD@'}").fails(&[]),
        app("valueFiles", "helm: {valueFiles: [own.yaml]}").file("charts/site/own.yaml", "password: @WORD@"),
        app("fileParameters", "helm: {fileParameters: [{name: password, path: own}]}")
            .file("charts/site/own", "@WORD@"),
        app("list parameter", "helm: {parameters: [{name: password, value: '{@WORD@}x}'}]}").fails(&[]),
        app("variable", "helm: {parameters: [{name: password, value: 'a$@WORD@'}]}"),
        app("source file", "")
            .file("charts/site/.argocd-source.yaml", "helm: {parameters: [{name: password, value: '@WORD@'}]}"),
        generated("list", list, "{{ upper .password }}"),
        generated("failed template", list, "{{ fail .password }}").fails(&["all.yaml"]),
        generated("files", &files, "{{ .db.token }}").file("site.json", r#"{"db": {"token": "@WORD@"}}"#),
        generated(
            "clusters",
            "{clusters: {selector: {matchLabels: {argocd.argoproj.io/secret-type: cluster}}}}",
            "{{ toJson . }}",
        )
        .file("cluster/east.yaml", cluster)
        .explains(&["Secret/east"]),
        argocd("address")
            .file("cluster/all.yaml", application("web", "plain", "").replace("https://", "https://robot:@WORD@@"))
            .file("plain/all.yaml", config("shop", "web", "{}"))
            .explains(&["Application/web"])
            .fails(&["the address holds credentials"]),
    ]);
}

#[test]
fn an_admission_rule() {
    let admitted = |name: &str, validation: &str| {
        let rule = "{apiGroups: [''], apiVersions: [v1], operations: ['*'], resources: [configmaps]}";
        let spec = format!(
            "spec: {{matchConstraints: {{resourceRules: [{rule}]}}, paramKind: {{apiVersion: v1, kind: Secret}},\n  \
             variables: [{{name: a, expression: object.data.a}}], validations: [{validation}]}}"
        );
        let binding = "spec: {policyName: tidy, validationActions: [Deny], \
                       paramRef: {name: keys, namespace: shop, parameterNotFoundAction: Deny}}";
        let admission = |kind: &str, spec: &str| object("admissionregistration.k8s.io/v1", kind, "name: tidy", spec);
        let policy =
            admission("ValidatingAdmissionPolicy", &spec) + &admission("ValidatingAdmissionPolicyBinding", binding);
        let reader = config("shop", "web", "{a: {selector: {kind: Secret, name: keys, path: data.word}}}");
        bundles(name)
            .file("bundles/shop/all.yaml", policy + &reader + &secret("shop", "data: {word: '@BASE64@'}"))
            .explains(&["ConfigMap/web"])
            .fails(&["tidy"])
    };
    let messages = ["object.data.a.upperAscii()", "variables.a", "params.data.word"];
    let failures = ["object.data[object.data.a] == ''", "int(object.data.a) == 0", "''.matches('(' + object.data.a)"];
    let rules = "x-kubernetes-validations: [{rule: 'false', messageExpression: self.a.upperAscii()}, {rule: \"duration(self.a) > duration('1s')\"}]";
    let schema = format!(
        "{{type: object, properties: {{spec: {{type: object, properties: {{a: {{type: string, enum: [a]}}}}, {rules}}}}}}}"
    );
    let version = format!("{{name: v1, served: true, storage: true, schema: {{openAPIV3Schema: {schema}}}}}");
    let spec = format!(
        "spec: {{group: shop.example, scope: Namespaced, names: {{kind: App, plural: apps}}, versions: [{version}]}}"
    );
    let crd = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "name: apps.shop.example", &spec);
    let reader = app("name: web, namespace: shop", "{a: {selector: {kind: Secret, name: keys, path: data.word}}}");
    let with_crd = |name: &str, crd: &str| {
        bundles(name)
            .file("bundles/shop/all.yaml", [crd, &reader, &secret("shop", "data: {word: '@BASE64@'}")].concat())
    };
    assert_hidden(vec![
        admitted(
            "messages",
            &messages.map(|text| format!("{{expression: 'false', messageExpression: \"{text}\"}}")).join(", "),
        ),
        admitted("failures", &failures.map(|text| format!("{{expression: \"{text}\"}}")).join(", ")),
        with_crd("schema", &crd).fails(&["spec.a"]),
        with_crd("rules", &crd.replace(", enum: [a]", "")).fails(&["spec"]),
    ]);
}
