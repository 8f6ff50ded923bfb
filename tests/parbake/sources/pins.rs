//! HTTP repositories, the lock, `update`, `--offline` and `sources`.

use std::sync::{Condvar, Mutex};
use std::time::Duration;

use super::*;

#[test]
fn a_range_stays_pinned_until_it_is_updated() {
    let Some(repo) = new_repo() else { return };
    for (name, version) in [("queue", "1.2.0"), ("queue", "1.10.0"), ("queue", "1.11.0-rc.1"), ("web", "1.0.0")] {
        publish(&repo, name, version, "first");
    }
    let server = site(&repo);
    let release = |name| release_of(name, &format!("repository: '{}/', name: {name}, version: 1.x", server.url));
    repo.shop(&[release("queue").replacen("name: queue", "name: demo", 1), release("web")]);
    fails(&repo, "render --offline", &["[offline]", "the chart queue 1.x", "the chart web 1.x", "only a pin"]);
    assert_mentions(&run(&repo, "diff", 1).stderr, &["the chart queue 1.x", "is not pinned"]);
    assert!(!repo.path("parbake.lock").exists());
    assert_eq!(render(&repo, ""), "1.10.0 first");

    publish(&repo, "queue", "1.12.0", "first");
    publish(&repo, "web", "1.1.0", "first");
    server.paths();
    assert_eq!([render(&repo, ""), render(&repo, "--offline")], ["1.10.0 first"; 2]);
    assert_eq!(server.paths(), [""; 0]);
    assert_eq!(render(&repo, "--no-cache"), "1.10.0 first");
    fails(&repo, "render --no-cache --offline", &["pinned to 1.10.0", "not in the cache"]);
    fails(&repo, "update qeue", &["did you mean `queue`?"]);
    let printed = run(&repo, "update queue", 0).stdout;
    assert_mentions(&printed, &["moved", "queue 1.x", ": 1.10.0 (", "-> 1.12.0 ("]);
    assert_eq!((printed.lines().count(), written(&repo, "queue").as_str()), (1, "1.10.0 first"));
    run(&repo, "check", 1);
    assert_eq!(render(&repo, "--offline"), "1.12.0 first");
    assert_mentions(&run(&repo, "update ../project", 0).stdout, &["web 1.x", "-> 1.1.0"]);
    assert_mentions(&run(&repo, &format!("update {}", server.url), 0).stderr, &["no pin has moved"]);

    render(&repo, "");
    fs::remove_file(repo.path("parbake.lock")).unwrap();
    assert_mentions(&run(&repo, "check", 1).stdout, &["parbake.lock"]);
    repo.commit();
    assert_mentions(&run(&repo, "render --check-staged", 1).stderr, &["git add --all rendered parbake.lock"]);
}

#[test]
fn a_pinned_version_that_was_withdrawn_is_not_replaced_by_another() {
    let Some(repo) = new_repo() else { return };
    publish(&repo, "queue", "1.0.0", "first");
    use_queue(&repo, &site(&repo).url, "1.x");
    render(&repo, "");
    fs::remove_file(repo.outside("site/queue-1.0.0.tgz")).unwrap();
    publish(&repo, "queue", "1.0.1", "first");
    fails(&repo, "render --no-cache", &["it is pinned to 1.0.0", "`parbake update queue`", "parbake.lock:8"]);
}

#[test]
fn a_republished_version_is_refused_until_it_is_updated() {
    let Some(repo) = new_repo() else { return };
    publish(&repo, "queue", "1.0.0", "first");
    use_queue(&repo, &site(&repo).url, "1.0.0");
    render(&repo, "");
    publish(&repo, "queue", "1.0.0", "second");
    fails(&repo, "render --no-cache", &["has changed", "parbake.lock:7", "parbake update queue"]);
    assert_mentions(&run(&repo, "update", 0).stderr, &["same version as before"]);
    assert_eq!(render(&repo, "--offline"), "1.0.0 second");
}

#[test]
fn an_update_that_does_not_render_or_is_partial_loses_no_pin() {
    let Some(repo) = new_repo() else { return };
    publish(&repo, "queue", "1.0.0", "first");
    let server = site(&repo);
    use_queue(&repo, &server.url, "*");
    repo.bundle("other", &[core("ConfigMap", "name: a, namespace: b", "")]);
    render(&repo, "");
    let lock = repo.read("parbake.lock");
    publish(&repo, "queue", "2.0.0", "\"it's\"");
    fails(&repo, "update", &["parbake.lock is unchanged"]);
    run(&repo, "update --bundle other", 0);
    assert_eq!(repo.read("parbake.lock"), lock);
}

#[test]
fn each_thing_is_fetched_once_for_all_environments_and_both_sides_of_a_diff() {
    let Some(repo) = new_repo() else { return };
    publish(&repo, "queue", "1.0.0", "first");
    let server = site(&repo);
    repo.project("bundles: [bundles/*]\nenvironments: [{name: live}, {name: lab}, {name: test}]");
    use_queue(&repo, &server.url, "1.x");
    repo.commit();
    use_queue(&repo, &server.url, "1.0.0");
    run(&repo, "diff --base HEAD --no-cache", 0);
    assert_eq!(server.paths(), ["/index.yaml", "/queue-1.0.0.tgz"]);
}

