//! A SupervisorService's `package`, which one ConfigMap fills together with `packageMetadata`.

use crate::diagnostic::{Code, Diagnostic};
use crate::resource::{Selector, parse_embedded};
use crate::yaml::Node;

/// A map of `package` and, if there is one, `packageMetadata`, from whichever entries hold them.
pub(super) fn extract(data: &Node, selector: &Selector) -> Result<Node, Diagnostic> {
    let mut documents = Vec::new();
    for entry in data.children() {
        match parse_embedded(entry) {
            Ok(parsed) => documents.extend(parsed),
            Err(problem) if entry.as_str().is_some_and(|text| text.contains("packaging.carvel.dev")) => {
                return Err(problem);
            }
            // The ConfigMap may hold other files too.
            Err(_) => {}
        }
    }
    let of_kind = |kind| {
        documents.iter().filter(|document| document.str_at(&["kind"]) == Some(kind)).cloned().collect::<Vec<_>>()
    };
    let (packages, metadata) = (of_kind("Package"), of_kind("PackageMetadata"));
    if packages.len() != 1 || metadata.len() > 1 {
        let message =
            format!("the ConfigMap holds {} Package and {} PackageMetadata documents", packages.len(), metadata.len());
        return Err(Diagnostic::error(Code::InvalidPackage, data.origin.or(selector.origin), message)
            .with_hint("keep one of each in it, or give the selector a `path` to the Package"));
    }
    let packages = packages.into_iter().map(|package| ("package", package));
    Ok(Node::map(packages.chain(metadata.into_iter().map(|metadata| ("packageMetadata", metadata)))))
}

/// Sets `packageMetadata` unless it was authored, and returns the package.
pub(super) fn fill_metadata(manifest: &mut Node, extracted: Node) -> Node {
    let field = ["spec", "packageMetadata"];
    if let Some(metadata) = extracted.get("packageMetadata").filter(|_| manifest.at(&field).is_none_or(Node::is_null)) {
        manifest.set_at(&field, metadata.clone());
    }
    extracted.get("package").cloned().unwrap_or_default()
}
