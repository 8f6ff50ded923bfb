//! The snapshot that an environment has on disk. It is one file, so one rename replaces all of it.

use std::path::Path;

use super::record::HEADER;
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::project::SNAPSHOTS;
use crate::source::{Directory, Source, Walk, path};

const FILE_NAME: &str = "snapshot.yaml";

pub(crate) struct Stored {
    /// From the project root.
    pub directory: String,
    text: Option<String>,
}

impl Stored {
    /// Fails if the file may not be replaced: it is someone else's, or a symlink leads to it.
    pub fn read(root: &Path, environment: &str) -> Result<Self, Diagnostic> {
        let mut stored = Self { directory: path::join(SNAPSHOTS, environment), text: None };
        let (disk, file) = (Directory::without_links(root), stored.file());
        let refusal = |cause: &str, hint| {
            Diagnostic::error(
                Code::UnusableSnapshot,
                Origin::of_file(&file),
                format!("cannot replace `{file}`: {cause}"),
            )
            .with_hint(hint)
        };
        let content = disk.kind(&file).and_then(|kind| kind.map(|_| disk.read(&file)).transpose());
        let content =
            content.map_err(|error| refusal(&error.to_string(), "it must be a real file in real directories"))?;
        // Git may check it out with CRLF.
        stored.text = content.map(|content| String::from_utf8_lossy(&content).replace("\r\n", "\n"));
        // A merge conflict may push the header down.
        if stored.text.as_ref().is_some_and(|text| !text.lines().take(2).any(|line| line == HEADER)) {
            return Err(refusal("parbake did not write it", "delete it, or move it to a path under `resources`"));
        }
        Ok(stored)
    }

    pub fn file(&self) -> String {
        path::join(&self.directory, FILE_NAME)
    }

    pub fn exists(&self) -> bool {
        self.text.is_some()
    }

    pub fn holds(&self, text: &str) -> bool {
        self.text.as_deref() == Some(text)
    }

    /// Warns where a render will read more or less of the directory than this file.
    pub fn warnings(&self, project: &dyn Source) -> Vec<Diagnostic> {
        let (own, mut seen) =
            (self.file(), Walk::new(project).enter(&self.directory).files(&|_, _| false).unwrap_or_default());
        seen.retain(|file| path::is_yaml_or_json(file));
        let stray = seen.iter().filter(|file| **file != own).map(|file| {
            let message = format!("a render reads `{file}`, but `parbake snapshot` does not keep it up to date");
            Diagnostic::warning(Code::StraySnapshotFile, Origin::of_file(file), message)
                .with_hint("delete it, or move it to a path under `resources`")
        });
        let ignored = (!seen.contains(&own) && matches!(project.kind(&own), Ok(Some(_)))).then(|| {
            Diagnostic::warning(
                Code::IgnoredSnapshot,
                Origin::of_file(&own),
                format!("`{own}` is git-ignored, so no render reads it"),
            )
            .with_hint("take it out of .gitignore, and commit it")
        });
        stray.chain(ignored).collect()
    }
}
