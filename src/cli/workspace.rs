//! What the commands that render share: their flags, and opening the project and its output.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, ValueEnum};

use super::enclosing;
use super::limits::{FetchLimitFlags, LimitFlags};
use super::params::ParamParser;
use super::progress;
use super::terminal::Terminal;
#[cfg(feature = "cluster")]
use crate::cluster::snapshot::render_live;
use crate::diagnostic::{Checked, Code, Diagnostic, Origin};
use crate::fetch::Fetcher;
use crate::host::Host;
use crate::limits::Limits;
use crate::output::Tree;
use crate::progress::Progress;
use crate::project::{Overrides, Project};
use crate::render::{Job, Options, Rendering, Selection, Shard};
use crate::source::{Directory, Source};
use crate::system;
use crate::units::Baseline;

/// The flags of every command that evaluates a project.
#[derive(Args)]
pub(super) struct ProjectFlags {
    /// Only this environment; may be repeated
    #[arg(long = "env", value_name = "NAME")]
    environments: Vec<String>,
    /// Set a parameter, over those of the project; may be repeated
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = ParamParser)]
    params: Vec<(String, String)>,
    /// Neither read nor write the cache
    #[arg(long)]
    no_cache: bool,
    /// Download nothing: take charts and repositories only from the project and the cache
    #[arg(long)]
    pub offline: bool,
    /// The project directory [default: .]
    #[arg(value_name = "DIR")]
    pub directory: Option<PathBuf>,
    #[command(flatten)]
    pub limits: LimitFlags,
    /// Time for one helm call
    #[arg(long, value_name = "SECONDS", help_heading = "Limits", default_value_t = Limits::DEFAULT.helm_time.as_secs() as u32)]
    helm_timeout: u32,
    #[command(flatten)]
    fetch: FetchLimitFlags,
}

#[derive(Args)]
pub(super) struct RenderFlags {
    /// Only this bundle, by name or path; may be repeated
    #[arg(long = "bundle", value_name = "NAME")]
    bundles: Vec<String>,
    /// Only every Nth unit, starting with the Ith
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// What becomes of values from Secrets that are not in a bundle
    #[arg(long, value_name = "MODE", default_value = "defer")]
    secrets: Secrets,
    /// Read facts from each environment's cluster, not from its snapshot
    #[arg(long)]
    live: bool,
    /// With `deny`, a warning that parbake.yaml does not allow fails the run
    #[arg(long, value_name = "MODE", default_value = "warn", value_parser = ["warn", "deny"])]
    warnings: String,
    /// Accept a unit or project that is left with no resources
    #[arg(long)]
    allow_empty: bool,
    /// Accept any change to this Helm release, not only to its extendable keys; may be repeated
    #[arg(long, value_name = "NAME")]
    recreate: Vec<String>,
    /// Write each resource's status and all diagnostics as JSON, even on failure
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    #[command(flatten)]
    pub project: ProjectFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Secrets {
    /// They stay in the cluster, where the controller fills them in
    Defer,
    /// They are written to the output, where they can be read
    Inline,
}

impl ProjectFlags {
    pub fn directory(&self) -> &Path {
        self.directory.as_deref().unwrap_or(Path::new("."))
    }

    /// It is shown beside the project's warnings, and `--warnings deny` does not fail on it.
    pub fn directory_warning(&self) -> Option<Diagnostic> {
        self.directory.is_none().then(enclosing::warning).flatten()
    }

    pub fn overrides(&self) -> Overrides {
        Overrides { params: self.params.clone(), ..Overrides::default() }
    }

    pub fn options(&self) -> Options {
        Options {
            selection: Selection { environments: self.environments.clone(), ..Selection::default() },
            limits: Limits {
                helm_time: Duration::from_secs(self.helm_timeout.into()),
                ..self.fetch.over(self.limits.limits())
            },
            ..Options::default()
        }
    }

    pub fn host(&self) -> Host {
        system::host(system::user_cache_directory().filter(|_| !self.no_cache))
    }

    /// One serves all renders of a command. It also remembers failures, so `--watch` takes a new one each time.
    pub fn fetcher(&self) -> Fetcher {
        let limits = self.options().limits;
        let network = (!self.offline).then(|| system::network(limits, Vec::new()));
        Fetcher::new(network, self.host(), limits, Some(self.directory()))
    }
}

impl RenderFlags {
    pub fn overrides(&self) -> Overrides {
        Overrides { allow_empty: self.allow_empty, ..self.project.overrides() }
    }

