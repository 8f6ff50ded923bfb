//! Finds the resources that a selector may match, without a scan.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use smol_str::SmolStr;

use super::{Resource, Selector};

/// Maps hashed terms to the ids of resources. Hashes can collide, so callers check each candidate.
pub(crate) struct Index<Id> {
    /// Sorted.
    postings: Vec<(u64, Id)>,
    /// Where each of equal ranges of hashes starts in `postings`, and the end of the last.
    starts: Vec<u32>,
    kinds: BTreeSet<SmolStr>,
}

impl<Id> Default for Index<Id> {
    fn default() -> Self {
        Self { postings: Vec::new(), starts: Vec::new(), kinds: BTreeSet::new() }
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
    // The product spreads the hashes evenly over the ranges.
    FxBuildHasher.hash_one((kind, namespace, term)).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

/// Which of `count` equal ranges a hash is in.
fn range_of(hash: u64, count: usize) -> usize {
    ((u128::from(hash) * count as u128) >> u64::BITS) as usize
}

fn terms(selector: &Selector) -> impl Iterator<Item = Term<'_>> {
    let labels = selector.labels.iter().map(|(key, value)| Term::Label(key, value));
    selector.name.as_deref().map(Term::Name).into_iter().chain(labels)
}

impl<Id: Copy + Ord + 'static> Index<Id> {
    pub fn new<'r>(resources: impl Iterator<Item = (Id, &'r Resource)>) -> Self {
        let (mut postings, mut kinds) = (Vec::new(), BTreeSet::new());
        for (id, resource) in resources {
            let (identity, first) = (&resource.identity, postings.len());
            kinds.insert(identity.kind.clone());
            postings.push((hash(&identity.kind, Namespace::Any, Term::Any), id));
            let mut post = |term: Term| {
                let namespaces = [Namespace::Any, Namespace::Exactly(identity.namespace.as_deref())];
                postings.extend(namespaces.map(|namespace| (hash(&identity.kind, namespace, term), id)));
            };
            post(Term::Name(&identity.name));
            resource.labels().for_each(|(key, value)| post(Term::Label(key, &value)));
            // Two of its terms may have one hash.
            postings[first..].sort_unstable();
        }
        postings.dedup();
        Self::of(postings.iter().copied(), kinds)
    }

    /// A counting sort into ranges, which are then short.
    fn of(unsorted: impl Iterator<Item = (u64, Id)> + Clone, kinds: BTreeSet<SmolStr>) -> Self {
        let Some(filler) = unsorted.clone().next() else { return Self::default() };
        let length = unsorted.clone().count();
        let count = length.div_ceil(4);
        let (mut starts, mut postings) = (vec![0_u32; count + 1], vec![filler; length]);
        unsorted.clone().for_each(|posting| starts[range_of(posting.0, count) + 1] += 1);
        (1..=count).for_each(|range| starts[range] += starts[range - 1]);
        let mut free = starts.clone();
        unsorted.for_each(|posting| {
            let position = &mut free[range_of(posting.0, count)];
            postings[*position as usize] = posting;
            *position += 1;
        });
        starts.windows(2).for_each(|range| postings[range[0] as usize..range[1] as usize].sort_unstable());
        Self { postings, starts, kinds }
    }

    /// The index of all that the `parts` hold, which must not share an id.
    pub fn merged<'i>(parts: impl Iterator<Item = &'i Self> + Clone) -> Self {
        let postings = parts.clone().flat_map(|part| &part.postings).copied();
        Self::of(postings, parts.flat_map(|part| &part.kinds).cloned().collect())
    }

    pub fn kind_names(&self) -> impl Iterator<Item = &str> {
        self.kinds.iter().map(SmolStr::as_str)
    }

    fn under(&self, hash: u64) -> &[(u64, Id)] {
        let range = range_of(hash, self.starts.len().saturating_sub(1));
        let Some(&[start, end]) = self.starts.get(range..range + 2) else { return &[] };
        let near = &self.postings[start as usize..end as usize];
        &near[near.partition_point(|posting| posting.0 < hash)..near.partition_point(|posting| posting.0 <= hash)]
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
