//! One file over HTTP, such as a kustomization may name.

use super::address::{Address, holds_credentials};
use super::attempt::{Attempt, at};
use super::pin::{Pin, Subject};
use super::sources::{Place, Sources};
use super::{Fetched, digest_of};
use crate::diagnostic::{Checked, Code, Diagnostic, Origin};
use crate::yaml::Located;

impl Sources<'_> {
    /// It is pinned by its digest. No login is sent for it.
    pub fn file(&self, url: &str, origin: Origin) -> Checked<Vec<u8>> {
        let address = Self::address(url, origin)?;
        let subject = Subject::file(address.whole());
        if address.has_login() {
            return Err(at(origin, holds_credentials()).into());
        }
        let mirror = match self.mapped(&address) {
            Some(Place::Project(path)) => return Ok(self.files.load(&path)?),
            Some(Place::Remote(mirror)) => Some(mirror),
            None => None,
        };
        let attempt = Attempt {
            mirror: mirror.as_ref(),
            stored: self.stored(&subject)?,
            ..Attempt::new(&subject, &address, origin)
        };
        self.remote_file(attempt.mirror.unwrap_or(&address), &subject, attempt.stored)
            .map_err(|problem| attempt.failed(problem))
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
