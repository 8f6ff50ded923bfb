//! Points the generators of an adopted repository at their units, from the root down.
//!
//! A unit is *baked* if the tool applies it from the output. That needs all units above it to be baked too, since the
//! tool otherwise reads its generator from the sources.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::assemble::{self, Assembled};
use crate::catalog::{ByUnit, Catalog, ObjectId, UnitIndex};
use crate::diagnostic::{Code, Diagnostic};
use crate::evaluate::Context;
use crate::generate::{self, ROOT_UNIT};
use crate::project::{Deploy, Tool};
use crate::render::job::Options;
use crate::render::rounds::Rounds;
use crate::resource::Adoption;
use crate::units::{Health, UnitId, file_name};
use crate::yaml::Node;

/// Why a generator stays as it is authored.
#[derive(Clone)]
enum Obstacle {
    /// Its unit is not what the tool would apply, for this reason.
    Lasting(String),
    /// There is nothing to point at, for this reason.
    NoUnit(&'static str),
    /// It has a warning of its own.
    NotExpanded,
    /// Its kind is never repointed.
    Never,
}

type Candidate = Result<Node, Obstacle>;

pub(super) struct Repointer<'r> {
    pub deploy: &'r Deploy,
    pub options: &'r Options,
    pub rounds: &'r Rounds<'r>,
    pub context: Context<'r>,
}

