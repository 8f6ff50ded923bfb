//! `deploy` in a Flux repository. `flux build` says what each Kustomization applies, on the way there and back.

use std::collections::BTreeMap;
use std::path::Path;

use crate::argocd::{URL, config, unit};
use crate::flux::{adopted, helm_release, kustomization, set_root};
use crate::support::*;

fn deploy(repo: &Repo, is_on: bool) {
    let setting = if is_on { format!("deploy: {{with: flux, repository: '{URL}'}}") } else { String::new() };
    repo.project(&format!("environments: [{{name: live, flux: cluster, helm: 4, resources: [facts], {setting}}}]"));
}

fn bootstrapped(more: &[String]) -> Repo {
    let spec = format!(
        "spec: {{interval: 1m, url: '{URL}', ref: {{branch: main}}, secretRef: {{name: login}}, ignore: '/docs'}}"
    );
    let source =
        object("source.toolkit.fluxcd.io/v1", "GitRepository", "name: flux-system, namespace: flux-system", &spec);
    let own = kustomization("flux-system", "./cluster", "postBuild: {substitute: {ZONE: north}}");
    let repo = adopted(&[&[source, own], more].concat());
    repo.git("config user.name Test");
    repo.git("config user.email test@shop.example");
    repo
}

/// A cluster with Flux in it, which holds each object under its owner.
struct Cluster<'a> {
    repo: &'a Repo,
    flux: &'a Path,
    objects: BTreeMap<String, (String, Value)>,
}

fn key(object: &Value) -> String {
    format!("{} {} {}", object["kind"], object["metadata"]["namespace"], object["metadata"]["name"]).replace('"', "")
}

impl Cluster<'_> {
    /// As `kubectl apply`, which leaves the labels that Flux has added.
    fn apply(&mut self, object: &Value) {
        let mut object = object.clone();
        if let Some((_, live)) = self.objects.get(&key(&object)) {
            object["metadata"]["labels"] = live["metadata"]["labels"].clone();
        }
        self.objects.insert(key(&object), ("flux-system".to_owned(), object));
    }

    /// Applies and prunes for one Kustomization. Like Flux, it does nothing if its source is not there.
    fn reconcile(&mut self, name: &str) {
        let owner = self.objects[&format!("Kustomization flux-system {name}")].1.clone();
        let source = format!("GitRepository flux-system {}", owner["spec"]["sourceRef"]["name"].as_str().unwrap());
        let Some((_, source)) = self.objects.get(&source) else { return };
        let checkout = tempfile::tempdir().unwrap();
        self.repo.git(&format!(
            "clone -q --branch {} . {}",
            source["spec"]["ref"]["branch"].as_str().unwrap(),
            checkout.path().display()
        ));
        self.repo.write("../owner.json", owner.to_string());
        let path = checkout.path().join(owner["spec"]["path"].as_str().unwrap());
        let arguments = format!(
            "build kustomization {name} --path {} --kustomization-file ../owner.json --dry-run",
            path.display()
        );
        let built = documents(&Run::of(self.repo.program(self.flux).args(arguments.split(' ')), 0).stdout);
        assert!(!built.is_empty(), "{name} points at nothing");
        self.objects.retain(|_, (other, _)| other != name);
        self.objects.extend(built.into_iter().map(|object| (key(&object), (name.to_owned(), object))));
    }

    /// All but what points Flux at its sources.
    fn workloads(&self) -> Vec<(String, Value)> {
        let shown = |(owner, object): &(String, Value)| match object["kind"].as_str().unwrap() {
            "GitRepository" => None,
            "Kustomization" => Some((
                owner.clone(),
                json!([object["metadata"], object["spec"]["prune"], object["spec"]["decryption"]]),
            )),
            _ => Some((owner.clone(), object.clone())),
        };
        self.objects.values().filter_map(shown).collect()
    }

    fn paths(&self) -> String {
        self.objects.values().filter_map(|(_, object)| object["spec"]["path"].as_str()).collect::<Vec<_>>().join(" ")
    }
}

