//! Reads a bundle's files once, and gives its resources for each environment.

use std::cell::LazyCell;
use std::sync::Arc;

use memchr::memmem;
use rayon::prelude::*;

use super::redaction::Redaction;
use super::vcf_layout::VcfLayout;
use super::{Job, values};
use crate::diagnostic::{Checked, Diagnostic, FileName, Origin};
use crate::project::{BundleDirectory, Environment};
use crate::resource::{Resource, is_sops_document, kustomize_unsupported, read_resources, secret};
use crate::source::{Walk, path};
use crate::yaml::{self, Duplicates, Exposure, Node, ParseOptions};
use crate::ytt::{self, FileKind, InputFile, Program};

pub(super) const MANIFEST_EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

pub(super) struct Bundle {
    name: String,
    /// What is the same in every environment: all of a plain bundle, or a program's SOPS files.
    fixed: Contents,
    program: Option<Program>,
    /// The YAML files of the program, in which to look for secrets when it has something to say.
    sources: Vec<Arc<[u8]>>,
    vcf: Option<VcfLayout>,
}

#[derive(Clone, Default)]
pub(super) struct Contents {
    pub resources: Vec<Resource>,
    pub problems: Vec<Diagnostic>,
}

impl Contents {
    /// Whether some of its resources may be missing.
    pub fn is_broken(&self) -> bool {
        self.problems.iter().any(Diagnostic::is_error)
    }

    fn add(&mut self, documents: Vec<Node>, bundle: &str) {
        for mut resource in read_resources(documents, Some(bundle), &mut self.problems) {
            secret::mark_values(&mut resource.node, &resource.identity, |_| Exposure::Secret);
            self.resources.push(resource);
        }
    }

    /// Takes back what was made of files that turn out to be no manifests.
    fn forget_files(&mut self, files: &[String]) {
        let is_kept = |origin: Origin| origin.file_name().is_none_or(|file| !files.iter().any(|other| other == file));
        self.resources.retain(|resource| is_kept(resource.origin()));
        self.problems.retain(|problem| is_kept(problem.origin()));
    }

    fn keep<T>(&mut self, result: Result<T, impl Into<Vec<Diagnostic>>>) -> Option<T> {
        result.map_err(|problems| self.problems.extend(problems.into())).ok()
    }
}

/// A file of a bundle, with its path from the project root.
struct BundleFile {
    path: String,
    content: Vec<u8>,
}

impl Bundle {
    pub fn load(job: Job, root: &Walk, directory: &BundleDirectory) -> Self {
        let mut bundle = Self {
            name: directory.name.clone(),
            fixed: Contents::default(),
            program: None,
            sources: Vec::new(),
            vcf: None,
        };
        if let Err(problems) = bundle.read(job, root.enter(&directory.path)) {
            bundle.fixed.problems.extend(problems);
        }
        bundle
    }

