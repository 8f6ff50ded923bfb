//! `deploy`: where Argo CD or Flux finds one environment's output.

use super::file::{DeployFile, ProjectFile, Tool};
use super::invalid;
use super::path_template::PathTemplate;
use crate::diagnostic::{Diagnostic, Origin};
use crate::source::path;
use crate::yaml::{Located, Node};

/// The unit that holds an Application or a Kustomization for each bundle.
pub(crate) const DEPLOY_UNIT: &str = "_deploy";
pub(crate) const DEFAULT_BRANCH: &str = "rendered/{env}";

pub(crate) struct Deploy {
    pub tool: Tool,
    pub origin: Origin,
    pub repository: Located<String>,
    /// As `commit --branch` takes it.
    pub branch_pattern: String,
    pub branch: String,
    pub is_on_source_branch: bool,
    /// Whether its path holds only if the project is at the top of the repository.
    pub assumes_top: bool,
    /// The directory of the branch that holds the units.
    directory: String,
    environment: String,
    template: Node,
    source_template: Node,
}

impl Deploy {
    pub(super) fn new(own: &Located<DeployFile>, environment: &str, file: &ProjectFile) -> Result<Self, Diagnostic> {
        let branch_pattern = own.branch.as_ref().map_or(DEFAULT_BRANCH, |branch| &branch.0).to_owned();
        let branch = branch_pattern.replace("{env}", environment);
        if branch.is_empty() || branch.contains(|c: char| c.is_whitespace() || "{}~^:?*[\\".contains(c)) {
            let origin = own.branch.as_ref().map_or(own.origin, |branch| branch.origin);
            let hint = "try `rendered/{env}`; `{env}` is the only placeholder";
            return Err(invalid(origin, format!("`{branch}` is not a valid branch name")).with_hint(hint));
        }
        if own.with == Tool::Flux && !own.repository.contains("://") {
            let problem = invalid(own.repository.origin, "Flux takes only an address with a scheme");
            return Err(problem.with_hint("write it as ssh://git@host/path, or with https://").without_excerpt());
        }
        if let Some(unused) = own.source_template.as_ref().filter(|_| own.with == Tool::Argocd) {
            return Err(invalid(unused.origin, "`sourceTemplate` is only for Flux").with_hint("remove it"));
        }
        let is_source_branch =
            file.source_branch.as_ref().map_or(matches!(&*branch, "main" | "master"), |source| source.0 == branch);
        let directory = match &own.path {
            Some(authored) => PathTemplate::new(authored, environment, &["env"])?.path,
            None if is_source_branch => path::join(&super::output_directory(file.output.as_ref())?, environment),
            None if branch_pattern.contains("{env}") => String::new(),
            None => environment.to_owned(),
        };
        Ok(Self {
            tool: own.with,
            origin: own.origin,
            repository: own.repository.clone(),
            assumes_top: is_source_branch && own.path.is_none(),
            is_on_source_branch: is_source_branch,
            branch_pattern,
            branch,
            directory,
            environment: environment.to_owned(),
            template: as_template(own.template.as_ref())?,
            source_template: as_template(own.source_template.as_ref())?,
        })
    }

    /// Where a unit is, from the top of the branch.
    pub fn path(&self, unit: &str) -> String {
        path::join(&self.directory, unit)
    }

    pub fn environment(&self) -> &str {
        &self.environment
    }

    pub fn template_for(&self, bundle: &str) -> Node {
        self.filled(&self.template, bundle)
    }

    pub fn source_template(&self) -> Node {
        self.filled(&self.source_template, "{bundle}")
    }

    fn filled(&self, template: &Node, bundle: &str) -> Node {
        let mut filled = match template.as_str() {
            Some(text) => template.with_value(text.replace("{env}", &self.environment).replace("{bundle}", bundle)),
            None => template.clone(),
        };
        filled.for_each_child(|child| *child = self.filled(child, bundle));
        filled
    }
}

fn as_template(authored: Option<&Node>) -> Result<Node, Diagnostic> {
    let Some(template) = authored.filter(|template| !template.is_null()) else { return Ok(Node::map([])) };
    let is_part = |(key, value): (&str, &Node)| matches!(key, "metadata" | "spec") && value.as_map().is_some();
    match template.as_map().is_some_and(|map| map.iter().all(is_part)) {
        true => Ok(template.clone()),
        false => Err(invalid(template.origin, "a template has only the maps `metadata` and `spec`")
            .with_hint("write it like the object, as in `spec: {interval: 5m}`")),
    }
}