#[test]
fn no_step_there_or_back_changes_an_object_or_its_owner() {
    let Some(flux) = tool("flux") else { return };
    let child_patch =
        "patches: [{target: {kind: Kustomization}, patch: '- {op: add, path: /spec/nameSuffix, value: -z}'}]";
    let options = "targetNamespace: shop, images: [{name: web, newTag: '2'}], components: [../extra], postBuild: {substitute: {SIZE: '3'}}";
    let repo = bootstrapped(&[
        kustomization("apps", "./apps", child_patch),
        config("flux-system", "top", "{a: '${ZONE} $${KEPT}'}"),
    ]);
    repo.write("apps/all.yaml", kustomization("shop", "./shop", options));
    repo.write(
        "shop/kustomization.yaml",
        "resources: [all.yaml]\nconfigMapGenerator: [{name: run, literals: ['sh=echo $${HOME} $1']}]\n",
    );
    repo.write(
        "shop/all.yaml",
        app("name: a", "{size: '${SIZE}', containers: [{image: 'web:1'}], 'on': 'yes'}") + &helm_release("values: {}"),
    );
    repo.write(
        "extra/kustomization.yaml",
        "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\ncommonAnnotations: {by: extra}\n",
    );
    repo.commit();
    let started = || {
        let mut cluster = Cluster { repo: &repo, flux: &flux, objects: BTreeMap::new() };
        documents(&repo.read("cluster/all.yaml"))[..2].iter().for_each(|object| cluster.apply(object));
        ["flux-system", "apps", "shop"].iter().for_each(|name| cluster.reconcile(name));
        cluster
    };
    let mut cluster = started();
    let (workloads, authored) = (cluster.workloads(), cluster.paths());
    // Flux reconciles in any order, so each goes both before and after its parent.
    let settle = |cluster: &mut Cluster| {
        for name in ["shop", "apps", "flux-system", "shop", "apps", "shop", "flux-system"] {
            cluster.reconcile(name);
            assert_eq!(cluster.workloads(), workloads, "after {name}");
        }
    };

    deploy(&repo, true);
    repo.commit();
    repo.run("commit", 0);
    for file in ["gitrepository_flux-system_flux-system-rendered", "kustomization_flux-system_flux-system"] {
        cluster.apply(&documents(&repo.git(&format!("show rendered/live:root/{file}.yaml")))[0]);
        assert_mentions(include_str!("../../../docs/deploy.md"), &[file]);
    }
    settle(&mut cluster);
    assert_eq!(cluster.paths(), "./kustomization_flux-system_apps ./root ./kustomization_flux-system_shop");
    let copy = &cluster.objects["GitRepository flux-system flux-system-rendered"].1["spec"];
    assert_eq!(
        *copy,
        json!({"interval": "1m", "url": URL, "ref": {"branch": "rendered/live"}, "secretRef": {"name": "login"}})
    );

    deploy(&repo, false);
    repo.commit();
    repo.run("commit", 0);
    settle(&mut cluster);
    assert_eq!((cluster.paths(), cluster.objects.len()), (authored, started().objects.len()));
}

#[test]
fn an_encrypted_file_still_decrypts() {
    let Some((sops, keygen)) = tool("sops").zip(tool("age-keygen")) else { return };
    let decryption = "decryption: {provider: sops, secretRef: {name: key}}";
    let repo = bootstrapped(&[
        kustomization("same", "./keys", decryption),
        kustomization("moved", "./keys", &format!("{decryption}, targetNamespace: far")),
    ]);
    Run::of(repo.program(&keygen).args(["-o", "../key.txt"]), 0);
    let recipient = Run::of(repo.program(&keygen).args(["-y", "../key.txt"]), 0).stdout;
    let sops = |arguments: &str| {
        Run::of(repo.program(&sops).env("SOPS_AGE_KEY_FILE", "../key.txt").args(arguments.split(' ')), 0).stdout
    };
    repo.write(
        "keys/login.yaml",
        core(
            "Secret",
            "name: login, namespace: shop",
            &format!("stringData:\n  # Why.\n  z: {CANARY}\n  a: |\n    two\n    lines"),
        ),
    );
    sops(&format!("--encrypt --in-place --encrypted-regex ^stringData$ --age {} keys/login.yaml", recipient.trim()));
    deploy(&repo, true);
    assert_no_leak(&(repo.run("render", 0).stderr + &repo.output().into_values().collect::<String>()));
    // Flux does not check the MAC, which covers the namespace.
    for (file, flag) in [("same/secret_shop_login", ""), ("moved/secret_far_login", "--ignore-mac ")] {
        let plain = documents(&sops(&format!("--decrypt {flag}rendered/live/kustomization_flux-system_{file}.yaml")));
        assert_eq!(plain[0]["stringData"], json!({"z": CANARY, "a": "two\nlines\n"}));
    }
    let moved = unit(&repo, "root").get("Kustomization", "moved")["spec"].clone();
    assert_eq!([&moved["decryption"]["provider"], &moved["path"]], ["sops", "./kustomization_flux-system_moved"]);
}

