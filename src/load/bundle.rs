//! Reads a bundle's files once, and gives its resources for each environment.

use std::cell::RefCell;
use std::sync::{Arc, OnceLock};

use memchr::memmem;
use rayon::prelude::*;

use super::contents::Contents;
use super::inputs::{Inputs, MANIFEST_EXTENSIONS};
use super::program::BundleProgram;
use super::unused;
use super::values::{self, ValuesFile};
use super::vcf_layout::VcfLayout;
use super::vocabulary::Vocabulary;
use crate::diagnostic::{Checked, Code, Diagnostic, FileName, Origin};
use crate::project::{BundleDirectory, Environment};
use crate::resource::{Resource, is_sops_document, kustomize_unsupported, read_resources, secret};
use crate::source::{EntryKind, Walk, path, warn_if_empty};
use crate::yaml::{self, Duplicates, Exposure, Node, ParseOptions};
use crate::ytt::{FileKind, InputFile};

pub(super) struct Bundle {
    name: String,
    /// What is the same in every environment: all of a plain bundle, or a program's SOPS files.
    fixed: Contents,
    program: Option<BundleProgram>,
    /// The program's files, and the names in their code. Only values and params need those.
    files: Vec<InputFile>,
    vocabulary: OnceLock<Vocabulary>,
    vcf: Option<VcfLayout>,
}

/// A file of a bundle, with its path from the project root.
struct BundleFile {
    path: String,
    content: Vec<u8>,
}

impl Bundle {
    pub fn load(inputs: Inputs, root: &Walk, directory: &BundleDirectory) -> Self {
        let mut bundle = Self {
            name: directory.name.clone(),
            fixed: Contents::default(),
            program: None,
            files: Vec::new(),
            vocabulary: OnceLock::new(),
            vcf: None,
        };
        if let Err(problems) = bundle.read(inputs, root.resume(&directory.path, directory.is_ignored)) {
            bundle.fixed.problems.extend(problems);
        }
        bundle
    }