impl Repointer<'_> {
    /// Rewrites the generators' files, and says which units are baked.
    pub fn run(&self, units: &mut [Assembled], problems: &mut Vec<Diagnostic>) -> ByUnit<bool> {
        let catalog = self.context.catalog;
        let positions: FxHashMap<_, _> = units.iter().map(|assembled| assembled.index).zip(0..).collect();
        let by_name: FxHashMap<_, _> =
            catalog.units().iter_enumerated().map(|(at, unit)| (&*unit.about.name, at)).collect();
        let unit_of = |id: ObjectId| by_name.get(self.rounds.records.get(&id)?.unit.as_deref()?).copied();
        let health_of = |unit: UnitIndex| positions.get(&unit).map(|at| units[*at].unit.health);

        let is_adopted =
            |id: &ObjectId| catalog.object(*id).is_generator && catalog.resource(*id).adoption != Adoption::No;
        let ids: Vec<_> = catalog.objects().indices().filter(is_adopted).collect();
        let candidate = |id: &ObjectId| (*id, self.candidate(*id, unit_of(*id).map(|unit| (unit, health_of(unit)))));
        let mut candidates: FxHashMap<_, _> = ids.par_iter().map(candidate).collect();
        self.tie_to_templates(&ids, &mut candidates);

        let mut baked: ByUnit<_> = vec![false; catalog.units().len()].into();
        let (mut refused, mut kept) = (Vec::new(), FxHashSet::default());
        // A generator has a higher id than the one that made it.
        for &id in &ids {
            let parent = catalog.object(id).unit.filter(|_| catalog.object(id).made_by.is_some());
            let own = unit_of(id).filter(|unit| catalog.units()[*unit].about.made_by == Some(id));
            let has_no_unit = unit_of(id).is_none() && matches!(candidates[&id], Err(Obstacle::NotExpanded));
            if parent.is_some_and(|parent| !baked[parent]) || (own.is_none() && !has_no_unit) {
                continue;
            }
            let problem = candidates[&id].as_ref().err().and_then(|obstacle| self.report(id, obstacle));
            own.into_iter().for_each(|own| baked[own] = candidates[&id].is_ok());
            if problem.as_ref().is_some_and(Diagnostic::is_error) {
                // The tool goes on deploying the unit as it was. Failing a way to point there, its parent stays too.
                refused.extend(own);
                match own.map(|own| self.repointed(id, &catalog.units()[own].about.name)) {
                    Some(Ok(manifest)) => _ = (candidates.insert(id, Ok(manifest)), kept.insert(id)),
                    _ => refused.extend(parent),
                }
            }
            problems.extend(problem);
        }

        for &id in ids.iter().filter(|id| catalog.object(**id).made_by.is_some()) {
            let is_repointed = kept.contains(&id) || unit_of(id).is_some_and(|own| baked[own]);
            let parent = catalog.object(id).unit.filter(|parent| baked[*parent] && is_repointed);
            if let (Some(at), Ok(manifest)) = (parent.and_then(|parent| positions.get(&parent)), &candidates[&id]) {
                self.rewrite(&mut units[*at], id, manifest, problems);
            }
        }
        let root = by_name.get(ROOT_UNIT).filter(|root| baked[**root] && self.deploy.tool == Tool::Flux);
        if let Some(at) = root.and_then(|root| positions.get(root)) {
            let (source, warning) = generate::source_for_root(catalog, self.deploy);
            problems.extend(warning);
            super::add_object(&mut units[*at].unit, &source, Some(false), problems);
        }
        let failed = self.with_units_below(refused);
        units.iter_mut().filter(|it| failed.contains(&it.index)).for_each(|it| it.unit.health = Health::Failed);
        baked
    }

    /// The generator as it points at the unit `name`, whatever the state of that.
    fn repointed(&self, id: ObjectId, name: &str) -> Candidate {
        let (catalog, resource) = (self.context.catalog, self.context.catalog.resource(id));
        // The root is what the user points the tool at.
        if catalog.object(id).made_by.is_none() {
            return Ok(Node::default());
        }
        let manifest = self.context.settled.get(&id).and_then(|(_, outcome)| outcome.view()).unwrap_or(&resource.node);
        let repointed =
            self.rounds.generators.of(resource).and_then(|it| it.repoint(catalog, manifest, name, self.deploy));
        repointed.ok_or(Obstacle::Never)?.map_err(Obstacle::Lasting)
    }

    /// `unit` has the generator's objects. It has a health if this render assembled it.
    fn candidate(&self, id: ObjectId, unit: Option<(UnitIndex, Option<Health>)>) -> Candidate {
        let catalog = self.context.catalog;
        let name = unit.map_or("", |(unit, _)| &catalog.units()[unit].about.name);
        let repointed = self.repointed(id, name);
        if matches!(repointed, Err(Obstacle::Never)) {
            return repointed;
        }
        let (index, health) = unit.ok_or(Obstacle::NotExpanded)?;
        let unit = &catalog.units()[index];
        if unit.about.made_by != Some(id) {
            return repointed;
        }
        if unit.is_unfinished() || health.is_some_and(|health| !health.is_usable()) {
            let is_kept = catalog.object(id).made_by.is_none() || (self.was_repointed(id) && self.is_stored(name));
            return repointed.ok().filter(|_| is_kept).ok_or(Obstacle::NoUnit("its unit could not be written"));
        }
        let review = unit.about.review.as_ref().map(|reason| format!("its unit is for review only, as {reason}"));
        let doubt = || self.rounds.records.get(&id)?.doubt.clone();
        if let Some(reason) = review.or_else(doubt).or_else(|| assemble::why_not_buildable(catalog, index)) {
            return Err(Obstacle::Lasting(reason));
        }
        if unit.objects.is_empty() {
            return Err(Obstacle::NoUnit("its unit is empty"));
        }
        if health.is_none() && !self.is_stored(name) && catalog.object(id).made_by.is_some() {
            return Err(Obstacle::NoUnit("its unit was never written"));
        }
        repointed
    }

    /// A template has one source for all that the tool makes of it.
    fn tie_to_templates(&self, ids: &[ObjectId], candidates: &mut FxHashMap<ObjectId, Candidate>) {
        let catalog = self.context.catalog;
        let is_template = |id: &ObjectId| {
            let resource = catalog.resource(*id);
            self.rounds.generators.of(resource).is_some_and(|generator| generator.is_template(resource))
        };
        for &id in ids {
            let template = catalog
                .object(id)
                .made_by
                .filter(is_template)
                .filter(|it| candidates.get(it).is_some_and(Result::is_ok));
            let (Some(template), Err(obstacle)) = (template, &candidates[&id]) else { continue };
            let name = &catalog.resource(id).identity.name;
            let obstacle = match obstacle {
                Obstacle::Lasting(reason) => Obstacle::Lasting(format!("`{name}` cannot be baked: {reason}")),
                // Once it is repointed, a new Application finds no directory until its unit is written, and so waits.
                Obstacle::NoUnit(_) if self.was_repointed(template) && !self.is_empty(id) => continue,
                Obstacle::NoUnit(reason) => Obstacle::Lasting(format!("`{name}` cannot be baked: {reason}")),
                Obstacle::NotExpanded | Obstacle::Never => Obstacle::Lasting(format!("`{name}` is not expanded")),
            };
            candidates.insert(template, Err(obstacle));
        }
    }

    fn is_empty(&self, generator: ObjectId) -> bool {
        let mut units = self.context.catalog.units().iter();
        units.any(|unit| unit.about.made_by == Some(generator) && unit.objects.is_empty() && !unit.is_unfinished())
    }

    /// Whether the baseline has the unit, fit to apply.
    fn is_stored(&self, name: &str) -> bool {
        self.context
            .previous
            .is_applicable(&UnitId { environment: self.deploy.environment().to_owned(), bundle: name.to_owned() })
    }

    fn was_repointed(&self, id: ObjectId) -> bool {
        let (catalog, previous) = (self.context.catalog, self.context.previous);
        if catalog.object(id).made_by.is_none() {
            let root = UnitId { environment: self.deploy.environment().to_owned(), bundle: ROOT_UNIT.to_owned() };
            return previous
                .records_of(&root)
                .is_some_and(|records| records.values().any(|record| record.is_repointed));
        }
        previous.copies(&catalog.resource(id).identity).iter().any(|(stored, _)| stored.record.is_repointed)
    }

    fn report(&self, id: ObjectId, obstacle: &Obstacle) -> Option<Diagnostic> {
        let (catalog, resource) = (self.context.catalog, self.context.catalog.resource(id));
        let (subject, name) = match catalog.object(id).made_by {
            Some(_) => (resource.identity.to_string(), &*resource.identity.name),
            None => ("the root".to_owned(), ROOT_UNIT),
        };
        let is_accepted = self.options.is_as_deployed || self.options.recreate.iter().any(|accepted| accepted == name);
        let goes_back = self.was_repointed(id) && !is_accepted;
        let (tool, origin) = (self.deploy.tool.name(), resource.origin());
        let reason = match obstacle {
            Obstacle::Lasting(reason) => reason,
            Obstacle::NotExpanded if goes_back => "it is no longer expanded",
            Obstacle::NoUnit(reason) => reason,
            Obstacle::NotExpanded | Obstacle::Never => return None,
        };
        Some(if goes_back && !matches!(obstacle, Obstacle::NoUnit(_)) {
            Diagnostic::error(
                Code::NotRepointed,
                origin,
                format!("{subject} is deployed from the output, and can no longer be: {reason}"),
            )
            .with_hint(format!(
                "undo that; or, to let {tool} render it from the sources again, pass `--recreate {name}` once"
            ))
        } else {
            Diagnostic::warning(Code::NotRepointed, origin, format!("{subject} stays as it is authored: {reason}"))
                .with_hint(format!(
                    "{tool} goes on rendering it, and all below it, from the sources; `warnings.allow` accepts this"
                ))
        })
    }

    fn rewrite(&self, parent: &mut Assembled, id: ObjectId, manifest: &Node, problems: &mut Vec<Diagnostic>) {
        let identity = &self.context.catalog.resource(id).identity;
        let names = [file_name::preferred(identity), file_name::distinct(identity)];
        let file = parent.unit.files.iter_mut().find(|file| names.contains(&file.name));
        if let Some((file, new)) = file.zip(assemble::file_of(manifest, problems)) {
            (file.text, file.record.secret, file.record.is_repointed) = (new.text, new.record.secret, true);
        }
    }

    /// A unit that is held back must find those below it as they were.
    fn with_units_below(&self, refused: Vec<UnitIndex>) -> FxHashSet<UnitIndex> {
        let (catalog, mut all): (&Catalog, FxHashSet<_>) = (self.context.catalog, refused.into_iter().collect());
        for (index, unit) in catalog.units().iter_enumerated() {
            if unit
                .about
                .made_by
                .and_then(|maker| catalog.object(maker).unit)
                .is_some_and(|parent| all.contains(&parent))
            {
                all.insert(index);
            }
        }
        all
    }
}
