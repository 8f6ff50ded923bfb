//! An Application's Helm options, beside the flags that Argo CD makes of them.

use super::*;

#[test]
fn each_option_gives_what_helm_gives_for_its_flags() {
    let Some(helm) = tool("helm") else { return };
    let cases = [
        ("valueFiles: [a.yaml, /env/b.yaml]", "-f charts/site/a.yaml -f env/b.yaml"),
        ("valueFiles: ['../../env/*.yaml', /env/b.yaml]", "-f env/c.yaml -f env/b.yaml"),
        ("valueFiles: ['/env/**/*.yaml']", "-f env/b.yaml -f env/c.yaml -f env/a/d.yaml"),
        (
            "valueFiles: [absent.yaml, '$ARGOCD_APP_NAME.yaml'], ignoreMissingValueFiles: true",
            "-f charts/site/web.yaml",
        ),
        (
            "valueFiles: [a.yaml], values: 'from: inline', parameters: [{name: 'list[1]', value: x}]",
            "-f charts/site/a.yaml --set from=inline,list[1]=x",
        ),
        (
            "parameters: [{name: a.b, value: '007'}, {name: c, value: '12345678'}, {name: size, value: 'null'}]",
            "--set a.b=007,c=12345678,size=null",
        ),
        (
            "parameters: [{name: a, value: '1', forceString: true}, {name: a, value: '2'}, {name: b}]",
            "--set a=2,b= --set-string a=1",
        ),
        (
            r"parameters: [{name: a, value: 'x,y\,z'}, {name: b, value: '{p,q}'}, {name: 'c\.d', value: '$$1'}]",
            r"--set a=x\,y\,z,b={p,q},c\.d=$1",
        ),
        ("fileParameters: [{name: text, path: a.yaml}]", "--set-file text=charts/site/a.yaml"),
        (
            "releaseName: other, namespace: far, kubeVersion: 1.31.2, apiVersions: [a.example/v1]",
            "--name-template other -n far --kube-version 1.31.2 -a a.example/v1",
        ),
    ];
    let facts = "data: {values: {{ toJson .Values | quote }}, typed: '{{ .Values.c }}', \
                 at: '{{ .Release.Namespace }} {{ .Capabilities.KubeVersion }} {{ .Capabilities.APIVersions.Has \"a.example/v1\" }}'}";
    for (options, flags) in cases {
        let repo = adopted(&[application("web", "charts/site", &format!("helm: {{{options}}}"))]);
        repo.chart("site", "size: 1\n", &core("ConfigMap", "name: '{{ .Release.Name }}', namespace: shop", facts));
        for file in ["charts/site/a", "charts/site/web", "env/b", "env/c", "env/a/d"] {
            repo.write(&format!("{file}.yaml"), format!("from: {file}\nlist: [{{a: 1}}, 2, 3]\n{file}: true\n"));
        }
        repo.run("render", 0);
        let arguments = format!("template charts/site --name-template web -n shop --kube-version 1.34.0 {flags}");
        let theirs = Run::of(repo.program(&helm).args(arguments.split(' ')), 0).stdout;
        assert_eq!(objects_of(&repo, "web").0, documents(&theirs), "{options}");
    }
}

#[test]
fn a_published_chart_takes_values_from_a_ref_at_its_revision() {
    let chart = "{repoURL: registry.shop.example/charts, chart: site, targetRevision: 1.2.*, helm: {valueFiles: [own.yaml, $old/env.yaml]}}";
    let repo = adopted(&[application_with(
        "web",
        &format!("{LOCAL}, sources: [{chart}, {{repoURL: '{URL}', targetRevision: v1, ref: old}}]"),
    )]);
    repo.write(
        "parbake.yaml",
        repo.read("parbake.yaml")
            .replace("\nsources: [", "\nsources: [{url: 'oci://registry.shop.example/charts', path: charts}, "),
    );
    repo.write("charts/site/own.yaml", "own: true\n");
    repo.write("env.yaml", "size: 2\n");
    repo.commit();
    repo.git("tag v1");
    repo.write("env.yaml", "size: 3\n");
    repo.run("render --offline", 0);
    assert_eq!(values_of(&repo, "web"), json!({"own": true, "size": 2}));
    repo.write("cluster/all.yaml", repo.read("cluster/all.yaml").replace("$old", "$odl"));
    repo.fails(&["no source has `ref: odl`", "old"]);
}

