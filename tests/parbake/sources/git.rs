//! Git over HTTP, served by `git http-backend`.

use std::io::Write;
use std::process::Stdio;

use super::server::reply;
use super::*;

#[track_caller]
fn upstream(repo: &Repo, arguments: &str) -> String {
    call(repo, "git", &format!("-C ../served/charts -c user.name=Test -c user.email=test@shop.example {arguments}"))
}

fn commit_upstream(repo: &Repo, word: &str) -> String {
    write_chart(repo, "../served/charts/stable/queue", "1.0.0", word, "");
    upstream(repo, "init --quiet --initial-branch=main");
    upstream(repo, "add --all");
    upstream(repo, "commit --quiet --message=change");
    upstream(repo, "rev-parse HEAD")
}

/// An empty `password` is not asked for. With `is_old` it speaks the protocol that gives out only the tips of refs.
fn serve(repo: &Repo, password: &'static str, is_old: bool) -> Server {
    let root = repo.outside("served");
    Server::new(move |request| {
        if !password.is_empty() && !request.has_password(password) {
            return reply(401, "WWW-Authenticate: Basic realm=\"git\"\n", b"");
        }
        let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
        let mut backend = Command::new("git");
        backend.arg("http-backend").env("GIT_PROJECT_ROOT", &root).envs([
            ("GIT_HTTP_EXPORT_ALL", "1"),
            ("GIT_PROTOCOL", if is_old { "" } else { request.header("git-protocol") }),
            ("REQUEST_METHOD", &request.method),
            ("PATH_INFO", path),
            ("QUERY_STRING", query),
            ("CONTENT_TYPE", request.header("content-type")),
            ("HTTP_CONTENT_ENCODING", request.header("content-encoding")),
        ]);
        let mut child = backend.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(&request.body).unwrap();
        let output = child.wait_with_output().unwrap().stdout;
        let end = output.windows(4).position(|bytes| bytes == b"\r\n\r\n").unwrap();
        let headers = String::from_utf8_lossy(&output[..end + 2]).replace('\r', "");
        let status = headers.split_once("Status: ").map_or(200, |(_, rest)| rest[..3].parse().unwrap());
        reply(status, &headers, &output[end + 4..])
    })
}

fn take(repo: &Repo, url: &str, version: &str) {
    repo.shop(&[release_of("demo", &format!("repository: '{url}/charts', path: stable/queue, version: '{version}'"))]);
}

#[test]
fn a_branch_stays_pinned_until_it_is_updated() {
    let repo = Repo::new();
    let (first, server) = (commit_upstream(&repo, "first"), serve(&repo, "", false));
    take(&repo, &server.url, "main");
    fails(&repo, "render --offline", &["[offline]", "/charts at main"]);
    assert!(server.requests().is_empty());
    assert_eq!(render(&repo, ""), "1.0.0 first");
    assert_mentions(&repo.read("parbake.lock"), &["repositories:", &first]);
    let second = commit_upstream(&repo, "second");
    assert_eq!(render(&repo, "--no-cache"), "1.0.0 first");
    Run::of(parbake(&repo, "check --offline").env("PATH", ""), 0);
    assert_mentions(&run(&repo, "update charts", 0).stdout, &[&format!("{first:.12} -> {second:.12}")]);
    assert_eq!(render(&repo, "--offline"), "1.0.0 second");
}

#[test]
fn every_kind_of_revision_is_found_on_old_and_new_servers() {
    let repo = Repo::new();
    let first = commit_upstream(&repo, "first");
    for (word, tag) in [("second", "v1.2.0"), ("third", "-a -m release v1.10.0"), ("fourth", "v1.11.0-rc.1")] {
        commit_upstream(&repo, word);
        upstream(&repo, &format!("tag {tag}"));
    }
    for server in [serve(&repo, "", false), serve(&repo, "", true)] {
        for (version, word) in
            [("", "fourth"), ("v1.2.0", "second"), ("1.x", "third"), (&first, "first"), (&first[..9], "first")]
        {
            take(&repo, &server.url, version);
            assert_eq!(render(&repo, "--no-cache"), format!("1.0.0 {word}"), "{version}");
        }
        for (version, expected) in
            [("mian", "did you mean `main`?"), ("2.x", "v1.10.0"), (&"a".repeat(40), "no branch or tag there has")]
        {
            take(&repo, &server.url, version);
            fails(&repo, "render", &[expected, "all.yaml:5"]);
        }
        take(&repo, &format!("{}/typo", server.url), "main");
        fails(&repo, "render", &["not found"]);
    }
}

#[test]
fn files_are_read_as_they_are_stored_or_not_at_all() {
    let repo = Repo::new();
    repo.write("../served/charts/.gitattributes", "templates export-ignore\nvalues.yaml export-subst\n");
    repo.write("../served/charts/shared/extra.yaml", core("ConfigMap", "name: linked", ""));
    let first = commit_upstream(&repo, "$Format:%H$");
    std::os::unix::fs::symlink("../../../shared", repo.outside("served/charts/stable/queue/templates/more")).unwrap();
    commit_upstream(&repo, "$Format:%H$");
    take(&repo, &serve(&repo, "", false).url, "main");
    assert_eq!(render(&repo, ""), "1.0.0 $Format:%H$");
    assert!(repo.output().contains_key("live/shop/configmap_edge_linked.yaml"));
    upstream(&repo, &format!("update-index --add --cacheinfo 160000,{first},stable/queue/templates/module"));
    upstream(&repo, "commit --quiet --message=submodule");
    fails(&repo, "update", &["templates/module", "submodule"]);
}

