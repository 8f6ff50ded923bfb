//! The addresses of remote bases, such as `https://host/org/repo//dir?ref=v1`.

use crate::source::path;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Address {
    /// As Git takes it. It may hold credentials.
    pub repository: String,
    /// A branch, tag or commit. Empty for the default branch.
    pub revision: String,
    /// The directory in the repository.
    pub directory: String,
}

fn without_prefix<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    text.split_at_checked(prefix.len()).filter(|(start, _)| start.eq_ignore_ascii_case(prefix)).map(|(_, rest)| rest)
}

pub(super) fn is_http(text: &str) -> bool {
    ["http://", "https://"].iter().any(|scheme| without_prefix(text, scheme).is_some())
}

/// A URL without its user, password and query.
pub(super) fn shown(url: &str) -> String {
    let url = url.split('?').next().unwrap_or(url);
    let Some((scheme, rest)) = url.split_once("://") else { return url.to_owned() };
    let host_end = rest.find('/').unwrap_or(rest.len());
    format!("{scheme}://{}", &rest[rest[..host_end].rfind('@').map_or(0, |at| at + 1)..])
}

impl Address {
    /// `None` for a local path.
    pub fn parse(text: &str) -> Option<Self> {
        let (text, query) = text.split_once('?').unwrap_or((text, ""));
        let (host, rest) = split_host(without_prefix(text, "git::").unwrap_or(text))?;
        let segment_end = |from: usize| rest[from..].find('/').map_or(rest.len(), |at| from + at);
        let end = (rest.find("_git/").map(|at| segment_end(at + "_git/".len())))
            .or_else(|| rest.find("//"))
            .or_else(|| rest.find(".git").map(|at| at + ".git".len()))
            .or_else(|| if host == "file://" { Some(rest.len()) } else { rest.find('/').map(|at| segment_end(at + 1)) })
            .filter(|end| *end > 0)?;
        let parameter = |name: &str| {
            let value = query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))?;
            Some(value.replace("%2F", "/").replace("%2f", "/").replace("%2B", "+")).filter(|value| !value.is_empty())
        };
        Some(Self {
            repository: format!("{host}{}", &rest[..end]),
            revision: parameter("ref").or_else(|| parameter("version")).unwrap_or_default(),
            directory: path::normalize(rest[end..].trim_start_matches('/'))?,
        })
    }
}

/// All up to the repository's path, and the rest.
fn split_host(text: &str) -> Option<(String, &str)> {
    let (scheme, rest) = (["ssh://", "https://", "http://", "file://"].into_iter())
        .find_map(|scheme| Some((scheme, without_prefix(text, scheme)?)))
        .unwrap_or(("", text));
    if scheme == "file://" {
        return Some((scheme.to_owned(), rest));
    }
    let is_user = |user: &str| {
        user.starts_with(|c: char| c.is_ascii_alphabetic())
            && user.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    };
    let (user, rest) = rest.split_at(rest.find('@').filter(|at| is_user(&rest[..*at])).map_or(0, |at| at + 1));
    let is_github = without_prefix(rest, "github.com").is_some_and(|after| after.starts_with(['/', ':']));
    let separators: &[char] = if scheme.is_empty() { &['/', ':'] } else { &['/'] };
    let (host, rest) = rest.split_at(rest.find(separators)? + 1);
    match (is_github, scheme, user) {
        (false, "", "") => None,
        (false, ..) => Some((format!("{scheme}{user}{host}"), rest)),
        (true, "" | "http://" | "https://", "") => Some(("https://github.com/".to_owned(), rest)),
        (true, ..) => Some((format!("{user}github.com:"), rest)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_splits_into_repository_directory_and_revision() {
        for (text, expected) in [
            ("https://git.example/shop/fleet//apps/web?ref=v1&timeout=9", "https://git.example/shop/fleet apps/web v1"),
            ("github.com/shop/fleet/apps?version=a%2Fb", "https://github.com/shop/fleet apps a/b"),
            ("git@git.example:a/b/c.git/apps", "git@git.example:a/b/c.git apps "),
            ("ssh://git@github.com/shop/fleet", "git@github.com:shop/fleet  "),
            ("git::https://dev.example/shop/_git/fleet/apps", "https://dev.example/shop/_git/fleet apps "),
            ("file:///srv/fleet//apps", "file:///srv/fleet apps "),
        ] {
            let found = Address::parse(text).unwrap();
            assert_eq!([found.repository, found.directory, found.revision].join(" "), expected);
        }
        for local in ["../base", "apps/web/base", "/srv/base", "https://git.example/shop/fleet//../up"] {
            assert_eq!(Address::parse(local), None, "{local}");
        }
    }

    #[test]
    fn credentials_are_not_shown() {
        assert_eq!(shown("https://ci:t0ken@git.example/shop/a@b.yaml?key=1"), "https://git.example/shop/a@b.yaml");
    }
}
