//! Reads a bundle's files once, and gives its resources for each environment.

use std::cell::RefCell;
use std::sync::Arc;

use rayon::prelude::*;

use super::bundle_file::{
    BundleFile, input_file, is_library_file, parse_if_plain, parse_if_sops, starts_a_line_with_code,
};
use super::contents::Contents;
use super::inputs::Inputs;
use super::kustomization;
use super::templates::Templates;
use super::unused;
use super::values::{self, ValuesFile};
use super::vcf_layout::VcfLayout;
use super::vocabulary::Vocabulary;
use crate::diagnostic::{Checked, Code, Diagnostic, FileName, Origin};
use crate::kustomize::Engine;
use crate::memo::Memo;
use crate::project::{BundleDirectory, Environment, is_chart};
use crate::resource::kustomize_unsupported;
use crate::resource::names::KUSTOMIZATION_FILES;
use crate::source::{EntryKind, Walk, path, warn_if_empty};
use crate::yaml::Node;
use crate::ytt::InputFile;

pub(super) struct Bundle {
    name: String,
    path: String,
    has_namespace: bool,
    is_kustomization: bool,
    /// What is the same in every environment: all of a plain bundle, or a program's SOPS files.
    fixed: Contents,
    /// Those of its ytt program, if it is one.
    files: Option<Vec<InputFile>>,
    /// The program with each list of libraries.
    templates: Memo<Vec<String>, Checked<Arc<Templates>>>,
    vcf: Option<VcfLayout>,
}

impl Bundle {
    pub fn load(inputs: Inputs, root: &Walk, directory: &BundleDirectory) -> Self {
        let mut bundle = Self {
            name: directory.name.clone(),
            path: directory.path.clone(),
            has_namespace: directory.namespace.is_some(),
            is_kustomization: false,
            fixed: Contents::default(),
            files: None,
            templates: Memo::default(),
            vcf: None,
        };
        if let Err(problems) = bundle.read(inputs, root.resume(&directory.path, directory.is_ignored)) {
            bundle.fixed.problems.extend(problems);
        }
        bundle
    }

    fn read(&mut self, inputs: Inputs, mut top: Walk) -> Checked<()> {
        for name in KUSTOMIZATION_FILES {
            if inputs.source.probe(&path::join(&self.path, name))? == Some(EntryKind::File) {
                self.is_kustomization = true;
                return Ok(());
            }
        }
        let charts = RefCell::new(Vec::new());
        let skips = |entry: &str, kind| {
            let is_skipped = inputs.project.keeps_out(inputs.source, entry, kind);
            if is_skipped && kind == EntryKind::Directory && is_chart(inputs.source, entry) {
                charts.borrow_mut().push(entry.to_owned());
            }
            is_skipped
        };
        let mut paths = Vec::new();
        self.vcf = VcfLayout::detect(inputs, top.directory())?;
        if self.vcf.is_some() {
            top = top.enter("config");
            paths = VcfLayout::hidden_values(&top)?;
        }
        paths.extend(top.files(&skips)?);
        paths.sort_unstable();
        self.fixed.usage.skipped_charts.extend(charts.take());
        let top = top.directory();
        let is_library = |file: &str| is_library_file(path::below(top, file).unwrap_or(file));

        let (manifests, others): (Vec<_>, Vec<_>) = paths
            .into_iter()
            .filter(|file| is_library(file) || self.admits(file))
            .partition(|file| path::is_yaml_or_json(file));
        let mut files = self.read_all(inputs, manifests);
        let rendered = files.iter().filter(|file| !is_library(&file.path));
        self.fixed.problems.extend(rendered.filter_map(|file| warn_if_empty(&file.path, &file.content)));
        let unrendered: Vec<_> =
            others.iter().filter(|file| !is_library(file)).filter_map(|file| unused::unrendered_file(file)).collect();
        files.retain(|file| is_library(&file.path) || !self.take_if_sops(file));

        let needs_ytt = |file: &BundleFile| is_library(&file.path) || starts_a_line_with_code(file);
        if !files.par_iter().any(needs_ytt)
            && let Some(parsed) = files.par_iter().map(parse_if_plain).collect::<Option<Vec<_>>>()
        {
            self.fixed.resources.reserve_exact(parsed.iter().flatten().map(Vec::len).sum());
            for documents in parsed {
                let documents = self.fixed.keep(documents).unwrap_or_default();
                self.fixed.add(documents, &self.name);
            }
            self.fixed.problems.extend(unrendered);
            return Ok(());
        }
        files.extend(self.read_all(inputs, others));
        files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        let files: Vec<_> = files.into_iter().map(|file| input_file(file, top)).collect();
        if !unrendered.is_empty() {
            let vocabulary = Vocabulary::of(&files);
            let is_unread =
                |warning: &Diagnostic| !vocabulary.mentions(path::split(warning.file().unwrap_or_default()).1);
            self.fixed
                .problems
                .extend(unrendered.into_iter().filter(|it| is_unread(it) && !vocabulary.mentions("data.list")));
        }
        self.files = Some(files);
        Ok(())
    }