#[test]
fn only_what_reaches_the_output_makes_a_unit_one_for_review() {
    let revision = "helm: {parameters: [{name: tag, value: $ARGOCD_APP_REVISION_SHORT}]}";
    for (value, options, is_for_review) in [
        ("{{ default (randAlpha 5) .Values.size }}", "", false),
        ("{{ randAlpha 5 }}", "", true),
        ("{{ now.Year }}", "", true),
        ("{{ lookup \"v1\" \"Secret\" \"a\" \"b\" }}", "", true),
        ("{{ .Values.tag }}", revision, true),
    ] {
        let repo = adopted(&[application("web", "charts/site", options)]);
        repo.chart("site", "size: 1\n", &config("shop", "c", &format!("{{v: '{value}'}}")));
        repo.run("render", 0);
        assert_eq!(
            repo.read("rendered/live/application_argocd_web/kustomization.yaml").contains("review-only"),
            is_for_review,
            "{value}"
        );
        repo.run("check", 0);
    }
}

#[test]
fn a_policy_refuses_a_locked_value() {
    let repo = adopted(&[application("web", "charts/site", "helm: {parameters: [{name: size, value: '9'}]}")]);
    repo.write("parbake.yaml", repo.read("parbake.yaml") + "bundles: [bundles/*]\n");
    repo.shop(&[object(
        "parbake.dev/v1alpha1",
        "OverridePolicy",
        "name: p",
        "spec: {charts: [site], nonOverridable: [size]}",
    )]);
    repo.fails(&["blocked-override", "size", "cluster/all.yaml:5"]);
}

#[test]
fn a_password_in_any_option_stays_hidden() {
    let ways = [
        format!("valuesObject: {{password: {CANARY}}}"),
        format!("values: 'password: {CANARY}'"),
        format!("parameters: [{{name: password, value: {CANARY}}}]"),
        format!("parameters: [{{name: password, value: '{CANARY}$typo'}}]"),
        "valueFiles: [/login.yaml]".to_owned(),
    ];
    let listed = format!("{{list: {{elements: [{{dbPassword: {CANARY}}}]}}}}");
    let from_set = |tag: &str, spec| {
        set(&listed, "web", &source("charts/site", &format!("helm: {{values: 'word: {tag}'}}")), spec)
    };
    let sets = [from_set("{{dbPassword}}", ""), from_set("{{ .dbPassword | lower }}", "goTemplate: true")];
    for root in ways.iter().map(|way| application("web", "charts/site", &format!("helm: {{{way}}}"))).chain(sets) {
        let repo = adopted(&[application("web", "charts/site", "")]);
        repo.write("login.yaml", format!("password: {CANARY}\n"));
        repo.commit();
        repo.write("cluster/all.yaml", &root);
        for (command, code) in [
            ("diff --base HEAD", 1),
            ("diff --base HEAD --format json", 1),
            ("explain ConfigMap/web", 0),
            ("explain Application/web", 0),
        ] {
            let run = repo.run(command, code);
            assert_no_leak(&format!("{root}{}{}", run.stdout, run.stderr)[root.len()..]);
        }
    }
}

#[test]
fn only_a_near_miss_is_reported_among_values_that_many_charts_may_share() {
    let web = |options: &str| application("web", "charts/site", &format!("helm: {{{options}}}"));
    let values = "{region: west, replcias: 2}";
    let unknown = |root: String| {
        let repo = adopted(&[root]);
        repo.chart("site", "replicas: 1", &core("ConfigMap", "name: c", "data: {a: '{{ .Values.replicas }}'}"));
        repo.write("charts/site/shared.yaml", values);
        repo.chart("apps", "", &web(&format!("valuesObject: {values}")));
        let said = repo.run("check --validate-only", 0).stderr;
        ["region", "replcias"].map(|key| said.contains(&format!("has no value `{key}`")))
    };
    assert_eq!(unknown(web(&format!("valuesObject: {values}"))), [true, true]);
    assert_eq!(unknown(web("valueFiles: [shared.yaml]")), [false, true]);
    assert_eq!(unknown(application("top", "charts/apps", "")), [false, true]);
}
