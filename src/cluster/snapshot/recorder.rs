//! Gathers the facts of one environment, and asks its cluster for nothing twice.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;
use smol_str::SmolStr;

use super::admission::Admission;
use super::api::{self, Api};
use super::needs::{Needs, Query};
use super::record::{self, Objects, SecretValues};
use super::schemas;
use crate::diagnostic::{Checked, Code, Diagnostic, Origin};
use crate::evaluate::Traces;
use crate::project::{Environment, Project};
use crate::resource::Kind;
use crate::yaml::Node;

pub(super) struct Recorder<'a> {
    project: &'a Project,
    pub environment: &'a Environment,
    secrets: SecretValues,
    /// Of all rounds so far. Nothing is ever removed, so the rounds end once a render adds no need.
    needs: Needs,
    has_new_needs: bool,
    /// `None` until a render needs this environment.
    api: Option<Api>,
    objects: BTreeMap<Query, Vec<Node>>,
    /// OpenAPI documents by API version.
    documents: BTreeMap<SmolStr, Option<Json>>,
    admission: Admission,
}

impl<'a> Recorder<'a> {
    pub fn new(project: &'a Project, environment: &'a Environment, secrets: SecretValues) -> Self {
        let (needs, objects, documents, admission) = Default::default();
        Self { project, environment, secrets, needs, has_new_needs: false, api: None, objects, documents, admission }
    }

    /// Takes on the first of `stages` that has anything new. The cluster's version and kinds are always wanted.
    pub fn want(&mut self, stages: impl IntoIterator<Item = Needs>) {
        self.has_new_needs |= self.api.is_none() || stages.into_iter().any(|needs| self.needs.merge(needs));
    }

    pub fn want_admission(&mut self, traces: &Traces) {
        self.has_new_needs |= self.admission.want(traces);
    }

    pub fn is_settled(&self) -> bool {
        !self.has_new_needs
    }

    pub async fn fetch(&mut self) -> Checked<()> {
        if std::mem::take(&mut self.has_new_needs) {
            let fetched = self.fetch_missing().await;
            fetched.map_err(|problems| problems.into_iter().map(|problem| self.placed(problem)).collect::<Vec<_>>())?;
        }
        Ok(())
    }

    async fn fetch_missing(&mut self) -> Checked<()> {
        let api = match self.api.take() {
            Some(api) => api,
            None => Api::open(self.context()?).await?,
        };
        let api = &*self.api.insert(api);

        let queries = self.needs.objects.iter().filter(|(query, _)| !self.objects.contains_key(query));
        let answers = api::all(queries.clone().map(|(query, fields)| api.objects(query, fields.origin))).await?;
        let queries: Vec<_> = queries.map(|(query, _)| query.clone()).collect();
        for (query, mut objects) in queries.into_iter().zip(answers) {
            objects.iter_mut().for_each(|object| record::withhold_secrets(object, self.secrets));
            self.objects.insert(query, objects);
        }

        let versions = rendered_kinds(api, &self.needs).map(|kind| kind.api_version.clone());
        let versions: BTreeSet<_> = versions.filter(|version| !self.documents.contains_key(version)).collect();
        let documents = api::all(versions.iter().map(|version| api.openapi(version))).await?;
        self.documents.extend(versions.into_iter().zip(documents));
        self.admission.fetch(api).await
    }

    /// Among several environments, the current context could be any one's cluster.
    fn context(&self) -> Result<Option<&str>, Diagnostic> {
        match self.environment.context.as_deref() {
            None if self.project.environments.len() > 1 => {
                let message = "the environment names no `context`, and the project has more than one environment";
                Err(Diagnostic::error(Code::NoContext, self.project.origin, message)
                    .with_hint("set its `context` in parbake.yaml; `kubectl config get-contexts` lists them"))
            }
            context => Ok(context),
        }
    }

    fn placed(&self, problem: Diagnostic) -> Diagnostic {
        let context = self.environment.context.as_ref().map(|context| format!(", context `{context}`"));
        problem
            .with_note(Origin::NONE, format!("in environment {}{}", self.environment.name, context.unwrap_or_default()))
    }

    /// The snapshot of all that was fetched.
    pub fn text(&self) -> Option<String> {
        let api = self.api.as_ref()?;
        let mut objects = Objects::default();
        for (query, fields) in &self.needs.objects {
            for object in self.objects.get(query).into_iter().flatten() {
                objects.add(object, query, fields);
            }
        }
        let mut found = BTreeMap::new();
        for kind in rendered_kinds(api, &self.needs) {
            if let Some(Some(document)) = self.documents.get(&kind.api_version) {
                schemas::collect(document, kind, &mut found);
            }
        }
        let admission = self.admission.recorded();
        Some(objects.to_text(&record::cluster_facts(&api.version, &api.kinds, &found, admission)))
    }

    /// One for each of the project's objects that could not be looked up, and for each policy or param that was denied.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let Some(api) = &self.api else { return Vec::new() };
        let is_unplaced = |query| api.kinds_for(query).iter().any(|kind| api::lacks_namespace(query, kind));
        let unplaced = self.needs.objects.iter().filter(|(query, _)| is_unplaced(query)).map(|(query, fields)| {
            let name = query.name.as_deref().unwrap_or_default();
            let message = format!("{} {name} has no namespace, so it cannot be looked up in the cluster", query.kind);
            Diagnostic::warning(Code::NoNamespace, fields.origin, message).with_hint("give it its `metadata.namespace`")
        });
        let denied = self.admission.warnings.iter().cloned();
        unplaced.chain(denied).map(|warning| self.placed(warning)).collect()
    }
}

fn rendered_kinds<'k>(api: &'k Api, needs: &'k Needs) -> impl Iterator<Item = &'k Kind> {
    api.kinds.iter().filter(|kind| needs.types.contains(&(kind.api_version.clone(), kind.kind.clone())))
}