#[test]
fn charts_and_dependencies_are_fetched_side_by_side_even_on_one_thread() {
    let Some(repo) = new_repo() else { return };
    ["a", "b", "c"].iter().for_each(|name| publish(&repo, name, "1.0.0", "first"));
    let (directory, waiting, arrived) = (repo.outside("site"), Mutex::new(0), Condvar::new());
    // No archive is given out until all three have been asked for.
    let server = Server::new(move |request| {
        if request.path.ends_with(".tgz") {
            *waiting.lock().unwrap() += 1;
            arrived.notify_all();
            let waited =
                arrived.wait_timeout_while(waiting.lock().unwrap(), Duration::from_secs(60), |count| *count < 3);
            assert!(!waited.unwrap().1.timed_out());
        }
        server::file(&directory, request)
    });
    let chart = |name| format!("repository: '{}', name: {name}, version: 1.0.0", server.url);
    write_chart(&repo, "charts/web", "1.0.0", "own", &format!("dependencies: [{{{}}}]", chart("c")));
    repo.shop(&[release_of("a", &chart("a")), release_of("b", &chart("b")), release_of("web", "path: charts/web")]);
    run(&repo, "render --jobs 1", 0);
}

#[test]
fn runs_can_share_a_cache() {
    let Some(repo) = new_repo() else { return };
    publish(&repo, "queue", "1.0.0", "first");
    use_queue(&repo, &site(&repo).url, "1.0.0");
    let printed = std::thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(|| run(&repo, "render --stdout", 0).stdout)).map(|thread| thread.join().unwrap())
    });
    assert_eq!(printed, [(); 4].map(|()| run(&repo, "render --stdout --offline", 0).stdout));
}

#[test]
fn an_address_can_lead_into_the_project() {
    let Some(repo) = new_repo() else { return };
    write_chart(&repo, "vendor/queue", "1.0.0", "directory", "");
    write_chart(&repo, "../work/queue", "2.1.0", "archive", "");
    call(&repo, "helm", "package ../work/queue --destination vendor");
    repo.configure(
        "sources:\n- {url: registry.invalid, path: absent}\n- {url: 'https://registry.invalid/charts', path: vendor}",
    );
    for (version, expected) in [("1.0.0", "1.0.0 directory"), ("*", "2.1.0 archive")] {
        use_queue(&repo, "oci://registry.invalid/charts", version);
        assert_eq!(render(&repo, "--offline"), expected);
    }
    assert_mentions(&run(&repo, "check --offline", 0).stderr, &["[unused-source]", "parbake.yaml:6"]);
    assert!(!repo.path("parbake.lock").exists());
    use_queue(&repo, "oci://registry.invalid/charts", "3.x");
    fails(&repo, "render --offline", &["`vendor/queue`", "2.1.0, 1.0.0"]);
    use_queue(&repo, "oci://registry.invalid/charts2", "1.0.0");
    fails(&repo, "render --offline", &["`absent/charts2/queue`", "no chart"]);
    for (entries, expected) in [
        ("{url: a.invalid}", "either `path` or `mirror`"),
        ("{url: a.invalid, path: ..}", "outside the project"),
        ("{url: a.invalid/b, path: a}, {url: 'git@a.invalid:b.git', path: b}", "twice"),
        (&format!("{{url: a.invalid, mirror: 'https://me:{CANARY}@b.invalid'}}"), "holds credentials"),
    ] {
        repo.configure(&format!("sources: [{entries}]"));
        fails(&repo, "render --offline", &[expected, "parbake.yaml:5"]);
    }
}

#[test]
fn a_mirror_stands_in_for_the_original_and_gets_none_of_its_login() {
    let Some(repo) = new_repo() else { return };
    publish(&repo, "queue", "1.0.0", "first");
    let (original, mirror) = (site(&repo), site(&repo));
    call(&repo, "helm", &format!("repo index ../site --url {}", original.url));
    call(&repo, "helm", &format!("repo add own {} --username robot --password {CANARY}", original.url));
    original.requests();
    repo.configure(&format!("sources: [{{url: '{}', mirror: '{}'}}]", original.url, mirror.url));
    use_queue(&repo, &original.url, "1.0.0");
    assert_eq!(render(&repo, ""), "1.0.0 first");
    let requests = mirror.requests();
    assert!(requests.len() == 2 && requests.iter().all(|request| request.header("authorization").is_empty()));
    assert!(original.requests().is_empty() && repo.read("parbake.lock").contains(&original.url));
}

#[test]
fn an_index_may_be_json_and_compressed() {
    let Some(repo) = new_repo() else { return };
    publish(&repo, "queue", "1.0.0", "first");
    call(&repo, "helm", "repo index ../site --json");
    let mut index = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut index, repo.read("../site/index.yaml").as_bytes()).unwrap();
    let (index, directory) = (index.finish().unwrap(), repo.outside("site"));
    let server = Server::new(move |request| match request.header("accept-encoding") {
        "gzip" => server::reply(200, "Content-Encoding: gzip\n", &index),
        _ => server::file(&directory, request),
    });
    use_queue(&repo, &server.url, "^1");
    assert_eq!(render(&repo, ""), "1.0.0 first");
}
