//! Which units a run covers: `--env`, `--bundle` and `--shard`.

use std::str::FromStr;

use crate::diagnostic::{Checked, Code, Diagnostic, Origin, suggest};
use crate::project::{BundleDirectory, Environment, Project};
use crate::resource::short_digest;
use crate::source::path;
use crate::units::UnitId;

/// An empty list selects all.
#[derive(Clone, Debug, Default)]
pub(crate) struct Selection {
    pub environments: Vec<String>,
    /// Names or paths.
    pub bundles: Vec<String>,
    pub shard: Option<Shard>,
    /// Whether `bundles` may name one that is not there, as it may in an earlier revision.
    pub may_name_absent: bool,
}

/// One of several runs that share the units between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shard {
    /// From 1.
    number: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers =
            text.split_once('/').and_then(|(number, count)| Some((number.parse().ok()?, count.parse().ok()?)));
        let valid = numbers.filter(|(number, count)| (1..=*count).contains(number));
        valid.map(|(number, count)| Self { number, count }).ok_or("expected I/N with I from 1 to N, such as 2/4")
    }
}

/// The selected bundles of one environment, as positions in the project.
pub(super) struct Choice<'p> {
    pub environment: &'p Environment,
    pub bundles: Vec<usize>,
    selection: &'p Selection,
}

impl Choice<'_> {
    pub fn is_whole(&self) -> bool {
        let has_all_generated = self.selection.bundles.is_empty() && self.selection.shard.is_none();
        self.bundles.len() == self.environment.bundles.len() && (has_all_generated || !self.environment.adopts())
    }

    /// For a unit of an adopted repository. Its shard follows from its name, so that no other unit can move it.
    pub fn has_adopted(&self, name: &str) -> bool {
        let Selection { bundles, shard, .. } = self.selection;
        let number = || usize::from_str_radix(&short_digest(&format!("{}/{name}", self.environment.name)), 16);
        (bundles.is_empty() || bundles.iter().any(|wanted| wanted == name))
            && shard.is_none_or(|shard| number().unwrap_or_default() % shard.count + 1 == shard.number)
    }

    pub fn has(&self, position: usize) -> bool {
        self.bundles.binary_search(&position).is_ok()
    }
}

impl Selection {
    pub fn is_whole_project(&self) -> bool {
        self.environments.is_empty() && self.bundles.is_empty() && self.shard.is_none()
    }

    /// The same names in another version of the project, with all shards. `None` if it has none of them.
    pub fn within(&self, project: &Project) -> Option<Self> {
        let has_units = |environment: &&Environment| {
            environment.adopts()
                || environment.bundles.iter().any(|position| self.has_bundle(&project.bundles[*position]))
        };
        let names = project.environments.iter().filter(has_units).map(|environment| environment.name.clone());
        let environments: Vec<_> = names.filter(|name| self.has_environment(name)).collect();
        let bundles = self.bundles.clone();
        (!environments.is_empty()).then_some(Self { environments, bundles, shard: None, may_name_absent: true })
    }

    pub(super) fn choose<'p>(&'p self, project: &'p Project) -> Checked<Vec<Choice<'p>>> {
        self.check_names(project)?;
        let environments = project.environments.iter().filter(|environment| self.has_environment(&environment.name));
        let mut units_seen = 0;
        let choose_in = |environment: &'p Environment| {
            let named =
                environment.bundles.iter().copied().filter(|position| self.has_bundle(&project.bundles[*position]));
            let in_shard = named.filter(|_| {
                units_seen += 1;
                self.shard.is_none_or(|shard| (units_seen - 1) % shard.count + 1 == shard.number)
            });
            Choice { environment, bundles: in_shard.collect(), selection: self }
        };
        let has_units = |choice: &Choice| !choice.bundles.is_empty() || choice.environment.adopts();
        let chosen: Vec<_> = environments.map(choose_in).filter(has_units).collect();
        if units_seen == 0 && chosen.is_empty() && !self.bundles.is_empty() && !self.environments.is_empty() {
            let message = format!("{} has no bundle {}", self.environments.join(", "), self.bundles.join(", "));
            return Err(Diagnostic::error(Code::UnknownName, Origin::NONE, message)
                .with_hint("see the environment's `bundles` in parbake.yaml")
                .into());
        }
        Ok(chosen)
    }

    /// Whether this run deletes the output of a unit that the project no longer has. Among shards, the first does.
    pub(super) fn prunes(&self, unit: &UnitId, project: &Project) -> bool {
        let named = self.bundles.is_empty()
            || self.bundles.contains(&unit.bundle)
            || project.bundles.iter().any(|bundle| bundle.name == unit.bundle && self.has_bundle(bundle));
        named && self.has_environment(&unit.environment) && self.shard.is_none_or(|shard| shard.number == 1)
    }

    pub fn has_environment(&self, name: &str) -> bool {
        self.environments.is_empty() || self.environments.iter().any(|wanted| wanted == name)
    }

    fn has_bundle(&self, bundle: &BundleDirectory) -> bool {
        self.bundles.is_empty() || self.bundles.iter().any(|wanted| names(wanted, bundle))
    }

    fn check_names(&self, project: &Project) -> Checked<()> {
        let mut problems = Vec::new();
        let environments: Vec<_> = project.environments.iter().map(|environment| environment.name.as_str()).collect();
        for name in self.environments.iter().filter(|name| !environments.contains(&name.as_str())) {
            problems.push(unknown("environment", name, environments.clone()));
        }
        let adopts = |environment: &Environment| environment.adopts() && self.has_environment(&environment.name);
        if !project.environments.iter().any(adopts) {
            problems.extend(self.unknown_bundles(project, &[]));
        }
        if problems.is_empty() { Ok(()) } else { Err(problems) }
    }

    /// An error for each name that is neither a bundle's nor among the `generated` units.
    pub(super) fn unknown_bundles(&self, project: &Project, generated: &[&str]) -> Vec<Diagnostic> {
        let is_known =
            |name: &str| generated.contains(&name) || project.bundles.iter().any(|bundle| names(name, bundle));
        let known = || project.bundles.iter().map(|bundle| bundle.name.as_str()).chain(generated.iter().copied());
        let absent = self.bundles.iter().filter(|name| !self.may_name_absent && !is_known(name));
        absent.map(|name| unknown("bundle", name, known().collect())).collect()
    }
}

fn unknown(what: &str, name: &str, known: Vec<&str>) -> Diagnostic {
    Diagnostic::error(Code::UnknownName, Origin::NONE, format!("the project has no {what} `{name}`"))
        .with_hint(suggest(name, known))
}

fn names(wanted: &str, bundle: &BundleDirectory) -> bool {
    bundle.name == wanted || path::normalize(wanted).is_some_and(|path| path == bundle.path)
}
