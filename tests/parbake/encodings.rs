//! Files in UTF-16 or with a byte order mark, which each tool reads in its own way.

use crate::argocd::{self, application};
use crate::flux::{self, config, kustomization, unit, without_project};
use crate::support::*;

#[test]
fn a_utf16_file_is_refused_where_kustomize_drops_documents() {
    let maps = |names: &str| names.chars().map(|name| config("shop", &name.to_string(), "{k: v}")).collect::<String>();
    let repo = Repo::new();
    repo.write("bundles/shop/plain.yaml", maps("abc"));
    repo.write("bundles/shop/wide.yaml", utf16(&maps("abc")));
    for text in [
        "resources: [plain.yaml]\npatches: [{path: wide.yaml}]",
        "resources: [plain.yaml]\npatchesStrategicMerge: [wide.yaml]",
        "resources: [wide.yaml]",
    ] {
        repo.write("bundles/shop/kustomization.yaml", text);
        repo.fails(&["invalid-encoding", "UTF-16", "would drop this one and 1 more", "wide.yaml:7"]);
    }
    if let Some(kustomize) = tool("kustomize") {
        let theirs = Run::of(repo.program(kustomize).args(["build", "bundles/shop"]), 0).stdout;
        assert_eq!(Manifests(documents(&theirs)).names(), ["ConfigMap/a"]);
    }
    repo.write("bundles/shop/wide.yaml", utf16(&format!("---\n{}", maps("a"))));
    repo.fails(&["would drop this one\n"]);
    repo.write("bundles/shop/wide.yaml", utf16(&format!("# One.\n{}---\n# None.\n", maps("a"))));
    assert_eq!(repo.render("").names(), ["ConfigMap/a"]);
}

#[test]
fn sourceignore_loses_the_patterns_that_flux_loses() {
    let owner = kustomization("apps", "apps", "");
    for (content, kept, warns) in [
        ("\u{feff}b.yaml\nc.yaml\n".into(), "ab", true),
        ("\u{feff}# Drafts.\nb.yaml\nc.yaml\n".into(), "a", false),
        (utf16("b.yaml\nc.yaml\n"), "abc", true),
    ] {
        let repo = flux::adopted(std::slice::from_ref(&owner));
        ["a", "b", "c"].iter().for_each(|name| repo.write(&format!("apps/{name}.yaml"), config("shop", name, "{}")));
        repo.write("apps/.sourceignore", content);
        assert_eq!(repo.run("render", 0).stderr.contains("apps/.sourceignore:1"), warns);
        let expected: Vec<_> = kept.chars().map(|name| format!("ConfigMap/{name}")).collect();
        assert_eq!(unit(&repo, "kustomization_flux-system_apps").names(), expected);
        let Some(flux) = tool("flux") else { continue };
        repo.write("../owner.yaml", &owner);
        let arguments = "build kustomization apps --path apps --kustomization-file ../owner.yaml --dry-run";
        let theirs = Run::of(repo.program(flux).args(arguments.split(' ')), 0).stdout;
        assert_eq!(Manifests(documents(&theirs)).names(), expected);
    }
}

#[test]
fn init_finds_a_repository_in_utf16() {
    for (tool, text) in [("flux", kustomization("apps", "apps", "")), ("argocd", application("apps", "apps", ""))] {
        let repo = without_project(&[("apps/a.yaml", config("shop", "a", "{}"))]);
        repo.write("cluster/all.yaml", utf16(&text));
        repo.run("init", 0);
        assert_eq!(documents(&repo.read("parbake.yaml"))[0]["environments"][0][tool], "cluster");
        repo.render("").get("ConfigMap", "a");
    }
}

#[test]
fn an_application_in_utf16_is_found_below_the_root() {
    let repo = argocd::adopted(&[]);
    repo.write("cluster/web/app.yaml", utf16(&application("web", "plain", "")));
    repo.render("").get("ConfigMap", "plain");
}

#[test]
fn a_chart_that_fails_on_utf16_says_so() {
    let files = [
        ("templates/_helpers.tpl", "{{ define `name` }}a{{ end }}"),
        ("templates/all.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ include `name` . }}\n"),
        ("values.schema.json", "{}"),
    ];
    for (wide, text) in files {
        let repo = Repo::with(&[release("")]);
        repo.chart("site", "", "");
        files.iter().for_each(|(name, text)| repo.write(&format!("charts/site/{name}"), text));
        repo.write(&format!("charts/site/{wide}"), utf16(text));
        repo.fails(&["is UTF-16", "as UTF-8", wide]);
    }
}

#[test]
fn a_sops_file_in_utf16_is_known_as_one() {
    let sealed =
        core("Secret", "name: login", "stringData: {word: 'ENC[AES256_GCM,data:eA==]'}\nsops: {mac: 'ENC[m]'}");
    let reader = app("name: a, namespace: shop", "{word: {selector: {kind: Secret, name: login, path: data.word}}}");
    let repo = Repo::with(&[reader]);
    repo.write("bundles/shop/login.yaml", &sealed);
    repo.run("render", 0);
    let from_utf8 = repo.output();
    repo.write("bundles/shop/login.yaml", utf16(&sealed));
    repo.run("render", 0);
    assert_eq!(repo.output(), from_utf8);
}
