//! Mistakes of the user's and of the server's. Each is explained, and leaves nothing in the cache.

use std::io::Read;
use std::sync::atomic::{AtomicBool, Ordering};

use super::server::reply;
use super::*;

#[test]
fn a_mistake_in_the_reference_is_explained() {
    let Some(repo) = new_repo() else { return };
    publish(&repo, "queue", "1.0.0", "first");
    repo.write("../site/page/index.yaml", "<!doctype html>\n<title>Sign in</title>");
    let Server { url, host, .. } = site(&repo);
    for (repository, version, expected) in [
        (format!("{url}/chrats"), "1.0.0", "/chrats/index.yaml answers 404"),
        (format!("{url}/page"), "1.0.0", "is no chart index"),
        (host.clone(), "1.0.0", "has no scheme"),
        (format!("http://me:{CANARY}@{host}"), "1.0.0", "holds credentials"),
        (format!("http://{CANARY}@{host}"), "1.0.0", "holds credentials"),
        (format!("{url}/absent?token={CANARY}"), "1.0.0", "/absent/index.yaml answers 404"),
        (url.clone(), "1.0.1", "the newest there: 1.0.0"),
        (url.clone(), "latest", "neither a version nor a range"),
    ] {
        use_queue(&repo, &repository, version);
        fails(&repo, "render", &[expected, "all.yaml:5"]);
    }
    repo.shop(&[release_of("demo", &format!("repository: '{url}', name: quue, version: 1.0.0"))]);
    fails(&repo, "render", &["did you mean `queue`?"]);
    assert!(!has_cache_entries(&repo) && !repo.path("parbake.lock").exists());
}

/// A .tgz with a chart's manifest and one more file, whose name is not checked.
fn archive_with(name: &str, content: &[u8]) -> Vec<u8> {
    let mut builder = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    for (name, content) in [("queue/Chart.yaml", &b"{name: queue, version: 1.0.0}"[..]), (name, content)] {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_size(content.len() as u64);
        header.set_cksum();
        builder.append(&header, content).unwrap();
    }
    builder.into_inner().unwrap().finish().unwrap()
}

#[test]
fn a_bad_download_is_refused_and_not_cached() {
    let Some(repo) = new_repo() else { return };
    publish(&repo, "queue", "1.0.0", "first");
    use_queue(&repo, &site(&repo).url, "1.0.0");
    let whole = fs::read(repo.outside("site/queue-1.0.0.tgz")).unwrap();
    repo.write("../site/queue-1.0.0.tgz", archive_with("queue/a", b""));
    fails(&repo, "render", &["[digest-mismatch]", "was announced with"]);
    repo.write("../site/index.yaml", "entries: {queue: [{version: 1.0.0, urls: [queue-1.0.0.tgz]}]}");
    for (archive, expected) in [
        (whole[..whole.len() - 9].to_vec(), "no usable archive"),
        (b"<html>".to_vec(), "no usable archive"),
        (archive_with("queue/../../a", b""), "`queue/../../a` leaves its folder"),
        (archive_with("queue/zeros", &vec![0; 2 << 20]), "unpacked, it is over the download limit of 1 MiB"),
        (vec![0; 2 << 20], "queue-1.0.0.tgz is over the download limit of 1 MiB"),
    ] {
        repo.write("../site/queue-1.0.0.tgz", archive);
        fails(&repo, "render --max-download-size 1", &[expected]);
    }
    assert!(!has_cache_entries(&repo));
}

#[test]
fn an_index_past_a_limit_is_named_with_that_limit() {
    let repo = Repo::new();
    use_queue(&repo, &site(&repo).url, "1.0.0");
    for (extra, flags, expected) in [
        (
            "[&a [1, 2, 3], *a, *a, *a]".to_owned(),
            "--max-expansion 10",
            ["index.yaml, aliases expand", "--max-expansion"],
        ),
        (format!("{}{}", "[".repeat(30), "]".repeat(30)), "--max-nesting 20", ["limit of 20 levels", "--max-nesting"]),
        (format!("[{}]", "{a: []},".repeat(300_000)), "--max-memory 24", ["memory limit of 24 MiB", "/index.yaml\n"]),
    ] {
        repo.write(
            "../site/index.yaml",
            format!("entries:\n  queue:\n  - {{version: 1.0.0, urls: [q], x: {extra}}}\n"),
        );
        fails(&repo, &format!("render {flags}"), &expected);
    }
}

#[test]
fn a_download_that_is_cut_off_is_tried_again() {
    let Some(repo) = new_repo() else { return };
    publish(&repo, "queue", "1.0.0", "first");
    for recovers in [false, true] {
        let (directory, has_failed) = (repo.outside("site"), AtomicBool::new(false));
        let server = Server::new(move |request| {
            let whole = server::file(&directory, request);
            let is_cut = request.path.ends_with(".tgz") && !(has_failed.swap(true, Ordering::Relaxed) && recovers);
            whole[..whole.len() - if is_cut { 100 } else { 0 }].to_vec()
        });
        use_queue(&repo, &server.url, "1.0.0");
        if recovers {
            assert_eq!(render(&repo, ""), "1.0.0 first");
        } else {
            fails(&repo, "render", &["queue-1.0.0.tgz was cut off"]);
            assert!(server.paths().len() == 5 && !has_cache_entries(&repo));
        }
    }
}

#[test]
fn a_silent_server_is_given_up() {
    let repo = Repo::new();
    let silent = Server::raw(|_, mut stream| _ = stream.read(&mut [0]));
    let halting = Server::raw(|_, mut stream| {
        std::io::Write::write_all(&mut stream, &reply(200, "", &[b'a'; 500])[..300]).unwrap();
        let _ = stream.read(&mut [0]);
    });
    for repository in [&silent.url, &halting.url, &format!("oci://{}", silent.host)] {
        use_queue(&repo, repository, "1.0.0");
        fails(&repo, "render --fetch-timeout 1", &["sent nothing for 1 s", "--fetch-timeout"]);
    }
    repo.shop(&[release_of("demo", &format!("repository: '{}/a.git', path: queue", silent.url))]);
    fails(&repo, "render --fetch-timeout 1", &["sent nothing for 1 s"]);
}