#[test]
fn the_password_comes_from_gits_own_helper() {
    let repo = Repo::new();
    commit_upstream(&repo, "first");
    let server = serve(&repo, CANARY, false);
    take(&repo, &server.url, "main");
    fails(&repo, "render", &["[fetch-failed]", "git ls-remote"]);
    take(&repo, &format!("http://{CANARY}@{}", server.host), "main");
    fails(&repo, "render -v", &["[fetch-failed]"]);
    take(&repo, &server.url, "main");
    repo.write("../.gitconfig", format!("[url \"http://{CANARY}@{}\"]\ninsteadOf = {}\n", server.host, server.url));
    fails(&repo, "render", &["[fetch-failed]"]);
    repo.write("../.gitconfig", "[credential]\nhelper = store\n");
    repo.write("../.git-credentials", format!("http://robot:{CANARY}@{}\n", server.host));
    assert_eq!(render(&repo, "-v"), "1.0.0 first");
}

#[test]
fn a_repository_over_the_limit_is_refused() {
    let repo = Repo::new();
    repo.write("../served/charts/large", vec![0; 2 << 20]);
    commit_upstream(&repo, "first");
    take(&repo, &serve(&repo, "", false).url, "main");
    fails(&repo, "render --max-download-size 1", &["over the download limit of 1 MiB"]);
    assert!(!has_cache_entries(&repo));
}

#[test]
fn this_repository_is_not_fetched() {
    let repo = Repo::new();
    write_chart(&repo, "stable/queue", "1.0.0", "released", "");
    repo.commit();
    repo.git("tag v1");
    repo.git("remote add origin git@git.invalid:shop/charts.git");
    write_chart(&repo, "stable/queue", "1.0.0", "edited", "");
    for (version, expected) in [("main", "1.0.0 edited"), ("v1", "1.0.0 released")] {
        take(&repo, "https://git.invalid/shop", version);
        assert_eq!(render(&repo, "--offline"), expected);
    }
}

#[test]
fn remote_bases_files_and_charts_build_as_with_kustomize() {
    let Some(repo) = new_repo().filter(|_| tool("kustomize").is_some()) else { return };
    repo.write("../served/charts/base/kustomization.yaml", "resources: [a.yaml]");
    repo.write("../served/charts/prod/kustomization.yaml", "{resources: [../base], namePrefix: prod-}");
    for word in ["first", "second"] {
        repo.write("../served/charts/base/a.yaml", core("ConfigMap", &format!("name: {word}"), ""));
        commit_upstream(&repo, word);
        upstream(&repo, &format!("tag {word}"));
    }
    ["1.0.0", "1.1.0", "1.2.0-rc.1"].iter().for_each(|version| publish(&repo, "queue", version, "first"));
    repo.write("../site/file.yaml", core("ConfigMap", "name: file", ""));
    let (git, site) = (serve(&repo, "", false).url, site(&repo).url);
    for choice in ["version: 1.0.0", "skipTests: true", "devel: true"] {
        let charts = format!("[{{name: queue, repo: '{site}', releaseName: demo, {choice}}}]");
        let resources = format!("['{git}/charts//prod?ref=first', '{git}/charts//base', '{site}/file.yaml']");
        repo.write("app/kustomization.yaml", format!("resources: {resources}\nhelmCharts: {charts}"));
        let built = run(&repo, "kustomize build --enable-helm app", 0).stdout;
        assert_mentions(&built, &["name: prod-first", "name: second", "name: file", "name: demo-queue"]);
        assert_eq!(built.trim_end(), call(&repo, "kustomize", "build --enable-helm app"));
        fs::remove_dir_all(repo.path("app")).unwrap();
    }
}

#[test]
fn a_remote_base_is_pinned() {
    let repo = Repo::new();
    let publish_base = |word: &str| {
        repo.write("../served/charts/base/kustomization.yaml", "resources: [web.yaml]\n");
        repo.write("../served/charts/base/web.yaml", app("name: web", &format!("{{word: {word}}}")));
        commit_upstream(&repo, word)
    };
    let (first, server) = (publish_base("first"), serve(&repo, "", false));
    let base = format!("{}/charts//base?ref=main", server.url);
    repo.write("bundles/shop/kustomization.yaml", format!("namePrefix: live-\nresources: ['{base}']\n"));
    run(&repo, "render", 0);
    assert_mentions(&repo.read("parbake.lock"), &[&first]);
    publish_base("second");
    assert_mentions(&run(&repo, "render --stdout", 0).stdout, &["name: live-web", "word: first"]);
    assert_mentions(&run(&repo, "kustomize build bundles/shop", 0).stdout, &["word: second"]);
}
