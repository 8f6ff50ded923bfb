//! Records a cluster's admission policies and bindings, and the params and Namespaces that they read.

use std::collections::{BTreeMap, BTreeSet};

use smol_str::SmolStr;

use super::api::{self, Api};
use super::needs::Query;
use super::record;
use crate::diagnostic::{Checked, Code, Diagnostic, Origin, Severity};
use crate::evaluate::Traces;
use crate::resource::names::{ADMISSION_GROUP, ADMISSION_POLICY, ADMISSION_POLICY_BINDING};
use crate::resource::{Identity, group_of, identity_of};
use crate::yaml::Node;

#[derive(Default)]
pub(super) struct Admission {
    /// What the project renders. The cluster's older copy of such an object is not recorded, a Namespace's aside.
    own: BTreeSet<Identity>,
    /// The project's policies and bindings.
    declared: BTreeMap<Identity, Node>,
    fetched: BTreeMap<Query, Vec<Node>>,
    /// One for each request that the user may not make.
    pub warnings: Vec<Diagnostic>,
}

fn is_policy_or_binding(identity: &Identity) -> bool {
    [ADMISSION_POLICY, ADMISSION_POLICY_BINDING].iter().any(|kind| identity.is(ADMISSION_GROUP, kind))
}

fn query(api_version: &str, kind: &str, namespace: Option<&str>, name: Option<&str>) -> Query {
    Query {
        kind: kind.into(),
        api_version: Some(api_version.into()),
        namespace: namespace.map(SmolStr::from),
        name: name.map(SmolStr::from),
        labels: Vec::new(),
        is_project_object: false,
    }
}

impl Admission {
    /// Takes note of what a render has, and returns whether that changes what is to be recorded.
    pub fn want(&mut self, traces: &Traces) -> bool {
        let before = self.recorded();
        for object in &traces.objects {
            let identity = &object.resource.identity;
            if is_policy_or_binding(identity) {
                self.declared.insert(identity.clone(), object.resolved.clone());
            }
            self.own.extend(object.bundle.as_ref().map(|_| identity.clone()));
        }
        self.missing().next().is_some() || self.recorded() != before
    }

    pub async fn fetch(&mut self, api: &Api) -> Checked<()> {
        // The first round brings the bindings, which say what else is needed.
        while let queries @ [_, ..] = &self.missing().collect::<Vec<_>>()[..] {
            let ask = async |query| match api.objects(query, Origin::NONE).await {
                Err(problem) if problem.is(Code::ClusterDenied) => Ok((Vec::new(), Some(problem))),
                answer => answer.map(|objects| (objects, None)),
            };
            for (query, (objects, denial)) in queries.iter().zip(api::all(queries.iter().map(ask)).await?) {
                self.fetched.insert(query.clone(), objects);
                self.warnings.extend(denial.map(|denial| {
                    let note = "without it, some of the cluster's admission policies are not checked";
                    denial.with_severity(Severity::Warning).with_note(Origin::NONE, note)
                }));
            }
        }
        Ok(())
    }

    fn missing(&self) -> impl Iterator<Item = Query> {
        self.queries().into_iter().filter(|query| !self.fetched.contains_key(query))
    }

    /// The project's objects of this kind, and those that only the cluster has.
    fn in_force(&self, kind: &str) -> BTreeMap<Identity, &Node> {
        let fetched = self.fetched.values().flatten().map(|node| (identity_of(node), node));
        let all = fetched.chain(self.declared.iter().map(|(identity, node)| (identity.clone(), node)));
        all.filter(|(identity, _)| identity.is(ADMISSION_GROUP, kind)).collect()
    }

    fn queries(&self) -> BTreeSet<Query> {
        let version = format!("{ADMISSION_GROUP}/v1");
        let mut queries =
            BTreeSet::from([ADMISSION_POLICY, ADMISSION_POLICY_BINDING].map(|kind| query(&version, kind, None, None)));
        let (policies, bindings) = (self.in_force(ADMISSION_POLICY), self.in_force(ADMISSION_POLICY_BINDING));
        let used = self.own.iter().filter(|_| !bindings.is_empty()).filter_map(|own| own.namespace.as_deref());
        let namespaces: BTreeSet<_> = used.collect();
        queries.extend(namespaces.iter().map(|name| query("v1", "Namespace", None, Some(name))));
        for binding in bindings.values() {
            let policy = policies.iter().find(|(own, _)| binding.str_at(&["spec", "policyName"]) == Some(&own.name));
            let param = |field| policy?.1.str_at(&["spec", "paramKind", field]);
            let (Some(api_version), Some(kind), Some(reference)) =
                (param("apiVersion"), param("kind"), binding.at(&["spec", "paramRef"]))
            else {
                continue;
            };
            // Params are recorded whole. A query for any version of the core group would be answered from `v1`.
            if group_of(api_version).is_empty() && kind == "Secret" {
                continue;
            }
            let text = |field| reference.str_at(&[field]).filter(|text| !text.is_empty());
            let labels = reference
                .at(&["selector", "matchLabels"])
                .and_then(Node::as_map)
                .into_iter()
                .flat_map(|map| map.iter());
            let labels: Vec<_> = labels.filter_map(|(key, value)| Some((key.into(), value.scalar_text()?))).collect();
            // A kind that has no namespace ignores the one of a query.
            let places = text("namespace").map_or_else(|| namespaces.clone(), |own| BTreeSet::from([own]));
            queries.extend(
                places.into_iter().map(|place| Query {
                    labels: labels.clone(),
                    ..query(api_version, kind, Some(place), text("name"))
                }),
            );
        }
        queries
    }

    /// In the order of their identities. Nothing, where there is no binding.
    pub fn recorded(&self) -> Vec<Node> {
        if self.in_force(ADMISSION_POLICY_BINDING).is_empty() {
            return Vec::new();
        }
        let objects = self.fetched.values().flatten().map(|node| (identity_of(node), node));
        let is_wanted = |(identity, node): &(Identity, &Node)| {
            (identity.is("", "Namespace") || !self.own.contains(identity)) && !record::is_managed(node)
        };
        let objects: BTreeMap<_, _> = objects.filter(is_wanted).collect();
        let trimmed = |node: &Node| {
            let mut node = record::without_bookkeeping(node, &[]);
            node.make_map().remove("status");
            node
        };
        objects.into_values().map(trimmed).collect()
    }
}
