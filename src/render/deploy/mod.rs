//! `deploy`: the objects that make Argo CD or Flux apply the output. It runs once the health of every unit is settled,
//! since nothing may point at a unit that is not there.
//!
//! | Module | Job |
//! |---|---|
//! | `adopted` | points the generators of an adopted repository at their units |
//! | `bundles`, `order` | the unit `_deploy`, and which bundle needs which |
//! | `pointers` | finds the user's own objects that point at no unit |

mod adopted;
mod bundles;
mod order;
mod pointers;

pub(super) use pointers::dangling_in_files;

use std::collections::BTreeMap;

use self::adopted::Repointer;
use super::checkers::Checkers;
use super::job::Job;
use super::rounds::Rounds;
use crate::assemble::{self, Assembled};
use crate::catalog::ObjectId;
use crate::diagnostic::{Code, Diagnostic};
use crate::evaluate::Context;
use crate::fetch::Sources;
use crate::project::{Deploy, Environment};
use crate::resource::names::ARGO_GROUP;
use crate::resource::{Adoption, identity_of};
use crate::units::{Health, ResourceStatus, Status, Unit};
use crate::yaml::Node;

/// One environment, once its units are assembled.
pub(super) struct Deployment<'r, 'c> {
    pub job: Job<'r>,
    pub environment: &'r Environment,
    pub rounds: &'r Rounds<'r>,
    pub context: Context<'r>,
    pub checkers: &'r Checkers<'c>,
}

impl Deployment<'_, '_> {
    /// Returns the unit `_deploy`. `changed` are the adopted objects that parbake has changed.
    pub fn run(&self, units: &mut [Assembled], changed: &[ObjectId], problems: &mut Vec<Diagnostic>) -> Option<Unit> {
        let (Self { job, environment, rounds, context, .. }, catalog) = (self, self.context.catalog);
        if let Some((tool, _)) = &environment.adopted {
            let repointer = |deploy| Repointer { deploy, options: job.options, rounds, context: *context };
            let baked = environment.deploy.as_ref().map(|deploy| repointer(deploy).run(units, problems));
            let mut unseen = BTreeMap::<_, Vec<_>>::new();
            for (unit, id) in changed.iter().filter_map(|id| Some((catalog.object(*id).unit?, *id))) {
                if baked.as_ref().is_none_or(|baked| !baked[unit]) {
                    unseen.entry(unit).or_default().push(catalog.resource(id));
                }
            }
            problems.extend(unseen.values().filter_map(|objects| super::adopted::not_deployed(objects, *tool)));
        }
        let in_bundles =
            catalog.objects().iter().filter(|it| it.unit.is_some() && it.resource.adoption == Adoption::No);
        let is_for_a_tool = |group: &str| group == ARGO_GROUP || group.ends_with(".toolkit.fluxcd.io");
        let for_tools = in_bundles.map(|object| &object.resource).filter(|it| is_for_a_tool(&it.identity.group));
        problems.extend(pointers::dangling(job.project, for_tools.map(|resource| &resource.node)));

        // A stream of some bundles is applied as it is, and must not bring the Applications of a part.
        let is_stream = !context.previous.has_baseline() && !job.options.is_as_deployed;
        let selection = &job.options.selection;
        let is_wanted = !is_stream || (selection.bundles.is_empty() && selection.shard.is_none());
        self.deploy_unit(environment.deploy.as_ref().filter(|_| is_wanted)?, units, problems)
    }
}

/// What is wrong with the setting, and only shows with the repository at hand.
pub(super) fn check(deploy: &Deploy, sources: &Sources) -> Option<Diagnostic> {
    if let Err(problem) = Sources::address(&deploy.repository, deploy.repository.origin) {
        return Some(problem);
    }
    let prefix = deploy.assumes_top.then(|| sources.own_files(deploy.origin).ok()?.path_from_top("")).flatten();
    prefix.filter(|prefix| !prefix.is_empty()).map(|prefix| {
        Diagnostic::error(
            Code::InvalidProject,
            deploy.origin,
            "the project is not at the top of its repository, so `deploy` needs a `path`",
        )
        .with_hint(format!(
            "write `path: {prefix}/{}`",
            deploy.path("").trim_end_matches(deploy.environment()).to_owned() + "{env}"
        ))
    })
}

/// Adds an object that no bundle has to a unit.
fn add_object(unit: &mut Unit, manifest: &Node, validated: Option<bool>, problems: &mut Vec<Diagnostic>) {
    let identity = identity_of(manifest);
    if unit.statuses.iter().any(|status| status.identity == identity) {
        let message = format!("`deploy` writes {identity}, which {} has already", unit.id);
        let hint = "rename that one, or set `metadata.name` in `sourceTemplate`";
        problems.push(Diagnostic::error(Code::DuplicateResource, manifest.origin, message).with_hint(hint));
        unit.health = Health::Failed;
        return;
    }
    unit.files.extend(assemble::file_of(manifest, problems));
    unit.statuses.push(ResourceStatus { validated, ..ResourceStatus::new(identity, Status::Healthy, "") });
}
