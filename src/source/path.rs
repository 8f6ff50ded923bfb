//! Paths inside a [`Source`](super::Source), as text.

pub(crate) fn join(directory: &str, name: &str) -> String {
    match (directory, name) {
        ("", only) | (only, "") => only.to_owned(),
        _ => [directory, "/", name].concat(),
    }
}

/// The directory and the last component.
pub(crate) fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// What follows `directory` in `path`, if `path` is that directory or lies inside it.
pub(crate) fn below<'a>(directory: &str, path: &'a str) -> Option<&'a str> {
    match path.strip_prefix(directory)? {
        rest if directory.is_empty() || rest.is_empty() => Some(rest),
        rest => rest.strip_prefix('/'),
    }
}

/// Whether the name ends in one of `extensions`, in any case.
pub(crate) fn has_extension(path: &str, extensions: &[&str]) -> bool {
    let found = split(path).1.rsplit_once('.');
    found.is_some_and(|(_, found)| extensions.iter().any(|wanted| found.eq_ignore_ascii_case(wanted)))
}

pub(crate) fn is_yaml_or_json(path: &str) -> bool {
    has_extension(path, &["yaml", "yml", "json"])
}

/// Where a symlink in `directory` points, if that is inside the tree.
pub(super) fn link_target(directory: &str, target: &str) -> Option<String> {
    if target.starts_with('/') { None } else { normalize(&join(directory, target)) }
}

/// An authored path without `.`, `..` or doubled slashes; `None` if it leaves the tree or enters `.git`.
pub(crate) fn normalize(authored: &str) -> Option<String> {
    if authored.starts_with(['/', '\\']) || authored.get(1..3).is_some_and(|drive| drive == ":/" || drive == ":\\") {
        return None;
    }
    let mut components = Vec::new();
    for component in authored.split(['/', '\\']) {
        match component {
            "" | "." => {}
            ".." => _ = components.pop()?,
            name if name.eq_ignore_ascii_case(".git") => return None,
            name => components.push(name),
        }
    }
    Some(components.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn normalized_paths_stay_inside() {
        assert_eq!(normalize("./a//b/../c/").as_deref(), Some("a/c"));
        assert_eq!(normalize(".").as_deref(), Some(""));
        for outside in ["..", "a/../../b", "/etc", "C:\\x", ".git/hooks"] {
            assert_eq!(normalize(outside), None, "{outside}");
        }
    }

    #[test]
    fn below_compares_whole_components() {
        assert_eq!(below("a", "a/b"), Some("b"));
        assert_eq!(below("a", "ab"), None);
        assert_eq!(below("", "ab"), Some("ab"));
    }
}
