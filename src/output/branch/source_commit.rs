//! The commit that a render is made from, and the trailers that record it on a rendered branch.

use std::io;

use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::source::git::git_failure;
use crate::source::{Git, path};

pub(crate) struct SourceCommit {
    pub id: String,
    parents: Vec<String>,
    /// When it was committed, in seconds since 1970.
    time: String,
    /// The project's directory in the repository.
    pub project: String,
    subject: String,
}

/// What the trailers of a commit by parbake say.
#[derive(Clone)]
pub(crate) struct Record {
    /// The commit on the rendered branch that holds the render.
    pub render: String,
    pub source: String,
    /// The parents of the source commit, if it is a merge.
    pub merged: Vec<String>,
    pub project: String,
    /// The environment, on a branch that holds just one.
    pub environment: Option<String>,
}

/// A commit as Git stores it, with the parents that a shallow clone hides elsewhere.
pub(super) struct RawCommit {
    header: String,
    message: String,
}

impl RawCommit {
    pub fn read(git: &Git, id: &str) -> io::Result<Self> {
        let text = String::from_utf8_lossy(&git.object(id)?).into_owned();
        let (header, message) = text.split_once("\n\n").unwrap_or((&text, ""));
        Ok(Self { header: header.to_owned(), message: message.to_owned() })
    }

    pub fn fields<'c>(&'c self, name: &'c str) -> impl Iterator<Item = &'c str> {
        self.header.lines().filter_map(move |line| line.strip_prefix(name)?.strip_prefix(' '))
    }

    pub fn trailer(&self, name: &str) -> Option<&str> {
        self.message.lines().rev().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }
}

impl SourceCommit {
    pub fn at_head(git: &Git) -> Result<Self, Diagnostic> {
        let id = git.find_commit("HEAD").ok_or_else(|| {
            Diagnostic::error(Code::DirtySource, Origin::NONE, "the repository has no commit to render")
                .with_hint("commit the sources first")
        })?;
        let commit = RawCommit::read(git, &id).map_err(|error| git_failure("read a commit", &error))?;
        let time = commit.fields("committer").next().and_then(|committer| committer.rsplit(' ').nth(1));
        let subject: Vec<_> = commit.message.trim_start().lines().take_while(|line| !line.trim().is_empty()).collect();
        Ok(Self {
            id,
            parents: commit.fields("parent").map(str::to_owned).collect(),
            time: time.unwrap_or("0").to_owned(),
            project: path::join(".", &git.prefix),
            subject: subject.join(" "),
        })
    }

    /// `environment` is empty for a branch that holds all of them.
    pub(super) fn render_message(&self, environment: &str) -> String {
        let named = if environment.is_empty() { String::new() } else { format!("Environment: {environment}\n") };
        format!("Render {:.7}: {}\n\n{named}{}", self.id, self.subject, self.trailers())
    }

    /// Says that the commit `render` is the render of this source commit too.
    pub(super) fn marker_message(&self, render: &str) -> String {
        format!("Rendered {:.7}\n\nRender-Commit: {render}\n{}", self.id, self.trailers())
    }

    fn trailers(&self) -> String {
        let Self { id, time, project, parents, .. } = self;
        let merged = if parents.len() > 1 { format!("Source-Parents: {}\n", parents.join(" ")) } else { String::new() };
        format!("{merged}Source-Project: {project}\nSource-Time: {time}\nSource-Commit: {id}\n")
    }
}

/// What a branch says of its sources becomes arguments of `git`, so it is checked first.
pub(super) fn is_commit_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

impl Record {
    pub(crate) fn of(git: &Git, id: &str) -> Option<Self> {
        let commit = RawCommit::read(git, id).ok()?;
        let is_id = |text: &&str| is_commit_id(text);
        let merged = commit.trailer("Source-Parents").unwrap_or_default().split(' ');
        Some(Self {
            render: commit.trailer("Render-Commit").unwrap_or(id).to_owned(),
            source: commit.trailer("Source-Commit").filter(is_id)?.to_owned(),
            merged: merged.filter(is_id).map(str::to_owned).collect(),
            project: commit.trailer("Source-Project")?.to_owned(),
            environment: commit.trailer("Environment").map(str::to_owned),
        })
    }

    /// That of the last render at or below `tip`, past other people's commits.
    pub(crate) fn last(git: &Git, tip: &str) -> Result<Option<Self>, Diagnostic> {
        if let Some(record) = Self::of(git, tip) {
            return Ok(Some(record));
        }
        let renders = git.text(&["rev-list", "--topo-order", "--grep=^Source-Commit: ", tip, "--"]);
        let renders = renders.map_err(|error| git_failure("read the branch's history", &error))?;
        Ok(renders.lines().find_map(|id| Self::of(git, id)))
    }
}
