//! Applications: their tools, their root and their destinations.

use super::*;

const DEPLOYMENT: &str = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n  selector: {matchLabels: {a: b}}\n  \
                          template:\n    metadata: {labels: {a: b}}\n    spec: {containers: [{name: c, image: 'web:1'}]}\n";

#[test]
fn each_kustomize_option_gives_what_the_edit_commands_give() {
    let Some(kustomize) = tool("kustomize") else { return };
    let file = "resources: [web.yaml]\nnamespace: own\nnamePrefix: own-\ncommonAnnotations: {by: us}\n\
                labels: [{pairs: {tier: front}}]\nimages: [{name: web, newName: ours, newTag: '2'}]\n";
    let cases = [
        ("", ""),
        ("namePrefix: a-, nameSuffix: -z, namespace: far", "set nameprefix a-;set namesuffix -- -z;set namespace far"),
        ("images: ['web:3']", "set image web:3"),
        ("images: ['web=*:$ARGOCD_APP_NAME']", "set image web=*:web"),
        ("images: ['web=host:5000/w']", "set image web=host:5000/w"),
        ("images: ['web=new:*@sha256:abc', 'zed:1']", "set image web=new:*@sha256:abc zed:1"),
        ("replicas: [{name: web, count: '4'}]", "set replicas web=4"),
        ("commonLabels: {team: '$ARGOCD_APP_NAMESPACE'}", "add label team:shop"),
        ("commonLabels: {team: a}, labelWithoutSelector: true", "add label --without-selector team:a"),
        (
            "commonLabels: {tier: a}, labelWithoutSelector: true, forceCommonLabels: true",
            "add label --force --without-selector tier:a",
        ),
        (
            "commonLabels: {t: a}, labelWithoutSelector: true, labelIncludeTemplates: true",
            "add label --without-selector --include-templates t:a",
        ),
        (
            "commonAnnotations: {by: '$ARGOCD_APP_NAME'}, forceCommonAnnotations: true",
            "add annotation --force by:$ARGOCD_APP_NAME",
        ),
        ("commonAnnotations: {n: '$ARGOCD_APP_NAME'}, commonAnnotationsEnvsubst: true", "add annotation n:web"),
        ("components: [../absent, ../extra], ignoreMissingComponents: true", "add component ../extra"),
    ];
    for (options, edits) in cases {
        let repo =
            adopted(&[application("web", "web", &format!("kustomize: {{{}}}", options.replace("{n:", "{'n':")))]);
        repo.write("web/web.yaml", DEPLOYMENT);
        repo.write("web/kustomization.yaml", file);
        repo.write(
            "extra/kustomization.yaml",
            "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nnameSuffix: -x\n",
        );
        repo.run("render", 0);
        let call = |arguments: String| {
            Run::of(repo.program(&kustomize).current_dir(repo.path("web")).args(arguments.split(' ')), 0)
        };
        edits.split_terminator(';').for_each(|edit| drop(call(format!("edit {edit}"))));
        assert_eq!(objects_of(&repo, "web").0, documents(&call("build".to_owned()).stdout), "{options}");
    }
}

