//! The flags of `kustomize build`.

use std::path::PathBuf;

use clap::{ArgAction, Args, Parser, Subcommand, ValueEnum};

use crate::cli::limits::{FetchLimitFlags, LimitFlags};

/// Builds a kustomization with the built-in engine, as kustomize does.
#[derive(Parser)]
#[command(name = "parbake kustomize", bin_name = "parbake kustomize")]
#[command(after_help = "Example:\n  parbake kustomize build overlays/production")]
pub(super) struct Flags {
    #[command(subcommand)]
    pub command: Command,
    #[arg(long = "stack-trace", global = true, hide = true)]
    _stack_trace: bool,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Print the objects of a kustomization
    #[command(args_override_self = true)]
    Build(Box<Build>),
    /// Print the version of kustomize whose behaviour this has
    Version,
}

#[derive(Args)]
pub(super) struct Build {
    /// The directory that holds kustomization.yaml
    #[arg(value_name = "DIR", default_value = ".")]
    pub directory: String,
    /// Write to this file; or, if it is a directory, a file there for each object
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    /// Whether a kustomization may name files outside its directory
    #[arg(long, value_name = "RULE", default_value = "LoadRestrictionsRootOnly")]
    pub load_restrictor: Restrictor,
    /// The order of a kustomization that has no sortOptions
    #[arg(long, value_name = "ORDER", default_value = "legacy")]
    pub reorder: Reorder,
    /// Render helmCharts, with the built-in engine
    #[arg(long, num_args = 0..=1, require_equals = true, default_value_t = false, default_missing_value = "true")]
    #[arg(action = ArgAction::Set, value_name = "BOOL", hide_possible_values = true, hide_default_value = true)]
    pub enable_helm: bool,
    /// For .Capabilities.APIVersions, unless a chart has its own apiVersions
    #[arg(long, value_name = "API", value_delimiter = ',')]
    pub helm_api_versions: Vec<String>,
    /// For .Capabilities.KubeVersion, unless a chart has its own kubeVersion
    #[arg(long, value_name = "VERSION", default_value = "", hide_default_value = true)]
    pub helm_kube_version: String,
    /// Whose behaviour the chart engine has (not a flag of kustomize's)
    #[arg(long, env = "PARBAKE_HELM", value_name = "MAJOR", default_value = "4", value_parser = ["3", "4"])]
    pub helm: String,
    /// Add the label app.kubernetes.io/managed-by
    #[arg(long)]
    pub enable_managedby_label: bool,
    /// As in kustomize, it also enables helmCharts. Plugins are refused all the same.
    #[arg(long, num_args = 0..=1, require_equals = true, default_value_t = false, default_missing_value = "true")]
    #[arg(action = ArgAction::Set, hide = true)]
    pub enable_alpha_plugins: bool,
    /// These concern the programs that kustomize would run.
    #[arg(long = "enable-exec", aliases = ["as-current-user", "network", "helm-debug"], hide = true)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    _switches: Vec<bool>,
    #[arg(short = 'e', long = "env", aliases = ["helm-command", "mount", "network-name"], hide = true)]
    _without_effect: Vec<String>,
    #[command(flatten)]
    pub limits: LimitFlags,
    #[command(flatten)]
    pub fetch: FetchLimitFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Restrictor {
    #[value(name = "LoadRestrictionsRootOnly", alias = "")]
    RootOnly,
    #[value(name = "LoadRestrictionsNone")]
    None,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Reorder {
    Legacy,
    None,
}
