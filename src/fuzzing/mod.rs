//! What the targets in fuzz/ do with an input. Each function panics if its invariant does not hold.

mod charts;
mod downloads;
mod expressions;
#[cfg(test)]
mod findings;
mod kustomizations;

use std::sync::LazyLock;
use std::time::Duration;

pub use self::charts::{chart, chart_function};
pub use self::downloads::{archive, chart_index};
pub use self::expressions::cel;
pub use self::kustomizations::kustomization;
use crate::cli::excerpt::Excerpts;
use crate::diagnostic::{Diagnostic, Origin};
use crate::fetch::Fetcher;
use crate::limits::Limits;
use crate::output::index;
use crate::progress::Progress;
use crate::project::{Overrides, Project};
use crate::render::{Job, Options};
use crate::resource::FieldPath;
use crate::source::Memory;
use crate::system;
use crate::threads::Threads;
use crate::units::parse_stored;
use crate::yaml::{self, Dialect, Duplicates, ParseOptions};
use crate::ytt::{self, InputFile, Inputs, Program};

/// Separates the files of one input.
const NEXT_FILE: &str = "\n====\n";

/// Makes an input that expands without bound end soon.
pub fn lower_limits() {
    small_limits().apply_to_this_thread();
}

/// Both readers agree, none panics, and what a manifest holds reads back unchanged.
pub fn yaml(input: &[u8]) {
    const FILE: &str = "input.yaml";
    let Ok(text) = yaml::decode_text(FILE.into(), input) else { return };
    let template = ParseOptions {
        duplicates: Duplicates::Keep,
        comments: true,
        strict: input.len().is_multiple_of(2),
        authored: true,
    };
    yaml::assert_readers_agree(&text, template);
    yaml::assert_readers_agree(&text, ParseOptions::default());
    for document in yaml::parse(FILE.into(), &text, template).unwrap_or_default().documents {
        yaml::to_string(&document.root, Dialect::Ytt);
    }
    match yaml::parse_file(FILE, input) {
        Err(fault) => show(&[fault], &Memory([(FILE.to_owned(), text.into_owned())].into())),
        Ok(documents) => documents.iter().for_each(assert_reads_back),
    }
}

fn assert_reads_back(document: &yaml::Node) {
    yaml::to_json(document);
    let written = yaml::to_string(document, Dialect::Manifest);
    let read =
        yaml::parse_file("output.yaml", written.as_bytes()).unwrap_or_else(|fault| panic!("{written:?}: {fault}"));
    assert_eq!(read.iter().map(|node| yaml::to_string(node, Dialect::Manifest)).collect::<String>(), written);
    // NaN is not equal to itself, so it cannot be compared.
    assert!(written.contains(".nan") || read[0] == *document, "{written:?} reads as {read:?}");
}

/// A program of templates and modules compiles and runs to an output or to diagnostics.
pub fn template(input: &[u8]) {
    let files = files_of(input, &["main.yaml", "helpers.star", "values.yaml", "text.txt", "_ytt_lib/app/app.yaml"]);
    let inputs = files.0.iter().map(|(name, text)| InputFile::new(name.clone(), name.into(), text.as_bytes().into()));
    let options =
        ytt::Options { ignore_unknown_comments: true, limits: (&small_limits()).into(), ..Default::default() };
    let program = Program::new(inputs.collect(), options);
    match on_render_thread(|| program.run(&Inputs::default())) {
        Ok(output) => output.documents.iter().for_each(|document| drop(yaml::to_string(document, Dialect::Ytt))),
        Err(problems) => show(&problems, &files),
    }
}

/// A path prints as text that means the same path: that is how it reaches the controller and the index.
pub fn field_path(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let (authored, document) = text.split_once(NEXT_FILE).unwrap_or((&text, "{a: [{name: b}, 1], 2: c}"));
    let Ok(path) = FieldPath::parse(authored) else { return };
    assert_eq!(FieldPath::parse(&path.to_string()).as_ref(), Ok(&path), "it prints as {path}");
    for mut document in yaml::parse_file("input.yaml", document.as_bytes()).unwrap_or_default() {
        assert_eq!(path.get(&document).is_some(), path.get_mut(&mut document).is_some());
    }
}

/// An index names only files of its own directory, and reads back unchanged.
pub fn index(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    parse_stored(&text);
    let Ok(records) = index::parse(&text, Origin::NONE) else { return };
    assert!(records.keys().all(|name| !name.contains(['/', '\\']) && !name.starts_with('.')));
    assert_eq!(index::parse(&index::format(&records), Origin::NONE), Ok(records));
}

