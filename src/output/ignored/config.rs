//! The two settings of Git that bear on what it ignores.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};

use globset::GlobBuilder;

use super::repository::Repository;

/// Git's own limit, which ends a loop of includes.
const MAX_INCLUDE_DEPTH: usize = 10;

pub(super) struct Config {
    /// `core.excludesFile`.
    pub excludes_file: Option<PathBuf>,
    /// `core.ignoreCase`.
    pub ignores_case: bool,
}

impl Config {
    pub fn of(repository: &Repository) -> Self {
        let variable = |name: &str| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let user_directory = variable("XDG_CONFIG_HOME").unwrap_or_else(|| expanded("~/.config")).join("git");
        let mut files = Vec::new();
        if variable("GIT_CONFIG_NOSYSTEM").is_none() {
            files.push(variable("GIT_CONFIG_SYSTEM").unwrap_or_else(|| "/etc/gitconfig".into()));
        }
        match variable("GIT_CONFIG_GLOBAL") {
            Some(file) => files.push(file),
            None => files.extend([user_directory.join("config"), expanded("~/.gitconfig")]),
        }
        files.extend([repository.common.join("config"), repository.own.join("config.worktree")]);
        let mut config = Self { excludes_file: Some(user_directory.join("ignore")), ignores_case: false };
        files.iter().for_each(|file| config.read(file, repository, 0));
        config
    }

    fn read(&mut self, file: &Path, repository: &Repository, depth: usize) {
        let content = fs::read(file).unwrap_or_default();
        let text = String::from_utf8_lossy(&content);
        let (mut is_core, mut is_include) = (false, false);
        for mut line in text.trim_start_matches('\u{feff}').lines().map(str::trim) {
            if let Some((header, rest)) = line.strip_prefix('[').and_then(|line| line.split_once(']')) {
                let (section, condition) = header.split_once(' ').unwrap_or((header, ""));
                is_core = header.eq_ignore_ascii_case("core");
                is_include = header.eq_ignore_ascii_case("include")
                    || (section.eq_ignore_ascii_case("includeIf") && holds(&unquoted(condition), repository));
                line = rest;
            }
            let (key, value) = line.split_once('=').unwrap_or((line, "true"));
            let value = unquoted(value);
            match key.trim().to_ascii_lowercase().as_str() {
                "excludesfile" if is_core => self.excludes_file = (!value.is_empty()).then(|| expanded(&value)),
                "ignorecase" if is_core => {
                    self.ignores_case = ["true", "yes", "on", "1"].iter().any(|word| value.eq_ignore_ascii_case(word));
                }
                "path" if is_include && depth < MAX_INCLUDE_DEPTH => {
                    self.read(&file.with_file_name("").join(expanded(&value)), repository, depth + 1);
                }
                _ => {}
            }
        }
    }
}

/// Whether the condition of an `includeIf` holds. Only `gitdir` is judged.
fn holds(condition: &str, repository: &Repository) -> bool {
    let Some((kind @ ("gitdir" | "gitdir/i"), pattern)) = condition.split_once(':') else { return false };
    let below = if pattern.ends_with('/') { "**" } else { "" };
    // An absolute pattern replaces the `**`.
    let pattern = Path::new("**").join(expanded(&format!("{pattern}{below}")));
    let pattern = pattern.to_string_lossy();
    let glob = GlobBuilder::new(&pattern).literal_separator(true).case_insensitive(kind == "gitdir/i").build();
    glob.is_ok_and(|glob| glob.compile_matcher().is_match(&repository.own))
}

/// A value without its quotes, escapes and comment.
fn unquoted(value: &str) -> String {
    let (mut text, mut is_quoted, mut characters) = (String::new(), false, value.chars());
    while let Some(c) = characters.next() {
        match c {
            '"' => is_quoted = !is_quoted,
            '#' | ';' if !is_quoted => break,
            '\\' => text.extend(characters.next()),
            _ => text.push(c),
        }
    }
    text.trim().to_owned()
}

fn expanded(path: &str) -> PathBuf {
    path.strip_prefix("~/").zip(env::home_dir()).map_or_else(|| path.into(), |(rest, home)| home.join(rest))
}
