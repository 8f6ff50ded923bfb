//! File names for objects: valid and distinct on Linux, macOS and Windows.

use crate::resource::{Identity, short_digest};

/// Leaves room for the digest and extension within the usual 255 bytes.
const LONGEST_STEM: usize = 200;
const USUAL_LENGTH: usize = 64;

/// `<kind>_<namespace>_<name>.yaml`, with a digest if that had to be changed.
pub(crate) fn preferred(identity: &Identity) -> String {
    let exact = exact_stem(identity);
    if exact.len() <= LONGEST_STEM && exact.chars().all(is_portable) { exact + ".yaml" } else { distinct(identity) }
}

/// The name for an object whose preferred name is also another's.
pub(crate) fn distinct(identity: &Identity) -> String {
    let lowered = exact_stem(identity).to_ascii_lowercase();
    let stem: String = lowered.chars().take(LONGEST_STEM).map(|c| if is_portable(c) { c } else { '-' }).collect();
    format!("{stem}_{}.yaml", short_digest(&identity.key()))
}

fn exact_stem(identity: &Identity) -> String {
    // A dot in the kind could make a hidden file, or a Windows device such as `nul.x`.
    let mut stem = String::with_capacity(USUAL_LENGTH);
    stem.extend(identity.kind.chars().map(|c| if c == '.' { '?' } else { c.to_ascii_lowercase() }));
    identity.namespace.iter().chain([&identity.name]).for_each(|part| stem.extend(["_", part]));
    stem
}

fn is_portable(c: char) -> bool {
    matches!(c, 'a'..='z' | '0'..='9' | '.' | '-' | '_')
}
