//! The library's one operation: a project directory in, manifests out.

use std::fmt;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use crate::diagnostic::{Checked, Diagnostic, Severity};
use crate::fetch::{Fetcher, Login};
use crate::limits::Limits;
use crate::progress::Progress;
use crate::project::{Overrides, Project};
use crate::render::{Job, Options, Rendering};
use crate::source::Directory;
use crate::system;
use crate::threads::Threads;

/// A render of one project, in memory. Like `parbake render --stdout`, it neither reads nor writes the output directory.
#[derive(Clone, Debug)]
pub struct Render {
    directory: PathBuf,
    options: Options,
    overrides: Overrides,
    threads: Option<NonZeroUsize>,
    cache: Option<PathBuf>,
    is_offline: bool,
    logins: Vec<(String, Login)>,
}

/// The manifests of a complete render.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rendered {
    /// By environment, then bundle.
    pub manifests: Vec<Manifest>,
    /// Problems that did not stop it.
    pub warnings: Vec<Diagnostic>,
}

/// One file of the output.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Manifest {
    /// `<environment>/<bundle>/<file>`.
    pub path: String,
    /// Its content.
    pub yaml: String,
}

/// Why a render gave no manifests.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Failure {
    /// Every problem that the run found, warnings included.
    pub diagnostics: Vec<Diagnostic>,
}

impl Render {
    /// Renders all of the project in `directory`.
    pub fn new(directory: impl Into<PathBuf>) -> Self {
        Self {
            directory: directory.into(),
            options: Options::default(),
            overrides: Overrides::default(),
            threads: None,
            cache: None,
            is_offline: false,
            logins: Vec::new(),
        }
    }

    /// Limits the render to this environment, and any others named so.
    #[must_use]
    pub fn environment(mut self, name: impl Into<String>) -> Self {
        self.options.selection.environments.push(name.into());
        self
    }

    /// Limits the render to this bundle, and any others named so.
    #[must_use]
    pub fn bundle(mut self, name: impl Into<String>) -> Self {
        self.options.selection.bundles.push(name.into());
        self
    }

    /// Sets a parameter, over those of the project.
    #[must_use]
    pub fn param(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.overrides.params.push((name.into(), value.into()));
        self
    }

    /// Sets the bounds on this render. They are those of the command line by default.
    #[must_use]
    pub fn limits(mut self, limits: Limits) -> Self {
        self.options.limits = limits;
        self
    }

    /// Sets how many threads it starts. The default is one for each core.
    #[must_use]
    pub fn threads(mut self, count: NonZeroUsize) -> Self {
        self.threads = Some(count);
        self
    }

    /// Keeps downloads and the output of charts in this directory, and deletes the oldest beyond about 512 MiB of each.
    /// By default nothing is kept between renders.
    #[must_use]
    pub fn cache(mut self, directory: impl Into<PathBuf>) -> Self {
        self.cache = Some(directory.into());
        self
    }

    /// Opens no connection. What is neither in the project nor pinned and in the [cache](Self::cache) is an error.
    #[must_use]
    pub fn offline(mut self) -> Self {
        self.is_offline = true;
        self
    }

    /// Gives the login for a chart repository (`https://charts.example/team`) or for a whole registry
    /// (`oci://registry.example`). It comes before those that helm and Docker have stored for this user.
    #[must_use]
    pub fn login(mut self, address: impl Into<String>, user: impl Into<String>, password: impl Into<String>) -> Self {
        self.logins.push((address.into(), Login::Password { user: user.into(), password: password.into() }));
        self
    }

    /// Runs the render on threads of its own.
    ///
    /// # Errors
    ///
    /// If any resource is invalid or waits for a value. There is never a partial result.
    pub fn run(&self) -> Result<Rendered, Failure> {
        let mut rendering = self.rendering().unwrap_or_else(Rendering::failed);
        if rendering.worst_severity().is_some() {
            return Err(Failure { diagnostics: rendering.diagnostics });
        }
        let left_out = rendering.leave_out_review_units();
        rendering.warn(Vec::from_iter(left_out.map(|warning| warning.with_hint("`parbake render` writes them"))));
        let manifests = rendering.units.into_iter().flat_map(|unit| {
            unit.files
                .into_iter()
                .map(move |file| Manifest { path: format!("{}/{}", unit.id, file.name), yaml: file.text })
        });
        Ok(Rendered { manifests: manifests.collect(), warnings: rendering.diagnostics })
    }

    fn rendering(&self) -> Checked<Rendering> {
        Threads::new(self.threads.map(NonZeroUsize::get), self.options.limits)?.run(|| {
            let source = Directory::open(&self.directory)?;
            let project = Project::load(&source, &self.overrides)?;
            let (host, limits) = (system::host(self.cache.clone()), self.options.limits);
            let network = (!self.is_offline).then(|| system::network(limits, self.logins.clone()));
            let mut rendering = Job {
                project: &project,
                source: &source,
                baseline: None,
                options: &self.options,
                host: &host,
                fetcher: &Fetcher::new(network, host.clone(), limits, Some(&self.directory)),
                progress: &Progress::default(),
            }
            .run();
            if rendering.worst_severity().is_none() {
                rendering.diagnostics.extend(rendering.pins.missing_from(&source)?);
            }
            Ok(rendering)
        })
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let causes = self.diagnostics.iter().filter(|problem| problem.severity() > Severity::Warning);
        f.write_str(&causes.map(ToString::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for Failure {}
