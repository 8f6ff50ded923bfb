//! The rules of go-yaml that both Helm and kustomize show in their output.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

/// Whether text without quotes would be taken for syntax, or lose a space at one end.
pub(crate) fn has_indicator(text: &str) -> bool {
    let starts_with_one = match text.as_bytes() {
        [b'?' | b'-'] | [b'?' | b'-', b' ', ..] | [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..] => true,
        [first, ..] => b"#,[]{}&*!|>'\"%@` ".contains(first),
        [] => false,
    };
    starts_with_one
        || text.ends_with([':', ' '])
        || text.as_bytes().windows(2).any(|pair| matches!(pair, b": " | b" #"))
}

/// Base64 as in a `!!binary` value: from 70 characters on it is cut into lines, each with its line end.
pub(crate) fn base64_lines(content: &[u8]) -> String {
    const LINE: usize = 70;
    let text = BASE64_STANDARD.encode(content);
    if text.len() < LINE {
        return text;
    }
    (0..text.len()).step_by(LINE).flat_map(|at| [&text[at..text.len().min(at + LINE)], "\n"]).collect()
}
