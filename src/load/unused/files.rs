//! Files and directories that look like something to deploy, and that no render reads.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Usage;
use crate::diagnostic::{Code, Diagnostic, Origin, distance, suggest};
use crate::project::{Project, SNAPSHOTS, has_kustomization, is_chart};
use crate::resource::names::KUSTOMIZATION_FILES;
use crate::source::{EntryKind, Source, Walk, path};

/// Languages that other tools turn into manifests.
const OTHER_LANGUAGES: [&str; 3] = ["cue", "jsonnet", "pkl"];
/// What other tools' templates add after `.yaml`.
const TEMPLATE_SUFFIXES: [&str; 8] = ["envsubst", "gotmpl", "j2", "jinja", "template", "tmpl", "tpl", "txt"];

/// A warning for a file of a bundle that is no manifest to parbake, if its name says that it was meant as one.
pub(in crate::load) fn unrendered_file(file: &str) -> Option<Diagnostic> {
    let name = path::split(file).1.to_ascii_lowercase();
    let (stem, extension) = name.rsplit_once('.')?;
    let is_misspelt_yaml = || {
        let is_backup = extension.ends_with('~');
        !is_backup && extension.starts_with('y') && ["yaml", "yml"].iter().any(|right| distance(extension, right) <= 1)
    };
    let hint = if OTHER_LANGUAGES.contains(&extension) {
        "parbake does not run this language; commit its output as YAML, or move the file out of the bundle"
    } else if TEMPLATE_SUFFIXES.contains(&extension) && path::has_extension(stem, &["yaml", "yml"]) {
        "a manifest or ytt template ends in .yaml; rename the file, or move it out of the bundle"
    } else if is_misspelt_yaml() {
        "did you mean `.yaml`?"
    } else {
        return None;
    };
    Some(Diagnostic::warning(Code::UnusedFile, Origin::of_file(file), "this file is not rendered").with_hint(hint))
}

/// Bundles that no environment has, charts among the bundles that no release names, and snapshots of no environment.
pub(super) fn unused_directories(project: &Project, source: &dyn Source, usage: &Usage) -> Vec<Diagnostic> {
    let warn = |directory: &str, message: &str, hint: &str| {
        Diagnostic::warning(Code::UnusedFile, Origin::of_file(directory), message).with_hint(hint)
    };
    let mut warnings = Vec::new();
    let in_use: FxHashSet<_> = project.environments.iter().flat_map(|environment| &environment.bundles).collect();
    for (_, bundle) in project.bundles.iter().enumerate().filter(|(position, _)| !in_use.contains(position)) {
        let message = format!("no environment has the bundle `{}`, so it is not rendered", bundle.name);
        warnings.push(warn(&bundle.path, &message, "add it to an environment's `bundles`, or remove it"));
    }

    let charts = usage.skipped_charts.iter().chain(project.passed_over.iter().filter(|entry| is_chart(source, entry)));
    for chart in charts.filter(|chart| !usage.charts.contains(*chart)) {
        let hint = format!("add a HelmRender with `chart: {{path: {chart}}}`, or move the chart away from the bundles");
        warnings.push(warn(chart, "no HelmRender names this chart, so it is not rendered", &hint));
    }

    let names = || project.environments.iter().map(|environment| environment.name.as_str());
    let known: FxHashSet<_> = names().collect();
    let snapshots = Walk::new(source).enter(SNAPSHOTS).entries().unwrap_or_default();
    for entry in snapshots.iter().filter(|entry| entry.kind == EntryKind::Directory && !known.contains(&*entry.name)) {
        let message = format!("there is no environment `{}`, so this snapshot is not read", entry.name);
        warnings.push(warn(&path::join(SNAPSHOTS, &entry.name), &message, &suggest(&entry.name, names())));
    }
    warnings
}

/// The manifests beside or below a kustomization that none lists. A directory with one of its own is left to that.
pub(super) fn unlisted_manifests(project: &Project, source: &dyn Source, usage: &Usage) -> Vec<Diagnostic> {
    let is_kustomization = |file: &str| KUSTOMIZATION_FILES.contains(&path::split(file).1);
    let read: FxHashSet<&str> = usage.kustomize_files.iter().map(|file| file.as_str()).collect();
    let skips = |entry: &str, kind| {
        read.contains(entry)
            || project.keeps_out(source, entry, kind)
            || (kind == EntryKind::Directory && has_kustomization(source, entry))
    };
    // One of Flux's own often lies beside the kustomization that it points at.
    let is_manifest = |file: &String| {
        let text = path::has_extension(file, &["yaml", "yml"]).then(|| source.read(file).unwrap_or_default());
        let text = String::from_utf8_lossy(text.as_deref().unwrap_or_default());
        text.lines().any(|line| line.starts_with("apiVersion:") && !line.contains("kustomize."))
    };
    let root = Walk::new(source);
    let directories: Vec<_> =
        read.iter().filter(|file| is_kustomization(file)).map(|file| path::split(file).0).collect();
    let listed = directories
        .par_iter()
        .flat_map_iter(|directory| root.resume(directory, false).files(&skips).unwrap_or_default());
    let warn = |file: String| {
        Diagnostic::warning(
            Code::UnusedFile,
            Origin::of_file(&file),
            "no kustomization lists this file, so it is not rendered",
        )
        .with_hint("add it under `resources` or `patches`, or remove it")
    };
    listed.filter(is_manifest).map(warn).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_was_meant_as_a_manifest_is_reported() {
        for file in ["a/b.jsonnet", "a/b.yaml.tpl", "a/b.ymal", "a/b.yam", "a/b.YML.txt"] {
            assert!(unrendered_file(file).is_some(), "{file}");
        }
        for file in ["a/README.md", "a/OWNERS", "a/b.yaml~", "a/b.yaml.orig", "a/b.xml", "a/notes.txt"] {
            assert!(unrendered_file(file).is_none(), "{file}");
        }
    }
}
