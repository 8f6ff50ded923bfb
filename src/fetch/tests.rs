//! Rules that need no server. tests/parbake/sources has the real ones.

use std::collections::VecDeque;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::*;
use crate::diagnostic::Checked;
use crate::host::{Clock, Host};
use crate::project::{Overrides, Project};
use crate::source::{Directory, Memory};

/// Gives its answers in turn: a status, and one header or the body.
#[derive(Default)]
struct Scripted {
    answers: Mutex<VecDeque<(u16, &'static str)>>,
    /// Each URL requested, and each wait in milliseconds.
    log: Mutex<Vec<String>>,
}

impl Network for Scripted {
    fn send(&self, request: &Request) -> Result<Response, Failure> {
        self.log.lock().unwrap().push(request.url.whole());
        let (status, text) = self.answers.lock().unwrap().pop_front().unwrap();
        let header = text.split_once(": ").map(|(name, value)| (name.to_owned(), value.to_owned()));
        Ok(Response { status, headers: header.into_iter().collect(), body: text.into() })
    }

    fn wait(&self, time: Duration) {
        self.log.lock().unwrap().push(time.as_millis().to_string());
    }

    fn repository_login(&self, _: &Url) -> Fetched<Option<Login>> {
        Ok(None)
    }

    fn registry_login(&self, _: &str) -> Fetched<Option<Login>> {
        Ok(None)
    }
}

impl Clock for Scripted {
    fn since_epoch(&self) -> Duration {
        Duration::ZERO
    }
}

fn fetcher(network: Option<Arc<dyn Network>>, project: Option<&Path>) -> Fetcher {
    Fetcher::new(
        network,
        Host { cache: None, chart_output: None, clock: Arc::new(Scripted::default()) },
        Limits::default(),
        project,
    )
}

fn project_file(rest: &str) -> String {
    format!("apiVersion: parbake.dev/v1alpha1\nkind: Project\n{rest}")
}

/// Fetches one file. Gives its text with the lock's, and the log.
fn download(lock: &str, answers: &[(u16, &'static str)]) -> (Checked<(String, String)>, Vec<String>) {
    let network = Arc::new(Scripted { answers: Mutex::new(answers.iter().copied().collect()), ..Scripted::default() });
    let files = Memory([("parbake.yaml".into(), project_file("")), (LOCK_FILE.into(), lock.into())].into());
    let (fetcher, project) =
        (fetcher(Some(network.clone()), None), Project::load(&files, &Overrides::default()).unwrap());
    let sources = Sources::new(&fetcher, &project, &files, &Update::None).unwrap();
    let content = sources.file("https://a.example/f", Origin::NONE);
    let log = network.log.lock().unwrap().iter().map(|line| line.replace("https://a.example", "")).collect();
    (content.map(|content| (String::from_utf8(content).unwrap(), sources.pins().to_text())), log)
}

#[test]
fn a_busy_server_is_asked_again_after_longer_and_longer_waits() {
    let (result, log) = download("", &[(503, ""), (429, "retry-after: 7"), (500, ""), (200, "one")]);
    assert_eq!((&*result.unwrap().0, &*log.join(" ")), ("one", "/f 500 /f 7000 /f 2000 /f"));
    let (result, log) = download("", &[(502, ""); 4]);
    assert!(result.unwrap_err()[0].message().ends_with("answers 502 Bad Gateway") && log.len() == 7);
    for last in [(429, "retry-after: 3600"), (404, ""), (401, "")] {
        assert_eq!(download("", &[last]).1, ["/f"]);
    }
}

#[test]
fn a_redirect_may_not_leave_https_or_go_on_for_ever() {
    let (result, log) = download("", &[(302, "location: g?signature=s"), (404, "")]);
    assert_eq!(log, ["/f", "/g?signature=s"]);
    assert!(!result.unwrap_err()[0].to_string().contains("signature"));
    let failure = |answers: &[_]| download("", answers).0.unwrap_err()[0].to_string();
    assert!(failure(&[(301, "location: http://a.example/f")]).contains("not HTTPS"));
    assert!(failure(&[(307, "location: /f"); 11]).contains("more than 10 times"));
}

#[test]
fn a_file_is_held_to_its_pin() {
    let (_, lock) = download("", &[(200, "one")]).0.unwrap();
    assert_eq!(download(&lock, &[(200, "one")]).0.unwrap().1, lock);
    let problem = download(&lock, &[(200, "two")]).0.unwrap_err().remove(0);
    assert_eq!((problem.code(), problem.file()), ("digest-mismatch", Some(LOCK_FILE)));
}

#[test]
fn this_repository_is_the_files_being_rendered_on_its_source_branch_only() {
    let top = tempfile::tempdir().unwrap();
    let git = |arguments: &str| {
        let mut git = Command::new("git");
        git.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).current_dir(top.path());
        git.args(["-c", "user.name=Test", "-c", "user.email=test@shop.example"]).args(arguments.split(' '));
        assert!(git.output().unwrap().status.success(), "{arguments}");
    };
    let directory = top.path().join("deploy");
    let write = |name: &str, text: &str| std::fs::write(directory.join(name), text).unwrap();
    std::fs::create_dir(&directory).unwrap();
    write("parbake.yaml", &project_file("sourceBranch: trunk\nsources: [{url: git.example/mapped, path: .}]"));
    write("word", "committed");
    for arguments in ["init -b main", "add .", "commit -m one", "tag -a v1.0.0 -m one"] {
        git(arguments);
    }
    git("remote add origin https://ci:token@git.example/shop/fleet.git");
    write("word", "edited");

    let files = Directory::open(&directory).unwrap();
    let (fetcher, project) = (fetcher(None, Some(&directory)), Project::load(&files, &Overrides::default()).unwrap());
    let sources = Sources::new(&fetcher, &project, &files, &Update::None).unwrap();
    let read = |tree: Checked<Tree>, file: &str| -> Checked<String> {
        let tree = tree?;
        Ok(String::from_utf8(tree.source().load(&tree.path(file, Origin::NONE)?)?).unwrap())
    };
    let [remote, mapped, other] =
        ["git@git.example:shop/fleet", "https://git.example/mapped", "https://git.example/other"]
            .map(|text| Address::parse(text).unwrap());
    for (revision, expected) in [
        (Revision::named(""), "edited"),
        (Revision::Branch("trunk".into()), "edited"),
        (Revision::named("refs/heads/trunk"), "edited"),
        (Revision::named("main"), "committed"),
        (Revision::Tag("v1.0.0".into()), "committed"),
        (Revision::range("1.x"), "committed"),
    ] {
        assert_eq!(read(sources.tree(&remote, &revision, Origin::NONE), "./deploy/word").unwrap(), expected);
        assert_eq!(read(sources.tree(&mapped, &revision, Origin::NONE), "word").unwrap(), expected);
        assert_eq!(read(sources.own_tree(&other, &revision, Origin::NONE), "deploy/word").unwrap(), expected);
    }
    assert_eq!(sources.pins().iter().count(), 9);
    let head = Revision::named("HEAD");
    assert!(read(sources.tree(&remote, &head, Origin::NONE), "README.md").unwrap_err()[0].is(Code::OutsideProject));
    assert!(read(sources.tree(&other, &head, Origin::NONE), "word").unwrap_err()[0].is(Code::Offline));
}
