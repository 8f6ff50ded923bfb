//! The branches and tags of a repository, and the commit that a revision names among them.

use std::collections::BTreeMap;

use crate::diagnostic::{Code, suggest};
use crate::fetch::pin::{Pin, Revision};
use crate::fetch::{Fetched, is_commit, is_hex, problem, versions};
use crate::go::semver::Range;

/// Commits by full ref name.
pub(super) struct Refs(BTreeMap<String, String>);

/// Whether it may be the start of a commit's id. Git prints seven digits at least.
pub(super) fn is_abbreviation(text: &str) -> bool {
    text.len() >= 7 && is_hex(text)
}

impl Refs {
    /// What `ls-remote` or `show-ref --dereference` prints. An annotated tag has a second line, with its commit.
    pub fn parse(listing: &str) -> Self {
        let lines = listing.lines().filter_map(|line| line.split_once([' ', '\t'])).filter(|(id, _)| is_commit(id));
        Self(lines.map(|(id, name)| (name.trim_end_matches("^{}").to_owned(), id.to_owned())).collect())
    }

    /// Lets the branches of `remote` stand for the local ones, which may hold commits that nobody else has.
    pub fn with_branches_of(mut self, remote: &str) -> Self {
        let prefix = format!("refs/remotes/{remote}/");
        let tracked: Vec<_> =
            self.below(&prefix).map(|(name, id)| (format!("refs/heads/{name}"), id.clone())).collect();
        self.0.extend(tracked);
        self
    }

    fn below<'r>(&'r self, prefix: &str) -> impl Iterator<Item = (&'r str, &'r String)> + Clone {
        self.0.iter().filter_map(move |(name, id)| Some((name.strip_prefix(prefix)?, id)))
    }

    pub fn resolve(&self, revision: &Revision) -> Fetched<Pin> {
        let prefixes: &[&str] = match revision {
            Revision::Id(id) => return Ok(Pin { version: None, id: id.clone() }),
            Revision::Range { range, filter } => return self.highest(range, filter.as_deref()),
            Revision::Branch(_) => &["refs/heads/"],
            Revision::Tag(_) => &["refs/tags/"],
            Revision::Name(_) => &["", "refs/tags/", "refs/heads/"],
        };
        let name = revision.text();
        if let Some(id) = prefixes.iter().find_map(|prefix| self.0.get(&format!("{prefix}{name}"))) {
            return Ok(Pin { version: None, id: id.clone() });
        }
        if matches!(revision, Revision::Name(_)) && !is_abbreviation(name) && Range::parse(name).is_some() {
            return self.highest(name, None);
        }
        let known = prefixes.iter().filter(|prefix| !prefix.is_empty()).flat_map(|prefix| self.below(prefix));
        Err(problem(Code::NotPublished, "it has no such revision", suggest(name, known.map(|(name, _)| name))))
    }

    fn highest(&self, range: &str, filter: Option<&str>) -> Fetched<Pin> {
        let tag = versions::choose_tag(range, filter, self.below("refs/tags/").map(|(name, _)| name))?;
        Ok(Pin { version: Some(tag.to_owned()), ..self.resolve(&Revision::Tag(tag.to_owned()))? })
    }
}