    fn admits(&mut self, file: &str) -> bool {
        let name = path::split(file).1.to_ascii_lowercase();
        let is_kustomization = matches!(&*name, "kustomization.yaml" | "kustomization.yml" | "kustomization");
        if is_kustomization {
            self.fixed.problems.push(kustomize_unsupported(Origin::new(FileName::new(file), 1, 1)));
        }
        !is_kustomization
    }

    fn read_all(&mut self, inputs: Inputs, paths: Vec<String>) -> Vec<BundleFile> {
        let read = |path: String| inputs.source.load(&path).map(|content| BundleFile { path, content });
        let results: Vec<_> = paths.into_par_iter().map(read).collect();
        results.into_iter().filter_map(|result| self.fixed.keep(result)).collect()
    }

    /// Sets a SOPS file aside: its MAC covers every value in order, so nothing may touch it.
    fn take_if_sops(&mut self, file: &BundleFile) -> bool {
        let Some((documents, text)) = parse_if_sops(file) else { return false };
        self.fixed.add_encrypted(documents, &text, &self.name);
        true
    }

    pub fn contents(&self, inputs: Inputs, environment: &Environment, engine: &Engine) -> Contents {
        let mut contents = self.fixed.clone();
        if self.is_kustomization {
            kustomization::build(engine, &self.path, &self.name, &mut contents);
        }
        let templates = self.templates(inputs, environment);
        if let Some(templates) = contents.keep(templates) {
            self.evaluate(inputs, environment, templates.as_deref(), &mut contents);
            let has_params = environment.params.children().next().is_some();
            if let Some(templates) = templates.filter(|_| has_params) {
                note_params(templates.vocabulary(), environment, &mut contents);
            }
        }
        contents.usage.add_releases(&contents.resources, &self.name);
        let chart_values = contents.claim_chart_values(inputs.project);
        // The walk takes a release's values for manifests. A kustomization reads only what it lists.
        if !self.is_kustomization && !chart_values.is_empty() {
            contents.forget(&chart_values);
        }
        if !contents.is_broken() {
            contents.usage.bundles.insert((self.name.clone(), self.path.clone()));
        }
        if let Some(namespace) = inputs.release_namespace.filter(|_| !self.has_namespace) {
            let unplaced = contents
                .resources
                .iter_mut()
                .filter(|resource| resource.is_release() && resource.identity.namespace.is_none());
            unplaced.for_each(|release| release.place_in(namespace.into()));
        }
        contents
    }

    fn templates(&self, inputs: Inputs, environment: &Environment) -> Checked<Option<Arc<Templates>>> {
        let Some(files) = &self.files else { return Ok(None) };
        let key = environment.libraries.iter().map(|library| library.path.clone()).collect();
        self.templates.get(key, || Templates::new(inputs, files, &environment.libraries).map(Arc::new)).map(Some)
    }

    fn evaluate(
        &self,
        inputs: Inputs,
        environment: &Environment,
        templates: Option<&Templates>,
        contents: &mut Contents,
    ) {
        let files = values::for_bundle(inputs.source, environment, &self.name, &mut contents.problems);
        let Some(files) = contents.keep(files) else { return };
        let mut layers = Ok(files.iter().flat_map(|file| file.documents.iter().cloned()).collect::<Vec<_>>());
        if let Some(layout) = &self.vcf {
            layers = layers.and_then(|named| layout.layer(inputs, environment, named, &mut contents.problems));
        }
        let Some(layers) = contents.keep(layers) else { return };
        let mut declared = Node::default();
        if let Some(templates) = templates {
            let _span = tracing::info_span!("bundle", name = self.name).entered();
            let Some(evaluated) = contents.keep(templates.program.run(environment, &layers)) else { return };
            declared = evaluated.declared;
            contents.problems.extend(evaluated.warnings);
            let first = contents.resources.len();
            contents.add(evaluated.documents, &self.name);
            contents.resources[first..].iter_mut().for_each(|it| it.template_run = Some(evaluated.run.clone()));
        }
        files.into_iter().for_each(|file| self.note_unused_values(file, &declared, templates, contents));
    }

    fn note_unused_values(
        &self,
        file: ValuesFile,
        declared: &Node,
        templates: Option<&Templates>,
        contents: &mut Contents,
    ) {
        let none = Vocabulary::default();
        let vocabulary = templates.map_or(&none, Templates::vocabulary);
        let keys = || file.documents.iter().flat_map(|values| unused::unused_keys(values, declared, vocabulary));
        match (file.is_own, templates) {
            (true, None) if self.vcf.is_none() => {
                let message = format!("these values are not used: the bundle `{}` has no ytt template", self.name);
                let warning = Diagnostic::warning(Code::UnusedValues, Origin::of_file(&file.path), message);
                contents.problems.push(warning.with_hint("a HelmRender takes values through `valuesFiles`"));
            }
            (true, _) => contents.problems.extend(keys()),
            (false, _) => contents.usage.add_shared_values(file.path.clone(), keys().collect()),
        }
    }
}

fn note_params(vocabulary: &Vocabulary, environment: &Environment, contents: &mut Contents) {
    let names = environment.params.as_map().into_iter().flat_map(|params| params.keys());
    if vocabulary.mentions("@parbake:context") {
        contents.usage.params.extend(names.filter(|name| vocabulary.mentions(name)).map(Into::into));
        contents.usage.uses_all_params |= vocabulary.may_use_whole("params");
    }
}
