//! examples/previews, as its README has it, and the real tools on its branch.

use std::path::Path;

use super::*;

fn example() -> Repo {
    let repo = committed();
    repo.git("rm -r --quiet .");
    let files = tree(&Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/previews"));
    files.iter().for_each(|(file, text)| repo.write(file, text));
    repo.commit();
    repo
}

#[test]
fn the_readme_runs_without_a_warning() {
    let repo = example();
    let readme = repo.read("README.md");
    let commands: Vec<_> = readme.lines().filter_map(|line| line.strip_prefix("parbake ")).collect();
    assert_eq!(commands.len(), 4);
    for command in commands {
        let stderr = repo.run(command, 0).stderr;
        assert!(!stderr.contains("warning"), "{stderr}");
    }
    let namespace = repo.git(&format!("show {BRANCH}~:feature-cart/pull-request/namespace_preview-feature-cart.yaml"));
    assert_mentions(&namespace, &["lifetime: 7d"]);
    repo.run(&format!("preview up {} --env on-demand", "long-".repeat(20)), 0);
    repo.run(
        "commit --env on-demand --param preview=pr-42 --param tag=abc --branch previews/pr-42 --accept-rewrite",
        0,
    );
    assert_mentions(
        &repo.git("show previews/pr-42:on-demand/pull-request/deployment_preview-pr-42_api.yaml"),
        &[":abc"],
    );
}

#[test]
fn kustomize_builds_each_preview_and_flux_the_whole_branch() {
    let (Some(kustomize), Some(flux)) = (tool("kustomize"), tool("flux")) else { return };
    let repo = example();
    let namespaces = |run: Run| {
        let names = Manifests(documents(&run.stdout)).names();
        names.into_iter().filter(|name| name.starts_with("Namespace/")).collect::<Vec<_>>()
    };
    let by_flux = || {
        let arguments = "build kustomization previews --dry-run --kustomization-file deploy/flux.yaml --path ../branch";
        namespaces(Run::of(repo.program(&flux).args(arguments.split(' ')), 0))
    };
    repo.run("preview up pr-1 --env on-demand", 0);
    repo.run("preview up pr-2 --env on-demand", 0);
    repo.git(&format!("worktree add --quiet --detach ../branch {BRANCH}"));
    assert_eq!(
        namespaces(Run::of(repo.program(&kustomize).args(["build", "../branch/pr-2"]), 0)),
        ["Namespace/preview-pr-2"]
    );
    assert_eq!(by_flux(), ["Namespace/preview-pr-1", "Namespace/preview-pr-2"]);
    repo.run("preview prune --now 2999-01-01T00:00:00Z", 0);
    repo.git(&format!("-C ../branch checkout --quiet --detach {BRANCH}"));
    assert_eq!(by_flux(), [] as [&str; 0]);
}
