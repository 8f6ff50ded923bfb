//! The first phase of an environment: finishes each HelmRender, whose objects then join the catalog.

mod release;
mod soundness;
mod variant;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use self::release::Release;
use super::catalog::{Catalog, Found};
use super::evaluate::{Evaluation, Outcome, State};
use super::plan::{Lookup, Step};
use super::{Job, Options};
use crate::activity;
use crate::diagnostic::{Diagnostic, Origin};
use crate::helm::{AuditEntry, Cache, Charts, Cluster, Expressions, Helm, Pin, Policy};
use crate::memo::Memo;
use crate::resource::{ClusterFacts, Kinds, Resource};
use crate::validate::ValuesSchema;
use crate::yaml::{self, Node};

/// Stands in for an environment's `kubeVersion`: helm's own default differs between its versions.
const DEFAULT_KUBE_VERSION: &str = "1.34.0";

/// What the releases of all environments share.
pub(super) struct Tools {
    helm: Helm,
    charts: Charts,
    expressions: Expressions,
    /// By the address of the schema, which lives as long as `charts`.
    schemas: Memo<usize, Result<Arc<ValuesSchema>, Diagnostic>>,
    commits: Memo<String, Result<String, String>>,
}

impl Tools {
    pub fn new(options: &Options) -> Self {
        let cache = Cache::new(Cache::user_directory().filter(|_| !options.no_cache));
        let helm = Helm::new(cache, options.helm_timeout);
        Self {
            helm,
            charts: Charts::default(),
            expressions: Expressions::default(),
            schemas: Memo::default(),
            commits: Memo::default(),
        }
    }

    /// One that cannot be read gives no schema, here or in a whole render.
    pub fn chart_may_define_kinds(&self, job: Job, release: &Resource) -> bool {
        let source = release.node.at(&["spec", "chart"]).and_then(|source| yaml::from_node(source).ok());
        source.is_some_and(|source| {
            self.charts.get(&source, job.source, &self.helm).is_ok_and(|chart| chart.mentions_crd)
        })
    }
}

/// What a release leaves behind, other than objects.
#[derive(Default)]
pub(super) struct ReleaseNotes {
    pub audit: Vec<AuditEntry>,
    pub pin: Option<Pin>,
    /// Its final values, if the render keeps traces.
    pub values: Node,
    /// Its own layers, if a policy binds it.
    pub fingerprint: Option<Vec<String>>,
    /// The label of the Overlay that it took.
    pub overlay: Option<String>,
}

/// The objects of each release that rendered, by the number of its HelmRender.
pub(super) type Outputs = Vec<(usize, Vec<Resource>)>;

pub(super) struct Finished {
    pub outcomes: Vec<(usize, Outcome)>,
    pub outputs: Outputs,
    /// Whether an object got a namespace only because no CRD said that its kind has none.
    pub guessed_a_scope: bool,
}

/// Turns evaluated HelmRenders and policies into their final outcomes. `names` are the bundles' names.
pub(super) fn finish(
    evaluation: &Evaluation,
    tools: &Tools,
    releases: &[usize],
    policies: &[usize],
    names: &[&str],
) -> Finished {
    let (mut outcomes, mut parsed): (Vec<_>, Vec<_>) = (Vec::new(), Vec::new());
    for &number in policies {
        let (outcome, policy) = read_policy(evaluation.outcome(number), evaluation.catalog.resource(number));
        parsed.extend(policy.map(|policy| (number, policy)));
        outcomes.push((number, outcome));
    }
    parsed.sort_by(|a, b| a.1.name.cmp(&b.1.name));
    let all_policies: Vec<_> = parsed.iter().map(|(_, policy)| policy).collect();
    let obstacle = obstacle(evaluation, &outcomes);
    let cluster = OnceLock::new();

    let finish_one = |&number: &usize| {
        let bundle = evaluation.catalog.objects[number].bundle.map_or("", |bundle| names[bundle]);
        let release = Release {
            evaluation,
            tools,
            number,
            bundle,
            resource: evaluation.catalog.resource(number),
            policies: &all_policies,
            cluster: &cluster,
        };
        let finish =
            || activity::in_step(release.resource.origin(), Duration::MAX, || release.finish(obstacle.as_ref()));
        let finished = evaluation.patience.attempt(finish, |finished| &finished.outcome.diagnostics);
        (number, finished.unwrap_or_else(|loss| release::Finished::early(Outcome::failed(loss.into(), ""))))
    };
    let (mut outputs, mut charts) = (Outputs::new(), Some(FxHashSet::default()));
    for (number, finished) in releases.par_iter().with_max_len(1).map(finish_one).collect::<Vec<_>>() {
        charts = charts.zip(finished.chart).map(|(mut charts, name)| {
            charts.insert(name);
            charts
        });
        outputs.push((number, finished.objects));
        outcomes.push((number, finished.outcome));
    }
    let release_count = evaluation
        .catalog
        .objects
        .iter()
        .filter(|object| object.bundle.is_some() && object.resource.is_release())
        .count();
    if let Some(charts) = charts.filter(|_| releases.len() == release_count && release_count > 0) {
        for (number, policy) in parsed.iter().filter(|(_, policy)| !charts.iter().any(|chart| policy.binds(chart))) {
            let owner = outcomes.iter_mut().find(|(other, _)| other == number);
            owner.into_iter().for_each(|(_, outcome)| outcome.diagnostics.push(unused_policy(policy, &charts)));
        }
    }
    let guessed_a_scope = !outputs.is_empty() && set_namespaces(evaluation.catalog, &mut outputs);
    Finished { outcomes, outputs, guessed_a_scope }
}

