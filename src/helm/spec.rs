//! The formats of HelmRender and OverridePolicy.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::yaml::{Located, Node, Text};

/// One release of a chart. `metadata` names the release and its namespace.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct HelmRenderSpec {
    pub chart: Located<ChartSource>,
    /// Files of values from the project root, lowest first. A path with `{env}` or `{bundle}` may be absent.
    #[serde(default)]
    pub values_files: Vec<Located<String>>,
    /// A map of values.
    pub values: Option<Node>,
    /// Values by dotted path.
    pub overrides: Option<Node>,
    /// Values by dotted path: a literal, or one of `param`, `git`, `selector` and `generate`.
    pub runtime: Option<Node>,
    pub output: Option<OutputKind>,
    pub hooks: Option<Hooks>,
    pub unstable: Option<Unstable>,
    /// Whether the chart's `lookup` reads the environment's facts.
    #[serde(default)]
    pub lookup: bool,
    /// Any text. A new one acts once as `--recreate` for this release.
    pub recreate: Option<Text>,
}

/// Either `path`; or `repository`, `name` and `version`; or `repository` and `path`, for a chart in Git or an OCI artifact.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct ChartSource {
    /// A chart directory or .tgz, from the root of the project, or of `repository`.
    pub path: Option<Located<String>>,
    /// An https://, http:// or oci:// address, or that of a Git repository.
    pub repository: Option<String>,
    pub name: Option<String>,
    /// A version or a range. With `path`, a tag, branch, commit, digest or range.
    pub version: Option<Text>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum OutputKind {
    /// The chart's objects.
    #[default]
    Manifests,
    /// A ConfigMap or Secret with the final values.
    Values,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Hooks {
    /// Only install and upgrade hooks are kept.
    #[default]
    Install,
    All,
    None,
    /// What Flux and Argo CD run.
    #[serde(skip)]
    AllButTests,
}

/// What becomes of a chart that renders differently each time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Unstable {
    #[default]
    Fail,
    /// Those fields keep the values that they have in the output.
    Keep,
    /// Random text is made once, in the cluster.
    Generate,
}

/// Rules for the values of every release of some charts.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct OverridePolicySpec {
    /// Chart names or globs. A chart is bound also as a subchart.
    pub charts: Located<Vec<Located<String>>>,
    /// The platform's own values, above the chart's defaults.
    pub values: Option<Node>,
    /// Values that no release can change, by dotted path: a literal, or one of `param`, `git`, `selector` and `generate`.
    pub runtime: Option<Node>,
    /// Keys that must be set under the release's `runtime`, or the policy's.
    #[serde(default)]
    pub required: Vec<Located<String>>,
    /// Starlark expressions by dotted path, evaluated in order. One may be written `lambda values: f"..."`.
    pub computed: Option<Node>,
    /// Keys that no release may change; `*` stands for any one key.
    #[serde(default)]
    pub non_overridable: Vec<Located<String>>,
    /// The only keys that may change once a release is in the output.
    pub extendable: Option<Vec<Located<String>>>,
    pub on_blocked: Option<OnBlocked>,
    /// Whether an Overlay with `scope: resource` may transform the chart's output.
    pub allow_output_overlays: Option<bool>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum OnBlocked {
    #[default]
    Warn,
    Fail,
}
