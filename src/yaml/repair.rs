//! Rewrites what Kubernetes and ytt accept, but YAML 1.2 forbids or reads otherwise, into YAML 1.2.
//!
//! The scanner finds each place, the text is edited there, and reading starts over. No edit adds or
//! removes a line, so origins keep their lines.

use std::ops::Range;

use granit_parser::{ErrorKind, Scanner, StrInput};

pub(super) struct Repair {
    range: Range<usize>,
    replacement: String,
}

impl Repair {
    fn new(range: Range<usize>, replacement: impl Into<String>) -> Self {
        Self { range, replacement: replacement.into() }
    }

    /// The edit that gets past a scanner error at byte `at`, if those readers have no error there.
    pub fn for_error(text: &str, at: usize, kind: &ErrorKind) -> Option<Self> {
        let (before, rest) = text.split_at_checked(at)?;
        match kind {
            ErrorKind::CommentNotSeparated if rest.starts_with('#') => Some(Self::new(at..at, " ")),
            ErrorKind::UnknownQuotedScalarEscape => {
                let backslash = at + escaped_apostrophe(rest)?;
                Some(Self::new(backslash..backslash + 1, ""))
            }
            // As in `[kubectl, apply, -f, -]`.
            ErrorKind::PlainScalarStartsWithDashFlowIndicator if rest.starts_with('-') => {
                let stands_alone = before.trim_end().ends_with(['[', '{', ',', ':']);
                Some(Self::new(at..at + 1, if stands_alone { "'-'" } else { "- " }))
            }
            ErrorKind::TabInBlockIndentation => {
                let line = before.trim_end_matches([' ', '\t']);
                let content = text.len() - rest.trim_start_matches([' ', '\t']).len();
                let has_tab = text[line.len()..content].contains('\t');
                (has_tab && ends_inside_brackets(line))
                    .then(|| Self::new(line.len()..content, " ".repeat(content - line.len())))
            }
            _ => None,
        }
    }

    /// In `[C:, D:]` each colon is part of a string. `word` is unquoted text that a `:` token follows.
    pub fn for_final_colon(text: &str, word: Range<usize>) -> Option<Self> {
        let [b':', b',' | b']' | b'}', ..] = text.as_bytes().get(word.end..)? else { return None };
        let quoted = format!("'{}:'", text.get(word.clone())?.replace('\'', "''"));
        Some(Self::new(word.start..word.end + 1, quoted))
    }

    pub fn apply(self, text: &mut String) {
        text.replace_range(self.range, &self.replacement);
    }
}

/// Where the first `\'` is, in text that starts inside double quotes or at the opening one.
fn escaped_apostrophe(text: &str) -> Option<usize> {
    let mut bytes = text.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'"' if at > 0 => return None,
            b'\\' if bytes.next()?.1 == b'\'' => return Some(at),
            _ => {}
        }
    }
    None
}

fn ends_inside_brackets(text: &str) -> bool {
    let error = Scanner::new(StrInput::new(text)).find_map(Result::err);
    error.is_some_and(|error| matches!(error.kind(), ErrorKind::UnclosedFlowCollection { .. }))
}