fn read_policy(evaluated: Option<&Outcome>, resource: &Resource) -> (Outcome, Option<Policy>) {
    let mut diagnostics = evaluated.map(|outcome| outcome.diagnostics.clone()).unwrap_or_default();
    let message = evaluated.map(|outcome| outcome.message.as_str()).unwrap_or_default();
    match evaluated.map(|outcome| &outcome.state) {
        Some(State::Ready(manifest)) => match Policy::parse(manifest) {
            Ok(policy) => return (Outcome::new(State::Consumed(manifest.clone()), message, diagnostics), Some(policy)),
            Err(problems) => diagnostics.extend(problems),
        },
        Some(State::Busy) => return (Outcome::new(State::Busy, message, diagnostics), None),
        Some(State::Deferred(_)) => diagnostics.push(
            Diagnostic::error("invalid-policy", resource.origin(), "a policy cannot hold a runtime-only value")
                .with_hint("list the key under `required`, and select the value under each release's `runtime`"),
        ),
        _ => {}
    }
    (Outcome::failed(diagnostics, message), None)
}

/// Why no release may render: one that went ahead without a policy could break its rules.
enum Obstacle {
    Waiting(String),
    Failed(String),
}

fn obstacle(evaluation: &Evaluation, policies: &[(usize, Outcome)]) -> Option<Obstacle> {
    let first = |is_wanted: fn(&State) -> bool| {
        let found = policies.iter().find(|(_, outcome)| is_wanted(&outcome.state));
        found.map(|(number, _)| &evaluation.catalog.resource(*number).identity)
    };
    match (first(|state| matches!(state, State::Failed)), first(|state| matches!(state, State::Busy))) {
        (Some(policy), _) => Some(Obstacle::Failed(format!("It may be bound by {policy}, which failed"))),
        _ if evaluation.has_gaps => Some(Obstacle::Failed("Its policy may be in a file that failed".to_owned())),
        (None, policy) => policy.map(|policy| Obstacle::Waiting(format!("Waiting for values: {policy} is Busy"))),
    }
}

fn cluster_of(evaluation: &Evaluation) -> Cluster {
    let kinds = evaluation.catalog.kinds();
    let recorded = ClusterFacts::find(evaluation.catalog.all()).ok().and_then(|facts| facts.kube_version);
    let recorded = recorded.as_ref().map(|version| version.0.trim_start_matches('v'));
    let version = evaluation.environment.kube_version.as_deref().or(recorded).unwrap_or(DEFAULT_KUBE_VERSION);
    // Helm 3 drops a vendor's suffix and Helm 4 keeps it; a chart must see the same in both.
    let mut numbers = version.split(['-', '+']).next().unwrap_or_default().split('.').chain(["0"]);
    let kube_version = numbers.by_ref().take(3).collect::<Vec<_>>().join(".");
    let mut api_versions = kinds.api_versions(Some(&kube_version));
    api_versions.extend(evaluation.job.options.api_versions.iter().cloned());
    api_versions.sort_unstable();
    api_versions.dedup();
    Cluster { kube_version, api_versions }
}

fn unused_policy(policy: &Policy, charts: &FxHashSet<String>) -> Diagnostic {
    let mut charts: Vec<_> = charts.iter().collect();
    charts.sort_unstable();
    Diagnostic::warning("unused-policy", policy.origin, format!("the policy `{}` binds no release", policy.name))
        .with_hint(format!(
            "`charts` matches the `name` in Chart.yaml; the charts here are {}",
            crate::diagnostic::listed(charts)
        ))
}

/// Helm leaves that to kubectl. Done last, since one release may bring the CRD of another's objects.
/// Returns whether it met a kind that it does not know.
fn set_namespaces(catalog: &Catalog, outputs: &mut Outputs) -> bool {
    let mut has_guessed = false;
    let kinds = Kinds::new(catalog.all().chain(outputs.iter().flat_map(|(_, objects)| objects)));
    for (release, objects) in outputs {
        let Some(namespace) = &catalog.resource(*release).identity.namespace else { continue };
        for object in objects.iter_mut().filter(|object| object.identity.namespace.is_none()) {
            let kind = kinds.get(&object.identity.group, &object.identity.kind);
            has_guessed |= kind.is_none();
            if kind.is_none_or(|kind| kind.namespaced) {
                object.place_in(Node::new(namespace.clone(), Origin::NONE));
            }
        }
    }
    has_guessed
}

/// Records that a release depends on every policy of its environment, wherever one may be.
pub(super) fn note_policies(step: &mut Step, policies: &[usize]) {
    step.lookups.push(Lookup { found: Found { matches: policies.to_vec(), outward: true }, is_ordered: false });
}
