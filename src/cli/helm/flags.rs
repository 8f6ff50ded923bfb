//! The flags of `helm template`.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::cli::limits::LimitFlags;
use crate::helm::engine::Dialect;

/// Renders a chart with the built-in engine, as helm does.
#[derive(Parser)]
#[command(name = "parbake helm", bin_name = "parbake helm", args_override_self = true)]
#[command(after_help = "Example:\n  parbake helm template shop charts/web -n shop --set image.tag=v2")]
pub(super) struct Flags {
    #[command(subcommand)]
    pub command: Command,
    /// The release's namespace
    #[arg(short, long, global = true, env = "HELM_NAMESPACE", default_value = "default")]
    pub namespace: String,
    /// Whose behaviour to have (not a flag of helm's)
    #[arg(long, global = true, env = "PARBAKE_HELM", value_name = "MAJOR", default_value = "4")]
    helm: Major,
}

#[derive(Clone, Copy, ValueEnum)]
enum Major {
    #[value(name = "3")]
    Three,
    #[value(name = "4")]
    Four,
}

impl Flags {
    pub fn dialect(&self) -> Dialect {
        match self.helm {
            Major::Three => Dialect::Helm3,
            Major::Four => Dialect::Helm4,
        }
    }
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Print the manifests of a chart directory or archive
    #[command(args_override_self = true)]
    #[command(after_help = "Example:\n  parbake helm template shop charts/web -n shop --set image.tag=v2")]
    Template(Box<Template>),
    /// Print the version of helm whose behaviour this has
    Version {
        /// Print only the number
        #[arg(long)]
        short: bool,
    },
}

#[derive(Args)]
pub(super) struct Template {
    /// The release's name, which may be left out, and the chart
    #[arg(required = true, num_args = 1, action = clap::ArgAction::Append, value_name = "[NAME] CHART")]
    pub words: Vec<String>,
    /// A template for the release's name
    #[arg(long, value_name = "TEMPLATE")]
    pub name_template: Option<String>,
    /// A values file; `-` is stdin
    #[arg(short = 'f', long, value_name = "FILE", value_delimiter = ',')]
    pub values: Vec<String>,
    /// Set values, as in a.b=1,c={x,y}
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// Set values that stay text
    #[arg(long, value_name = "KEY=TEXT")]
    pub set_string: Vec<String>,
    /// Set values to the contents of files
    #[arg(long, value_name = "KEY=FILE")]
    pub set_file: Vec<String>,
    /// Set values from JSON
    #[arg(long, value_name = "KEY=JSON")]
    pub set_json: Vec<String>,
    /// Set one value to text in which nothing is special
    #[arg(long, value_name = "KEY=TEXT")]
    pub set_literal: Vec<String>,
    /// For .Capabilities.KubeVersion
    #[arg(long, value_name = "VERSION")]
    pub kube_version: Option<String>,
    /// More for .Capabilities.APIVersions
    #[arg(short, long, value_name = "API", value_delimiter = ',')]
    pub api_versions: Vec<String>,
    /// Print only the documents of these templates
    #[arg(short, long, value_name = "PATTERN")]
    pub show_only: Vec<String>,
    /// Write a file for each template below this directory
    #[arg(long, value_name = "DIR")]
    pub output_dir: Option<PathBuf>,
    #[command(flatten)]
    pub switches: Switches,
    /// Tell on stderr where each line came from, and what asked for chance, the clock or the cluster (not a flag of helm's)
    #[arg(long)]
    pub trace: bool,
    /// These change nothing for a local chart, in helm too.
    #[arg(long = "version", aliases = ["description", "kube-context", "kubeconfig", "labels"], hide = true)]
    _without_effect: Vec<String>,
    #[command(flatten)]
    pub limits: LimitFlags,
}

/// Declares flags that, like helm's, may be given as `--flag=false`.
macro_rules! switches {
    ($($(#[$attribute:meta])* $name:ident,)*) => {
        #[derive(Args)]
        pub(super) struct Switches {$(
            $(#[$attribute])*
            #[arg(long, num_args = 0..=1, require_equals = true, default_value_t = false, default_missing_value = "true")]
            #[arg(action = clap::ArgAction::Set, value_name = "BOOL", hide_possible_values = true, hide_default_value = true)]
            pub $name: bool,
        )*}
    };
}

switches! {
    /// Print the files of crds/ too
    include_crds,
    /// Leave out hooks and tests
    no_hooks,
    /// Leave out tests
    skip_tests,
    /// Set .Release.IsUpgrade, and not .Release.IsInstall
    is_upgrade,
    /// Do not check values against values.schema.json
    skip_schema_validation,
    /// Put the release's name into the paths below --output-dir
    release_name,
    /// These change nothing without a cluster, in helm too.
    #[arg(hide = true, aliases = ["create-namespace", "devel", "disable-openapi-validation", "replace", "wait", "atomic", "debug"])]
    skip_crds,
}
