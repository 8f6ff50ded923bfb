//! Reads and edits maps by key.

use std::sync::OnceLock;

use super::node::{Entry, Map, Node, Value};

/// Up to this many entries, a scan is faster than hashing.
const SCAN_LIMIT: usize = 32;

impl Map {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The entries, for any edit. Keeping keys distinct is up to the caller.
    pub fn entries_mut(&mut self) -> &mut Vec<Entry> {
        self.positions.take();
        &mut self.entries
    }

    /// The entries whose keys are strings.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Node)> + Clone {
        self.entries.iter().filter_map(|entry| Some((entry.key.as_str()?, &entry.value)))
    }

    /// The keys that are strings.
    pub fn keys(&self) -> impl Iterator<Item = &str> + Clone {
        self.iter().map(|(key, _)| key)
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Node> {
        self.entries.iter_mut().map(|entry| &mut entry.value)
    }

    #[inline]
    pub fn position(&self, key: &str) -> Option<usize> {
        match self.entries.len() <= SCAN_LIMIT {
            true => self.entries.iter().position(|entry| entry.key.as_str().is_some_and(|own| is_same(own, key))),
            false => self.hashed_position(key),
        }
    }

    fn hashed_position(&self, key: &str) -> Option<usize> {
        let positions = self.positions.get_or_init(|| {
            let last_to_first = self.entries.iter().enumerate().rev();
            let named = last_to_first.filter_map(|(position, entry)| match &entry.key.value {
                Value::Str(name) => Some((name.clone(), position)),
                _ => None,
            });
            Box::new(named.collect())
        });
        positions.get(key).copied()
    }

    /// The position of a key of any type.
    pub fn position_of(&self, key: &Node) -> Option<usize> {
        match key.as_str() {
            Some(name) => self.position(name),
            None => self.entries.iter().position(|entry| entry.key == *key),
        }
    }

    #[inline]
    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.position(key).map(|position| &self.entries[position])
    }

    #[inline]
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.value)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        self.position(key).map(|position| self.value_mut(position))
    }

    pub fn value_mut(&mut self, position: usize) -> &mut Node {
        &mut self.entries[position].value
    }

    /// The value under `key`, added as null if it is absent.
    pub fn slot(&mut self, key: &str) -> &mut Node {
        let position = self.position(key).unwrap_or_else(|| {
            self.push(key.into(), Node::default());
            self.entries.len() - 1
        });
        self.value_mut(position)
    }

    /// Replaces the value under `key` in place, or appends it.
    pub fn set(&mut self, key: &str, value: Node) {
        *self.slot(key) = value;
    }

    /// Like [`Self::set`], for a key that has an origin or is not a string.
    pub fn insert(&mut self, key: Node, value: Node) {
        match self.position_of(&key) {
            Some(position) => self.entries[position] = Entry { key, value },
            None => self.push(key, value),
        }
    }

    /// Appends without looking for an equal key.
    pub fn push(&mut self, key: Node, value: Node) {
        if let (Some(positions), Value::Str(name)) = (self.positions.get_mut(), &key.value) {
            positions.entry(name.clone()).or_insert(self.entries.len());
        }
        self.entries.push(Entry { key, value });
    }

    pub fn remove(&mut self, key: &str) -> Option<Node> {
        let position = self.position(key)?;
        Some(self.entries_mut().remove(position).value)
    }
}

/// As `==`, but a key of up to 16 bytes is compared as two overlapping numbers, without a call to `memcmp`.
#[inline]
fn is_same(one: &str, other: &str) -> bool {
    fn ends<const N: usize>(text: &str) -> (Option<&[u8; N]>, Option<&[u8; N]>) {
        (text.as_bytes().first_chunk(), text.as_bytes().last_chunk())
    }
    one.len() == other.len()
        && match one.len() {
            4..8 => ends::<4>(one) == ends(other),
            8..=16 => ends::<8>(one) == ends(other),
            _ => one == other,
        }
}

impl Node {
    /// A generated map.
    pub fn map<'a>(entries: impl IntoIterator<Item = (&'a str, Node)>) -> Self {
        let mut map = Map::default();
        for (key, value) in entries {
            map.set(key, value);
        }
        map.into()
    }

    /// The value under `key`, if this is a map that has it.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.as_map()?.get(key)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        self.get(key)?;
        self.as_map_mut()?.get_mut(key)
    }

    /// The value under a chain of keys.
    pub fn at(&self, keys: &[&str]) -> Option<&Node> {
        keys.iter().try_fold(self, |node, key| node.get(key))
    }

    pub fn str_at(&self, keys: &[&str]) -> Option<&str> {
        self.at(keys)?.as_str()
    }

    /// Sets the value under a chain of keys, making maps on the way.
    pub fn set_at(&mut self, keys: &[&str], value: Node) {
        *keys.iter().fold(self, |node, key| node.make_map().slot(key)) = value;
    }
}

impl From<Vec<Entry>> for Map {
    fn from(entries: Vec<Entry>) -> Self {
        Self { entries, positions: OnceLock::new() }
    }
}

impl PartialEq for Map {
    fn eq(&self, other: &Self) -> bool {
        let in_other = |entry: &Entry| other.position_of(&entry.key).is_some_and(|at| other.entries[at] == *entry);
        self.len() == other.len() && self.entries.iter().all(in_other)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_that_differ_in_any_one_byte_are_told_apart() {
        for length in 0..20 {
            let key = "k".repeat(length);
            let map = Node::map([(key.as_str(), true.into())]);
            assert!(map.get(&key).is_some() && map.get(&format!("{key}k")).is_none(), "{length}");
            for position in 0..length {
                assert!(map.get(&format!("{}x{}", &key[..position], &key[position + 1..])).is_none(), "{length}");
            }
        }
    }

    #[test]
    fn a_large_map_finds_keys_after_edits() {
        let mut map = Map::default();
        for number in 0..100 {
            map.set(&format!("k{number}"), Node::from(number));
        }
        map.remove("k3");
        map.set("late", true.into());
        assert_eq!(map.get("k99"), Some(&Node::from(99)));
        assert_eq!(map.get("late"), Some(&Node::from(true)));
        assert_eq!(map.get("k3"), None);
    }
}
