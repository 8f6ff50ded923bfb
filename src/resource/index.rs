//! Finds the resources that a selector may match, without a scan.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use smol_str::SmolStr;

use super::{Resource, Selector};

/// Maps hashed terms to the ids of resources. Hashes can collide, so callers check each candidate.
pub(crate) struct Index<Id> {
    postings: Vec<(u64, Id)>,
    kinds: BTreeSet<SmolStr>,
}

impl<Id> Default for Index<Id> {
    fn default() -> Self {
        Self { postings: Vec::new(), kinds: BTreeSet::new() }
    }
}

#[derive(Clone, Copy, Hash)]
enum Term<'a> {
    Any,
    Name(&'a str),
    Label(&'a str, &'a str),
}

#[derive(Clone, Copy, Hash)]
enum Namespace<'a> {
    Any,
    Exactly(Option<&'a str>),
}

fn hash(kind: &str, namespace: Namespace, term: Term) -> u64 {
    FxBuildHasher.hash_one((kind, namespace, term))
}

fn terms(selector: &Selector) -> impl Iterator<Item = Term<'_>> {
    let labels = selector.labels.iter().map(|(key, value)| Term::Label(key, value));
    selector.name.as_deref().map(Term::Name).into_iter().chain(labels)
}

impl<Id: Copy + Ord + 'static> Index<Id> {
    pub fn new<'r>(resources: impl Iterator<Item = (Id, &'r Resource)>) -> Self {
        let (mut postings, mut kinds) = (Vec::new(), BTreeSet::new());
        for (id, resource) in resources {
            let identity = &resource.identity;
            kinds.insert(identity.kind.clone());
            postings.push((hash(&identity.kind, Namespace::Any, Term::Any), id));
            let mut post = |term| {
                let namespaces = [Namespace::Any, Namespace::Exactly(identity.namespace.as_deref())];
                postings.extend(namespaces.map(|namespace| (hash(&identity.kind, namespace, term), id)));
            };
            let labels: Vec<_> = resource.labels().collect();
            post(Term::Name(&identity.name));
            labels.iter().for_each(|(key, value)| post(Term::Label(key, value)));
        }
        postings.sort_unstable();
        postings.dedup();
        Self { postings, kinds }
    }

    /// The index of all that the `parts` hold, which must not share an id.
    pub fn merged<'i>(parts: impl Iterator<Item = &'i Self> + Clone) -> Self {
        let mut postings: Vec<_> = parts.clone().flat_map(|part| &part.postings).copied().collect();
        // The stable sort merges the sorted runs.
        postings.sort();
        Self { postings, kinds: parts.flat_map(|part| &part.kinds).cloned().collect() }
    }

    pub fn kind_names(&self) -> impl Iterator<Item = &str> {
        self.kinds.iter().map(SmolStr::as_str)
    }

    fn under(&self, hash: u64) -> &[(u64, Id)] {
        let from = &self.postings[self.postings.partition_point(|posting| posting.0 < hash)..];
        // Most lists are short, so the end is looked for nearby first.
        let near = if from.get(8).is_some_and(|posting| posting.0 != hash) { &from[..8] } else { from };
        &near[..near.partition_point(|posting| posting.0 == hash)]
    }

    /// A superset of the matches, for a selector held by a resource in the namespace `home`.
    pub fn candidates(&self, selector: &Selector, home: Option<&str>) -> impl Iterator<Item = Id> {
        let rarest = |namespace| {
            let lists = terms(selector).map(|term| self.under(hash(&selector.kind, namespace, term)));
            lists.min_by_key(|list| list.len()).unwrap_or_default()
        };
        let lists = match (selector.namespace.as_deref(), home) {
            (Some(wanted), _) => [rarest(Namespace::Exactly(Some(wanted))), &[]],
            (None, Some(_)) => [rarest(Namespace::Exactly(home)), rarest(Namespace::Exactly(None))],
            (None, None) => [rarest(Namespace::Any), &[]],
        };
        lists.into_iter().flatten().map(|posting| posting.1)
    }

    /// A bounded sample of the selector's kind, those that share something with it included.
    pub fn similar(&self, selector: &Selector) -> Vec<Id> {
        const PER_TERM: usize = 64;
        let lists =
            terms(selector).chain([Term::Any]).map(|term| self.under(hash(&selector.kind, Namespace::Any, term)));
        let mut ids: Vec<_> = lists.flat_map(|list| list.iter().take(PER_TERM)).map(|posting| posting.1).collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }
}
