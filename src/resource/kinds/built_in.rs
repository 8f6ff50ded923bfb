//! The kinds of Kubernetes itself, in every API version that it has had.

use std::ops::Range;
use std::sync::LazyLock;

use super::{Kind, history};

const TABLE: &str = include_str!("built_in.txt");

/// One kind in one API version.
pub(crate) struct BuiltIn {
    pub kind: Kind,
    /// The minor releases that serve it.
    pub releases: Range<u32>,
    /// An alpha or beta API, which a cluster has only if it was switched on.
    pub is_optional: bool,
}

/// The preferred version of each kind comes first.
static ALL: LazyLock<Vec<BuiltIn>> = LazyLock::new(|| {
    let mut all: Vec<_> = TABLE.lines().skip(1).filter_map(read_line).collect();
    for (api_version, name, releases) in history::entries() {
        match all.iter_mut().find(|known| known.kind.is(api_version, name)) {
            Some(known) => known.releases = releases,
            None => {
                // The one kind without a successor, PodSecurityPolicy, had no namespace.
                let namespaced = all.iter().any(|known| known.kind.kind == name && known.kind.namespaced);
                let kind = Kind { namespaced, ..Kind::assumed(api_version, name) };
                all.push(BuiltIn { kind, releases, is_optional: false });
            }
        }
    }
    all
});

fn read_line(line: &'static str) -> Option<BuiltIn> {
    let mut words = line.split(' ').map(smol_str::SmolStr::new_static);
    let (api_version, kind, plural) = (words.next()?, words.next()?, words.next()?);
    let kind = Kind { api_version, kind, plural, namespaced: words.next()? == "namespaced" };
    Some(BuiltIn { kind, releases: 0..u32::MAX, is_optional: words.next().is_some() })
}

impl BuiltIn {
    pub fn all() -> &'static [Self] {
        &ALL
    }

    /// The minor release that the embedded data is from.
    pub fn release() -> u32 {
        TABLE.lines().next().and_then(|header| minor_of(header.rsplit(' ').next()?)).unwrap_or_default()
    }
}

/// The 34 of `1.34`, `v1.34.2-gke.1` or `1.34+`.
pub(crate) fn minor_of(version: &str) -> Option<u32> {
    version.split(['.', '-', '+']).nth(1)?.parse().ok()
}
