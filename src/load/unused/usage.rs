//! What units used of the project's inputs.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use crate::diagnostic::{Diagnostic, FileName, Origin};
use crate::kustomize::Attempt;
use crate::resource::Resource;
use crate::source::path;
use crate::yaml::Node;

#[derive(Clone, Default)]
pub(crate) struct Usage {
    /// The bundles that were loaded without an error, by name and path.
    pub bundles: FxHashSet<(String, String)>,
    /// The files that kustomizations read.
    pub kustomize_files: FxHashSet<FileName>,
    /// The patches and images of `components`, which must match in some unit.
    pub component_attempts: FxHashMap<(Origin, String), Attempt>,
    /// The params that a release, policy or template names.
    pub params: BTreeSet<SmolStr>,
    /// Whether a template passes on, or loops over, all params.
    pub uses_all_params: bool,
    /// Each path under a release's `valuesFiles`, with its placeholders, by the bundle that has the release.
    pub chart_values: BTreeMap<(String, String), Origin>,
    /// The local charts that releases name.
    pub charts: BTreeSet<String>,
    /// The directories with a Chart.yaml that the walk of a bundle passed over.
    pub skipped_charts: BTreeSet<String>,
    /// For each values file that several bundles are given: the warnings for the keys that none of them used so far.
    pub shared_values: BTreeMap<String, Vec<Diagnostic>>,
}

impl Usage {
    pub fn add_releases(&mut self, resources: &[Resource], bundle: &str) {
        for release in resources.iter().filter(|resource| resource.is_release() || resource.is_policy()) {
            let field = |name| release.node.at(&["spec", name]).into_iter().flat_map(Node::children);
            field("computed").filter_map(Node::as_str).for_each(|expression| self.add_expression(expression));
            self.params.extend(field("runtime").filter_map(|entry| entry.get("param")?.scalar_text()));
            self.charts.extend(release.node.str_at(&["spec", "chart", "path"]).and_then(path::normalize));
            for file in field("valuesFiles") {
                if let Some(pattern) = file.as_str().and_then(path::normalize) {
                    self.chart_values.insert((bundle.to_owned(), pattern), file.origin);
                }
            }
        }
    }

    fn add_expression(&mut self, expression: &str) {
        for rest in expression.split("params").skip(1) {
            match rest.strip_prefix('.').and_then(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next())
            {
                Some(name) => drop(self.params.insert(name.into())),
                None => self.uses_all_params = true,
            }
        }
    }

    /// Notes which keys of a shared values file one more bundle left unused.
    pub fn add_shared_values(&mut self, file: String, unused: Vec<Diagnostic>) {
        match self.shared_values.get_mut(&file) {
            Some(earlier) => {
                let places: FxHashSet<_> = unused.iter().map(Diagnostic::origin).collect();
                earlier.retain(|warning| places.contains(&warning.origin()));
            }
            None => drop(self.shared_values.insert(file, unused)),
        }
    }

    pub fn add_attempts(&mut self, attempts: impl IntoIterator<Item = Attempt>) {
        for attempt in attempts {
            let has_matched = attempt.has_matched;
            let known = self.component_attempts.entry((attempt.origin, attempt.subject.clone())).or_insert(attempt);
            known.has_matched |= has_matched;
        }
    }

    /// Only a render of all units can tell.
    pub fn unmatched_in_components(&self) -> Vec<Diagnostic> {
        let mut unmatched: Vec<_> = self.component_attempts.values().filter(|attempt| !attempt.has_matched).collect();
        unmatched.sort_by_key(|attempt| (attempt.origin.column, &attempt.subject));
        unmatched.into_iter().map(Attempt::warning).collect()
    }

    pub fn merge(&mut self, other: Self) {
        self.kustomize_files.extend(other.kustomize_files);
        self.add_attempts(other.component_attempts.into_values());
        self.bundles.extend(other.bundles);
        self.params.extend(other.params);
        self.uses_all_params |= other.uses_all_params;
        self.chart_values.extend(other.chart_values);
        self.charts.extend(other.charts);
        self.skipped_charts.extend(other.skipped_charts);
        other.shared_values.into_iter().for_each(|(file, unused)| self.add_shared_values(file, unused));
    }

    /// The paths that `valuesFiles` stand for in these environments.
    pub fn chart_values_files<'a>(
        &'a self,
        environments: impl Iterator<Item = &'a str> + Clone + 'a,
    ) -> impl Iterator<Item = String> + 'a {
        self.chart_values.keys().flat_map(move |(bundle, pattern)| {
            environments.clone().map(move |name| pattern.replace("{env}", name).replace("{bundle}", bundle))
        })
    }
}
