//! Reaches a registry, and answers its demand for a password or a token.

use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::challenge::Challenge;
use super::{json, unreadable};
use crate::diagnostic::Code;
use crate::fetch::address::Address;
use crate::fetch::http::{Client, Reply};
use crate::fetch::network::{Login, Request};
use crate::fetch::url::Url;
use crate::fetch::{Fetched, problem};
use crate::go::percent::{self, Part};
use crate::memo::Memo;

#[derive(Default)]
pub(in crate::fetch) struct Access {
    /// By host.
    roots: Memo<String, Fetched<Url>>,
    /// By host, since a credential helper may be slow or may prompt.
    logins: Memo<String, Fetched<Option<Login>>>,
    /// The last `Authorization` header of each repository.
    granted: Mutex<FxHashMap<Address, String>>,
}

impl Access {
    /// `resource` is relative to the repository's part of the API, or a whole URL that the registry gave.
    pub(super) fn get(&self, client: &Client, repository: &Address, resource: &str, accept: &str) -> Fetched<Reply> {
        let root = self.roots.get(repository.host.clone(), || root(client, &repository.host))?;
        let url = root.join(&format!("{}/", name(repository)?)).and_then(|base| base.join(resource));
        let url = url.filter(|url| url.origin() == root.origin());
        let url = url.ok_or_else(|| unreadable("its list of tags goes on at another server"))?;
        let granted = || self.granted.lock().unwrap_or_else(PoisonError::into_inner);
        let authorization = granted().get(repository).cloned();
        let mut request = Request { url, headers: &[("accept", accept)], authorization, form: None };
        let mut reply = client.send(&request, &|_| Ok(None))?;
        // The storage that a registry redirects to may not ask for the registry's login.
        let is_challenge = reply.response.status == 401 && reply.url.origin() == root.origin();
        let challenge = reply.response.headers_named("www-authenticate").find_map(Challenge::parse);
        if let Some(challenge) = challenge.filter(|_| is_challenge)
            && let Some(header) = self.answer(client, repository, &root, challenge)?
        {
            granted().insert(repository.clone(), header.clone());
            request.authorization = Some(header);
            reply = client.send(&request, &|_| Ok(None))?;
        }
        reply.success(
            |_| self.advice(client, repository),
            "check the address and the name; that of an HTTP repository starts with https://",
        )
    }

    fn login(&self, client: &Client, repository: &Address) -> Fetched<Option<Login>> {
        self.logins.get(repository.host.clone(), || client.network()?.registry_login(&repository.host))
    }

    fn advice(&self, client: &Client, repository: &Address) -> String {
        let command = format!("`helm registry login {}`", repository.host);
        match self.login(client, repository) {
            Ok(Some(_)) => {
                format!("the stored login is wrong or lacks access, or the name is; renew it with {command}")
            }
            Ok(None) => {
                format!("no login is stored for it: run {command}; a registry may also answer so to a wrong name")
            }
            Err(problem) => format!("no login was sent, since {}; correct that, or run {command}", problem.message()),
        }
    }

    fn answer(
        &self,
        client: &Client,
        repository: &Address,
        root: &Url,
        challenge: Challenge,
    ) -> Fetched<Option<String>> {
        #[derive(Deserialize)]
        struct Grant {
            token: Option<String>,
            access_token: Option<String>,
        }
        // A public repository must work even if the user's credential helper does not.
        let login = self.login(client, repository).unwrap_or_default();
        let authorization = login.as_ref().and_then(Login::header);
        let (Challenge::Bearer { realm, service, scope }, false) =
            (challenge, matches!(login, Some(Login::AccessToken(_))))
        else {
            return Ok(authorization);
        };
        let realm = Url::parse(&realm).filter(|realm| realm.is_secure || (realm.is_loopback() && !root.is_secure));
        let realm = realm.ok_or_else(|| unreadable("the registry's token service does not use HTTPS"))?;
        let pair = |name: &str, value: &str| format!("{name}={}", percent::encode(value, Part::QueryValue));
        let scope = scope.unwrap_or(format!("repository:{}:pull", name(repository)?));
        let mut pairs = vec![pair("scope", &scope)];
        pairs.extend(service.map(|service| pair("service", &service)));
        let (url, form) = match &login {
            Some(Login::IdentityToken(token)) => {
                pairs.extend(["grant_type=refresh_token&client_id=parbake".to_owned(), pair("refresh_token", token)]);
                (realm, Some(pairs.join("&")))
            }
            _ => (realm.with_query(&pairs.join("&")), None),
        };
        let reply = client.send(&Request { url, headers: &[], authorization, form: form.as_deref() }, &|_| Ok(None))?;
        let grant: Grant = json(&reply.success(|_| self.advice(client, repository), "check the address")?)?;
        let token = [grant.token, grant.access_token].into_iter().flatten().find(|token| !token.is_empty());
        Ok(token.and_then(|token| Login::AccessToken(token).header()))
    }
}

fn is_docker_hub(host: &str) -> bool {
    matches!(host, "docker.io" | "index.docker.io" | "registry-1.docker.io")
}

/// The repository's name in the registry's API.
fn name(repository: &Address) -> Fetched<String> {
    let (path, is_allowed) =
        (&repository.path, |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'_' | b'-' | b'/'));
    if path.is_empty() || !path.bytes().all(is_allowed) {
        let hint = "it has lower-case letters, digits and `._-/`; a tag or digest is given apart from the address";
        return Err(problem(Code::InvalidAddress, format!("`{path}` is no name in a registry"), hint));
    }
    Ok(if is_docker_hub(&repository.host) && !path.contains('/') { format!("library/{path}") } else { path.clone() })
}

/// Where the API starts. As with container runtimes, a registry on this machine needs no TLS.
fn root(client: &Client, host: &str) -> Fetched<Url> {
    let host = if is_docker_hub(host) { "registry-1.docker.io" } else { host };
    let url = |scheme| Url::parse(&format!("{scheme}://{host}/v2/")).ok_or_else(|| unreadable("its host is not valid"));
    let plain = Request { url: url("http")?, headers: &[], authorization: None, form: None };
    // A TLS port answers a plain request with 400.
    if plain.url.is_loopback() && client.send(&plain, &|_| Ok(None))?.response.status != 400 {
        return Ok(plain.url);
    }
    url("https")
}
