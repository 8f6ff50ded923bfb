//! Charts, Git repositories and OCI artifacts from elsewhere, and the lock that pins them.
//!
//! A [`Fetcher`] lasts for one command, and downloads each thing once. [`Sources`] is its view for one render: it
//! applies the project's `sources` and its lock, and remembers every pin that it used, so a caller cannot lose one.
//!
//! | To get | Call |
//! |---|---|
//! | a chart of an HTTP repository or a registry | [`Sources::chart`] |
//! | the files of a Git repository or an OCI artifact | [`Sources::tree`] |
//! | those of a Git repository that is known to be the project's own | [`Sources::own_tree`] |
//! | one layer of an OCI artifact | [`Sources::artifact`] |
//! | one file over HTTP | [`Sources::file`] |
//!
//! These calls block, and never use rayon. [`Sources::at_once`] runs many of them side by side.

mod address;
mod attempt;
mod charts;
mod fetcher;
mod files;
mod git;
mod http;
mod index;
mod lock;
mod network;
mod oci;
mod pin;
mod repository;
mod sources;
#[cfg(test)]
mod tests;
mod tree;
mod trees;
mod url;
mod versions;

use sha2::{Digest, Sha256};

pub(crate) use self::address::Address;
pub(crate) use self::charts::{ChartReference, FoundChart};
pub(crate) use self::fetcher::Fetcher;
#[cfg(any(test, feature = "fuzzing"))]
pub(crate) use self::index::Index;
pub(crate) use self::lock::{LOCK_FILE, Pins};
pub(crate) use self::network::{Failure, FailureKind, Login, Network, Request, Response};
pub(crate) use self::pin::{Revision, Update};
pub(crate) use self::sources::Sources;
pub(crate) use self::tree::Tree;
pub(crate) use self::trees::Artifact;
pub(crate) use self::url::Url;
pub(crate) use self::versions::accepts as version_is_accepted;
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::limits::Limits;

type Fetched<T> = Result<T, Diagnostic>;

/// It has no place yet: [`Sources`] gives it that of the reference.
fn problem(code: Code, message: impl Into<String>, hint: impl Into<String>) -> Diagnostic {
    Diagnostic::error(code, Origin::NONE, message).with_hint(hint)
}

pub(crate) fn too_large(what: &dyn std::fmt::Display, limits: &Limits) -> Diagnostic {
    let message = format!("{what} is over the download limit of {} MiB", limits.download_mib);
    problem(Code::Limit, message, "if it is meant, raise `--max-download-size`")
}

pub(crate) fn stalled(what: &dyn std::fmt::Display, limits: &Limits) -> Diagnostic {
    let message = format!("{what} sent nothing for {} s", limits.fetch_silence.as_secs());
    problem(Code::FetchFailed, message, "try again; if the server is only slow, raise `--fetch-timeout`")
}

fn digest_of(content: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(content)))
}

fn verify(what: &dyn std::fmt::Display, content: &[u8], expected: &str) -> Fetched<()> {
    let found = digest_of(content);
    if found == expected {
        return Ok(());
    }
    let message = format!("{what} has the digest {found}, but was announced with {expected}");
    let hint = "try again, since the download may be damaged; if it stays so, tell those who publish it";
    Err(problem(Code::DigestMismatch, message, hint))
}

fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

fn is_digest(text: &str) -> bool {
    text.strip_prefix("sha256:").is_some_and(|digits| digits.len() == 64 && is_hex(digits))
}

/// A whole id, of SHA-1 or SHA-256.
fn is_commit(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && is_hex(text)
}
