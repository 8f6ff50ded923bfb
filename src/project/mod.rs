//! What `parbake.yaml` says: the bundles, the environments, and where the output goes.

mod bundles;
mod deploy;
#[cfg(feature = "cli")]
pub(crate) mod discover;
mod environment;
mod file;
mod own_files;
mod path_template;
mod sources;
mod warnings;

pub(crate) use bundles::BundleDirectory;
pub(crate) use deploy::{DEFAULT_BRANCH, DEPLOY_UNIT, Deploy};
pub(crate) use environment::{Environment, PARAM_FLAG};
pub(crate) use file::{DeferTo, HelmEngine, ProjectFile, Strictness, Tool, Unresolved};
pub(crate) use own_files::own_files_warning;
pub(crate) use path_template::PathTemplate;
pub(crate) use sources::{SourceEntry, SourceTarget};

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use self::file::EnvironmentFile;
use crate::diagnostic::{Checked, Code, Diagnostic, Origin};
use crate::resource::names::{KUSTOMIZATION_FILES, OWN_API_VERSION};
use crate::source::{EntryKind, Source, Walk, path};
use crate::yaml::{self, Located};

pub(crate) const FILE_NAMES: [&str; 2] = ["parbake.yaml", "parbake.yml"];
pub(crate) const SNAPSHOTS: &str = "snapshots";
/// The file that marks a directory as parbake's output.
pub(crate) const INDEX_FILE: &str = ".parbake-index";
const DEFAULT_OUTPUT: &str = "rendered";

pub(crate) struct Project {
    /// Where the project is declared, for problems with it as a whole.
    pub origin: Origin,
    pub output: String,
    pub bundles: Vec<BundleDirectory>,
    /// What a pattern matches or leads through, but is a chart, facts or output.
    pub passed_over: BTreeSet<String>,
    pub environments: Vec<Environment>,
    pub sources: Vec<SourceEntry>,
    /// The branch of this repository that means the files being rendered. Unset, it is `main` or `master`.
    pub source_branch: Option<String>,
    pub warnings: Vec<Diagnostic>,
    /// Paths that have another job than being part of a bundle.
    reserved: FxHashSet<String>,
    /// What `values` names for any bundle in any environment.
    values_files: FxHashSet<String>,
}

/// What the command line changes about a project.
#[derive(Clone, Debug, Default)]
pub(crate) struct Overrides {
    pub params: Vec<(String, String)>,
    /// Another output directory, if it lies inside the project.
    pub output: Option<String>,
    /// Whether a glob may match no bundle.
    pub allow_empty: bool,
}

impl Project {
    pub fn load(source: &dyn Source, overrides: &Overrides) -> Checked<Self> {
        let (file, origin) = read_file(source)?;
        let mut problems = Vec::new();
        let output = output_directory(file.output.as_ref()).unwrap_or_else(|problem| {
            problems.push(problem);
            DEFAULT_OUTPUT.to_owned()
        });
        let fixed = FILE_NAMES.into_iter().chain([SNAPSHOTS, &output]).map(str::to_owned);
        let reserved = fixed.chain(overrides.output.clone()).collect();
        let sources = file.sources.iter().map(SourceEntry::new);
        let sources = sources.filter_map(|entry| entry.map_err(|problem| problems.push(problem)).ok()).collect();
        let mut project = Self {
            origin,
            output,
            bundles: Vec::new(),
            passed_over: BTreeSet::new(),
            environments: Vec::new(),
            sources,
            source_branch: file.source_branch.as_ref().map(|branch| branch.0.clone()),
            warnings: Vec::new(),
            reserved,
            values_files: FxHashSet::default(),
        };
        project.environments = environment::settle_all(&file, &overrides.params, &mut problems);
        let facts = project.environments.iter().flat_map(Environment::fact_paths);
        project.reserved.extend(facts.map(|template| template.path.clone()));
        let roots = project.environments.iter().filter_map(Environment::root);
        project.reserved.extend(roots.map(|root| root.value.clone()));

        let root = [yaml::Node::new(".", origin)];
        let has_default_bundle = !project.environments.iter().all(Environment::adopts);
        let patterns = file.bundles.as_deref().unwrap_or(if has_default_bundle { &root } else { &[] });
        (project.bundles, project.passed_over) =
            bundles::find(&project, &Walk::new(source), patterns, overrides.allow_empty, &mut problems);
        for bundle in &project.bundles {
            let paths = bundle.components.iter().filter_map(|authored| path::normalize(authored));
            project.reserved.extend(
                paths.flat_map(|path| project.environments.iter().map(move |it| path.replace("{env}", &it.name))),
            );
        }
        environment::choose_bundles(&mut project.environments, &project.bundles, &mut problems);
        project.reserve_bundles_and_values();
        if problems.iter().any(Diagnostic::is_error) {
            return Err(problems);
        }
        project.warnings = problems;
        Ok(project)
    }

    /// For a revision from before the project file: its tool deployed it all the same, but none of the bundles.
    pub fn adopted_part_in(mut self, earlier: &dyn Source) -> Self {
        let is_there = |path: &str| !matches!(earlier.kind(path), Ok(None));
        self.environments.retain(|environment| environment.root().is_some_and(|root| is_there(root)));
        self.bundles.clear();
        for environment in &mut self.environments {
            environment.bundles.clear();
            environment.resources.retain(|facts| is_there(&facts.path));
            environment.validate = Strictness::Off;
            environment.schemas.clear();
            environment.deploy = None;
            environment.components.retain(|component| is_there(&component.path));
        }
        self
    }

