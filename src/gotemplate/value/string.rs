//! Go's strings: immutable bytes, cheap to copy and to share between threads.

use std::borrow::{Borrow, Cow};
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

const INLINE: usize = 22;
/// From this length, copying a buffer costs more than reaching it through a second pointer.
const LARGE: usize = 4 << 10;

#[derive(Clone)]
pub(crate) struct Str(Storage);

#[derive(Clone)]
enum Storage {
    /// Padded with zeros.
    Inline {
        length: u8,
        bytes: [u8; INLINE],
    },
    /// Longer than `INLINE`.
    Shared(Arc<[u8]>),
    Large(Arc<Vec<u8>>),
}

impl Str {
    pub const EMPTY: Self = Self(Storage::Inline { length: 0, bytes: [0; INLINE] });

    /// For messages, and for parsers that would refuse bytes which are not UTF-8.
    pub fn lossy(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(self)
    }

    /// The first eight bytes as a number that sorts as they do. It settles most comparisons of keys.
    #[inline]
    fn prefix(&self) -> u64 {
        let bytes: &[u8] = match &self.0 {
            Storage::Inline { bytes, .. } => bytes,
            Storage::Shared(bytes) => bytes,
            Storage::Large(bytes) => bytes,
        };
        bytes.first_chunk().map_or(0, |chunk| u64::from_be_bytes(*chunk))
    }

    /// The bytes that nothing else holds.
    pub(super) fn unshared_size(&self) -> usize {
        match &self.0 {
            Storage::Shared(bytes) if Arc::strong_count(bytes) == 1 => bytes.len(),
            Storage::Large(bytes) if Arc::strong_count(bytes) == 1 => bytes.capacity(),
            _ => 0,
        }
    }
}

impl Deref for Str {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match &self.0 {
            Storage::Inline { length, bytes } => &bytes[..usize::from(*length)],
            Storage::Shared(bytes) => bytes,
            Storage::Large(bytes) => bytes,
        }
    }
}

impl From<&[u8]> for Str {
    #[inline]
    fn from(text: &[u8]) -> Self {
        if text.len() > INLINE {
            return Self(Storage::Shared(text.into()));
        }
        let mut bytes = [0; INLINE];
        bytes[..text.len()].copy_from_slice(text);
        Self(Storage::Inline { length: text.len() as u8, bytes })
    }
}

impl From<&str> for Str {
    fn from(text: &str) -> Self {
        text.as_bytes().into()
    }
}

impl From<Vec<u8>> for Str {
    fn from(text: Vec<u8>) -> Self {
        if text.len() < LARGE { text.as_slice().into() } else { Self(Storage::Large(text.into())) }
    }
}

impl From<String> for Str {
    fn from(text: String) -> Self {
        text.into_bytes().into()
    }
}

impl Ord for Str {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.prefix().cmp(&other.prefix()).then_with(|| (**self).cmp(other))
    }
}

impl PartialOrd for Str {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Str {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for Str {}

impl Hash for Str {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (**self).hash(state);
    }
}

impl Borrow<[u8]> for Str {
    fn borrow(&self) -> &[u8] {
        self
    }
}

impl fmt::Display for Str {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.lossy())
    }
}

impl fmt::Debug for Str {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.lossy(), f)
    }
}
