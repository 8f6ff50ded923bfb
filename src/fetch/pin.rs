//! What can move, and what it is pinned to.

use std::fmt;

use super::address::Address;
use super::{is_commit, is_digest, versions};

/// One state of a Git repository or an OCI artifact, as it is asked for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Revision {
    Branch(String),
    Tag(String),
    /// The highest tag in a range of Helm's dialect, among those that match a regular expression.
    Range {
        range: String,
        filter: Option<String>,
    },
    /// Whichever it names first: `HEAD` or a full ref, a tag, a branch, an abbreviated commit, a range.
    Name(String),
    /// A whole commit id, or `sha256:` and a manifest's digest. It needs no pin.
    Id(String),
}

impl Revision {
    /// For a field that takes any kind of revision. An empty one is the default branch.
    pub fn named(text: &str) -> Self {
        match text {
            "" => Self::Name("HEAD".to_owned()),
            _ if is_commit(text) || is_digest(text) => Self::Id(text.to_owned()),
            _ => Self::Name(text.to_owned()),
        }
    }

    pub fn range(range: &str) -> Self {
        Self::Range { range: range.to_owned(), filter: None }
    }

    pub fn text(&self) -> &str {
        let (Self::Branch(text)
        | Self::Tag(text)
        | Self::Range { range: text, .. }
        | Self::Name(text)
        | Self::Id(text)) = self;
        text
    }
}

/// Also the order of the lock's sections.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Kind {
    Chart,
    Git,
    Artifact,
    File,
}

/// Something that can move.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Subject {
    pub(super) kind: Kind,
    /// A chart's repository or a file's URL as it is written, or the identity of any other address.
    pub(super) repository: String,
    /// Only a chart has one.
    pub(super) name: String,
    /// A chart's exact version is a tag.
    pub(super) revision: Revision,
}

impl Subject {
    pub(super) fn tree(address: &Address, revision: &Revision) -> Self {
        let kind = if address.is_oci() { Kind::Artifact } else { Kind::Git };
        Self { kind, repository: address.identity(), name: String::new(), revision: revision.clone() }
    }

    pub(super) fn file(url: String) -> Self {
        Self { kind: Kind::File, repository: url, name: String::new(), revision: Revision::Name(String::new()) }
    }

    /// Whether these pins differ though they are of one version, which is meant never to change.
    pub fn is_republished(&self, old: &Pin, new: &Pin) -> bool {
        let version = new.version.as_deref().unwrap_or(self.revision.text());
        old.id != new.id && old.version == new.version && versions::exact(version).is_some()
    }

    /// Whether an update could pin it to something else than the same version.
    pub(super) fn can_move(&self) -> bool {
        match (self.kind, &self.revision) {
            (Kind::File, _) | (_, Revision::Id(_)) => false,
            (Kind::Chart, revision) => versions::exact(revision.text()).is_none(),
            (Kind::Git | Kind::Artifact, _) => true,
        }
    }

    fn without_query(&self) -> &str {
        self.repository.split('?').next().unwrap_or_default()
    }

    /// The chart's name, or the last segment of the address.
    pub fn short_name(&self) -> &str {
        if self.name.is_empty() { self.without_query().rsplit('/').next().unwrap_or_default() } else { &self.name }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (revision, repository) = (self.revision.text(), self.without_query());
        match self.kind {
            Kind::Chart => write!(f, "the chart {} {revision} of {repository}", self.name),
            Kind::Git => write!(f, "the repository {repository} at {revision}"),
            Kind::Artifact => write!(f, "the artifact {repository} at {revision}"),
            Kind::File => write!(f, "the file {repository}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Pin {
    /// The version or tag that a range chose.
    pub version: Option<String>,
    /// A commit, or the digest of a chart's archive or of an artifact's manifest.
    pub id: String,
}

impl fmt::Display for Pin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = self.id.trim_start_matches("sha256:");
        match &self.version {
            Some(version) => write!(f, "{version} ({digits:.12})"),
            None => write!(f, "{digits:.12}"),
        }
    }
}

/// The pins that a render resolves afresh.
#[derive(Clone, Debug, Default)]
pub(crate) enum Update {
    #[default]
    None,
    All,
    /// A chart's name, the last segment of an address, or an address with all that is below it.
    Named(String),
}

impl Update {
    pub fn covers(&self, subject: &Subject) -> bool {
        let Self::Named(name) = self else { return matches!(self, Self::All) };
        let address = |text: &str| Address::parse(text).or_else(|_| Address::parse(&format!("https://{text}"))).ok();
        let addresses = address(&subject.repository).zip(address(name));
        subject.short_name().eq_ignore_ascii_case(name)
            || addresses.is_some_and(|(repository, prefix)| repository.join(&subject.name).below(&prefix).is_some())
    }
}
