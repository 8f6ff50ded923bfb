//! A render as one YAML stream.

use crate::render::Rendering;

pub(crate) fn as_stream(rendering: &Rendering) -> String {
    let mut stream = String::new();
    for file in rendering.units.iter().flat_map(|unit| &unit.files) {
        // Only a SOPS file, which is passed through, can have a mark or a marker of its own, or lack the last newline.
        let text = file.text.trim_start_matches('\u{feff}');
        let marker = if text.starts_with("---") { "" } else { "---\n" };
        stream.extend([marker, text, if text.ends_with('\n') { "" } else { "\n" }]);
    }
    stream
}