#[test]
fn a_directory_has_the_files_that_argo_cd_reads() {
    let names = |options: &str| {
        let repo = adopted(&[application("docs", "docs", options)]);
        for file in ["a.yaml", "b.yml", ".hidden/c.yaml", "deep/er/d.yaml", "e.YAML", "f.txt", "ignored.yaml"] {
            repo.write(&format!("docs/{file}"), config("shop", &file.rsplit('/').next().unwrap()[..1], "{}"));
        }
        repo.write("docs/j.json", r#"{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "j"}}"#);
        repo.write("docs/values.yaml", "size: 2\n");
        repo.write("docs/skipped.yaml", format!("# +argocd:skip-file-rendering\n{}", config("shop", "s", "{}")));
        repo.write("docs/.gitignore", "ignored.yaml\n");
        repo.run("render", 0);
        objects_of(&repo, "docs").names().concat().replace("ConfigMap/", "")
    };
    assert_eq!(names(""), "abj");
    assert_eq!(names("directory: {recurse: true}"), "abcdj");
    assert_eq!(names("directory: {recurse: true, include: '{a.yaml,deep/*,j*}', exclude: '*.json'}"), "ad");
    assert_eq!(names("directory: {include: '*.txt', disableExtensionFilter: true}"), "f");
}

#[test]
fn the_files_pick_the_tool_unless_the_source_does() {
    let repo = adopted(&[]);
    repo.write(
        "charts/site/kustomization.yaml",
        "configMapGenerator: [{name: built, options: {disableNameSuffixHash: true}}]\n",
    );
    for (options, wanted) in [("", "built"), ("helm: {}", "built"), ("helm: {releaseName: charted}", "charted")] {
        repo.write("cluster/all.yaml", application("web", "charts/site", options));
        repo.run("render", 0);
        assert_eq!(objects_of(&repo, "web").names(), [format!("ConfigMap/{wanted}")], "{options}");
    }
}

#[test]
fn override_files_patch_the_options_and_not_the_place() {
    let repo = adopted(&[application("web", "charts/site", "helm: {valuesObject: {a: own, b: own, c: own}}")]);
    repo.write("charts/site/.argocd-source.yaml", "path: elsewhere\nhelm: {valuesObject: {b: all, c: all, a: null}}\n");
    repo.write("charts/site/.argocd-source-web.yaml", "\u{feff}helm: {valuesObject: {c: one}}\r\n");
    repo.write("charts/site/.argocd-source-other.yaml", "helm: {valuesObject: {c: other}}\n");
    repo.run("render", 0);
    assert_eq!(values_of(&repo, "web"), json!({"size": 1, "b": "all", "c": "one"}));
}

#[test]
fn of_two_objects_with_one_identity_the_last_counts() {
    let sources = format!("{LOCAL}, sources: [{}, {}]", source("plain", ""), source("later", ""));
    let repo = adopted(&[application_with("both", &sources)]);
    let role = object("rbac.authorization.k8s.io/v1", "ClusterRole", "name: r, namespace: shop", "");
    repo.write("later/all.yaml", config("shop", "plain", "{a: later}") + &role);
    assert_mentions(&repo.run("render", 0).stderr, &["duplicate-resource", "takes the last", "later/all.yaml"]);
    let objects = objects_of(&repo, "both");
    assert_eq!(objects.get("ConfigMap", "plain")["data"]["a"], "later");
    assert_eq!(objects.get("ClusterRole", "r")["metadata"], json!({"name": "r"}));
}

#[test]
fn a_root_that_manages_itself_is_one_unit() {
    let manager = |options| application("top", "cluster", options);
    let repo = adopted(&[manager("directory: {recurse: true}")]);
    repo.write("cluster/apps/web.yaml", application("web", "plain", ""));
    assert!(!repo.run("render", 0).stderr.contains("warning"));
    assert_eq!(units(&repo), ["application_argocd_web", "root"]);

    repo.write("cluster/all.yaml", manager("directory: {recurse: true, exclude: all.yaml}"));
    assert!(!repo.run("render", 0).stderr.contains("duplicate"));
    assert_eq!(unit(&repo, "root").names(), ["Application/top"]);
    assert_eq!(objects_of(&repo, "top").names(), ["Application/web"]);

    repo.write("cluster/all.yaml", manager(""));
    assert_mentions(&repo.run("render", 0).stderr, &["unused-file", "cluster/apps/web.yaml", "recurse"]);
}

#[test]
fn each_destination_is_judged_by_itself() {
    let to = |name, destination| {
        application_with(
            name,
            &format!("destination: {{{destination}, namespace: shop}}, source: {}", source("plain", "")),
        )
    };
    let repo =
        adopted(&[to("a", "name: in-cluster"), to("b", "name: east"), to("c", "server: 'https://west.example'")]);
    repo.facts(&[cluster("east", "")]);
    assert!(!repo.run("render", 0).stderr.contains("duplicate"));
    repo.write(
        "cluster/more.yaml",
        to("d", "server: 'https://east.example'") + &to("e", "server: 'https://kubernetes.default.svc'"),
    );
    let said = repo.run("render", 0).stderr;
    assert_mentions(
        &said,
        &["`application_argocd_b` and `application_argocd_d`", "`application_argocd_a` and `application_argocd_e`"],
    );

    // A CRD, and what a selector may read, count only where they are applied.
    let crd = |name, kind| {
        let versions = format!(
            "[{{name: v1, served: true, storage: true, schema: {{openAPIV3Schema: {{type: object, properties: {{spec: {{type: object, properties: {{v: {{type: {kind}}}}}}}}}}}}}}}]"
        );
        let spec = format!(
            "spec: {{group: shop.example, scope: Namespaced, names: {{kind: App, plural: apps}}, versions: {versions}}}"
        );
        let reader = app("name: reader", "{v: {selector: {kind: ConfigMap, name: own, path: data.v}}}");
        repo.write(
            &format!("{name}/types/all.yaml"),
            object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "name: apps.shop.example", &spec)
                + &config("shop", "own", &format!("{{v: {name}}}")),
        );
        repo.write(&format!("{name}/uses/all.yaml"), reader);
        let both = ["types", "uses"].map(|part| {
            application_with(
                &format!("{name}-{part}"),
                &format!(
                    "destination: {{name: {name}, namespace: shop}}, source: {}",
                    source(&format!("{name}/{part}"), "")
                ),
            )
        });
        both.concat()
    };
    repo.write("cluster/more.yaml", crd("east", "string") + &crd("west", "string"));
    repo.run("render", 0);
    assert_eq!(
        [&objects_of(&repo, "east-uses").spec("reader")["v"], &objects_of(&repo, "west-uses").spec("reader")["v"]],
        ["east", "west"]
    );
    repo.write("cluster/more.yaml", crd("east", "string") + &crd("west", "integer"));
    repo.fails(&["wrong-type", "--> west/types/all.yaml", "; 1 error;"]);
}

