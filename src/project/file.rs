//! The format of `parbake.yaml`.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::yaml::{Located, Node, Text};

pub(super) type Paths = Vec<Located<String>>;

/// A parbake project: its bundles, its environments, and where the output goes.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ProjectFile {
    pub api_version: Located<String>,
    pub kind: Located<String>,
    /// Free for the user; tools that read Kubernetes objects expect it.
    #[serde(rename = "metadata")]
    pub _metadata: Option<Node>,
    /// Bundle directories, as paths or globs from the project root. They may hold `{env}`.
    #[schemars(with = "Option<Vec<BundleEntrySchema>>")]
    pub bundles: Option<Vec<Node>>,
    /// The directory that `render` writes. The default is `rendered`.
    pub output: Option<Located<String>>,
    pub unresolved: Option<Unresolved>,
    pub defer_to: Option<DeferTo>,
    pub validate: Option<Strictness>,
    /// Directories of JSON Schemas for custom kinds, each in `<group>/<kind>_<version>.json`.
    pub schemas: Option<Paths>,
    /// Where addresses really are. The longest prefix of whole segments wins.
    #[serde(default)]
    pub sources: Vec<SourceFile>,
    /// The branch of this repository that means the files being rendered. The default is `main` or `master`.
    pub source_branch: Option<Text>,
    /// What an environment has for each field that it does not set.
    #[serde(default)]
    pub defaults: EnvironmentFile,
    /// The clusters to render for. Without it there is one, `default`.
    pub environments: Option<Located<Vec<Located<EnvironmentFile>>>>,
}

/// An entry of `bundles` that says more than a path.
#[derive(Default, Deserialize, JsonSchema)]
pub(crate) struct BundleEntry {
    pub path: Located<String>,
    /// The name of its output directory. The default comes from the path.
    pub name: Option<Located<Text>>,
    /// For its namespaced objects that have none.
    pub namespace: Option<Located<Text>>,
    /// kustomize Components for its objects, before those of the environment.
    pub components: Option<Paths>,
}

#[derive(JsonSchema)]
#[schemars(untagged, inline)]
#[expect(dead_code, reason = "it only describes the two forms")]
enum BundleEntrySchema {
    Path(String),
    Entry(BundleEntry),
}

