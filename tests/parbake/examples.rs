//! The examples render to what is committed, and the real tools accept that.

use std::path::{Path, PathBuf};

use crate::support::*;

fn platform() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/platform")
}

/// Each unit's directory, and the objects in its files.
fn units() -> Vec<(PathBuf, Vec<Value>)> {
    let rendered = platform().join("rendered");
    let directories =
        tree(&rendered).into_keys().filter_map(|file| Some(rendered.join(file.strip_suffix("/kustomization.yaml")?)));
    let objects = |directory: &Path| {
        tree(directory).iter().filter(|(name, _)| name.contains('_')).flat_map(|(_, text)| documents(text)).collect()
    };
    let units: Vec<_> = directories.map(|directory| (directory.clone(), objects(&directory))).collect();
    assert_eq!(units.len(), 4);
    units
}

fn sorted(mut objects: Vec<Value>) -> Vec<Value> {
    objects.sort_by_key(|object| {
        format!("{} {} {}", object["kind"], object["metadata"]["namespace"], object["metadata"]["name"])
    });
    objects
}

#[test]
fn the_platform_renders_to_its_committed_output() {
    let scratch = Repo::new();
    Run::of(scratch.command("render --out fresh").arg(platform()), 0);
    assert_eq!(tree(&scratch.path("fresh")), tree(&platform().join("rendered")));
    Run::of(scratch.command("check").arg(platform()), 0);
}

#[test]
fn kustomize_builds_each_unit_unchanged() {
    let Some(kustomize) = tool("kustomize") else { return };
    for (directory, objects) in units() {
        let built = Run::of(Repo::new().program(&kustomize).arg("build").arg(directory), 0);
        assert_eq!(sorted(documents(&built.stdout)), sorted(objects));
    }
}

#[test]
fn flux_builds_each_unit() {
    let Some(flux) = tool("flux") else { return };
    let scratch = Repo::new();
    let spec = "spec: {interval: 5m, path: ./, prune: true, sourceRef: {kind: GitRepository, name: shop}}";
    scratch.write(
        "flux.yaml",
        object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "name: shop, namespace: flux-system", spec),
    );
    for (directory, objects) in units() {
        // Flux rewrites kustomization.yaml while it builds, so it gets a copy.
        let _ = std::fs::remove_dir_all(scratch.path("unit"));
        tree(&directory).iter().for_each(|(name, text)| scratch.write(&format!("unit/{name}"), text));
        let arguments = "build kustomization shop --dry-run --kustomization-file flux.yaml --path ./unit".split(' ');
        let built = Run::of(scratch.program(&flux).args(arguments), 0);
        assert_eq!(Manifests(sorted(documents(&built.stdout))).names(), Manifests(sorted(objects)).names());
    }
}

#[test]
fn the_previews_render_to_their_committed_output() {
    let scratch = Repo::new();
    let previews = platform().with_file_name("previews");
    Run::of(scratch.command("check").arg(&previews), 0);
    let named = Run::of(scratch.command("render --stdout --env on-demand --param preview=pr-17").arg(&previews), 0);
    assert_eq!(
        Manifests(documents(&named.stdout)).get("Ingress", "api")["spec"]["rules"][0]["host"],
        "pr-17-api.preview.shop.example"
    );
}

#[test]
fn the_kustomize_example_renders_to_its_committed_output() {
    let (scratch, example) = (Repo::new(), platform().with_file_name("kustomize"));
    Run::of(scratch.command("check").arg(&example), 0);
    let production = Run::of(scratch.command("render --stdout --env production").arg(&example), 0);
    assert_mentions(&production.stdout, &["value: nats://orders.messaging:4222", "replicas: 4", "shop:2.4.1"]);
}
