//! The clone that the project is in. Nothing here opens a connection.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::refs::{Refs, is_abbreviation};
use crate::fetch::Fetched;
use crate::fetch::address::Address;
use crate::fetch::pin::{Pin, Revision};
use crate::memo::Memo;
use crate::source::git::run;
use crate::source::{Git, GitTree};

pub(in crate::fetch) struct LocalClone {
    project: Option<PathBuf>,
    opened: OnceLock<Fetched<Option<Opened>>>,
}

pub(in crate::fetch) struct Opened {
    /// The way from the top of the repository to the project.
    pub prefix: String,
    /// At the top.
    git: Git,
    /// Names and identities.
    remotes: Vec<(String, String)>,
    listing: OnceLock<String>,
    trees: Memo<String, Fetched<Option<Arc<GitTree>>>>,
}

impl LocalClone {
    pub fn new(project: Option<&Path>) -> Self {
        Self { project: project.map(Path::to_owned), opened: OnceLock::new() }
    }

    /// A clone that cannot be read is an error: its own address would otherwise be fetched like any other.
    pub fn open(&self) -> Fetched<Option<&Opened>> {
        let open = || {
            let project = self.project.as_ref().and_then(|project| project.canonicalize().ok());
            let project = project.filter(|project| project.ancestors().any(|above| above.join(".git").exists()));
            project.map(|project| Opened::new(&project)).transpose()
        };
        self.opened.get_or_init(open).as_ref().map(Option::as_ref).map_err(Clone::clone)
    }
}

/// The identity of a remote's URL, which in CI often holds a token.
fn identity(url: &str) -> Option<String> {
    let bare = match url.split_once("://") {
        Some((scheme, rest)) => {
            let user = rest.split('/').next().and_then(|authority| authority.rfind('@'));
            format!("{scheme}://{}", &rest[user.map_or(0, |end| end + 1)..])
        }
        None => format!("git@{}", url.split_once('@').map_or(url, |(_, rest)| rest)),
    };
    Address::parse(&bare).ok().map(|address| address.identity())
}

impl Opened {
    fn new(project: &Path) -> Fetched<Self> {
        let mut git = Git::open(project)?;
        let prefix = std::mem::take(&mut git.prefix);
        let settings = git.text(&["config", "--get-regexp", r"^remote\..*\.url$"]).unwrap_or_default();
        let remote = |line: &str| {
            let (name, url) = line.strip_prefix("remote.")?.split_once(".url ")?;
            Some((name.to_owned(), identity(url)?))
        };
        let remotes = settings.lines().filter_map(remote).collect();
        Ok(Self { prefix, git, remotes, listing: OnceLock::new(), trees: Memo::default() })
    }

    pub fn remote_at(&self, address: &Address) -> Option<&str> {
        self.remotes.iter().find(|(_, identity)| *identity == address.identity()).map(|(name, _)| name.as_str())
    }

    pub fn resolve(&self, address: &Address, revision: &Revision) -> Fetched<Pin> {
        let listing = self.listing.get_or_init(|| self.git.text(&["show-ref", "--dereference"]).unwrap_or_default());
        let refs = Refs::parse(listing).with_branches_of(self.remote_at(address).unwrap_or("origin"));
        refs.resolve(revision).or_else(|problem| {
            let commit = is_abbreviation(revision.text()).then(|| self.git.find_commit(revision.text())).flatten();
            commit.map(|id| Pin { version: None, id }).ok_or(problem)
        })
    }

    /// A shallow clone lacks tags, so the highest of its own may not be the highest.
    pub fn has_all_tags(&self) -> bool {
        !self.git.is_shallow()
    }

    /// The whole repository at a commit, if the clone has that with all its files.
    pub fn files(&self, commit: &str) -> Fetched<Option<Arc<GitTree>>> {
        self.trees.get(commit.to_owned(), || {
            let mut walk = self.git.offline_command(&["rev-list", "--objects", "--no-walk", "--quiet", commit, "--"]);
            run(&mut walk, b"").is_ok().then(|| self.git.revision(commit).map(Arc::new)).transpose()
        })
    }
}
