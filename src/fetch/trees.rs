//! From an address and a revision to the files of a Git repository or an OCI artifact.

use std::sync::Arc;

use super::address::Address;
use super::attempt::Attempt;
use super::fetcher::Bytes;
use super::pin::{Pin, Revision, Subject};
use super::sources::{Place, Sources};
use super::tree::Tree;
use super::{Fetched, is_commit, is_digest, problem};
use crate::diagnostic::{Checked, Code, Origin};
use crate::source::{EntryKind, Source};

pub(crate) enum Artifact {
    /// A .tgz, such as a chart. The pin has the manifest's digest.
    Layer { content: Bytes, pin: Pin },
    /// The path among the files being rendered that `sources` leads to.
    InProject(String),
}

/// Which directory of the clone is the top of *this repository*.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Top {
    Project,
    Clone,
}

impl<'a> Sources<'a> {
    /// An `oci://` address gives the files of the artifact's first layer, and any other those of a Git repository.
    pub fn tree(&self, address: &Address, revision: &Revision, origin: Origin) -> Checked<Tree<'a>> {
        match address.is_oci() {
            true => self.artifact_tree(address, revision, None, origin),
            false => self.git_tree(address, revision, false, origin),
        }
    }

    /// For an address that is *this repository* whatever the remotes are, as that of Flux's `flux-system` is.
    pub fn own_tree(&self, address: &Address, revision: &Revision, origin: Origin) -> Checked<Tree<'a>> {
        self.git_tree(address, revision, true, origin)
    }

    /// The files being rendered, as *this repository*.
    pub fn own_files(&self, origin: Origin) -> Checked<Tree<'a>> {
        let clone = self.fetcher.clone.open().map_err(|mut problem| {
            problem.0.origin = origin;
            problem
        })?;
        Ok(Tree { prefix: clone.map(|clone| clone.prefix.clone()).unwrap_or_default(), ..Tree::of_project(self.files) })
    }

    /// The files of an artifact's first layer of this type.
    pub fn artifact_tree(
        &self,
        address: &Address,
        revision: &Revision,
        media_type: Option<&str>,
        origin: Origin,
    ) -> Checked<Tree<'a>> {
        let subject = Subject::tree(address, revision);
        let tree = match self.artifact(address, revision, media_type, origin)? {
            Artifact::InProject(root) => self.directory(root),
            Artifact::Layer { content, pin } => {
                self.fetcher.layer_files(&content).map(|files| Tree::fetched(files, &subject.repository, pin))
            }
        };
        tree.map_err(|problem| Attempt::new(&subject, address, origin).failed(problem))
    }

    /// An artifact's first layer of this type, or just its first.
    pub fn artifact(
        &self,
        address: &Address,
        revision: &Revision,
        media_type: Option<&str>,
        origin: Origin,
    ) -> Checked<Artifact> {
        let mirror = match self.mapped(address) {
            Some(Place::Project(path)) => return Ok(Artifact::InProject(path)),
            Some(Place::Remote(mirror)) => Some(mirror),
            None => None,
        };
        let (subject, real) = (Subject::tree(address, revision), mirror.as_ref().unwrap_or(address));
        let attempt = Attempt {
            mirror: mirror.as_ref(),
            stored: self.stored(&subject)?,
            ..Attempt::new(&subject, address, origin)
        };
        let fetch = || {
            require(real.is_oci(), "an artifact needs an oci:// address")?;
            let pin = self.pinned(&attempt, is_digest, || self.fetcher.resolve(real, revision))?;
            Ok(Artifact::Layer { content: self.fetcher.layer(real, &pin.id, media_type)?, pin })
        };
        fetch().map_err(|problem| attempt.failed(problem))
    }

    fn git_tree(&self, address: &Address, revision: &Revision, is_own: bool, origin: Origin) -> Checked<Tree<'a>> {
        let (subject, place) = (Subject::tree(address, revision), self.mapped(address));
        let mirror = if let Some(Place::Remote(mirror)) = &place { Some(mirror) } else { None };
        let attempt = Attempt { mirror, ..Attempt::new(&subject, address, origin) };
        let explained = |problem| attempt.failed(problem);
        let clone = || self.fetcher.clone.open().map_err(explained);
        let top = match &place {
            Some(Place::Project(root)) if root.is_empty() => Some(Top::Project),
            Some(Place::Project(root)) => return self.directory(root.clone()).map_err(explained),
            _ => (is_own || clone()?.is_some_and(|clone| clone.remote_at(address).is_some())).then_some(Top::Clone),
        };
        if top.is_some() && self.means_rendered_files(revision) {
            let clone = if top == Some(Top::Clone) { clone()? } else { None };
            let prefix = clone.map(|clone| clone.prefix.clone()).unwrap_or_default();
            return Ok(Tree { prefix, ..Tree::of_project(self.files) });
        }
        let (clone, real) = (if top.is_some() { clone()? } else { None }, mirror.unwrap_or(address));
        let attempt = Attempt { stored: self.stored(&subject)?, ..attempt };
        let fetch = || {
            require(!real.is_oci(), "a Git repository cannot have an oci:// address")?;
            let resolve = || {
                let local = clone.and_then(|clone| {
                    clone.resolve(address, revision).ok().filter(|pin| pin.version.is_none() || clone.has_all_tags())
                });
                local.map_or_else(|| self.fetcher.resolve(real, revision), Ok)
            };
            let pin = self.pinned(&attempt, is_commit, resolve)?;
            let files: Arc<dyn Source + Send> = match clone.map(|clone| clone.files(&pin.id)).transpose()?.flatten() {
                Some(files) => files,
                None => self.fetcher.commit_files(real, &pin.id)?,
            };
            let root = clone.filter(|_| top == Some(Top::Project)).map(|clone| clone.prefix.clone());
            Ok(Tree { root: root.unwrap_or_default(), ..Tree::fetched(files, &subject.repository, pin) })
        };
        fetch().map_err(|problem| attempt.failed(problem))
    }

    fn means_rendered_files(&self, revision: &Revision) -> bool {
        let branch = match revision {
            Revision::Name(name) if name == "HEAD" => return true,
            Revision::Name(name) => name.strip_prefix("refs/heads/").unwrap_or(name),
            Revision::Branch(name) => name,
            _ => return false,
        };
        self.source_branch.map_or(matches!(branch, "main" | "master"), |own| own == branch)
    }

    fn pinned(
        &self,
        attempt: &Attempt,
        is_id: fn(&str) -> bool,
        resolve: impl FnOnce() -> Fetched<Pin>,
    ) -> Fetched<Pin> {
        match &attempt.subject.revision {
            Revision::Id(id) if is_id(id) => Ok(Pin { version: None, id: id.clone() }),
            Revision::Id(_) => {
                let hint = "a commit has 40 or 64 digits in lower case, and an artifact's digest `sha256:` and 64";
                Err(problem(Code::InvalidVersion, "that is not a whole id", hint))
            }
            _ => Ok(self.settle(attempt.subject, attempt.stored.map_or_else(resolve, |pin| Ok(pin.value.clone()))?)),
        }
    }

    /// An absent directory must not pass for a repository with nothing in it.
    fn directory(&self, root: String) -> Fetched<Tree<'a>> {
        if self.files.probe(&root)? == Some(EntryKind::Directory) {
            return Ok(Tree { root, ..Tree::of_project(self.files) });
        }
        let message = format!("`sources` leads to `{root}`, which is no directory");
        Err(problem(Code::MissingFile, message, "put its files there, or correct the entry in parbake.yaml"))
    }
}

fn require(is_met: bool, message: &str) -> Fetched<()> {
    if is_met {
        Ok(())
    } else {
        Err(problem(Code::InvalidAddress, message, "check it, and its `mirror` under `sources`"))
    }
}
