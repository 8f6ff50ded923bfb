//! Adds the units that generators ask for.

use rustc_hash::FxHashMap;

use super::selection::Choice;
use crate::catalog::{Catalog, NewUnit, ObjectId, UnitIndex};
use crate::diagnostic::{Code, Diagnostic};
use crate::generate::Destination;

/// The catalog's units by the directory that each gets, on a system that ignores case.
pub(super) struct UnitNames(FxHashMap<String, UnitIndex>);

impl UnitNames {
    pub fn new(catalog: &Catalog) -> Self {
        Self(catalog.units().iter_enumerated().map(|(index, unit)| (unit.about.name.to_lowercase(), index)).collect())
    }

    /// The unit for a generator's objects. If its name is taken there is none, and the generator's own has an error.
    pub fn unit_for(
        &mut self,
        catalog: &mut Catalog,
        choice: &Choice,
        generator: ObjectId,
        destination: Destination,
    ) -> Option<UnitIndex> {
        let parent = catalog.object(generator).unit?;
        let Destination::Unit { name, review, cluster, .. } = destination else { return Some(parent) };
        if let Some(other) = self.0.get(&name.to_lowercase()).map(|other| &catalog.units()[*other].about) {
            let owner = other.made_by.map_or(other.directory.clone(), |id| catalog.resource(id).identity.to_string());
            let message = format!("its unit `{name}` would share a directory with that of {owner}");
            let problem = Diagnostic::error(Code::DuplicateResource, catalog.resource(generator).origin(), message);
            catalog.add_problem(parent, problem.with_hint("rename one of them"));
            return None;
        }
        let NewUnit { directory, rank, is_chosen, .. } = &catalog.units()[parent].about;
        let is_chosen = if choice.environment.adopts() { choice.has_adopted(&name) } else { *is_chosen };
        let (folded, directory, made_by) = (name.to_lowercase(), directory.clone(), Some(generator));
        let unit = catalog.add_unit(NewUnit {
            name,
            directory,
            rank: *rank,
            is_chosen,
            made_by,
            cluster,
            review,
            problems: Vec::new(),
        });
        self.0.insert(folded, unit);
        Some(unit)
    }
}