fn is_repointed(repo: &Repo, parent: &str, name: &str) -> bool {
    unit(repo, parent).get("Kustomization", name)["spec"]["sourceRef"]["name"] == "flux-system-rendered"
}

#[test]
fn what_cannot_be_baked_stays_as_authored_with_all_below_it() {
    for (options, reason) in [
        ("postBuild: {substituteFrom: [{kind: Secret, name: unseen}]}", "for review only"),
        (
            "postBuild: {substitute: {A: a}, substituteFrom: [{kind: ConfigMap, name: unseen, optional: true}]}",
            "the cluster may have",
        ),
    ] {
        let repo = bootstrapped(&[kustomization("apps", "./apps", "postBuild: {substitute: {A: a}}")]);
        repo.write("apps/all.yaml", kustomization("shop", "./shop", "") + &config("shop", "open", "{a: '${A}'}"));
        repo.write("shop/all.yaml", config("shop", "c", "{}"));
        deploy(&repo, true);
        repo.run("render", 0);
        assert!(is_repointed(&repo, "root", "apps") && is_repointed(&repo, "kustomization_flux-system_apps", "shop"));

        let baked = repo.output();
        repo.write(
            "cluster/all.yaml",
            repo.read("cluster/all.yaml").replace("postBuild: {substitute: {A: a}}", options),
        );
        repo.fails(&["not-repointed", reason, "--recreate apps"]);
        repo.run("render --keep-going", 2);
        assert_eq!(repo.output(), baked);
        assert_mentions(&repo.run("render --recreate apps", 0).stderr, &["stays as it is authored", reason]);
        assert!(!is_repointed(&repo, "root", "apps") && !is_repointed(&repo, "kustomization_flux-system_apps", "shop"));
        repo.run("check", 0);
    }
}

#[test]
fn nothing_points_at_a_unit_that_is_absent_or_empty() {
    let repo = bootstrapped(&[kustomization("apps", "./apps", ""), kustomization("idle", "./idle", "")]);
    repo.write("apps/all.yaml", config("shop", "c", "{}"));
    repo.write("idle/readme.md", "");
    deploy(&repo, true);
    assert_mentions(&repo.run("render --bundle root", 0).stderr, &["never written"]);
    assert!(!is_repointed(&repo, "root", "apps"));
    assert_mentions(&repo.run("render", 0).stderr, &["its unit is empty"]);
    assert!(is_repointed(&repo, "root", "apps") && !is_repointed(&repo, "root", "idle"));
    repo.run("check --bundle root", 0);

    let baked = repo.output();
    repo.write("apps/all.yaml", "kind: [");
    repo.run("render --keep-going", 2);
    assert_eq!(repo.output(), baked);
}

#[test]
fn a_change_by_parbake_counts_only_where_the_unit_is_deployed() {
    let repo = bootstrapped(&[kustomization("apps", "./apps", "")]);
    repo.write("apps/all.yaml", config("shop", "c", "{}"));
    repo.write(
        "extra/kustomization.yaml",
        "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\ncommonAnnotations: {by: extra}\n",
    );
    for is_on in [false, true] {
        deploy(&repo, is_on);
        repo.write("parbake.yaml", repo.read("parbake.yaml") + "defaults: {components: [extra]}\n");
        assert_eq!(repo.run("render", 0).stderr.contains("not-deployed"), !is_on);
        assert_eq!(unit(&repo, "kustomization_flux-system_apps").0[0]["metadata"]["annotations"]["by"], "extra");
    }
}

#[test]
fn a_login_is_not_sent_to_another_host() {
    let repo = bootstrapped(&[]);
    deploy(&repo, true);
    repo.write("parbake.yaml", repo.read("parbake.yaml").replace("git.shop.example", "other.example"));
    assert_mentions(&repo.run("render", 0).stderr, &["has no login"]);
    assert!(!unit(&repo, "root").get("GitRepository", "flux-system-rendered").to_string().contains("secretRef"));
    set_root(&repo, &[]);
    repo.write("parbake.yaml", repo.read("parbake.yaml").replace("with: flux", "with: argocd"));
    repo.fails(&["cannot deploy what it adopts"]);
}
