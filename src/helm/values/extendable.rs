//! Checks a release that is in the baseline against its policies' `extendable` lists.

use std::collections::BTreeSet;

use sha2::{Digest, Sha256};

use super::pattern::Overlap;
use super::{Composed, imposed, quoted};
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::helm::Policy;
use crate::resource::{FieldPath, Segment};
use crate::yaml::{self, Dialect, Exposure, Node};

/// Stands for any secret value, of which even a digest must not be stored.
const SECRET: &str = "secret";
/// Starts the entry of a fingerprint for the release's `recreate`. No path starts with a dot.
const APPROVAL: &str = ".recreate=";

/// The entry for a release's `recreate`, which is kept with its fingerprint. Empty text has none.
pub(crate) fn approval(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| format!("{APPROVAL}{}", digest(text)))
}

/// Whether the text is new since the `stored` fingerprint. Taking the text away approves nothing.
pub(crate) fn is_approved(text: &str, stored: &[&str]) -> bool {
    approval(text).is_some_and(|entry| !stored.contains(&entry.as_str()))
}

fn digest(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..6])
}

impl Composed {
    /// `<key>=<digest>` for each value of the release's own layers: enough to tell later which keys changed.
    pub fn fingerprint(&self) -> Vec<String> {
        self.fingerprint_hiding(Exposure::Credential)
    }

    fn fingerprint_hiding(&self, least_hidden: Exposure) -> Vec<String> {
        let mut entries = Vec::new();
        Segment::children(&self.own)
            .for_each(|(segment, child)| describe(&mut vec![segment], child, least_hidden, &mut entries));
        entries.sort_unstable();
        entries
    }

    /// `stored` is an earlier fingerprint. After a merge conflict it may have two entries for one key.
    pub fn check_extension(
        &self,
        stored: &[&str],
        policies: &[Policy],
        release: &str,
        origin: Origin,
    ) -> Vec<Diagnostic> {
        fn key_of(entry: &str) -> &str {
            entry.rsplit_once('=').map_or(entry, |(key, _)| key)
        }
        let current = self.fingerprint();
        let (stored, current_keys): (BTreeSet<&str>, BTreeSet<&str>) = (
            stored.iter().copied().filter(|entry| !entry.starts_with(APPROVAL)).collect(),
            current.iter().map(|entry| key_of(entry)).collect(),
        );
        // An index may hold the digest of a credential, which shows whether that is still the same.
        let with_digests = self.fingerprint_hiding(Exposure::Secret);
        let same = current.iter().chain(&with_digests).filter(|entry| stored.contains(entry.as_str()));
        let same: BTreeSet<&str> = same.map(|entry| key_of(entry)).collect();
        let set = current_keys.difference(&same).copied();
        let unset = stored.iter().map(|entry| key_of(entry)).filter(|key| !current_keys.contains(key));
        let changed: BTreeSet<&str> = set.chain(unset).collect();
        let refusal = |policy: &Policy| {
            let patterns = policy.extendable.as_ref()?;
            let is_extendable = |key: &str| {
                let Ok(path) = FieldPath::parse(key) else { return false };
                // Neither a value for another chart, nor one that is imposed anyway, changes this chart's objects.
                policy.placement.receives(&path.0).is_none_or(|own| {
                    imposed::covering(policies, &own).is_some()
                        || patterns.iter().any(|pattern| pattern.overlap(&own) == Overlap::Within)
                })
            };
            let refused: Vec<_> = changed.iter().copied().filter(|key| !is_extendable(key)).collect();
            let first = FieldPath::parse(refused.first()?).ok().and_then(|path| Some(path.get(&self.own)?.origin));
            let message = format!("the release `{release}` exists, and may not change {}", quoted(refused));
            let problem = Diagnostic::error(Code::NotExtendable, first.unwrap_or_default().or(origin), message);
            let problem =
                problem.with_note(policy.origin, format!("the policy `{}` lists what is extendable", policy.name));
            Some(
                problem
                    .with_hint(format!(
                        "undo the change, or accept it: give `spec.recreate` a new text, or pass `--recreate {release}`"
                    ))
                    .without_excerpt(),
            )
        };
        policies.iter().filter_map(refusal).collect()
    }
}

fn describe(path: &mut Vec<Segment>, node: &Node, least_hidden: Exposure, entries: &mut Vec<String>) {
    if node.exposure >= least_hidden {
        entries.push(format!("{}={SECRET}", FieldPath(path.clone())));
    } else if node.children().next().is_none() {
        let digest = digest(&yaml::to_string(node, Dialect::Manifest));
        entries.push(format!("{}={digest}", FieldPath(path.clone())));
    } else {
        for (segment, child) in Segment::children(node) {
            path.push(segment);
            describe(path, child, least_hidden, entries);
            path.pop();
        }
    }
}
