//! File names for objects: valid and distinct on Linux, macOS and Windows.

use crate::resource::{Identity, short_digest};

/// Leaves room for the digest and extension within the usual 255 bytes.
const LONGEST_STEM: usize = 200;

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
    let kind = identity.kind.to_ascii_lowercase().replace('.', "?");
    match &identity.namespace {
        Some(namespace) => format!("{kind}_{namespace}_{}", identity.name),
        None => format!("{kind}_{}", identity.name),
    }
}

fn is_portable(c: char) -> bool {
    matches!(c, 'a'..='z' | '0'..='9' | '.' | '-' | '_')
}
