//! What `helm repo add` has stored.

use super::user_files::{self, helm_file};
use crate::diagnostic::Diagnostic;
use crate::fetch::{Login, Url};
use crate::yaml::{self, Node};

pub(super) struct Repositories(Vec<Repository>);

/// A file that is not named is empty.
pub(super) struct Repository {
    url: Url,
    login: Option<Login>,
    pub ca_file: String,
    pub cert_file: String,
    pub key_file: String,
    pub skips_verification: bool,
}

impl Repository {
    fn new(entry: &Node) -> Option<Self> {
        let text = |key| entry.get(key).filter(|node| !node.is_null()).and_then(Node::scalar_text).map(String::from);
        let [url, user, password, ca_file, cert_file, key_file] =
            ["url", "username", "password", "caFile", "certFile", "keyFile"].map(|key| text(key).unwrap_or_default());
        // `helm repo add` also takes a URL with the login in it.
        let in_url = crate::go::url::Url::parse(&url).ok()?.user;
        let login = match in_url.filter(|_| password.is_empty()) {
            Some(user) => Some(Login::Password { user: user.name, password: user.password.unwrap_or_default() }),
            None => (!password.is_empty()).then_some(Login::Password { user, password }),
        };
        let skips_verification = entry.get("insecure_skip_tls_verify").and_then(Node::as_bool) == Some(true);
        Some(Self { url: Url::parse(&url)?, login, ca_file, cert_file, key_file, skips_verification })
    }
}

impl Repositories {
    pub fn read() -> Result<Self, Diagnostic> {
        let Some(file) = helm_file("HELM_REPOSITORY_CONFIG", "repositories.yaml") else { return Ok(Self(Vec::new())) };
        let documents = yaml::parse_file("repositories.yaml", &user_files::read(&file)?)
            .map_err(|fault| user_files::unusable(&file, &format!("line {} is not YAML", fault.origin().line)))?;
        let entries = documents.iter().filter_map(|document| document.get("repositories")?.as_list()).flatten();
        Ok(Self(entries.filter_map(Repository::new).collect()))
    }

    /// That of the repository which `url` is most closely in.
    pub fn login(&self, url: &Url) -> Option<Login> {
        let covering = self.0.iter().filter_map(|entry| Some((entry.url.covers(url)?, entry.login.as_ref()?)));
        covering.max_by_key(|(length, _)| *length).map(|(_, login)| login.clone())
    }

    pub fn at_server(&self, url: &Url) -> impl Iterator<Item = &Repository> {
        self.0.iter().filter(move |entry| url.is_secure && entry.url.origin() == url.origin())
    }
}
