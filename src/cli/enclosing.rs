//! The project that a directory lies in.

use std::path::Path;

use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::project::FILE_NAMES;

/// The nearest directory with a project file, from `start` up to the top of its Git work tree if it has one.
pub(super) fn project_of(start: &Path) -> Option<&Path> {
    let levels = start.ancestors().position(is_top_of_work_tree).map_or(usize::MAX, |top| top + 1);
    start.ancestors().take(levels).find(|directory| FILE_NAMES.iter().any(|name| directory.join(name).is_file()))
}

pub(super) fn is_top_of_work_tree(directory: &Path) -> bool {
    directory.join(".git").exists()
}

/// For a command that was given no directory, if the current one is a part of a project further up.
pub(super) fn warning() -> Option<Diagnostic> {
    let current = std::env::current_dir().ok().filter(|current| current.ancestors().any(is_top_of_work_tree))?;
    let levels = current.strip_prefix(project_of(&current)?).ok()?.components().count();
    let project = vec![".."; levels].join("/");
    let message =
        format!("this directory is taken for a project of its own, but lies inside the project at `{project}`");
    let hint = format!("end the command with `{project}` for that project, or with `.` if this directory is meant");
    (levels > 0).then(|| Diagnostic::warning(Code::InsideProject, Origin::NONE, message).with_hint(hint))
}