    fn read(&mut self, job: Job, mut top: Walk) -> Checked<()> {
        let skips = |entry: &str, kind| job.project.keeps_out(job.source, entry, kind);
        let mut paths = Vec::new();
        self.vcf = VcfLayout::detect(job, top.directory())?;
        if self.vcf.is_some() {
            top = top.enter("config");
            paths = VcfLayout::hidden_values(&top)?;
        }
        paths.extend(top.files(&skips)?);
        paths.sort_unstable();
        let top = top.directory();
        let is_library = |file: &str| is_library_file(path::below(top, file).unwrap_or(file));

        let (manifests, others): (Vec<_>, Vec<_>) = paths
            .into_iter()
            .filter(|file| is_library(file) || self.admits(file))
            .partition(|file| path::has_extension(file, &MANIFEST_EXTENSIONS));
        let mut files = self.read_all(job, manifests);
        self.fixed.problems.extend(files.iter().filter(|file| !is_library(&file.path)).filter_map(emptiness));
        files.retain(|file| is_library(&file.path) || !self.take_if_sealed(file));

        let needs_ytt = |file: &BundleFile| is_library(&file.path) || starts_a_line_with_code(file);
        if !files.par_iter().any(needs_ytt)
            && let Some(parsed) = files.par_iter().map(parse_if_plain).collect::<Option<Vec<_>>>()
        {
            for documents in parsed {
                let documents = self.fixed.keep(documents).unwrap_or_default();
                self.fixed.add(documents, &self.name);
            }
            return Ok(());
        }
        files.extend(self.read_all(job, others));
        files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        let inputs: Vec<_> = files.into_iter().map(|file| input_file(file, top)).collect();
        self.sources = inputs
            .iter()
            .filter(|input| path::has_extension(&input.path, &MANIFEST_EXTENSIONS))
            .map(|input| input.content.clone())
            .collect();
        self.program = Some(Program::new(inputs, program_options(job)));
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

    fn read_all(&mut self, job: Job, paths: Vec<String>) -> Vec<BundleFile> {
        let read = |path: String| job.source.load(&path).map(|content| BundleFile { path, content });
        let results: Vec<_> = paths.into_par_iter().map(read).collect();
        results.into_iter().filter_map(|result| self.fixed.keep(result)).collect()
    }

    /// Sets a SOPS file aside: its MAC covers every value in order, so nothing may touch it.
    fn take_if_sealed(&mut self, file: &BundleFile) -> bool {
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
            let problem = Diagnostic::error("invalid-sops", opaque.origin, message);
            self.fixed.problems.push(problem.with_hint("encrypt it with `--encrypted-regex '^(data|stringData)$'`"));
            return true;
        }
        let text: Arc<str> = text.into();
        for mut resource in read_resources(documents, Some(&self.name), &mut self.fixed.problems) {
            secret::mark_values(&mut resource.node, &resource.identity, |_| Exposure::RuntimeOnly);
            secret::mark_ciphertexts(&mut resource.node);
            self.fixed.resources.push(Resource { sealed: Some(text.clone()), ..resource });
        }
        true
    }

    pub fn contents(&self, job: Job, environment: &Environment) -> Contents {
        let mut contents = self.evaluate(job, environment);
        contents.forget_files(&values::named_by_releases(job.project, &contents.resources, &self.name));
        if let Some(namespace) = &job.options.release_namespace {
            let unplaced = contents
                .resources
                .iter_mut()
                .filter(|resource| resource.is_release() && resource.identity.namespace.is_none());
            unplaced.for_each(|release| release.place_in(namespace.as_str().into()));
        }
        contents
    }

    fn evaluate(&self, job: Job, environment: &Environment) -> Contents {
        let mut contents = self.fixed.clone();
        let takes_values = self.program.is_some() || self.vcf.is_some();
        let values = values::for_bundle(job.source, environment, &self.name, takes_values, &mut contents.problems);
        let values = values.and_then(|values| match &self.vcf {
            Some(layout) => layout.layer(job, environment, values),
            None => Ok(values),
        });
        let (Some(values), Some(program)) = (contents.keep(values), &self.program) else { return contents };
        let redaction = LazyCell::new(|| Redaction::new(&self.sources, &values));
        match program.run(&program_inputs(environment, values.clone())) {
            Ok(output) => {
                output
                    .printed
                    .iter()
                    .for_each(|line| tracing::info!(bundle = self.name, "print: {}", redaction.text(line)));
                contents.problems.extend(output.warnings);
                contents.add(output.documents, &self.name);
            }
            Err(mut problems) => {
                problems.iter_mut().for_each(|problem| redaction.apply(problem));
                contents.problems.extend(problems);
            }
        }
        contents
    }
}

pub(super) fn program_options(job: Job) -> ytt::Options {
    let limits = job.options.limits.clone();
    ytt::Options { ignore_unknown_comments: true, reject_duplicate_keys: true, limits, ..Default::default() }
}

pub(super) fn program_inputs(environment: &Environment, values: Vec<Node>) -> ytt::Inputs {
    let context =
        Node::map([("environment", environment.name.as_str().into()), ("params", environment.params.clone())]);
    ytt::Inputs { values, modules: vec![("@parbake:context".to_owned(), context)], ..Default::default() }
}

/// Whether ytt would only load the file, and never print it.
fn is_library_file(relative: &str) -> bool {
    relative.split('/').any(|name| name == "_ytt_lib")
        || relative.ends_with(".lib.yml")
        || relative.ends_with(".lib.yaml")
}

/// A command that fails after `>` leaves such a file, and what it held would be deleted.
fn emptiness(file: &BundleFile) -> Option<Diagnostic> {
    file.content.trim_ascii().is_empty().then(|| {
        Diagnostic::warning("empty-file", Origin::of_file(&file.path), "this file is empty")
            .with_hint("restore its content; if it is meant to hold nothing, delete it or put a comment in it")
    })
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
