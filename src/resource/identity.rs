//! What makes two manifests the same object.

use std::fmt;

use sha2::{Digest, Sha256};
use smol_str::SmolStr;

/// The API version is no part of it: one object is served under all versions of its group.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Identity {
    /// Empty for the core group.
    pub group: SmolStr,
    pub kind: SmolStr,
    pub namespace: Option<SmolStr>,
    pub name: SmolStr,
}

impl Identity {
    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.kind == kind && self.group == group
    }

    pub fn is_secret(&self) -> bool {
        self.is("", "Secret")
    }

    /// A text that differs between any two identities.
    pub fn key(&self) -> String {
        format!("{}/{}/{}/{}", self.group, self.kind, self.namespace.as_deref().unwrap_or_default(), self.name)
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.namespace {
            Some(namespace) => write!(f, "{} {namespace}/{}", self.kind, self.name),
            None => write!(f, "{} {}", self.kind, self.name),
        }
    }
}

pub(crate) fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

/// Eight hex digits that keep apart names which were shortened or lost characters.
pub(crate) fn short_digest(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..4])
}

/// `wanted` as a Kubernetes object name, with room for a suffix. A name that had to change ends in a digest.
pub(crate) fn valid_name(wanted: &str) -> String {
    const LONGEST: usize = 220;
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let is_label = |label: &str| {
        label.starts_with(is_plain) && label.ends_with(is_plain) && label.chars().all(|c| is_plain(c) || c == '-')
    };
    if wanted.len() <= LONGEST && wanted.split('.').all(is_label) {
        return wanted.to_owned();
    }
    let lowered = wanted.chars().take(LONGEST - 9).map(|c| c.to_ascii_lowercase());
    let stem: String = lowered.map(|c| if is_plain(c) { c } else { '-' }).collect();
    format!("{}-{}", stem.trim_matches('-'), short_digest(wanted)).trim_start_matches('-').to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changed_names_stay_distinct() {
        assert_eq!(valid_name("publish.us-west-1"), "publish.us-west-1");
        assert!(valid_name("My_App").starts_with("my-app-"));
        assert_ne!(valid_name("My_App"), valid_name("my_app"));
        assert_eq!(valid_name(&"a".repeat(300)).len(), 220);
    }
}
