//! What a kind of generator must provide.

use std::collections::BTreeSet;

use super::crds::Crds;
use crate::catalog::{Catalog, ObjectId};
use crate::diagnostic::{Checked, Diagnostic};
use crate::evaluate::{Evaluation, Pending};
use crate::helm::Policy;
use crate::resource::{AuditEntry, Resource, Selector};
use crate::yaml::Node;

pub(crate) trait Generator: Sync {
    /// Whether this is one of its objects.
    fn expands(&self, resource: &Resource) -> bool;

    /// Is called once for each of its objects, on any thread. The same request must give the same result.
    fn expand(&self, request: &Request) -> Expansion;

    /// Gets the manifests that are about to be expanded, to download what they need side by side.
    fn prefetch(&self, _manifests: &[&Node]) {}

    /// Roughly what an object would yield if its missing values came, to find out which generators wait for which.
    /// The request has them as runtime-only.
    fn preview(&self, request: &Request) -> Vec<Resource> {
        self.expand(request).objects.unwrap_or_default()
    }

    /// Whether an object that left [`Record::missed_apis`] must be expanded again, now that all CRDs are known.
    fn finds_in(&self, _crds: &Crds, _catalog: &Catalog, _id: ObjectId, _missed: &BTreeSet<String>) -> bool {
        false
    }

    /// Whether it ever sets [`Expansion::unit`].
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
    /// They may hold generators. Those with no namespace get the generator's, unless they are cluster-scoped.
    pub objects: Checked<Vec<Resource>>,
    /// The name of a new unit for them; the generator is then written in its own. Without one they take its place.
    pub unit: Option<String>,
    pub warnings: Vec<Diagnostic>,
    pub record: Record,
}

/// What a generator leaves behind, other than objects.
#[derive(Default)]
pub(crate) struct Record {
    /// The name by which policies bind it, if it got far enough to know.
    pub chart: Option<String>,
    pub audit: Vec<AuditEntry>,
    /// Its final values, if the render keeps traces.
    pub values: Node,
    /// Its own values, for the index, if a policy binds it.
    pub fingerprint: Option<Vec<String>>,
    /// Whether it took an Overlay.
    pub is_overlaid: bool,
    /// The APIs that it asked for in vain. Another generator may ship them.
    pub missed_apis: BTreeSet<String>,
    /// The objects that it looked for among the facts, other than by selectors.
    pub lookups: Vec<Selector>,
}
