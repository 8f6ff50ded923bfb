//! Fetches one commit into a scratch repository, and keeps only its files.

use std::fs;
use std::process::Command;
use std::sync::Arc;

use tempfile::TempDir;

use super::process::{self, cannot_run};
use super::refs::{Refs, is_abbreviation};
use crate::diagnostic::Code;
use crate::fetch::address::Address;
use crate::fetch::http::Client;
use crate::fetch::pin::{Pin, Revision};
use crate::fetch::{Fetched, problem};
use crate::limits::Limits;
use crate::memo::Memo;

/// `git archive` must give each file as it is stored, whatever the repository's own attributes say.
const ATTRIBUTES: &str = "* -export-ignore -export-subst -text -eol -filter -ident -working-tree-encoding\n";
/// Git sets these for a hook, where they would make the scratch repository pass for the user's.
const HOOK_VARIABLES: [&str; 5] =
    ["GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_NAMESPACE"];

/// What one run has learned from Git servers.
#[derive(Default)]
pub(in crate::fetch) struct Remotes {
    refs: Memo<Address, Fetched<Arc<Refs>>>,
    abbreviations: Memo<(Address, String), Fetched<String>>,
}

impl Remotes {
    fn refs(&self, client: &Client, address: &Address, limits: &Limits) -> Fetched<Arc<Refs>> {
        self.refs.get(address.clone(), || {
            let listing = Scratch::new(client, address, limits, "")?.transfer(&["ls-remote"], &[])??;
            Ok(Arc::new(Refs::parse(&String::from_utf8_lossy(&listing))))
        })
    }

    pub fn resolve(&self, client: &Client, address: &Address, revision: &Revision, limits: &Limits) -> Fetched<Pin> {
        match (self.refs(client, address, limits)?.resolve(revision), revision) {
            (Err(_), Revision::Name(digits)) if is_abbreviation(digits) => {
                let find = || Scratch::new(client, address, limits, "")?.find_in_history(digits);
                Ok(Pin { version: None, id: self.abbreviations.get((address.clone(), digits.clone()), find)? })
            }
            (resolved, _) => resolved,
        }
    }

    /// The files of a commit, as a tar archive.
    pub fn files(&self, client: &Client, address: &Address, commit: &str, limits: &Limits) -> Fetched<Vec<u8>> {
        let scratch = Scratch::new(client, address, limits, commit)?;
        if scratch.transfer(&["fetch", "--progress", "--no-tags", "--depth=1"], &[commit])?.is_err() {
            // If the server answers at all, it may only refuse shallow fetches, or commits that are no tip.
            self.refs(client, address, limits)?;
            scratch.find_in_history(commit)?;
        }
        scratch.run(&["archive", "--format=tar", commit])?
    }
}

struct Scratch<'a> {
    directory: TempDir,
    client: &'a Client,
    address: &'a Address,
    limits: &'a Limits,
}

impl<'a> Scratch<'a> {
    /// The length of `commit` tells which hash the repository uses.
    fn new(client: &'a Client, address: &'a Address, limits: &'a Limits, commit: &str) -> Fetched<Self> {
        client.network()?;
        let directory = tempfile::Builder::new().prefix("parbake-").tempdir().map_err(|error| cannot_run(&error))?;
        let scratch = Self { directory, client, address, limits };
        let format = if commit.len() == 64 { "--object-format=sha256" } else { "--object-format=sha1" };
        scratch.run(&["init", "--quiet", "--bare", "--template=", format])??;
        let info = scratch.directory.path().join("info");
        let written = fs::create_dir(&info).and_then(|()| fs::write(info.join("attributes"), ATTRIBUTES));
        written.map(|()| scratch).map_err(|error| cannot_run(&error))
    }

    fn run(&self, arguments: &[&str]) -> Fetched<Fetched<Vec<u8>>> {
        let (mut git, directory) = (Command::new("git"), self.directory.path());
        git.current_dir(directory).env("GIT_DIR", directory).env("GIT_TERMINAL_PROMPT", "0");
        HOOK_VARIABLES.iter().for_each(|name| _ = git.env_remove(name));
        // Git's HTTP helper outlives a Git that is ended, so it needs a timeout of its own, a little later than ours.
        let timeout = format!("http.lowSpeedTime={}", self.limits.fetch_silence.as_secs().saturating_add(2));
        let settings =
            ["core.hooksPath=/dev/null", "maintenance.auto=false", "fetch.unpackLimit=1", "http.lowSpeedLimit=1"];
        git.args(settings.iter().chain([&&*timeout]).flat_map(|setting| ["-c", setting])).args(arguments);
        process::run(&mut git, &directory.join("objects/pack"), self.limits)
    }

    fn transfer(&self, command: &[&str], refspecs: &[&str]) -> Fetched<Fetched<Vec<u8>>> {
        tracing::info!("running git {} {}", command[0], self.address);
        self.client.counted(|| self.run(&[command, &["--", &self.address.whole()], refspecs].concat()))
    }

    /// Fetches every branch and tag, and gives the whole id of the commit that starts with `digits`.
    fn find_in_history(&self, digits: &str) -> Fetched<String> {
        self.transfer(&["fetch", "--progress"], &["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"])??;
        let id = self.run(&["rev-parse", "--verify", &format!("{digits}^{{commit}}")])?.map_err(|_| {
            let hint = "check it; it may never have been pushed, or the history was rewritten";
            problem(Code::NotPublished, format!("no branch or tag there has the commit {digits}"), hint)
        })?;
        Ok(String::from_utf8_lossy(&id).trim().to_owned())
    }
}
