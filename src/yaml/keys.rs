//! Resolves the keys of a map that has just been read: repeated ones, and those that `<<` brought in.

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::dialect::Dialect;
use super::emit::to_string;
use super::faults;
use super::node::{Entry, Node, Value};
use crate::diagnostic::{Code, Diagnostic};

/// Up to this many keys, comparing each pair is faster than hashing.
const PAIRWISE_LIMIT: usize = 16;

/// What to do when one map has a key twice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Duplicates {
    /// Fail. A key of the map itself overrides one that `<<` merges in, wherever it stands.
    /// A map or list is refused as a key, as Kubernetes refuses it.
    #[default]
    Reject,
    /// The last value takes the place of the first, merged or not, as in ytt's plain files.
    LastWins,
    /// Keep every entry, merged ones too: a template decides later which of them exist.
    Keep,
}

/// Leaves each key once. `merged` holds the positions, in order, of the entries that came from `<<`.
pub(super) fn settle(entries: Vec<Entry>, merged: &[usize], policy: Duplicates) -> Result<Vec<Entry>, Diagnostic> {
    if policy == Duplicates::Keep {
        return Ok(entries);
    }
    let mut repeats = repeats(&entries).into_iter().peekable();
    if repeats.peek().is_none() {
        return Ok(entries);
    }
    let is_own = |position: usize| merged.binary_search(&position).is_err();
    // For each first occurrence, the position of the entry that takes its place.
    let mut winners: Vec<Option<usize>> = (0..entries.len()).map(Some).collect();
    for (first, later) in repeats {
        let holder = winners[first].unwrap_or(first);
        winners[later] = None;
        match (policy, is_own(holder), is_own(later)) {
            (Duplicates::Reject, true, true) => return Err(duplicate(&entries[holder].key, &entries[later].key)),
            (Duplicates::Reject, true, false) => {}
            _ => winners[first] = Some(later),
        }
    }
    Ok(winners.into_iter().flatten().map(|position| entries[position].clone()).collect())
}

/// The entries that `<<: source` stands for. In a list of maps, the first to have a key wins.
pub(super) fn merged_entries(source: &Node) -> Result<Vec<Entry>, Diagnostic> {
    let not_a_map = |node: &Node| {
        Diagnostic::error(
            Code::YamlMerge,
            node.origin,
            format!("`<<` merges maps, but this is of type {}", node.type_name()),
        )
        .with_hint("give it an alias of a map, or a list of them; quote \"<<\" to use it as an ordinary key")
    };
    let Some(sources) = source.as_list() else {
        return Ok(source.as_map().ok_or_else(|| not_a_map(source))?.entries().to_vec());
    };
    let mut entries = Vec::new();
    for source in sources {
        entries.extend_from_slice(source.as_map().ok_or_else(|| not_a_map(source))?.entries());
    }
    let mut shadowed = repeats(&entries).into_iter().map(|(_, later)| later).peekable();
    let kept = entries.into_iter().enumerate().filter(|(position, _)| shadowed.next_if_eq(position).is_none());
    Ok(kept.map(|(_, entry)| entry).collect())
}

/// Refuses a map or list as a key. Unquoted `{{ x }}` is valid YAML for just that.
pub(super) fn require_scalar(key: &Node) -> Result<(), Diagnostic> {
    let hint = match key.value {
        Value::Map(_) => faults::TEMPLATE_BRACES,
        Value::List(_) => "put the key in quotes",
        _ => return Ok(()),
    };
    Err(Diagnostic::error(Code::InvalidKey, key.origin, format!("a {} is used as a key", key.type_name()))
        .with_hint(hint))
}

/// For each entry whose key came before, in order: the first position of that key, and its own.
fn repeats(entries: &[Entry]) -> Vec<(usize, usize)> {
    let keys = entries.iter().map(|entry| &entry.key).enumerate();
    if entries.len() <= PAIRWISE_LIMIT {
        let earlier = |(at, key): (usize, &Node)| Some((entries[..at].iter().position(|entry| entry.key == *key)?, at));
        return keys.filter_map(earlier).collect();
    }
    let mut firsts = FxHashMap::with_capacity_and_hasher(entries.len(), FxBuildHasher);
    keys.map(|(at, key)| (*firsts.entry(Key::of(key)).or_insert(at), at)).filter(|(first, at)| first != at).collect()
}

fn duplicate(first: &Node, again: &Node) -> Diagnostic {
    let name = again.scalar_text().unwrap_or_else(|| "null".into());
    Diagnostic::error(Code::DuplicateKey, again.origin, format!("duplicate key `{name}`"))
        .with_note(first.origin, "it is first set here")
        .with_hint("remove one of the two; if they belong to separate documents, put `---` between them")
}

/// A key that can be hashed. The rare one that is not a string is known by its YAML.
#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    Name(&'a str),
    Other(String),
}

impl<'a> Key<'a> {
    fn of(key: &'a Node) -> Self {
        key.as_str().map_or_else(|| Self::Other(to_string(key, Dialect::Manifest)), Self::Name)
    }
}
