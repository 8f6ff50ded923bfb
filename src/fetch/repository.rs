//! HTTP chart repositories.

use std::sync::Arc;

use super::http::{Client, Reply};
use super::index::Index;
use super::network::Request;
use super::url::Url;
use super::{Fetched, problem, too_large};
use crate::diagnostic::Code;
use crate::limits::Limits;
use crate::memo::Memo;
use crate::source::gunzip;

/// The indexes of one run.
#[derive(Default)]
pub(super) struct Indexes(Memo<Url, Fetched<Arc<Index>>>);

impl Indexes {
    pub fn get(&self, client: &Client, repository: &Url, limits: &Limits) -> Fetched<Arc<Index>> {
        self.0.get(repository.clone(), || {
            let url = repository.file("index.yaml").unwrap_or_else(|| repository.clone());
            let place = url.to_string();
            let hint = "give the address that `helm repo add` takes; that of a registry starts with oci://";
            let Reply { url, response } = get(client, repository, url, &[("accept-encoding", "gzip")], hint)?;
            if response.header("content-encoding") != Some("gzip") {
                return Ok(Arc::new(Index::new(&place, response.body)));
            }
            let content = gunzip(&response.body, limits.download_bytes()).map_err(|error| match error.kind() {
                std::io::ErrorKind::FileTooLarge => too_large(&url, limits),
                _ => problem(Code::InvalidDownload, format!("{url} is damaged: {error}"), "try again"),
            })?;
            Ok(Arc::new(Index::new(&place, content)))
        })
    }
}

/// A file that the index of `repository` names.
pub(super) fn download(client: &Client, repository: &Url, file: Url) -> Fetched<Vec<u8>> {
    let hint = "the repository's index names this file; tell those who publish it, or choose another version";
    Ok(get(client, repository, file, &[], hint)?.response.body)
}

fn get(
    client: &Client,
    repository: &Url,
    url: Url,
    headers: &[(&'static str, &str)],
    if_missing: &str,
) -> Fetched<Reply> {
    // The repository's login holds for all of its server, since archives often lie outside its path.
    let owner = |url: &Url| if url.origin() == repository.origin() { repository.clone() } else { url.clone() };
    let login = |url: &Url| Ok(client.network()?.repository_login(&owner(url))?.and_then(|login| login.header()));
    let reply = client.send(&Request { authorization: login(&url)?, url, headers, form: None }, &login)?;
    let if_denied = |url: &Url| {
        let place = if url.origin() == repository.origin() { repository.to_string() } else { url.origin() };
        let command = format!("helm repo add NAME {} --username USER", place.trim_end_matches('/'));
        match login(url) {
            Ok(Some(_)) => {
                format!("it refused the login that is stored for it; renew that with `{command} --force-update`")
            }
            _ => format!("no login is stored for it; run `{command}`"),
        }
    };
    reply.success(if_denied, if_missing)
}