#[test]
fn mistakes_have_their_line() {
    for (path, options, phrases) in [
        ("plan", "", &["missing-file", "did you mean `plain`?"][..]),
        ("/plain", "", &["absolute"]),
        ("../plain", "", &["outside"]),
        ("plain", "helm: {skipCrds: true}, directory: {recurse: true}", &["several tools"]),
        ("plain", "kustomize: {namePrefix: a}", &["no kustomization file"]),
        ("charts/site", "helm: {valueFiles: [value.yaml]}", &["did you mean `values.yaml`?"]),
        ("charts/site", "helm: {values: {a: b}}", &["must be text"]),
    ] {
        let said = adopted(&[application("web", path, options)]).fails(phrases);
        assert_mentions(&said, &["cluster/all.yaml:5"]);
    }
    let repo = adopted(&[application("web", "charts/site", "helm: {valuesFiles: [a.yaml]}")]);
    assert_mentions(&repo.run("render", 0).stderr, &["unknown-field", "did you mean `valueFiles`?"]);
    repo.write("plain/bad.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a\n");
    repo.write("cluster/all.yaml", application("web", "plain", ""));
    repo.fails(&["plain/bad.yaml"]);
    repo.write("cluster/all.yaml", config("argocd", "nothing", "{}"));
    repo.fails(&["has no Application"]);
}

#[test]
fn what_needs_more_than_parbake_is_written_as_it_is() {
    let repo = adopted(&[
        application("plugged", "plain", "plugin: {name: vault}"),
        application("scripted", "script", ""),
        application("wrapped", "charts/site", "helm: {valueFiles: ['secrets://a.yaml']}"),
    ]);
    repo.write("script/main.jsonnet", "{}");
    assert_mentions(&repo.run("render", 0).stderr, &["`vault`", "Jsonnet", "`secrets://`"]);
    assert_eq!((units(&repo), unit(&repo, "root").0.len()), (vec!["root".to_owned()], 3));
}

#[test]
fn an_extension_in_upper_case_gets_a_warning_unless_it_is_excluded() {
    for (options, warns) in [("", true), ("directory: {exclude: 'b.*'}", false)] {
        let repo = adopted(&[application("web", "plain", options)]);
        repo.write("plain/b.Yml", config("shop", "b", "{}"));
        assert_eq!(repo.run("render", 0).stderr.contains("does not read a file that ends in `.Yml`"), warns);
        assert_eq!(unit(&repo, "application_argocd_web").names(), ["ConfigMap/plain"]);
    }
}