/// A project renders to diagnostics, or to files that are one object each.
pub fn render(input: &[u8]) {
    let names = ["bundles/a/all.yaml", "facts/all.yaml", "bundles/b/all.yaml", "chart/values.yaml", "parbake.yaml"];
    let mut files = files_of(input, &names);
    let project = "{apiVersion: parbake.dev/v1alpha1, kind: Project, bundles: [bundles/*], \
                   environments: [{name: live, resources: [facts]}]}";
    for (name, text) in [("parbake.yaml", project), ("facts/all.yaml", ""), ("chart/Chart.yaml", "{name: chart}")] {
        files.0.entry(name.to_owned()).or_insert_with(|| text.to_owned());
    }
    render_project(&files);
}

/// The same for a Flux repository: the files of an application, then `.sourceignore` and the cluster's own.
pub fn flux(input: &[u8]) {
    let mut files =
        files_of(input, &["apps/all.yaml", ".sourceignore", "cluster/all.yaml", "chart/templates/all.yaml"]);
    let project =
        "{apiVersion: parbake.dev/v1alpha1, kind: Project, environments: [{name: live, flux: cluster, helm: 4}]}";
    let owner = "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps, namespace: flux-system}, \
                 spec: {path: apps, sourceRef: {kind: GitRepository, name: flux-system}, postBuild: {substitute: {A: é/b.c, N: '-1'}}}}";
    let chart = "{apiVersion: v2, name: chart, version: 1.0.0}";
    for (name, text) in [("parbake.yaml", project), ("cluster/owner.yaml", owner), ("chart/Chart.yaml", chart)] {
        files.0.insert(name.to_owned(), text.to_owned());
    }
    render_project(&files);
}

/// The same for an Argo CD repository: the root, a directory's manifests, a generator's file and a chart's template.
pub fn argocd(input: &[u8]) {
    let mut files =
        files_of(input, &["cluster/all.yaml", "apps/a/all.yaml", "apps/a/config.json", "chart/templates/all.yaml"]);
    let project = "{apiVersion: parbake.dev/v1alpha1, kind: Project, sources: [{url: 'https://a', path: .}], \
                   environments: [{name: live, argocd: cluster, helm: 4, deploy: {with: argocd, repository: 'https://a'}}]}";
    for (name, text) in
        [("parbake.yaml", project), ("chart/Chart.yaml", "{apiVersion: v2, name: chart, version: 1.0.0}")]
    {
        files.0.insert(name.to_owned(), text.to_owned());
    }
    render_project(&files);
}

fn render_project(files: &Memory) {
    let options = Options { limits: small_limits(), ..Options::default() };
    let rendering = match Project::load(files, &Overrides::default()) {
        Ok(project) => on_render_thread(|| {
            Job {
                project: &project,
                source: files,
                baseline: None,
                options: &options,
                host: &system::host(None),
                fetcher: &Fetcher::new(None, system::host(None), Default::default(), None),
                progress: &Progress::default(),
            }
            .run()
        }),
        Err(problems) => return show(&problems, files),
    };
    show(&rendering.diagnostics, files);
    for file in rendering.usable_units().flat_map(|unit| &unit.files) {
        let objects = yaml::parse_file(&file.name, file.text.as_bytes());
        assert!(
            objects.as_ref().is_ok_and(|objects| objects.iter().any(|one| one.get("kind").is_some())),
            "{}: {objects:?}",
            file.text
        );
    }
}

fn files_of(input: &[u8], names: &[&str]) -> Memory {
    let text = String::from_utf8_lossy(input);
    Memory(names.iter().zip(text.split(NEXT_FILE)).map(|(name, text)| ((*name).to_owned(), text.to_owned())).collect())
}

fn small_limits() -> Limits {
    Limits {
        expansion: 5_000,
        template_steps: 5_000,
        call_depth: 50,
        template_bytes: 8 << 20,
        template_time: Duration::from_secs(2),
        ..Limits::DEFAULT
    }
}

/// Runs on a render's thread, whose stack is large enough for the limits on nesting.
fn on_render_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    static POOL: LazyLock<Threads> = LazyLock::new(|| Threads::new(Some(1), small_limits()).expect("a thread"));
    POOL.run(work)
}

fn show(problems: &[Diagnostic], source: &Memory) {
    let mut excerpts = Excerpts::new(Some(source));
    problems.iter().for_each(|problem| assert!(!excerpts.render(problem).is_empty()));
}
