//! Holds `src/` to ARCHITECTURE.md.

mod imports;
mod rules;
mod table;
mod tests;

use std::path::Path;

#[test]
fn the_source_follows_the_architecture() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let document = std::fs::read_to_string(root.join("ARCHITECTURE.md")).unwrap();
    let violations = rules::violations(&document, &crate::support::tree(&root.join("src")));
    assert!(violations.is_empty(), "{} violations:\n{}", violations.len(), violations.join("\n"));
}
