//! For `--keep-going`: fails each unit that cannot safely be written without those that failed.

use rustc_hash::FxHashSet;

use super::unit::{Assembled, Rules};
use crate::catalog::{ByUnit, ObjectId, UnitIndex};
use crate::diagnostic::{Code, Diagnostic, Origin, listed};
use crate::resource::identity_of;
use crate::source::{Source, Walk};
use crate::units::Health;

/// How the objects of one unit fared, and what they read.
#[derive(Default)]
pub(crate) struct Dependencies {
    pub has_failed_object: bool,
    /// Whether any of them has an error that is not another object's.
    pub has_own_error: bool,
    pub busy: Vec<ObjectId>,
    pub reads: FxHashSet<UnitIndex>,
    /// Whether a search of theirs could have found something that failed to load.
    pub may_miss_an_object: bool,
}

pub(super) fn hold_back(
    rules: &Rules,
    units: &mut [Assembled],
    dependencies: &ByUnit<Dependencies>,
) -> Option<Diagnostic> {
    let all = rules.catalog.units();
    let has_failed = |(index, own): (UnitIndex, &Dependencies)| {
        all[index].is_unfinished() || own.has_failed_object || own.may_miss_an_object
    };
    let mut failed: ByUnit<bool> = dependencies.iter_enumerated().map(has_failed).collect();
    for assembled in units.iter() {
        failed[assembled.index] |= assembled.unit.health == Health::Failed && !assembled.problems.is_empty();
    }
    if !failed.contains(&true) && units.iter().all(|assembled| assembled.unit.health != Health::Busy) {
        return None;
    }
    let mut readers: ByUnit<_> = vec![Vec::new(); all.len()].into();
    for (reader, own) in dependencies.iter_enumerated() {
        own.reads.iter().for_each(|read| readers[*read].push(reader));
    }
    let mut spreading: Vec<_> = failed.indices().filter(|index| failed[*index]).collect();
    loop {
        while let Some(index) = spreading.pop() {
            spreading.extend(readers[index].iter().filter(|reader| !std::mem::replace(&mut failed[**reader], true)));
        }
        let mut unwritten = None;
        for assembled in
            units.iter().filter(|assembled| !failed[assembled.index] && assembled.unit.health != Health::Failed)
        {
            let lost = lost_objects(rules, assembled);
            if !lost.is_empty()
                && unwritten
                    .get_or_insert_with(|| Unwritten::new(rules, dependencies, &failed))
                    .may_hold(assembled.index, &lost)
            {
                spreading.push(assembled.index);
            }
        }
        if spreading.is_empty() {
            break;
        }
        spreading.iter().for_each(|index| failed[*index] = true);
    }

    let mut held = Vec::new();
    for assembled in units.iter_mut().filter(|assembled| failed[assembled.index]) {
        assembled.unit.health = Health::Failed;
        let has_own_error = all[assembled.index].is_unfinished()
            || dependencies[assembled.index].has_own_error
            || assembled.problems.iter().any(Diagnostic::is_error);
        held.extend((!has_own_error).then_some(&assembled.unit.id));
    }
    (!held.is_empty()).then(|| {
        let cause = "since they could have read what failed, or would lose an object to it";
        Diagnostic::warning(Code::HeldBack, Origin::NONE, format!("left as they were, {cause}: {}", listed(held)))
            .with_hint("they are written once the errors are fixed")
    })
}

/// The keys of the objects that writing this unit would delete.
fn lost_objects(rules: &Rules, assembled: &Assembled) -> FxHashSet<String> {
    let unit = &assembled.unit;
    let written: FxHashSet<&str> = unit.files.iter().map(|file| file.name.as_str()).collect();
    let lost =
        rules.previous.records_of(&unit.id).into_iter().flatten().filter(|(name, _)| !written.contains(name.as_str()));
    let keys = lost.flat_map(|(name, record)| {
        let own = rules.previous.objects_in(&unit.id, name).into_iter().map(|object| identity_of(&object).key());
        own.chain(record.owners.iter().cloned())
    });
    keys.collect()
}

/// The objects that this render does not write, to which one that a unit loses may have moved.
struct Unwritten {
    /// The keys of the Busy objects and of those in failed units, each with its unit.
    keys: rustc_hash::FxHashMap<String, Vec<UnitIndex>>,
    /// What a broken bundle or a failed generator holds is unknown, so the words of its files must do.
    /// `None` if they cannot be listed.
    words: Option<FxHashSet<String>>,
}

impl Unwritten {
    fn new(rules: &Rules, dependencies: &ByUnit<Dependencies>, failed: &ByUnit<bool>) -> Self {
        let mut unwritten = Self { keys: Default::default(), words: Some(FxHashSet::default()) };
        for (index, unit) in rules.catalog.units().iter_enumerated() {
            for id in if failed[index] { &unit.objects } else { &dependencies[index].busy } {
                unwritten.keys.entry(rules.catalog.resource(*id).identity.key()).or_default().push(index);
            }
            let has_generator = || unit.objects.iter().any(|id| rules.catalog.object(*id).is_generator);
            if unit.is_unfinished() && unit.about.made_by.is_some() {
                unwritten.words = None;
            } else if unit.is_broken() || (dependencies[index].has_failed_object && has_generator()) {
                let more = words_in(rules.source, &unit.about.directory);
                unwritten.words =
                    unwritten.words.take().zip(more).map(|(words, more)| words.into_iter().chain(more).collect());
            }
        }
        unwritten
    }

    fn may_hold(&self, loser: UnitIndex, lost: &FxHashSet<String>) -> bool {
        let is_mentioned = |key: &str| match (&self.words, &key.splitn(4, '/').collect::<Vec<_>>()[..]) {
            (Some(words), [_, kind, _, name]) => words.contains(*kind) && words.contains(*name),
            (words, _) => words.is_none(),
        };
        let is_elsewhere = |key: &str| self.keys.get(key).is_some_and(|units| units.iter().any(|unit| *unit != loser));
        lost.iter().any(|key| is_elsewhere(key) || is_mentioned(key))
    }
}

fn words_in(source: &dyn Source, directory: &str) -> Option<FxHashSet<String>> {
    let files = Walk::new(source).enter(directory).files(&|_, _| false).ok()?;
    let text: String =
        files.iter().map(|file| String::from_utf8_lossy(&source.read(file).unwrap_or_default()).into_owned()).collect();
    Some(text.split(|c: char| c.is_whitespace() || "\"',{}[]".contains(c)).map(str::to_owned).collect())
}
