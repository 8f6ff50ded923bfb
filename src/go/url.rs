//! Whole URLs. As in Go, a URL may be relative, and it prints nearly as it was given.

use std::fmt;
use std::net::Ipv6Addr;

use super::percent::{self, Part};

/// It prints as the URL.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Url {
    /// In lower case, with its colon; empty in a relative URL.
    scheme: String,
    /// Whether it prints `//` even with no user or host.
    slashes: bool,
    pub user: Option<User>,
    /// Decoded, with its port.
    host: String,
    /// The path, query and fragment, ready to print.
    tail: String,
}

/// It prints encoded, as it stands before the `@`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct User {
    pub name: String,
    pub password: Option<String>,
}

impl Url {
    pub fn parse(text: &str) -> Result<Self, String> {
        Self::read(text).map_err(|cause| format!("invalid URL: {cause}"))
    }

    fn read(text: &str) -> Result<Self, String> {
        let (text, fragment) = text.split_once('#').unwrap_or((text, ""));
        if text.contains(|character: char| character.is_ascii_control()) {
            return Err("it holds a control character".to_owned());
        }
        let (text, query) = text.split_at(text.find('?').unwrap_or(text.len()));
        let (scheme, rest) = text.split_at(scheme_length(text));
        let mut url = Self { scheme: scheme.to_ascii_lowercase(), ..Self::default() };
        url.tail = match rest.strip_prefix("//").filter(|rest| !scheme.is_empty() || !rest.starts_with('/')) {
            Some(rest) => {
                let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
                url.read_authority(authority)?;
                url.slashes = !scheme.is_empty() && !path.is_empty();
                printable(path, Part::Path)?
            }
            None if !scheme.is_empty() && !rest.starts_with('/') => rest.to_owned(),
            None if rest.split('/').next().is_some_and(|first| first.contains(':')) => {
                return Err("what comes before its first `:` is not a scheme".to_owned());
            }
            None => printable(rest, Part::Path)?,
        };
        url.tail.push_str(query);
        if !fragment.is_empty() {
            url.tail = format!("{}#{}", url.tail, printable(fragment, Part::Fragment)?);
        }
        Ok(url)
    }

    fn read_authority(&mut self, authority: &str) -> Result<(), String> {
        let (user, host) = authority.rsplit_once('@').map_or((None, authority), |(user, host)| (Some(user), host));
        self.user = user.map(User::parse).transpose()?;
        let is_allowed = |byte: u8| !byte.is_ascii() || byte == b'%' || Part::Host.allows(byte);
        self.host = percent::decode(host, Part::Host)?;
        let (name, port) = split_port(&self.host);
        let is_valid_name = match name.strip_prefix('[').and_then(|name| name.strip_suffix(']')) {
            Some(address) => address.split('%').next().is_some_and(|address| address.parse::<Ipv6Addr>().is_ok()),
            None => {
                !name.contains('[') && !host.split('%').skip(1).any(|escape| escape < "8" && !escape.starts_with("25"))
            }
        };
        if !port.bytes().all(|byte| byte.is_ascii_digit()) {
            Err("its port is not a number".to_owned())
        } else if !is_valid_name || !host.bytes().all(is_allowed) {
            Err("its host is not a name or an address".to_owned())
        } else {
            Ok(())
        }
    }

    pub fn scheme(&self) -> &str {
        self.scheme.trim_end_matches(':')
    }

    /// With its port.
    pub fn host(&self) -> &str {
        &self.host
    }

    /// The path, query and fragment, still encoded and without their marks.
    pub fn path_query_fragment(&self) -> (&str, &str, &str) {
        let (rest, fragment) = self.tail.split_once('#').unwrap_or((&self.tail, ""));
        let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
        (path, query, fragment)
    }

    /// The host without its port or brackets.
    pub fn hostname(&self) -> &str {
        let (name, _) = split_port(&self.host);
        name.strip_prefix('[').and_then(|name| name.strip_suffix(']')).unwrap_or(name)
    }

    pub fn without_user(&self) -> Self {
        Self { user: None, ..self.clone() }
    }
}

impl User {
    fn parse(text: &str) -> Result<Self, String> {
        if !text.bytes().all(|byte| Part::User.allows(byte) || b"!'()*:%@".contains(&byte)) {
            return Err("its user or password holds a character that must be percent-encoded".to_owned());
        }
        let (name, password) = text.split_once(':').map_or((text, None), |(name, password)| (name, Some(password)));
        let decode = |text| percent::decode(text, Part::User);
        Ok(Self { name: decode(name)?, password: password.map(decode).transpose()? })
    }
}

/// The length of the scheme and its colon; 0 if there is none.
fn scheme_length(text: &str) -> usize {
    let is_scheme = |name: &str| {
        name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
    };
    text.split_once(':').filter(|(name, _)| is_scheme(name)).map_or(0, |(name, _)| name.len() + 1)
}

fn split_port(host: &str) -> (&str, &str) {
    host.rsplit_once(':').filter(|(_, port)| !(host.starts_with('[') && port.contains(']'))).unwrap_or((host, ""))
}

/// Text that is already well encoded stays as it is; any other is encoded afresh.
fn printable(text: &str, part: Part) -> Result<String, String> {
    let decoded = percent::decode_bytes(text, part)?;
    let is_encoded = text.bytes().all(|byte| part.allows(byte) || b"!'()*[]%".contains(&byte));
    Ok(if is_encoded { text.to_owned() } else { percent::encode(decoded, part) })
}

impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slashes = if self.slashes || self.user.is_some() || !self.host.is_empty() { "//" } else { "" };
        let user = self.user.as_ref().map(|user| format!("{user}@")).unwrap_or_default();
        write!(f, "{}{slashes}{user}{}{}", self.scheme, percent::encode(&self.host, Part::Host), self.tail)
    }
}

impl fmt::Display for User {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&percent::encode(&self.name, Part::User))?;
        self.password.iter().try_for_each(|password| write!(f, ":{}", percent::encode(password, Part::User)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_a_url_apart() {
        let url = Url::parse("PG://app:p%40ss!@[fd00::1]:5432/a b?ssl=on#top").unwrap();
        let user = url.user.as_ref().unwrap();
        assert_eq!((user.name.as_str(), user.password.as_deref()), ("app", Some("p@ss!")));
        assert_eq!(url.hostname(), "fd00::1");
        assert_eq!(url.to_string(), "pg://app:p%40ss%21@[fd00::1]:5432/a%20b?ssl=on#top");
        assert_eq!(url.without_user().to_string(), "pg://[fd00::1]:5432/a%20b?ssl=on#top");
    }

    #[test]
    fn partial_urls_print_as_given() {
        for text in ["", "a/b", "/a%2Fb?", "//host", "mailto:ops@example.com", "file:///etc", "file:/etc", "db:5432"] {
            assert_eq!(Url::parse(text).unwrap().to_string(), text);
        }
    }

    #[test]
    fn refuses_malformed_urls_without_showing_them() {
        for text in ["://hunter2", "x://h:hunter2", "x://hunter 2", "x://u:hunter^2@h", "/hunter2%", "x://[hunter2]"] {
            assert!(!Url::parse(text).unwrap_err().contains("hunter"), "{text}");
        }
    }
}
