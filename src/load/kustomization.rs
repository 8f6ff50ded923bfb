//! A bundle that has a kustomization file.

use super::contents::Contents;
use crate::diagnostic::{Code, Diagnostic};
use crate::kustomize::{Built, Engine};
use crate::resource::is_sops_document;
use crate::source::Source;
use crate::yaml::{self, Dialect, Node};

/// Its objects count as authored.
pub(super) fn build(engine: &Engine, directory: &str, bundle: &str, contents: &mut Contents) {
    let Some(output) = contents.keep(engine.build(directory)) else { return };
    contents.problems.extend(output.all_warnings());
    contents.usage.kustomize_files.extend(output.files);
    contents.resources.reserve_exact(output.objects.len());
    output.objects.into_iter().for_each(|object| add(engine.source, object, bundle, contents));
}

pub(super) fn add(
    source: &dyn Source,
    Built { manifest, revisions, .. }: Built,
    bundle: &str,
    contents: &mut Contents,
) {
    if is_sops_document(&manifest) {
        let text = own_text(source, &manifest).unwrap_or_else(|| yaml::to_string(&manifest, Dialect::Manifest));
        return contents.add_encrypted(vec![manifest], &text, bundle);
    }
    if let Some(mac) = manifest.at(&["data", "sops_mac"]) {
        let problem = Diagnostic::error(
            Code::InvalidSops,
            mac.origin,
            "this env file is encrypted, so its values would be deployed as ciphertext",
        );
        return contents
            .problems
            .push(problem.with_hint("encrypt a whole Secret, and list that under `resources`").without_excerpt());
    }
    let first = contents.resources.len();
    contents.add(vec![manifest], bundle);
    if let [resource] = &mut contents.resources[first..] {
        resource.keep_revisions(revisions);
    }
}

/// The text of its file, if that holds just this object as it still is.
fn own_text(source: &dyn Source, manifest: &Node) -> Option<String> {
    let file = manifest.origin.file_name()?;
    let text = String::from_utf8(source.read(file).ok()?).ok()?;
    (yaml::parse_file(file, text.as_bytes()).ok()? == std::slice::from_ref(manifest)).then_some(text)
}
