//! Reads the files that an argument names.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::flags::Flags;
use crate::cli::usage;
use crate::diagnostic::{Code, Diagnostic, FileName, Origin};
use crate::limits::FILE_SIZE;
use crate::source::{Entry, EntryKind, Source, read_within_limit};
use crate::ytt::InputFile;

const STANDARD_INPUT: &str = "stdin.yml";

pub(super) struct Found {
    pub input: InputFile,
    /// Its path before any renaming, which is what file marks match.
    pub found_as: String,
}

/// The files given with `-f`, by their names in origins, for excerpts in diagnostics. Files of values are not among them.
#[derive(Default)]
pub(super) struct Templates(Vec<(FileName, Arc<[u8]>)>);

impl Templates {
    pub fn keep(&mut self, files: &[Found]) {
        self.0.extend(files.iter().map(|file| (file.input.shown_as, file.input.content.clone())));
    }
}

impl Source for Templates {
    fn kind(&self, path: &str) -> io::Result<Option<EntryKind>> {
        Ok(self.0.iter().any(|(name, _)| name.as_str() == path).then_some(EntryKind::File))
    }

    fn list(&self, _: &str) -> io::Result<Vec<Entry>> {
        Err(io::ErrorKind::NotADirectory.into())
    }

    fn read(&self, file: &str) -> io::Result<Vec<u8>> {
        let (_, content) = self.0.iter().find(|(name, _)| name.as_str() == file).ok_or(io::ErrorKind::NotFound)?;
        Ok(content.to_vec())
    }
}

pub(super) struct Reader<'f> {
    flags: &'f Flags,
    has_read_standard_input: bool,
}

impl<'f> Reader<'f> {
    pub fn new(flags: &'f Flags) -> Self {
        Self { flags, has_read_standard_input: false }
    }

    /// A directory gives its files in the order of their paths.
    pub fn read(&mut self, argument: &str) -> Result<Vec<Found>, Diagnostic> {
        let (new_name, path) = argument.split_once('=').unwrap_or(("", argument));
        if path.starts_with("http://")
            || path.starts_with("https://")
            || argument.starts_with("http") && argument.contains("://")
        {
            return Err(usage("URLs are not supported as inputs", "download the file first, or pipe it to `-f -`"));
        }
        if path.contains('=') {
            return Err(usage(
                format!("`{argument}` has more than one `=`"),
                "write PATH, or NAME=PATH to rename a file",
            ));
        }
        let (name, shown_as, content) = if path == "-" {
            (STANDARD_INPUT.to_owned(), STANDARD_INPUT, self.standard_input()?)
        } else if fs::symlink_metadata(path).map_err(|error| unreadable(path.as_ref(), &error))?.is_dir() {
            let mut files = Vec::new();
            self.walk(path.as_ref(), "", &mut files)?;
            files.sort_by(|left, right| left.found_as.cmp(&right.found_as));
            return Ok(files);
        } else {
            (
                Path::new(path).file_name().unwrap_or_default().to_string_lossy().into_owned(),
                path,
                self.file(path.as_ref())?,
            )
        };
        let known_as = if new_name.is_empty() { name.clone() } else { new_name.to_owned() };
        Ok(vec![Found { input: InputFile::new(known_as, FileName::new(shown_as), content.into()), found_as: name }])
    }

    fn standard_input(&mut self) -> Result<Vec<u8>, Diagnostic> {
        if std::mem::replace(&mut self.has_read_standard_input, true) {
            return Err(usage("standard input is named twice", "give `-` once"));
        }
        read_within_limit(io::stdin(), 0).map_err(|error| unreadable(STANDARD_INPUT.as_ref(), &error))
    }

    fn walk(&self, directory: &Path, prefix: &str, files: &mut Vec<Found>) -> Result<(), Diagnostic> {
        let failed = |error| unreadable(directory, &error);
        for entry in fs::read_dir(directory).map_err(failed)? {
            let entry = entry.map_err(failed)?;
            let (path, name) = (entry.path(), format!("{prefix}{}", entry.file_name().to_string_lossy()));
            if entry.file_type().map_err(failed)?.is_dir() {
                self.walk(&path, &format!("{name}/"), files)?;
            } else {
                let shown_as = FileName::new(path.strip_prefix(".").unwrap_or(&path).to_string_lossy());
                // A link to a directory is not followed.
                let content =
                    if self.check_link(&path).map(|()| path.is_dir())? { Vec::new() } else { self.file(&path)? };
                files.push(Found { input: InputFile::new(name.clone(), shown_as, content.into()), found_as: name });
            }
        }
        Ok(())
    }

    fn file(&self, path: &Path) -> Result<Vec<u8>, Diagnostic> {
        self.check_link(path)?;
        fs::File::open(path)
            .and_then(|file| read_within_limit(&file, file.metadata()?.len()))
            .map_err(|error| unreadable(path, &error))
    }

    fn check_link(&self, path: &Path) -> Result<(), Diagnostic> {
        if self.flags.dangerous_allow_all_symlink_destinations || !path.is_symlink() {
            return Ok(());
        }
        let destination = match fs::canonicalize(path) {
            Ok(destination) => destination,
            // What `<(command)` names is a link to a pipe, which can be read but has no path.
            Err(_) if path.exists() => return Ok(()),
            Err(error) => return Err(unreadable(path, &error)),
        };
        let allows =
            |allowed: &PathBuf| fs::canonicalize(allowed).is_ok_and(|allowed| destination.starts_with(allowed));
        if self.flags.allow_symlink_destination.iter().any(allows) {
            return Ok(());
        }
        let message = format!("this is a symbolic link to {}, which is not allowed", destination.display());
        let error = Diagnostic::error(Code::SymlinkRefused, Origin::of_file(&path.to_string_lossy()), message);
        Err(error.with_hint("allow it with --allow-symlink-destination"))
    }
}

fn unreadable(path: &Path, error: &io::Error) -> Diagnostic {
    let hint = match error.kind() {
        io::ErrorKind::FileTooLarge => &FILE_SIZE.hint("leave it out"),
        _ => "check the path and its permissions",
    };
    Diagnostic::error(
        Code::UnreadableFile,
        Origin::of_file(&path.to_string_lossy()),
        format!("cannot read it: {error}"),
    )
    .with_hint(hint)
}