    fn read(&mut self, inputs: Inputs, mut top: Walk) -> Checked<()> {
        let charts = RefCell::new(Vec::new());
        let skips = |entry: &str, kind| {
            let is_skipped = inputs.project.keeps_out(inputs.source, entry, kind);
            let is_chart = || matches!(inputs.source.kind(&path::join(entry, "Chart.yaml")), Ok(Some(_)));
            if is_skipped && kind == EntryKind::Directory && is_chart() {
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
            .partition(|file| path::has_extension(file, &MANIFEST_EXTENSIONS));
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
            for documents in parsed {
                let documents = self.fixed.keep(documents).unwrap_or_default();
                self.fixed.add(documents, &self.name);
            }
            self.fixed.problems.extend(unrendered);
            return Ok(());
        }
        files.extend(self.read_all(inputs, others));
        files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        self.files = files.into_iter().map(|file| input_file(file, top)).collect();
        self.program = Some(BundleProgram::new(self.files.clone(), inputs.limits));
        for warning in unrendered {
            let name = path::split(warning.file().unwrap_or_default()).1;
            if !self.vocabulary().mentions(name) && !self.vocabulary().mentions("data.list") {
                self.fixed.problems.push(warning);
            }
        }
        Ok(())
    }

    fn vocabulary(&self) -> &Vocabulary {
        self.vocabulary.get_or_init(|| Vocabulary::of(&self.files))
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
        let text = memmem::find(&file.content, b"sops").and_then(|_| std::str::from_utf8(&file.content).ok());
        let documents = text.and_then(|_| yaml::parse_file(&file.path, &file.content).ok());
        let (Some(text), Some(documents)) =
            (text, documents.filter(|documents| documents.iter().any(is_sops_document)))
        else {
            return false;
        };
        let is_plaintext =
            |document: &Node, field: &[&str]| document.str_at(field).is_some_and(|text| !text.starts_with("ENC["));
        let fields = [&["apiVersion"][..], &["kind"], &["metadata", "name"]];
        if let Some(opaque) =
            documents.iter().find(|document| !fields.iter().all(|field| is_plaintext(document, field)))
        {
            let message = "a SOPS file must state `apiVersion`, `kind` and `metadata.name` in plain text";
            let problem = Diagnostic::error(Code::InvalidSops, opaque.origin, message);
            self.fixed.problems.push(problem.with_hint("encrypt it with `--encrypted-regex '^(data|stringData)$'`"));
            return true;
        }
        let text: Arc<str> = text.into();
        for mut resource in read_resources(documents, Some(&self.name), &mut self.fixed.problems) {
            secret::mark_values(&mut resource.node, &resource.identity, |_| Exposure::RuntimeOnly);
            secret::mark_ciphertexts(&mut resource.node);
            self.fixed.resources.push(Resource { sops_file: Some(text.clone()), ..resource });
        }
        true
    }

    pub fn contents(&self, inputs: Inputs, environment: &Environment) -> Contents {
        let mut contents = self.evaluate(inputs, environment);
        contents.usage.add_releases(&contents.resources, &self.name);
        contents.forget_chart_values(inputs.project);
        self.note_params(environment, &mut contents);
        if !contents.is_broken() {
            contents.usage.bundles.insert(self.name.clone());
        }
        if let Some(namespace) = inputs.release_namespace {
            let unplaced = contents
                .resources
                .iter_mut()
                .filter(|resource| resource.is_release() && resource.identity.namespace.is_none());
            unplaced.for_each(|release| release.place_in(namespace.into()));
        }
        contents
    }

    fn evaluate(&self, inputs: Inputs, environment: &Environment) -> Contents {
        let mut contents = self.fixed.clone();
        let files = values::for_bundle(inputs.source, environment, &self.name, &mut contents.problems);
        let Some(files) = contents.keep(files) else { return contents };
        let mut layers = Ok(files.iter().flat_map(|file| file.documents.iter().cloned()).collect::<Vec<_>>());
        if let Some(layout) = &self.vcf {
            layers = layers.and_then(|named| layout.layer(inputs, environment, named, &mut contents.problems));
        }
        let Some(layers) = contents.keep(layers) else { return contents };
        let mut declared = Node::default();
        if let Some(program) = &self.program {
            let _span = tracing::info_span!("bundle", name = self.name).entered();
            let Some(evaluated) = contents.keep(program.run(environment, &layers)) else { return contents };
            declared = evaluated.declared;
            contents.problems.extend(evaluated.warnings);
            contents.add(evaluated.documents, &self.name);
        }
        files.into_iter().for_each(|file| self.note_unused_values(file, &declared, &mut contents));
        contents
    }

    fn note_unused_values(&self, file: ValuesFile, declared: &Node, contents: &mut Contents) {
        let keys = || file.documents.iter().flat_map(|values| unused::unused_keys(values, declared, self.vocabulary()));
        match (file.is_own, &self.program) {
            (true, None) if self.vcf.is_none() => {
                let message = format!("these values are not used: the bundle `{}` has no ytt template", self.name);
                let warning = Diagnostic::warning(Code::UnusedValues, Origin::of_file(&file.path), message);
                contents.problems.push(warning.with_hint("a HelmRender takes values through `valuesFiles`"));
            }
            (true, _) => contents.problems.extend(keys()),
            (false, _) => contents.usage.add_shared_values(file.path.clone(), keys().collect()),
        }
    }

    fn note_params(&self, environment: &Environment, contents: &mut Contents) {
        let mut names = environment.params.as_map().into_iter().flat_map(|params| params.keys()).peekable();
        if names.peek().is_some() && self.vocabulary().mentions("@parbake:context") {
            contents.usage.params.extend(names.filter(|name| self.vocabulary().mentions(name)).map(Into::into));
            contents.usage.uses_all_params |= self.vocabulary().may_use_whole("params");
        }
    }
}

/// Whether ytt would only load the file, and never print it.
fn is_library_file(relative: &str) -> bool {
    relative.split('/').any(|name| name == "_ytt_lib")
        || relative.ends_with(".lib.yml")
        || relative.ends_with(".lib.yaml")
}

fn is_json(file: &BundleFile) -> bool {
    path::has_extension(&file.path, &["json"])
}

/// Spots most templates without parsing them.
fn starts_a_line_with_code(file: &BundleFile) -> bool {
    !is_json(file) && (file.content.starts_with(b"#@") || memmem::find(&file.content, b"\n#@").is_some())
}

/// The documents of a file, or `None` if it is a template.
fn parse_if_plain(file: &BundleFile) -> Option<Result<Vec<Node>, Diagnostic>> {
    let name = FileName::new(&file.path);
    let text = match yaml::decode_text(name, &file.content) {
        Ok(text) => text,
        Err(problem) => return Some(Err(problem)),
    };
    let comments = !is_json(file) && text.contains("#@");
    let parse =
        |duplicates| yaml::parse(name, &text, ParseOptions { duplicates, comments, authored: true, strict: false });
    let has_code = |stream: &yaml::Stream| stream.comments.iter().any(|comment| comment.text.starts_with('@'));
    match parse(Duplicates::Reject) {
        Ok(stream) if has_code(&stream) => None,
        Ok(stream) => Some(Ok(stream.documents.into_iter().map(|document| document.root).collect())),
        Err(_) if comments && parse(Duplicates::Keep).is_ok_and(|stream| has_code(&stream)) => None,
        Err(problem) => Some(Err(problem)),
    }
}

fn input_file(file: BundleFile, top: &str) -> InputFile {
    // To ytt, JSON is only data; here a JSON manifest counts too.
    let is_manifest = is_json(&file) && holds_json_manifest(&file);
    let relative = path::below(top, &file.path).unwrap_or(&file.path).to_owned();
    let name = FileName::new(&file.path);
    let decoded = path::has_extension(&file.path, &MANIFEST_EXTENSIONS)
        .then(|| yaml::decode_text(name, &file.content).ok())
        .flatten();
    let is_utf16 = file.content.starts_with(&[0xff, 0xfe]) || file.content.starts_with(&[0xfe, 0xff]);
    let content: Arc<[u8]> =
        decoded.filter(|_| is_utf16).map_or(file.content.as_slice().into(), |text| text.as_bytes().into());
    let mut input = InputFile::new(relative, name, content);
    if is_manifest && !is_library_file(&input.path) {
        input.kind = FileKind::YamlPlain;
    } else if matches!(input.kind, FileKind::Data) && path::has_extension(&input.path, &["yaml", "yml"]) {
        input.kind = FileKind::YamlTemplate;
    }
    input
}

/// A file that names an `apiVersion` but does not parse counts too, so that its error is reported.
fn holds_json_manifest(file: &BundleFile) -> bool {
    let is_manifest = |node: &Node| {
        node.as_map().is_some_and(|map| {
            map.keys().any(|key| key.eq_ignore_ascii_case("apiVersion"))
                || (map.get("kind").is_some() && map.get("metadata").is_some())
        })
    };
    let text = yaml::decode_text(FileName::new(&file.path), &file.content).unwrap_or_default();
    let holds_one = |documents: Vec<Node>| {
        documents.iter().any(|document| {
            is_manifest(document) || document.as_list().is_some_and(|items| items.iter().any(is_manifest))
        })
    };
    ["\"apiVersion\"", "\"kind\""].iter().any(|key| text.contains(key))
        && yaml::parse_file(&file.path, &file.content).map_or(text.contains("\"apiVersion\""), holds_one)
}
