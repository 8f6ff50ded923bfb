//! Where a repository or a registry is, as the project writes it.

use std::fmt;

use super::url::Url;
use super::{Fetched, problem};
use crate::diagnostic::{Code, Diagnostic};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Scheme {
    Http,
    Https,
    Oci,
    Ssh,
    Git,
}

/// It prints without its user and its query.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Address {
    pub(super) scheme: Scheme,
    /// All that stands before the path, as `git` is to get it.
    start: String,
    /// In lower case, with its port.
    pub(super) host: String,
    /// Without a slash at either end.
    pub(super) path: String,
    /// With its `?`.
    query: String,
}

/// The line is not shown, since an address that cannot be read may hold a password anywhere.
fn invalid(message: &str, hint: &str) -> Diagnostic {
    problem(Code::InvalidAddress, message, hint).without_excerpt()
}

pub(super) fn holds_credentials() -> Diagnostic {
    let hint = "take them out, and use `helm repo add --username`, `helm registry login` or a Git credential helper";
    invalid("the address holds credentials", hint)
}

impl Address {
    /// A URL, or `user@host:path` for SSH.
    pub fn parse(text: &str) -> Fetched<Self> {
        const FORMS: &str = "start it with https://, http://, oci:// or ssh://, or write it as git@host:path";
        let (text, query) = text.split_at(text.find('?').unwrap_or(text.len()));
        let (scheme, start, authority, path) = match text.split_once("://") {
            Some((name, rest)) => {
                let scheme = match &*name.to_ascii_lowercase() {
                    "http" => Scheme::Http,
                    "https" => Scheme::Https,
                    "oci" => Scheme::Oci,
                    "ssh" => Scheme::Ssh,
                    "git" => Scheme::Git,
                    _ => return Err(invalid("the address has a scheme that parbake does not fetch from", FORMS)),
                };
                let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
                (scheme, format!("{}://{authority}/", name.to_ascii_lowercase()), authority, path)
            }
            None => {
                let parts = text.split_once([':', '/']).filter(|(authority, _)| authority.contains('@'));
                let (authority, path) = parts.ok_or_else(|| invalid("the address has no scheme", FORMS))?;
                let root = if path.starts_with('/') { "/" } else { "" };
                (Scheme::Ssh, format!("{authority}:{root}"), authority, path)
            }
        };
        let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
        // A password with a `/` in it ends the authority early.
        if user.contains(':')
            || (scheme == Scheme::Oci && !user.is_empty())
            || (host.contains(':') && path.contains('@'))
        {
            return Err(holds_credentials());
        }
        // Git and ssh would take a leading `-` for a flag.
        let is_flag = [user, host, path].iter().any(|part| part.starts_with('-'));
        let is_host = host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_:[]".contains(&byte));
        if is_flag || !is_host || Url::parse(&format!("https://{host}")).is_none() {
            return Err(invalid("the address has no valid host and port", "write it like https://charts.example:8443"));
        }
        let path = path.trim_matches('/');
        let is_odd = |character: char| character.is_control() || character.is_whitespace() || character == '#';
        if text.contains(is_odd) || path.split('/').any(|segment| matches!(segment, "." | "..")) {
            let hint = "take out `.`, `..` and `#`, and write a space as %20";
            return Err(invalid("the address has a path that is not plain", hint));
        }
        Ok(Self { scheme, start, host: host.to_ascii_lowercase(), path: path.to_owned(), query: query.to_owned() })
    }

    pub fn is_oci(&self) -> bool {
        self.scheme == Scheme::Oci
    }

    /// Outside SSH, a user's name may be a token.
    pub(super) fn has_login(&self) -> bool {
        self.scheme != Scheme::Ssh && self.start.contains('@')
    }

    /// Whether the line that it is written on must not be shown.
    pub(super) fn may_hold_secret(&self) -> bool {
        self.has_login() || !self.query.is_empty()
    }

    /// What is the same in every way of writing it: no scheme, user, usual port or `.git`.
    pub fn identity(&self) -> String {
        let host = [":22", ":80", ":443"].iter().find_map(|port| self.host.strip_suffix(port)).unwrap_or(&self.host);
        let path = self.path.strip_suffix(".git").unwrap_or(&self.path);
        format!("{host}/{path}").trim_end_matches('/').to_ascii_lowercase()
    }

    /// What follows `prefix` in the path, if this address is that one or lies below it.
    pub(super) fn below(&self, prefix: &Self) -> Option<&str> {
        let own = self.identity();
        let rest = own.strip_prefix(&prefix.identity())?;
        let ending = if self.path.ends_with(".git") { ".git".len() } else { 0 };
        match rest.strip_prefix('/') {
            Some(rest) => self.path.get(self.path.len().checked_sub(rest.len() + ending)?..),
            None => rest.is_empty().then_some(""),
        }
    }

    pub(super) fn join(&self, rest: &str) -> Self {
        Self { path: crate::source::path::join(&self.path, rest), ..self.clone() }
    }

    /// The address without its last segment, and that segment.
    pub(super) fn split(&self) -> (Self, &str) {
        let (parent, name) = crate::source::path::split(&self.path);
        (Self { path: parent.to_owned(), ..self.clone() }, name)
    }

    /// With its user and query. It is for the request, never for a message.
    pub(super) fn whole(&self) -> String {
        format!("{}{}{}", self.start, self.path, self.query)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scheme = self.start.split_once("://").map_or("ssh", |(scheme, _)| scheme);
        write!(f, "{scheme}://{}{}{}", self.host, if self.path.is_empty() { "" } else { "/" }, self.path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(text: &str) -> Address {
        Address::parse(text).unwrap()
    }

    #[test]
    fn the_ssh_and_https_forms_are_one() {
        for (text, for_git) in [
            ("https://Git.example/Shop/fleet.git/", "https://Git.example/Shop/fleet.git"),
            ("https://shop@git.example:443/shop/fleet", "https://shop@git.example:443/shop/fleet"),
            ("ssh://git@git.example:22/shop/fleet", "ssh://git@git.example:22/shop/fleet"),
            ("git@git.example:shop/fleet.git", "git@git.example:shop/fleet.git"),
            ("git@git.example:/shop/fleet", "git@git.example:/shop/fleet"),
            ("git@git.example/shop/fleet", "git@git.example:shop/fleet"),
        ] {
            assert_eq!((&*address(text).identity(), &*address(text).whole()), ("git.example/shop/fleet", for_git));
        }
    }

    #[test]
    fn a_prefix_is_of_whole_segments() {
        let whole = address("git@git.example:Shop/Fleet.git");
        let below = |prefix| whole.below(&address(prefix));
        assert_eq!(below("https://git.example"), Some("Shop/Fleet.git"));
        assert_eq!(below("oci://git.example/shop/"), Some("Fleet.git"));
        assert_eq!(below("https://git.example/shop/fleet"), Some(""));
        assert_eq!([below("https://git.example/sho"), below("https://git.example:8443/shop")], [None; 2]);
    }

    #[test]
    fn a_bad_address_is_refused_and_not_repeated() {
        for text in [
            "https://me:hunter2@git.example/a",
            "https://me:12/hunter2@git.example/a",
            "me:hunter2@git.example:a",
            "hunter2.example/charts",
            "file:///hunter2",
            "ext::hunter2",
            "ssh://-hunter2/a",
            "https://hunter2.example:port",
            "https://git.example/../hunter2",
            "https:///hunter2",
        ] {
            let problem = Address::parse(text).err().unwrap_or_else(|| panic!("{text}"));
            assert!(!problem.to_string().contains("hunter2") && !problem.0.may_quote, "{problem}");
        }
    }
}
