//! Where helm and Docker keep the user's settings.

use std::io;
use std::path::{Path, PathBuf};

use crate::diagnostic::{Code, Diagnostic, Origin};

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// `own_variable` names the file itself, and `name` is its path in helm's directory.
pub(super) fn helm_file(own_variable: &str, name: &str) -> Option<PathBuf> {
    let below_home = if cfg!(target_os = "macos") { "Library/Preferences" } else { ".config" };
    let settings = || variable("XDG_CONFIG_HOME").or_else(|| Some(variable("HOME")?.join(below_home)));
    let directory = || variable("HELM_CONFIG_HOME").or_else(|| Some(settings()?.join("helm")));
    variable(own_variable).or_else(|| Some(directory()?.join(name)))
}

pub(super) fn docker_file() -> Option<PathBuf> {
    Some(variable("DOCKER_CONFIG").or_else(|| Some(variable("HOME")?.join(".docker")))?.join("config.json"))
}

/// A file that is not there is empty.
pub(super) fn read(file: &Path) -> Result<Vec<u8>, Diagnostic> {
    match std::fs::read(file) {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(Vec::new()),
        // A container often keeps the HOME of another user, and public charts need no login.
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            tracing::warn!("the logins in `{}` are not used: {error}", file.display());
            Ok(Vec::new())
        }
        read => read.map_err(|error| unusable(file, &error.to_string())),
    }
}

/// `cause` must not quote the file.
pub(super) fn unusable(file: &Path, cause: &str) -> Diagnostic {
    Diagnostic::error(Code::InvalidLogin, Origin::NONE, format!("`{}` cannot be read: {cause}", file.display()))
        .with_hint("repair the file, or delete it and log in again")
}
