//! What a kind of generator must provide.

use std::collections::BTreeSet;

use smol_str::SmolStr;

use super::crds::Crds;
use crate::catalog::{Catalog, ObjectId};
use crate::diagnostic::{Checked, Diagnostic, Origin};
use crate::evaluate::{Evaluation, Pending, VariableUse};
use crate::helm::Policy;
use crate::project::Deploy;
use crate::resource::{AuditEntry, Identity, Resource, Selector};
use crate::yaml::Node;

pub(crate) trait Generator: Sync {
    /// An object of its own that is in no bundle, and is not written: the start of an adopted repository.
    fn root(&self) -> Option<Resource> {
        None
    }

    /// Whether this is one of its objects.
    fn expands(&self, resource: &Resource) -> bool;

    /// Is called once for each of its objects, on any thread. The same request must give the same result.
    fn expand(&self, request: &Request) -> Expansion;

    /// Whether an object names another, other than by a selector, that a later round may still bring.
    fn awaits(&self, _catalog: &Catalog, _id: ObjectId) -> bool {
        false
    }

    /// When all that are left await something: those of its own that can do without, and should go on now.
    fn go_first(&self, _catalog: &Catalog, _waiting: &[ObjectId]) -> Vec<ObjectId> {
        Vec::new()
    }

    /// Gets the manifests that are about to be expanded, to download what they need side by side.
    fn prefetch(&self, _catalog: &Catalog, _manifests: &[&Node]) {}

    /// Roughly what an object would yield if its missing values came, to find out which generators wait for which.
    /// The request has them as runtime-only.
    fn preview(&self, request: &Request) -> Vec<Resource> {
        self.expand(request).objects.unwrap_or_default()
    }

    /// Whether an object that left [`Record::missed_apis`] must be expanded again, now that all CRDs are known.
    fn finds_in(&self, _crds: &Crds, _catalog: &Catalog, _id: ObjectId, _missed: &BTreeSet<String>) -> bool {
        false
    }

    /// The generators that must be applied before an object.
    fn follows(&self, _catalog: &Catalog, _id: ObjectId) -> Vec<ObjectId> {
        Vec::new()
    }

    /// The problems that show only once all of its objects are expanded.
    fn check(&self, _catalog: &Catalog) -> Vec<Diagnostic> {
        Vec::new()
    }

    /// For `deploy`: an object's `manifest` as it points at its `unit`, or why it must stay as it is.
    /// `None` if its kind never does.
    fn repoint(&self, _catalog: &Catalog, _manifest: &Node, _unit: &str, _to: &Deploy) -> Option<Result<Node, String>> {
        None
    }

    /// Whether the tool makes an object's generators from a template in it, so that all are repointed or none.
    fn is_template(&self, _resource: &Resource) -> bool {
        false
    }

    /// Whether it ever gives [`Destination::Unit`].
    fn adds_units(&self) -> bool {
        false
    }
}

/// The kinds of generator in one environment.
#[derive(Clone, Copy)]
pub(crate) struct Generators<'a>(pub &'a [&'a dyn Generator]);

impl<'a> Generators<'a> {
    pub fn of(self, resource: &Resource) -> Option<&'a dyn Generator> {
        self.0.iter().copied().find(|generator| generator.expands(resource))
    }
}

pub(crate) struct Request<'a> {
    pub evaluation: &'a Evaluation<'a>,
    pub id: ObjectId,
    /// With its selectors resolved and its Overlay applied. What is left to the cluster is marked runtime-only.
    pub manifest: &'a Node,
    /// Set if it has a runtime-only value, or an Overlay that is for its output.
    pub pending: Option<&'a Pending>,
    /// All of the environment's, in name order.
    pub policies: &'a [&'a Policy],
    /// `None` until some generator has missed an API, and all that could be expanded without it have been.
    pub crds: Option<&'a Crds>,
}

impl<'a> Request<'a> {
    pub fn resource(&self) -> &'a Resource {
        self.evaluation.context.catalog.resource(self.id)
    }
}

pub(crate) struct Expansion {
    /// They may hold generators.
    pub objects: Checked<Vec<Resource>>,
    pub destination: Destination,
    pub warnings: Vec<Diagnostic>,
    pub record: Record,
}

/// Where a generator's objects and problems go.
pub(crate) enum Destination {
    /// They take its place. Those with no namespace get the generator's, unless they are cluster-scoped.
    InPlace,
    /// A new unit. The generator is written in its own, whatever becomes of this one.
    Unit {
        name: String,
        /// For those that have none and need one.
        namespace: Option<SmolStr>,
        /// As [`Catalog::cluster_of`] names it.
        cluster: SmolStr,
        /// Why the unit is for review only.
        review: Option<String>,
    },
    /// It has no objects, and is written as it is.
    Nowhere,
}

/// What a generator leaves behind, other than objects.
#[derive(Default)]
pub(crate) struct Record {
    /// The name by which policies bind it, if it got far enough to know.
    pub chart: Option<String>,
    /// Policies bind these too.
    pub subcharts: Vec<String>,
    pub audit: Vec<AuditEntry>,
    /// Its final values, if the render keeps traces.
    pub values: Node,
    /// Its own values, for the index, if a policy binds it or it has a `recreate`.
    pub fingerprint: Option<Vec<String>>,
    /// Whether it took an Overlay.
    pub is_overlaid: bool,
    /// The APIs that it asked for in vain. Another generator may ship them.
    pub missed_apis: BTreeSet<String>,
    /// The objects that it looked for among the facts, other than by selectors.
    pub lookups: Vec<Selector>,
    /// The objects that it read, other than by selectors.
    pub inputs: Vec<ObjectId>,
    /// Those that it names, and that no unit had when it was expanded.
    pub absent: Vec<(Identity, Origin)>,
    /// Each variable that it filled in, if the render keeps traces.
    pub variables: Vec<VariableUse>,
    /// The unit that has its objects, if it is adopted.
    pub unit: Option<String>,
    /// Why that unit may not be just what the tool applies, though it is fit to review.
    pub doubt: Option<String>,
}