    fn reserve_bundles_and_values(&mut self) {
        self.reserved.extend(self.bundles.iter().map(|bundle| bundle.path.clone()));
        for environment in &self.environments {
            for template in &environment.values {
                self.values_files.extend(self.bundles.iter().map(|bundle| template.for_bundle(&bundle.name)));
            }
        }
    }

    /// Whether the walk of a bundle passes over this entry.
    pub fn keeps_out(&self, source: &dyn Source, entry: &str, kind: EntryKind) -> bool {
        self.is_values_file(entry) || self.has_job(source, entry, kind)
    }

    pub fn is_values_file(&self, path: &str) -> bool {
        self.values_files.contains(path)
    }

    /// Whether it is a bundle, a chart, facts, output or the project file.
    pub fn has_job(&self, source: &dyn Source, entry: &str, kind: EntryKind) -> bool {
        self.reserved.contains(entry)
            || (kind == EntryKind::Directory && (is_chart(source, entry) || holds(source, entry, INDEX_FILE)))
    }
}

pub(crate) fn is_chart(source: &dyn Source, directory: &str) -> bool {
    holds(source, directory, "Chart.yaml")
}

pub(crate) fn has_kustomization(source: &dyn Source, directory: &str) -> bool {
    KUSTOMIZATION_FILES.iter().any(|name| holds(source, directory, name))
}

fn holds(source: &dyn Source, directory: &str, name: &str) -> bool {
    matches!(source.kind(&path::join(directory, name)), Ok(Some(_)))
}

fn read_file(source: &dyn Source) -> Checked<(ProjectFile, Origin)> {
    let mut present = Vec::new();
    for name in FILE_NAMES {
        present.extend(source.probe(name)?.map(|_| name));
    }
    let name = match present[..] {
        [] => return Ok((ProjectFile::default(), Origin::NONE)),
        [name] => name,
        _ => {
            return Err(invalid(Origin::of_file(FILE_NAMES[1]), "there are two project files")
                .with_hint("keep parbake.yaml")
                .into());
        }
    };
    let documents = yaml::parse_file(name, &source.load(name)?)?;
    let header = format!("start the file with `apiVersion: {OWN_API_VERSION}` and `kind: Project`");
    let [document] = &documents[..] else {
        let origin = documents.get(1).map_or(Origin::of_file(name), |second| second.origin);
        return Err(invalid(origin, "the project file must hold exactly one document").with_hint(header).into());
    };
    // A later format may have other fields, so its version is the one thing to report.
    if let Some(version) = document.get("apiVersion").filter(|version| version.as_str() != Some(OWN_API_VERSION)) {
        let message = format!("this parbake reads only projects of `apiVersion: {OWN_API_VERSION}`");
        return Err(invalid(version.origin, message).with_hint("correct the version, or upgrade parbake").into());
    }
    let file: ProjectFile = yaml::from_node(document)?;
    if file.kind.value != "Project" {
        return Err(invalid(file.kind.origin, "the project file must be of `kind: Project`").with_hint(header).into());
    }
    let origin = file.api_version.origin;
    Ok((file, origin))
}

fn output_directory(authored: Option<&Located<String>>) -> Result<String, Diagnostic> {
    let Some(authored) = authored else { return Ok(DEFAULT_OUTPUT.to_owned()) };
    let output = inside_project(authored).map_err(|problem| problem.with_hint("use `--out` to write elsewhere"))?;
    if output.is_empty() || path::below(SNAPSHOTS, &output).is_some() {
        return Err(
            invalid(authored.origin, "`output` needs a directory of its own").with_hint("try `output: rendered`")
        );
    }
    Ok(output)
}

/// An authored path as a path of the source.
pub(crate) fn inside_project(authored: &Located<String>) -> Result<String, Diagnostic> {
    path::normalize(authored).ok_or_else(|| {
        Diagnostic::error(Code::OutsideProject, authored.origin, format!("`{}` is outside the project", authored.value))
            .with_hint("give a path from the directory of parbake.yaml that stays inside it")
    })
}

/// Environments and bundles become directories of the output, on any system.
fn check_directory_name(what: &str, name: &str, origin: Origin) -> Result<(), Diagnostic> {
    let stem = name.split('.').next().unwrap_or_default().to_ascii_lowercase();
    let numbered =
        |prefix| stem.strip_prefix(prefix).is_some_and(|rest: &str| matches!(rest.as_bytes(), [b'0'..=b'9']));
    let device = matches!(&*stem, "con" | "prn" | "aux" | "nul") || numbered("com") || numbered("lpt");
    let forbidden = name.contains(|c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c));
    if device || forbidden || stem.is_empty() || name.ends_with(['.', ' ']) || name.len() > 200 {
        let message =
            format!("the {what} name `{}` is not a valid directory name on every system", name.escape_debug());
        return Err(invalid(origin, message).with_hint("use letters, digits, `-` and `_`"));
    }
    Ok(())
}

fn invalid(origin: Origin, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::InvalidProject, origin, message)
}

impl EnvironmentFile {
    fn named(name: &str) -> Located<Self> {
        let name = Located { value: yaml::Text(name.to_owned()), origin: Origin::NONE };
        Located { value: Self { name: Some(name), ..Self::default() }, origin: Origin::NONE }
    }
}