    /// A path of the project as the user would type it from where they are.
    pub fn beside_project(&self, inside: &str) -> PathBuf {
        let path = self.project.directory().join(inside);
        path.strip_prefix(".").unwrap_or(&path).to_owned()
    }

    /// The command that brings this project's output up to date.
    pub fn render_command(&self) -> String {
        format!("parbake render {}", self.beside_project("").display()).trim_end_matches([' ', '/']).to_owned()
    }

    pub fn render(
        &self,
        project: &Project,
        source: &dyn Source,
        baseline: Option<&Baseline>,
        options: &Options,
        fetcher: &Fetcher,
        terminal: &Terminal,
    ) -> Rendering {
        let progress = Progress::default();
        let job = Job { project, source, baseline, options, host: &self.project.host(), fetcher, progress: &progress };
        progress::shown_during(&progress, fetcher.progress(), terminal, || match self.live {
            true => render_live(job).unwrap_or_else(Rendering::failed),
            false => job.run(),
        })
    }

    pub fn options(&self) -> Options {
        let options = self.project.options();
        Options {
            selection: Selection { bundles: self.bundles.clone(), shard: self.shard, ..options.selection },
            inline_secrets: self.secrets == Secrets::Inline,
            allow_empty: self.allow_empty,
            denies_warnings: self.warnings == "deny",
            recreate: self.recreate.clone(),
            ..options
        }
    }
}

#[cfg(not(feature = "cluster"))]
fn render_live(_: Job) -> Checked<Rendering> {
    Err(lacks_cluster_feature("--live").into())
}

#[cfg(not(feature = "cluster"))]
pub(super) fn lacks_cluster_feature(what: &str) -> Diagnostic {
    Diagnostic::error(
        Code::NoCluster,
        Origin::NONE,
        format!("`{what}` needs the `cluster` feature, which this build lacks"),
    )
    .with_hint("use a release binary, or build with `--features cluster`")
}

/// A project on disk, and the directory that its output goes to.
pub(super) struct Workspace<'a> {
    pub directory: &'a Directory,
    pub project: Project,
    pub output: Directory,
    pub fetcher: Fetcher,
    output_name: String,
    flags: &'a RenderFlags,
}

impl<'a> Workspace<'a> {
    pub fn open(directory: &'a Directory, flags: &'a RenderFlags, out: Option<&Path>) -> Checked<Self> {
        let out_path = out.map(resolved);
        let inside = out_path.as_deref().and_then(|out| out.strip_prefix(directory.root()).ok()?.to_str());
        let output = inside.filter(|inside| !inside.is_empty()).map(str::to_owned);
        let project = Project::load(directory, &Overrides { output, ..flags.overrides() })?;
        let output_name = out
            .map_or_else(|| project.output.clone(), |out| out.display().to_string().trim_end_matches('/').to_owned());
        // The repository may come from a stranger; only the user's own `--out` may lead through a symlink.
        if let (None, Err(error)) = (out, directory.output(directory.root()).kind(&project.output)) {
            let problem = Diagnostic::error(
                Code::UnusableOutput,
                Origin::of_file(&output_name),
                format!("cannot use `{output_name}`: {error}"),
            );
            return Err(problem.with_hint("make it a real directory, or name the place with `--out`").into());
        }
        let output = directory.output(&out_path.unwrap_or_else(|| directory.root().join(&project.output)));
        // Output that the checkout leaves out would pass for output that was never written.
        let chosen = &flags.project.environments;
        let output = output.requiring(if chosen.is_empty() { vec![String::new()] } else { chosen.clone() });
        Ok(Self { directory, project, output, fetcher: flags.project.fetcher(), output_name, flags })
    }

    pub fn tree(&self) -> Tree<'_> {
        Tree { source: &self.output, name: &self.output_name }
    }

    pub fn render(&self, baseline: Option<&Baseline>, options: &Options, terminal: &Terminal) -> Rendering {
        self.flags.render(&self.project, self.directory, baseline, options, &self.fetcher, terminal)
    }
}

/// An absolute path without symlinks, though its last components may not exist yet.
fn resolved(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let existing = absolute
        .ancestors()
        .find_map(|ancestor| Some((ancestor.canonicalize().ok()?, absolute.strip_prefix(ancestor).ok()?)));
    existing.map_or_else(|| absolute.clone(), |(real, rest)| real.iter().chain(rest).collect())
}
