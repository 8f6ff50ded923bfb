//! Lists the files of a [`Source`] that are neither hidden nor git-ignored. As in Git, a tracked file is never ignored.
//!
//! Only `.gitignore` files count. A user's global excludes differ from machine to machine, and the output must not.

use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::{Entry, EntryKind, Source, path, unreadable};
use crate::diagnostic::Diagnostic;

/// A position in the tree, with the ignore rules that hold there.
#[derive(Clone)]
pub(crate) struct Walk<'s> {
    source: &'s dyn Source,
    directory: String,
    rules: Vec<Arc<Rules>>,
    /// The directory is ignored, and was entered only for the tracked files in it.
    is_inside_ignored: bool,
}

struct Rules {
    matcher: Gitignore,
    /// To reach the matcher's view of a path, cut `strip` from its front and put `prepend` there.
    strip: String,
    prepend: String,
}

impl Rules {
    fn new(text: &str, strip: &str, prepend: &str) -> Arc<Self> {
        let mut builder = GitignoreBuilder::new(".");
        for line in text.trim_start_matches('\u{feff}').lines() {
            // Git passes over a pattern that it cannot parse, too.
            let _ = builder.add_line(None, line);
        }
        let matcher = builder.build().unwrap_or_else(|_| Gitignore::empty());
        Arc::new(Self { matcher, strip: strip.to_owned(), prepend: prepend.to_owned() })
    }

    /// `None` when these rules say nothing about the path.
    fn ignores(&self, full: &str, kind: EntryKind) -> Option<bool> {
        let seen = path::join(&self.prepend, path::below(&self.strip, full)?);
        let matched = self.matcher.matched(seen, kind == EntryKind::Directory);
        (!matched.is_none()).then(|| matched.is_ignore())
    }
}

impl<'s> Walk<'s> {
    pub fn new(source: &'s dyn Source) -> Self {
        let mut rules: Vec<_> =
            source.outer_ignores().iter().map(|outer| Rules::new(&outer.text, "", &outer.root)).collect();
        // A project that the surrounding repository ignores is no part of it.
        if rules.iter().any(|outer| outer.matcher.matched_path_or_any_parents(&outer.prepend, true).is_ignore()) {
            rules.clear();
        }
        Self { source, directory: String::new(), rules, is_inside_ignored: false }.with_own_rules()
    }

    fn with_own_rules(mut self) -> Self {
        if let Ok(content) = self.source.read(&path::join(&self.directory, ".gitignore")) {
            self.rules.push(Rules::new(&String::from_utf8_lossy(&content), &self.directory, ""));
        }
        self
    }

    pub fn source(&self) -> &'s dyn Source {
        self.source
    }

    pub fn directory(&self) -> &str {
        &self.directory
    }

    /// Goes down to a directory, even a hidden or ignored one.
    pub fn enter(&self, relative: &str) -> Self {
        relative.split('/').filter(|name| !name.is_empty()).fold(self.clone(), |mut walk, name| {
            walk.directory = path::join(&walk.directory, name);
            walk.with_own_rules()
        })
    }

    /// Goes down to a directory that [`Walk::entries`] gave. In an ignored one, only tracked files count.
    pub fn enter_listed(&self, name: &str) -> Self {
        let is_inside_ignored = self.matches_ignore_rule(name, EntryKind::Directory);
        Self { is_inside_ignored, ..self.enter(name) }
    }

    /// Whether only tracked files count here, as the directory is ignored.
    pub fn is_inside_ignored(&self) -> bool {
        self.is_inside_ignored
    }

    /// Goes back to a directory where an earlier walk was, and gave this answer to [`Walk::is_inside_ignored`].
    pub fn resume(&self, relative: &str, is_inside_ignored: bool) -> Self {
        Self { is_inside_ignored, ..self.enter(relative) }
    }

    /// The entries here that are neither hidden nor ignored.
    pub fn entries(&self) -> Result<Vec<Entry>, Diagnostic> {
        let mut entries = Vec::new();
        for entry in self.source.entries(&self.directory)? {
            if !entry.name.starts_with('.') && !self.is_ignored(&entry)? {
                entries.push(entry);
            }
        }
        Ok(entries)
    }

    fn matches_ignore_rule(&self, name: &str, kind: EntryKind) -> bool {
        if self.rules.is_empty() {
            return false;
        }
        let full = path::join(&self.directory, name);
        self.is_inside_ignored || self.rules.iter().rev().find_map(|rules| rules.ignores(&full, kind)) == Some(true)
    }

    pub fn is_ignored(&self, entry: &Entry) -> Result<bool, Diagnostic> {
        if !self.matches_ignore_rule(&entry.name, entry.kind) {
            return Ok(false);
        }
        let full = path::join(&self.directory, &entry.name);
        let ignored = !self.source.is_tracked(&full).map_err(|error| unreadable(&full, &error))?;
        if ignored {
            tracing::debug!(path = full, "skipped: git-ignored");
        }
        Ok(ignored)
    }

    /// The paths of all files from here down, in name order, but for what `skips` refuses.
    pub fn files(&self, skips: &dyn Fn(&str, EntryKind) -> bool) -> Result<Vec<String>, Diagnostic> {
        let mut files = Vec::new();
        for entry in self.entries()? {
            let full = path::join(&self.directory, &entry.name);
            match entry.kind {
                kind if skips(&full, kind) => tracing::debug!(path = full, "skipped"),
                EntryKind::Directory => files.extend(self.enter_listed(&entry.name).files(skips)?),
                EntryKind::File => files.push(full),
            }
        }
        Ok(files)
    }
}
