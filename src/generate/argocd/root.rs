//! The root of the environment: the file or directory that holds the first Applications.

use std::collections::BTreeSet;

use super::application::{Build, settle_identities, sources_of};
use super::files::Files;
use super::source::{self, Tool};
use super::variables::Variables;
use super::{ArgoCd, NAMESPACE, directory, is_application, is_set, text};
use crate::catalog::Catalog;
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::fetch::Tree;
use crate::generate::adopted::{Expandable, Made, Mount, no_directory, spec_of};
use crate::generate::generator::Request;
use crate::helm::engine::Capabilities;
use crate::resource::Resource;
use crate::source::{EntryKind, Walk, path};
use crate::yaml::{self, Node};

fn is_generator(object: &Resource) -> bool {
    is_application(&object.identity) || is_set(&object.identity)
}

impl ArgoCd<'_> {
    fn own_files(&self) -> Files<'_> {
        Files::new(Mount::new(Tree::of_project(self.charts.settings.source)), self.output)
    }

    pub(super) fn expand_root(
        &self,
        request: &Request,
        capabilities: &Capabilities,
        made: &mut Made,
    ) -> Expandable<()> {
        let (files, place, origin) = (self.own_files(), &self.root.value, self.root.origin);
        made.namespace = Some(NAMESPACE.into());
        match files.source().probe(place)? {
            None => return Err(no_directory(files.source(), place, origin).into()),
            Some(EntryKind::File) => directory::read_files(&files, std::slice::from_ref(place), made)?,
            Some(EntryKind::Directory) => {
                let (application, spec) = (&request.resource().identity, &Node::default());
                let build = Build {
                    argo: self,
                    request,
                    application,
                    spec,
                    capabilities,
                    variables: Variables::new(&[], None),
                };
                let options = Node::map([("releaseName", Node::new("root", origin))]);
                let is_chart = source::detected_tool(&files, place)? == Tool::Helm;
                build.directory(
                    &files,
                    place,
                    &Node::new(Node::map(is_chart.then_some(("helm", options))).value, origin),
                    made,
                )?;
                if !made.objects.iter().any(is_generator) {
                    directory::read_files(&files, &self.files_with_applications()?, made)?;
                }
            }
        }
        if !made.objects.iter().any(is_generator) {
            let problem = Diagnostic::error(
                Code::InvalidProject,
                origin,
                format!("`{place}` has no Application or ApplicationSet"),
            );
            return Err(problem.with_hint("name the file or directory that was applied to start Argo CD off").into());
        }
        settle_identities(made);
        let Some(describer) = made.objects.iter().find(|object| self.describes_root(object)).cloned() else {
            return Ok(());
        };
        let mut described = Made::default();
        // If that fails, its own unit says why.
        if self.expand_application(request, &describer.node, capabilities, &mut described).is_err() {
            return Ok(());
        }
        let is_among = |object: &Resource| {
            let is_same = |other: &Resource| {
                (&other.identity.kind, &other.identity.name, other.origin())
                    == (&object.identity.kind, &object.identity.name, object.origin())
            };
            described.objects.iter().any(is_same)
        };
        if is_among(&describer) {
            let namespace = describer.identity.namespace.clone().or_else(|| described.namespace.clone());
            self.root_application.get_or_init(|| crate::resource::Identity { namespace, ..describer.identity });
            (*made, made.cluster) = (described, None);
        } else {
            made.objects.retain(|object| !is_among(object));
        }
        Ok(())
    }

    /// Adds the remedy to each error that a root chart's missing values can cause, in its own unit or one below.
    pub(super) fn note_root_values(&self, problems: &mut [Diagnostic]) {
        let chart = &self.root.value;
        let is_chart = source::detected_tool(&self.own_files(), chart) == Ok(Tool::Helm);
        if !is_chart || self.root_application.get().is_some() {
            return;
        }
        let codes = [Code::ChartTemplate, Code::ChartRefused, Code::ChartOutput, Code::ValuesSchema, Code::MissingFile];
        let text = "the root is a chart, and gets only its default values; if it needs others, write the Application \
                    that deploys it into a file, and name that under `argocd`";
        for problem in problems.iter_mut().filter(|problem| codes.iter().any(|code| problem.is(*code))) {
            *problem = problem.clone().with_note(self.root.origin, text);
        }
    }

    /// Whether it is an Application whose one source is the root's directory.
    fn describes_root(&self, object: &Resource) -> bool {
        let [entry] = sources_of(spec_of(&object.node))[..] else { return false };
        let is_root = |tree: Tree| {
            let place = tree.path(text(entry, &["path"]).unwrap_or_default(), entry.origin);
            tree.pin.is_none() && place.is_ok_and(|place| place == self.root.value)
        };
        // The test of its path saves fetching the sources of all others.
        is_application(&object.identity)
            && text(entry, &["path"])
                .and_then(path::normalize)
                .is_some_and(|written| written.ends_with(&self.root.value))
            && source::repository(self.charts.settings.sources, entry, "targetRevision").is_ok_and(is_root)
    }

    /// Those in the root's directory, at any depth, that are no part of a chart or a kustomization.
    fn files_with_applications(&self) -> Result<Vec<String>, Diagnostic> {
        let files = self.own_files();
        let is_skipped = |place: &str, kind| match kind {
            EntryKind::File => !path::has_extension(place, &["yaml", "yml"]),
            EntryKind::Directory => place == self.output || source::detected_tool(&files, place) != Ok(Tool::Directory),
        };
        if files.source().probe(&self.root.value)? != Some(EntryKind::Directory)
            || source::detected_tool(&files, &self.root.value)? != Tool::Directory
        {
            return Ok(Vec::new());
        }
        let mut found = Walk::new(self.charts.settings.source).enter(&self.root.value).files(&is_skipped)?;
        found.retain(|file| {
            let content = files.source().read(file).unwrap_or_default();
            // A file that cannot be decoded must be found too, so that reading it fails.
            let text =
                yaml::decode_text(file.as_str().into(), &content).unwrap_or_else(|_| String::from_utf8_lossy(&content));
            text.contains("argoproj.io/") && text.lines().any(|line| line.starts_with("kind: Application"))
        });
        Ok(found)
    }

    /// A warning for each file below the root whose Applications nothing leads to.
    pub(super) fn unreached_files(&self, catalog: &Catalog) -> Vec<Diagnostic> {
        if self.root.value.is_empty() || catalog.units().iter().any(|unit| unit.is_unfinished()) {
            return Vec::new();
        }
        let reached: BTreeSet<_> = catalog.objects().iter().filter_map(|it| it.resource.origin().file_name()).collect();
        let mut files = self.files_with_applications().unwrap_or_default();
        files.retain(|file| !reached.contains(&**file) && path::split(file).0 != self.root.value);
        let warn = |file: &String| {
            Diagnostic::warning(
                Code::UnusedFile,
                Origin::of_file(file),
                "no Application leads to this file, so it is not rendered",
            )
            .with_hint("Argo CD reads subdirectories only with `directory.recurse`")
        };
        files.iter().map(warn).collect()
    }
}
