//! The invariants of the built-in kustomize.

use super::{assert_reads_back, on_render_thread, show};
use crate::kustomize::{Cache, Engine, LocalOnly, Options, Restriction};
use crate::source::Memory;

/// The input is a case as in tests/kustomize/. It builds to objects or to diagnostics, and the same from a warm cache.
pub fn kustomization(input: &[u8]) {
    let (mut files, mut name) = (Memory::default(), "kustomization.yaml");
    let text = String::from_utf8_lossy(input);
    for line in text.split_inclusive('\n') {
        match line.strip_prefix("-- ").and_then(|rest| rest.strip_suffix(" --\n")) {
            Some(next) => name = next,
            None => files.0.entry(name.to_owned()).or_default().push_str(line),
        }
    }
    let options =
        Options { restriction: Restriction::None, traces: input.len().is_multiple_of(2), ..Options::default() };
    let engine = Engine { source: &files, host: &LocalOnly, cache: &Cache::default(), options };
    let build = || {
        let built = on_render_thread(|| engine.build(""));
        built.map(|output| {
            (output.all_warnings(), Vec::from_iter(output.objects.into_iter().map(|object| object.manifest)))
        })
    };
    let first = build();
    assert_eq!(first, build());
    let (Ok((problems, _)) | Err(problems)) = &first;
    show(problems, &files);
    first.iter().flat_map(|(_, manifests)| manifests).for_each(assert_reads_back);
}
