//! One file over HTTP, such as a kustomization may name.

use super::address::{Address, holds_credentials};
use super::pin::{Pin, Subject};
use super::sources::{Place, Sources, at};
use super::{Fetched, digest_of};
use crate::diagnostic::{Checked, Code, Diagnostic, Origin};
use crate::yaml::Located;

impl Sources<'_> {
    /// It is pinned by its digest. No login is sent for it.
    #[allow(dead_code, reason = "for kustomize's remote files")]
    pub fn file(&self, url: &str, origin: Origin) -> Checked<Vec<u8>> {
        let address = Self::address(url, origin)?;
        let subject = Subject::file(address.whole());
        if address.has_user() {
            return Err(at(origin, holds_credentials()).into());
        }
        let mirror = match self.mapped(&address) {
            Some(Place::Project(path)) => return Ok(self.files.load(&path)?),
            Some(Place::Remote(mirror)) => Some(mirror),
            None => None,
        };
        self.remote_file(mirror.as_ref().unwrap_or(&address), &subject, self.stored(&subject)?)
            .map_err(|problem| Self::explained(&subject, mirror.as_ref(), origin, problem).into())
    }

    fn remote_file(&self, address: &Address, subject: &Subject, stored: Option<&Located<Pin>>) -> Fetched<Vec<u8>> {
        let content = self.fetcher.file(address, stored.map(|pin| pin.id.as_str()))?;
        let digest = digest_of(&content);
        if let Some(pin) = stored.filter(|pin| pin.id != digest) {
            let message = format!("{subject} has changed: its digest is now {digest}");
            let hint = format!("if you trust the new content, run `parbake update {}`", subject.short_name());
            return Err(Diagnostic::error(Code::DigestMismatch, pin.origin, message).with_hint(hint));
        }
        self.settle(subject, Pin { version: None, id: digest });
        Ok(content.to_vec())
    }
}
