//! Keeps each base that has been built, for all the overlays that use it.

use std::sync::{Arc, PoisonError, RwLock};

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::fields::Tables;
use super::finish::Vars;
use super::interface::Restriction;
use super::objects::Objects;
use super::report::Report;

/// All that the kustomizations so far have brought together.
#[derive(Clone, Default)]
pub(super) struct Gathered {
    pub objects: Objects,
    pub tables: Tables,
    pub vars: Vars,
}

pub(super) struct Base {
    pub gathered: Gathered,
    pub report: Report,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Key {
    pub directory: String,
    pub restriction: Restriction,
    pub traces: bool,
    /// The namespace that its charts inherit. `None` for a base without charts, which is the same under any.
    pub namespace: Option<SmolStr>,
}

/// For one source and host, whose content must not change meanwhile. Threads may share it.
///
/// No thread waits for another, since two that entered a cycle of bases from different ends would wait for ever.
/// So two threads that start on a base at the same moment both build it.
#[derive(Default)]
pub(crate) struct Cache(RwLock<FxHashMap<Key, Arc<Base>>>);

impl Cache {
    pub(super) fn get(&self, key: &Key) -> Option<Arc<Base>> {
        let bases = self.0.read().unwrap_or_else(PoisonError::into_inner);
        bases.get(&Key { namespace: None, ..key.clone() }).or_else(|| bases.get(key)).cloned()
    }

    pub(super) fn put(&self, key: Key, base: Arc<Base>) {
        let key = Key { namespace: key.namespace.filter(|_| base.report.has_charts), ..key };
        self.0.write().unwrap_or_else(PoisonError::into_inner).insert(key, base);
    }
}
