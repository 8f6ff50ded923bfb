//! Draws a diagnostic with its source line, unless that line could hold a secret.

use std::collections::HashMap;
use std::sync::LazyLock;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use regex::Regex;

use crate::diagnostic::{Diagnostic, Severity};
use crate::source::Source;
use crate::yaml;

/// Longer lines are minified JSON or encoded data, which help no one.
const LONGEST_LINE: usize = 400;

/// The file may not parse, so this goes by its text.
static SECRET_KIND: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"(?i)\bkind["']?\s*:?\s*["']?Secret|\bstringData\b"#).ok());
static SECRET_FIELD: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(
        r"(?i)(pass(word|wd|phrase)?|secret(key)?|token|credentials?|(api|private|access)[-_]?key)\W{0,2}[:=]\s*[^\s#]",
    )
    .ok()
});

pub(super) struct Excerpts<'a> {
    source: Option<&'a dyn Source>,
    /// The lines of each file; one that must not be shown is `None`.
    files: HashMap<&'static str, Vec<Option<String>>>,
}

impl<'a> Excerpts<'a> {
    pub fn new(source: Option<&'a dyn Source>) -> Self {
        Self { source, files: HashMap::new() }
    }

    pub fn render(&mut self, problem: &Diagnostic) -> String {
        let level = match problem.severity() {
            Severity::Warning => Level::WARNING,
            Severity::Waiting => Level::WARNING.with_name("waiting"),
            Severity::Error => Level::ERROR,
        };
        let origin = problem.origin();
        let mut group = Group::with_title(level.primary_title(problem.message()).id(problem.code()));
        if let Some(file) = origin.file_name() {
            group = match self.line(file, origin.line) {
                Some(line) => {
                    let marked = AnnotationKind::Primary.span(marked_range(line, origin.column));
                    group.element(Snippet::source(line).line_start(origin.line as usize).path(file).annotation(marked))
                }
                None if origin.line > 0 => {
                    group.element(annotate_snippets::Origin::path(file).line(origin.line as usize))
                }
                None => group.element(annotate_snippets::Origin::path(file)),
            };
        }
        let notes = problem.0.notes.iter().map(|note| Level::NOTE.message(note.to_string()));
        let hints =
            problem.hint().into_iter().flat_map(str::lines).map(|hint| Level::HELP.with_name("hint").message(hint));
        Renderer::styled().render(&[group.elements(notes.chain(hints))])
    }

    fn line(&mut self, file: &'static str, number: u32) -> Option<&str> {
        let source = self.source?;
        let lines = self.files.entry(file).or_insert_with(|| {
            let content = source.read(file).unwrap_or_default();
            showable_lines(&yaml::decode_text(file.into(), &content).unwrap_or_default())
        });
        lines.get((number as usize).checked_sub(1)?)?.as_deref()
    }
}

fn showable_lines(text: &str) -> Vec<Option<String>> {
    let matches = |pattern: &Option<Regex>, text: &str| pattern.as_ref().is_none_or(|pattern| pattern.is_match(text));
    let lines: Vec<_> = text.lines().collect();
    let documents = lines.chunk_by(|_, next| !next.starts_with("---"));
    let shown = documents.flat_map(|document| {
        let is_secret = has_secret_kind(document, |line| matches(&SECRET_KIND, line));
        let is_showable = move |line: &str| !is_secret && line.len() <= LONGEST_LINE && !matches(&SECRET_FIELD, line);
        document.iter().map(move |line| is_showable(line).then(|| (*line).to_owned()))
    });
    shown.collect()
}

/// Whether a document is or lists a Secret. A selector's `kind: Secret` sits deeper than any object's own.
fn has_secret_kind(document: &[&str], names_secret: impl Fn(&str) -> bool) -> bool {
    let mut selector_indent = None;
    document.iter().any(|line| {
        let indent = line.len() - line.trim_start().len();
        selector_indent = selector_indent.filter(|outer| indent > *outer);
        let opens_selector = line.trim_start().trim_start_matches("- ") == "selector:";
        let is_in_selector =
            selector_indent.is_some() || (line.contains("selector: {") && !line.contains("stringData"));
        selector_indent = selector_indent.or(opens_selector.then_some(indent));
        !is_in_selector && names_secret(line)
    })
}

/// From the column to the end of the line's text.
fn marked_range(line: &str, column: u32) -> std::ops::Range<usize> {
    let end = line.trim_end().len();
    let indent = line.len() - line.trim_start().len();
    let start = line.char_indices().nth((column as usize).saturating_sub(1)).map_or(end, |(offset, _)| offset);
    start.max(indent).min(end)..end
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(text: &str) -> Vec<bool> {
        showable_lines(text).iter().map(Option::is_some).collect()
    }

    #[test]
    fn only_the_secret_document_is_hidden() {
        assert_eq!(
            shown("kind: Service\n---\ndata:\n  a: b\nkind: Secret\n---\nkind: Pod\n"),
            [true, false, false, false, false, true, true]
        );
        assert_eq!(shown("items:\n- data: {a: b}\n  \"kind\": \"Secret\"\n"), [false; 3]);
    }

    #[test]
    fn selecting_a_secret_hides_nothing_but_a_password_is_hidden_anywhere() {
        assert_eq!(shown("a:\n  selector:\n    kind: Secret\nb: {selector: {kind: Secret}}\n"), [true; 4]);
        assert_eq!(shown("user: a\nrootPassword: b\n"), [true, false]);
    }
}
