//! Git's names for file contents, in SHA-1 and SHA-256 repositories.

use sha1::Sha1;
use sha2::{Digest, Sha256};

const SHA256_DIGITS: usize = 64;

/// Whether `id`, in hexadecimal, is the id of a blob with this content.
pub(super) fn names(id: &str, content: &[u8]) -> bool {
    fn of<D: Digest>(content: &[u8]) -> String {
        hex::encode(D::new().chain_update(format!("blob {}\0", content.len())).chain_update(content).finalize())
    }
    id == if id.len() == SHA256_DIGITS { of::<Sha256>(content) } else { of::<Sha1>(content) }
}

pub(super) fn is_empty_blob(id: &str) -> bool {
    id == "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
        || id == "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813"
}
