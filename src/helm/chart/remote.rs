//! Pulls a chart from an HTTP repository or an OCI registry, through helm so that its credentials work.

use std::fmt;

use sha2::{Digest, Sha256};

use super::{Chart, LOCK_FILE};
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::helm::{Helm, Package};
use crate::host::cache_key;
use crate::yaml::Located;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Remote {
    pub(super) repository: String,
    pub(super) name: String,
    pub(super) version: String,
}

impl fmt::Display for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} of {}", self.name, self.version, self.repository)
    }
}

impl Remote {
    pub(super) fn new(repository: &str, name: &str, version: &str, origin: Origin) -> Result<Self, Diagnostic> {
        let invalid =
            |message: String, hint| Err(Diagnostic::error(Code::InvalidChart, origin, message).with_hint(hint));
        let Some(("https" | "http" | "oci", address)) = repository.split_once("://") else {
            return invalid("`repository` must be an address".into(), "start it with https://, http:// or oci://");
        };
        if address.split('/').next().is_some_and(|authority| authority.contains('@')) {
            return invalid(
                "`repository` holds credentials".into(),
                "use `helm registry login`, or `helm repo add` with `--username`",
            );
        }
        let is_word = |text: &str| {
            text.starts_with(|c: char| c.is_ascii_alphanumeric())
                && text.chars().all(|c| c.is_ascii_alphanumeric() || "._-+".contains(c))
        };
        if !is_word(name) {
            return invalid(format!("`{name}` is not a chart name"), "any path belongs in `repository`");
        }
        let numbers: Vec<_> =
            version.trim_start_matches('v').split(['-', '+']).next().unwrap_or_default().split('.').collect();
        if !is_word(version) || numbers.len() != 3 || numbers.iter().any(|number| number.parse::<u64>().is_err()) {
            return invalid(
                format!("`{version}` is not an exact version"),
                "a range would render differently tomorrow; write one like 1.4.2",
            );
        }
        Ok(Self {
            repository: repository.trim_end_matches('/').to_owned(),
            name: name.to_owned(),
            version: version.to_owned(),
        })
    }

    /// `pinned` is its digest in the lock file.
    pub(super) fn fetch(&self, pinned: Option<&Located<String>>, helm: &Helm) -> Result<(Chart, String), Diagnostic> {
        let key = cache_key(["chart", &self.repository, &self.name, &self.version].map(str::as_bytes));
        let is_as_pinned = |archive: &Vec<u8>| pinned.is_none_or(|pinned| pinned.value == digest_of(archive));
        let archive = match helm.host.cached(&key).filter(is_as_pinned) {
            Some(cached) => cached,
            None => {
                let pulled = self.pull(helm)?;
                if is_as_pinned(&pulled) {
                    helm.host.keep(&key, &pulled);
                }
                pulled
            }
        };
        let digest = digest_of(&archive);
        if let Some(pinned) = pinned.filter(|pinned| pinned.value != digest) {
            let message = format!("the chart {self} has changed: its digest is now {digest}");
            let hint = format!(
                "someone republished that version; if you trust the new content, delete its entry from {LOCK_FILE} and run `parbake render --no-cache`"
            );
            return Err(Diagnostic::error(Code::ChartChanged, pinned.origin, message).with_hint(hint));
        }
        Ok((Chart::new(Package::archive(&format!("{}-{}.tgz", self.name, self.version), &archive)?)?, digest))
    }

    fn pull(&self, helm: &Helm) -> Result<Vec<u8>, Diagnostic> {
        let mut arguments = vec![format!("--version={}", self.version)];
        match self.repository.strip_prefix("oci://") {
            Some(address) => {
                // As with container runtimes, a registry on this machine needs no TLS.
                if matches!(address.split([':', '/']).next(), Some("localhost" | "127.0.0.1")) {
                    arguments.push("--plain-http".to_owned());
                }
                arguments.push(format!("{}/{}", self.repository, self.name));
            }
            None => arguments.extend([format!("--repo={}", self.repository), self.name.clone()]),
        }
        helm.pull(&arguments).map_err(|problem| problem.prefixed(&format!("cannot pull the chart {self}")))
    }
}

fn digest_of(archive: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(archive)))
}
