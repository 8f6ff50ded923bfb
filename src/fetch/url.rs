//! The URL of one HTTP request.

use std::fmt;
use std::net::IpAddr;

use crate::go;

/// It prints without its query, where signed URLs keep their secret.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Url {
    pub is_secure: bool,
    /// In lower case, with its port unless that is the scheme's own.
    pub host: String,
    /// Percent-encoded. It starts with `/`.
    path: String,
    query: String,
}

impl Url {
    /// An absolute `http` or `https` URL. A user and a password in it are dropped.
    pub fn parse(text: &str) -> Option<Self> {
        let url = go::url::Url::parse(text).ok().filter(|url| !url.hostname().is_empty())?;
        let (is_secure, own_port) = match url.scheme() {
            "https" => (true, ":443"),
            "http" => (false, ":80"),
            _ => return None,
        };
        let (host, (path, query, _)) = (url.host().to_ascii_lowercase(), url.path_query_fragment());
        let host = host.strip_suffix(own_port).unwrap_or(&host).to_owned();
        Some(Self { is_secure, host, path: without_dots(path), query: query.to_owned() })
    }

    /// What a link or a redirect at this URL leads to.
    pub fn join(&self, reference: &str) -> Option<Self> {
        let (origin, has_scheme) = (self.origin(), !go::url::Url::parse(reference).ok()?.scheme().is_empty());
        Self::parse(&match reference.as_bytes() {
            _ if has_scheme => reference.to_owned(),
            [b'/', b'/', ..] => format!("{}:{reference}", self.scheme()),
            [b'/', ..] => format!("{origin}{reference}"),
            [b'?', ..] => format!("{origin}{}{reference}", self.path),
            _ => format!("{origin}{}/{reference}", self.path.rsplit_once('/')?.0),
        })
    }

    /// A file of the chart repository at this URL. As in helm, a relative one gets the repository's query.
    pub(super) fn file(&self, reference: &str) -> Option<Self> {
        let directory = Self { path: format!("{}/", self.path.trim_end_matches('/')), ..self.clone() };
        let file = directory.join(reference)?;
        let inherits = file.query.is_empty() && !reference.contains("//");
        Some(if inherits { Self { query: self.query.clone(), ..file } } else { file })
    }

    /// `pairs` are percent-encoded.
    pub(super) fn with_query(mut self, pairs: &str) -> Self {
        self.query = if self.query.is_empty() { pairs.to_owned() } else { format!("{}&{pairs}", self.query) };
        self
    }

    fn scheme(&self) -> &str {
        if self.is_secure { "https" } else { "http" }
    }

    /// The scheme, host and port, which is what credentials belong to.
    pub fn origin(&self) -> String {
        format!("{}://{}", self.scheme(), self.host)
    }

    /// The length of this URL's path, if `other` is this URL or lies below it.
    pub fn covers(&self, other: &Self) -> Option<usize> {
        let own = self.path.trim_end_matches('/');
        let rest = other.path.strip_prefix(own).filter(|_| self.origin() == other.origin())?;
        (rest.is_empty() || rest.starts_with('/')).then_some(own.len())
    }

    pub(super) fn is_loopback(&self) -> bool {
        let name = match self.host.strip_prefix('[') {
            Some(bracketed) => bracketed.split(']').next(),
            None => self.host.split(':').next(),
        };
        name.is_some_and(|name| name == "localhost" || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback()))
    }

    /// With its query. It is for the request, never for a message.
    pub fn whole(&self) -> String {
        if self.query.is_empty() { self.to_string() } else { format!("{self}?{}", self.query) }
    }
}

fn without_dots(path: &str) -> String {
    let mut kept = Vec::new();
    for segment in path.split('/').skip(1) {
        match segment {
            "." => {}
            ".." => _ = kept.pop(),
            name => kept.push(name),
        }
    }
    format!("/{}", kept.join("/"))
}

impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.origin(), self.path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chart_url_is_relative_to_its_repository() {
        let repository = Url::parse("https://Charts.example:443/stable?sig=s").unwrap();
        for (reference, expected) in [
            ("a-1.tgz", "https://charts.example/stable/a-1.tgz?sig=s"),
            ("../all/./a 1.tgz", "https://charts.example/all/a%201.tgz?sig=s"),
            ("/a.tgz?v=1", "https://charts.example/a.tgz?v=1"),
            ("//files.example/a.tgz", "https://files.example/a.tgz"),
            ("http://me:pw@files.example:8080/g%2Fp/a.tgz", "http://files.example:8080/g%2Fp/a.tgz"),
        ] {
            assert_eq!(repository.file(reference).unwrap().whole(), expected);
        }
        assert!(repository.file("file:///etc/passwd").is_none());
        assert_eq!(repository.to_string(), "https://charts.example/stable");
    }

    #[test]
    fn a_url_covers_whole_segments_of_its_own_origin() {
        let covers = |other| Url::parse("https://a.example/team/").unwrap().covers(&Url::parse(other).unwrap());
        assert_eq!([covers("https://a.example/team"), covers("https://A.example:443/team/x")], [Some(5); 2]);
        for other in ["https://a.example/teams", "http://a.example/team", "https://a.example:8443/team"] {
            assert_eq!(covers(other), None, "{other}");
        }
    }
}
