//! Spots an object that moved to a unit which cannot be written, so that `--keep-going` does not delete it.

use rustc_hash::FxHashSet;

use super::evaluate::State;
use super::verdict::Verdict;
use super::{Health, Unit};
use crate::resource::identity_of;
use crate::source::Walk;

impl Verdict<'_> {
    /// Whether writing `unit` would delete an object that is now Busy elsewhere, or may be in a `failed` member.
    pub fn loses_moved_object(&self, unit: &Unit, failed: &[bool]) -> bool {
        let (evaluation, catalog) = (self.evaluation, self.evaluation.catalog);
        let Some(stored) = evaluation.job.baseline.and_then(|baseline| baseline.units().get(&unit.id)) else {
            return false;
        };
        let written: FxHashSet<&str> = unit.files.iter().map(|file| file.name.as_str()).collect();
        let lost = stored.iter().filter(|(name, _)| !written.contains(name.as_str())).flat_map(|(name, record)| {
            let own =
                evaluation.previous.objects_in(&unit.id, name).into_iter().map(|object| identity_of(&object).key());
            own.chain(record.owners.iter().cloned())
        });
        let lost: FxHashSet<String> = lost.collect();
        if lost.is_empty() || unit.health == Health::Failed {
            return false;
        }
        let is_unwritten = |position: usize, number: usize| {
            failed[position] || evaluation.outcome(number).is_some_and(|outcome| matches!(outcome.state, State::Busy))
        };
        let others = || self.members.iter().enumerate().filter(|(_, member)| member.directory.name != unit.id.bundle);
        others().any(|(position, member)| {
            let mut waiting = catalog.bundles[position].iter().filter(|number| is_unwritten(position, **number));
            waiting.any(|number| lost.contains(&catalog.resource(*number).identity.key()))
                || (member.is_broken && self.mentions_any(&member.directory.path, &lost))
        })
    }

    /// What a broken bundle holds is unknown, so its text must do: does a file name the kind and name of one of these keys?
    fn mentions_any(&self, directory: &str, keys: &FxHashSet<String>) -> bool {
        let source = self.evaluation.job.source;
        let Ok(files) = Walk::new(source).enter(directory).files(&|_, _| false) else { return true };
        let text: String = files
            .iter()
            .map(|file| String::from_utf8_lossy(&source.read(file).unwrap_or_default()).into_owned())
            .collect();
        let words: FxHashSet<&str> = text.split(|c: char| c.is_whitespace() || "\"',{}[]".contains(c)).collect();
        keys.iter().any(|key| matches!(key.splitn(4, '/').collect::<Vec<_>>()[..], [_, kind, _, name] if words.contains(kind) && words.contains(name)))
    }
}
