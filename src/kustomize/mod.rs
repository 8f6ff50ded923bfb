//! The built-in kustomize: all of version 5.8 that runs no plugin, on our own tree, so that origins and exposure survive.
//!
//! It reads only the [`Source`] that it is given. Charts and all that is remote come from the caller's [`Host`].
//! Where kustomize surprises, so does the engine, since Flux and Argo CD deploy what kustomize gives.
//!
//! | Module | Job |
//! |---|---|
//! | `layer`, `cache` | the recursion through bases and components; bases that are built already |
//! | `kustomization`, `long_form`, `config` | what a kustomization says, and in which order that runs |
//! | `directory`, `address`, `documents`, `read_ahead` | which files may be read, and their YAML |
//! | `generate`, `transform`, `patch`, `replacement` | the steps |
//! | `finish` | hashes, name references, vars and order, once at the top |
//! | `fields`, `schema`, `select` | which fields a step changes, which lists merge, which objects are meant |
//! | `objects`, `object`, `id`, `scalars`, `place` | the objects on their way |
//! | `report`, `provenance`, `problem` | what is noted besides |

mod address;
mod cache;
mod config;
mod directory;
mod documents;
mod fields;
mod finish;
mod generate;
mod go_json;
mod id;
mod interface;
mod kustomization;
mod layer;
#[cfg(any(test, feature = "fuzzing"))]
mod local_only;
mod long_form;
mod object;
mod objects;
mod patch;
mod place;
mod problem;
mod provenance;
mod read_ahead;
mod replacement;
mod report;
mod scalars;
mod schema;
mod select;
#[cfg(test)]
mod tests;
mod transform;

pub(crate) use self::address::Address;
pub(crate) use self::cache::Cache;
use self::cache::Gathered;
use self::directory::Directory;
pub(crate) use self::finish::VERSION;
use self::finish::Wishes;
pub(crate) use self::interface::{
    Attempt, Built, ChartPlace, Host, Options, Order, Output, PublishedChart, Release, Repository, Restriction,
};
use self::kustomization::Kustomization;
use self::layer::Layer;
#[cfg(any(test, feature = "fuzzing"))]
pub(crate) use self::local_only::LocalOnly;
use self::object::Object;
use self::report::Report;
use crate::activity;
use crate::diagnostic::{Checked, Origin};
use crate::source::Source;
use crate::yaml::{Node, Style};

pub(crate) struct Engine<'a> {
    pub source: &'a dyn Source,
    pub host: &'a dyn Host,
    pub cache: &'a Cache,
    pub options: Options,
}

impl Engine<'_> {
    /// `kustomize build`, for a directory of the source or a remote address.
    pub fn build(&self, directory: &str) -> Checked<Output> {
        let (directory, mut report) = (self.directory(directory)?, Report::default());
        let kustomization = layer::require(&directory, Origin::NONE, &mut report)?;
        self.run(directory, &kustomization, Gathered::default(), false, report)
    }

    /// The directory's kustomization, if it has one, for a caller that edits it before [`Self::build_from`].
    pub fn read(&self, directory: &str) -> Checked<Option<Node>> {
        layer::read(&self.directory(directory)?, Origin::NONE, &mut Report::default())
    }

    /// Builds `kustomization` as if it were the directory's file, and listed `objects` as its first resources.
    pub fn build_from(&self, directory: &str, kustomization: &Node, objects: Vec<Node>) -> Checked<Output> {
        let mut gathered = Gathered::default();
        for (position, mut manifest) in objects.into_iter().enumerate() {
            scalars::reinterpret(&mut manifest);
            documents::check_identity(&manifest)?;
            gathered.objects.add(Object::handed_in(manifest, position), Origin::NONE)?;
        }
        self.run(self.directory(directory)?, kustomization, gathered, false, Report::default())
    }

    /// Applies Components, named from the source's root, to objects that are one of several sets.
    ///
    /// Whatever finds no object is only noted in [`Output::attempts`]. The objects are neither checked nor filtered.
    pub fn apply_components(&self, components: Vec<Node>, objects: Vec<Node>) -> Checked<Output> {
        let mut gathered = Gathered::default();
        for (position, mut manifest) in objects.into_iter().enumerate() {
            // Kustomize would change the text of some `>` blocks.
            scalars::rewrite(&mut manifest, &|node| node.style() == Style::Folded, &mut |node| {
                *node = node.clone().styled(Style::Quoted);
                Ok(())
            })?;
            gathered.objects.push(Object::handed_in(manifest, position));
        }
        self.run(
            self.directory("")?,
            &Node::map([("components", components.into())]),
            gathered,
            true,
            Report::default(),
        )
    }

    fn directory(&self, path: &str) -> Checked<Directory<'_>> {
        Directory::top(self.source, self.host, &self.options, path)
    }

    /// If the memory or time runs out, the message names the kustomization, unless the caller has named a place.
    fn run(
        &self,
        directory: Directory,
        root: &Node,
        gathered: Gathered,
        is_partial: bool,
        report: Report,
    ) -> Checked<Output> {
        let run = || self.run_layers(directory, root, gathered, is_partial, report);
        match root.origin.file.filter(|_| activity::of_this_thread().is_none()) {
            Some(file) => activity::in_file(file, run),
            None => run(),
        }
    }

    fn run_layers(
        &self,
        directory: Directory,
        root: &Node,
        mut gathered: Gathered,
        is_partial: bool,
        mut report: Report,
    ) -> Checked<Output> {
        let top = Kustomization::new(root, &mut report.warnings)?;
        let provenance = (!top.build_metadata.is_empty()).then(Default::default);
        let layer = Layer { directory, cache: self.cache, provenance, namespace: "".into(), may_miss: is_partial };
        layer.run(&top, &mut gathered, &mut report).map_err(|mut problems| {
            let mut seen = rustc_hash::FxHashSet::default();
            problems.retain(|problem| seen.insert(problem.clone()));
            problems
        })?;
        let wishes = Wishes {
            options: &self.options,
            sort_options: top.sort_options.as_ref(),
            build_metadata: &top.build_metadata,
            spares_inputs: is_partial,
        };
        let objects = finish::finish(gathered.objects, &gathered.tables, &gathered.vars, &wishes, &mut report)?;
        report.remove_repeats();
        let Report { warnings, attempts, files, has_charts, .. } = report;
        Ok(Output { objects, warnings, attempts, files, has_charts })
    }
}
