//! What the generators of an adopted repository share, whichever tool it is for.
//!
//! Each is written in its parent's unit as it is, and its objects form a unit of their own. That unit holds what the
//! tool would apply. Where parbake cannot know all of that, it is for review only.

mod chart;
mod fields;
mod mount;
mod objects;
mod patches;
mod spec;
mod values;

pub(super) use chart::ChartRelease;
pub(super) use fields::{KnownFields, misspelt};
pub(super) use mount::{Mount, no_directory, wrong_case_warning};
pub(super) use objects::{
    add_common_metadata, holds_ciphertext, needs_decrypted_input, note_open_variables, read, read_built,
};
pub(super) use patches::{Attempts, append};
use smol_str::SmolStr;
pub(super) use spec::{flag, missing_field, origin_of, spec_of};
pub(super) use values::{assignment, note_integers, values_in, with_other_items};

use super::generator::{Destination, Expansion, Record, Request};
use crate::catalog::{Catalog, ObjectId};
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::resource::{Adoption, Identity, Resource, read_resources, set_origin, short_digest};
use crate::units::file_name;
use crate::yaml::Node;

/// The name of the generator that stands for an environment's root. No real object can have it.
pub(super) const ROOT: &str = "(root)";
pub(crate) const ROOT_UNIT: &str = "root";

/// Why a generator gives no objects.
pub(super) enum Stop {
    /// Errors, or what it waits for.
    Failed(Vec<Diagnostic>),
    /// It needs something that parbake cannot do, for this reason.
    Unsupported(String),
    /// It describes the root, which has its objects.
    IsRoot,
}

pub(super) type Expandable<T> = Result<T, Stop>;

impl From<Vec<Diagnostic>> for Stop {
    fn from(problems: Vec<Diagnostic>) -> Self {
        Self::Failed(problems)
    }
}

impl From<Diagnostic> for Stop {
    fn from(problem: Diagnostic) -> Self {
        Self::Failed(vec![problem])
    }
}

/// What a generator has made so far.
#[derive(Default)]
pub(super) struct Made {
    pub objects: Vec<Resource>,
    /// For those of the objects that have none, and need one.
    pub namespace: Option<SmolStr>,
    /// Where they go, if not to the cluster that has the generator.
    pub cluster: Option<SmolStr>,
    pub warnings: Vec<Diagnostic>,
    pub record: Record,
    review: Option<String>,
}

impl Made {
    /// Makes the unit one for review only. The first reason stays.
    pub fn review_if(&mut self, is_needed: bool, reason: impl FnOnce() -> String) {
        if is_needed && self.review.is_none() {
            self.review = Some(reason());
        }
    }

    /// Keeps the unit from being deployed in place of the generator's own sources. The first reason stays.
    pub fn doubt_if(&mut self, is_needed: bool, reason: impl FnOnce() -> String) {
        if is_needed && self.record.doubt.is_none() {
            self.record.doubt = Some(reason());
        }
    }
}

pub(super) fn root(api_version: &str, kind: &str, namespace: &str, origin: Origin) -> Resource {
    let metadata = Node::map([("name", ROOT.into()), ("namespace", namespace.into())]);
    let mut manifest = Node::map([("apiVersion", api_version.into()), ("kind", kind.into()), ("metadata", metadata)]);
    set_origin(&mut manifest, origin);
    Resource { adoption: Adoption::Exact, ..read_resources(vec![manifest], None, &mut Vec::new()).remove(0) }
}

pub(super) fn unit_name(generator: &Identity) -> String {
    if generator.name == ROOT {
        ROOT_UNIT.to_owned()
    } else {
        file_name::preferred(generator).trim_end_matches(".yaml").to_owned()
    }
}

/// The text of a field that decides what is fetched or built. `None` if it is empty.
pub(super) fn known_text(field: &Node) -> Expandable<Option<String>> {
    match field.scalar_text().filter(|text| !text.is_empty()) {
        Some(text) if text.contains("${") => {
            Err(Stop::Unsupported(format!("the value at {} has a variable that is not filled in", field.origin)))
        }
        text => Ok(text.map(String::from)),
    }
}

/// The name of its unit, and whether an earlier copy of it has that unit. A cluster has one object of each identity,
/// however many units hold it, and often a generator's own unit does. A namesake in another cluster gets a longer name.
fn unit_of(catalog: &Catalog, id: ObjectId) -> (String, bool) {
    let (identity, cluster) = (&catalog.resource(id).identity, catalog.cluster_of(id));
    let mut earlier = catalog.named(&identity.kind, &identity.name, identity.namespace.as_deref());
    earlier.retain(|it| *it < id && catalog.object(*it).is_generator && catalog.resource(*it).identity == *identity);
    let name = match earlier.iter().min() {
        Some(first) if catalog.cluster_of(*first) != cluster => {
            format!("{}_{}", unit_name(identity), short_digest(cluster))
        }
        _ => unit_name(identity),
    };
    (name, earlier.iter().any(|other| catalog.cluster_of(*other) == cluster))
}

/// Runs `make`, and says where its result goes.
pub(super) fn expand(request: &Request, make: impl FnOnce(&mut Made) -> Expandable<()>) -> Expansion {
    let (generator, mut made) = (request.resource(), Made::default());
    let catalog = request.evaluation.context.catalog;
    let (name, is_copy) = unit_of(catalog, request.id);
    let result = match request.pending {
        _ if is_copy => Ok(()),
        Some(_) => Err(Stop::Unsupported("it has a value that only the cluster knows".to_owned())),
        None if generator.sops_file.is_some() => Err(Stop::Unsupported("it is encrypted".to_owned())),
        None => make(&mut made),
    };
    let Made { objects, namespace, cluster, mut warnings, mut record, review } = made;
    let locate = |mut problem: Diagnostic| {
        let here = generator.origin();
        problem.default_to(here);
        let is_near = problem.origin().file == here.file || generator.identity.name == ROOT;
        if is_near { problem } else { problem.with_note(here, format!("in {}", generator.identity)) }
    };
    record.unit = match result {
        Err(Stop::IsRoot) => Some(ROOT_UNIT.to_owned()),
        Err(Stop::Unsupported(_)) => None,
        _ => Some(name.clone()),
    };
    let cluster = cluster.unwrap_or_else(|| catalog.cluster_of(request.id).into());
    let unit = Destination::Unit { name, namespace, cluster, review };
    let (objects, destination) = match result {
        Ok(()) if is_copy => (Ok(objects), Destination::Nowhere),
        Ok(()) => (Ok(objects), unit),
        Err(Stop::Failed(problems)) => (Err(problems.into_iter().map(locate).collect()), unit),
        Err(Stop::IsRoot) => (Ok(Vec::new()), Destination::Nowhere),
        Err(Stop::Unsupported(reason)) => {
            let message = format!("{} is written as it is, and not expanded: {reason}", generator.identity);
            let hint = "changes to what it deploys do not show in the output; `warnings.allow` accepts this";
            warnings.push(Diagnostic::warning(Code::NotExpanded, generator.origin(), message).with_hint(hint));
            (Ok(Vec::new()), Destination::Nowhere)
        }
    };
    warnings.iter_mut().for_each(|warning| warning.default_to(generator.origin()));
    Expansion { objects, destination, warnings, record }
}