/// Which warnings are accepted, and what the others do.
#[derive(Clone, Default, Deserialize, JsonSchema)]
pub(crate) struct WarningsFile {
    /// Each a code, or a code and the bundle in which it is accepted.
    #[serde(default)]
    #[schemars(with = "Vec<AllowedSchema>")]
    pub allow: Vec<Node>,
    /// Whether any other warning fails the run.
    #[serde(default)]
    pub deny: bool,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct AllowedFile {
    pub code: Located<String>,
    pub bundle: Option<Located<Text>>,
}

#[derive(JsonSchema)]
#[schemars(untagged, inline)]
#[expect(dead_code, reason = "it only describes the two forms")]
enum AllowedSchema {
    Code(String),
    InBundle(AllowedFile),
}

/// An address, and either `path` or `mirror`.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct SourceFile {
    /// It covers all that is below it. Its scheme, its user and `.git` do not count.
    pub url: Located<String>,
    /// A directory of the project. With `.`, the address is this repository.
    pub path: Option<Located<String>>,
    /// Another address to fetch from.
    pub mirror: Option<Located<String>>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct EnvironmentFile {
    /// Also the name of its directory in the output.
    pub name: Option<Located<Text>>,
    /// The project's bundles that are rendered here, by path, glob or name. The default is all.
    pub bundles: Option<Paths>,
    /// The path that `flux bootstrap` was given. The environment is then all that Flux would apply from it.
    pub flux: Option<Located<String>>,
    /// A file or directory with the root Applications. The environment is then all that Argo CD would apply from them.
    pub argocd: Option<Located<String>>,
    pub deploy: Option<Located<DeployFile>>,
    /// Files and directories of resources that selectors may read, and that are never rendered.
    pub resources: Option<Paths>,
    /// Files of plain data values, lowest first. A path with `{env}` or `{bundle}` may be absent.
    pub values: Option<Paths>,
    /// kustomize Components, applied in order to the objects of every bundle, chart output included.
    pub components: Option<Paths>,
    /// Directories that every bundle's templates see as `_ytt_lib/<directory name>`.
    pub libraries: Option<Paths>,
    pub warnings: Option<WarningsFile>,
    /// The input of each VCF bundle's transpiler.
    pub inventory: Option<Located<String>>,
    /// Values that templates load from `@parbake:context`. `--param` wins.
    pub params: Option<Node>,
    /// The kubeconfig context of this environment's cluster.
    pub context: Option<Text>,
    /// The Kubernetes version of this environment's cluster, such as "1.34".
    pub kube_version: Option<Located<Text>>,
    pub helm: Option<HelmEngine>,
    pub unresolved: Option<Unresolved>,
    pub defer_to: Option<DeferTo>,
    pub validate: Option<Strictness>,
    /// Directories of JSON Schemas for custom kinds, each in `<group>/<kind>_<version>.json`.
    pub schemas: Option<Paths>,
}

/// Writes the objects that make Argo CD or Flux deploy the output.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct DeployFile {
    pub with: Tool,
    /// The address from which the tool reads the output.
    pub repository: Located<String>,
    /// The branch that has the output. The default is `rendered/{env}`.
    pub branch: Option<Located<Text>>,
    /// The environment's directory on that branch. The default is where `commit` or `render` puts it.
    pub path: Option<Located<String>>,
    /// Merged into each bundle's Application or Kustomization. Its text may hold `{env}` and `{bundle}`.
    pub template: Option<Node>,
    /// Merged into Flux's GitRepository. Its text may hold `{env}`.
    pub source_template: Option<Node>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Tool {
    Argocd,
    Flux,
}

impl Tool {
    pub fn name(self) -> &'static str {
        match self {
            Self::Argocd => "Argo CD",
            Self::Flux => "Flux",
        }
    }
}

/// What becomes of a selector that finds no value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Unresolved {
    /// Its resource is Busy.
    #[default]
    Fail,
    /// Its resource is finished in the cluster.
    Defer,
}

/// Which controller finishes a deferred VCF resource.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum DeferTo {
    #[default]
    Parbake,
    Vcf,
}

/// What renders charts: the built-in engine, as Helm 3 or 4 does, or the `helm` on PATH.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(try_from = "Text")]
#[schemars(extend("enum" = [3, 4, "3", "4", "binary"]))]
pub(crate) enum HelmEngine {
    Three,
    Four,
    Binary,
}

impl TryFrom<Text> for HelmEngine {
    type Error = &'static str;

    fn try_from(text: Text) -> Result<Self, Self::Error> {
        match text.0.as_str() {
            "3" => Ok(Self::Three),
            "4" => Ok(Self::Four),
            "binary" => Ok(Self::Binary),
            _ => Err("expected `3`, `4` or `binary`"),
        }
    }
}

/// Whether manifests are checked against schemas. With `strict`, a kind that has no schema is an error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "Text")]
#[schemars(extend("enum" = ["on", "strict", "off", true, false]))]
pub(crate) enum Strictness {
    #[default]
    On,
    Strict,
    Off,
}

/// Through text, because YAML reads a bare `on` or `off` as a boolean.
impl TryFrom<Text> for Strictness {
    type Error = &'static str;

    fn try_from(text: Text) -> Result<Self, Self::Error> {
        match text.0.as_str() {
            "on" | "true" => Ok(Self::On),
            "strict" => Ok(Self::Strict),
            "off" | "false" => Ok(Self::Off),
            _ => Err("expected `on`, `strict` or `off`"),
        }
    }
}
