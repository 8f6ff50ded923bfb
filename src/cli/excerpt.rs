//! Draws a diagnostic with its source line, unless that line could hold a secret.

use std::collections::HashMap;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::diagnostic::{Diagnostic, Severity};
use crate::resource::secret;
use crate::source::Source;
use crate::yaml;

/// Longer lines are minified JSON or encoded data, and are not shown.
const LONGEST_LINE: usize = 400;
const QUOTES: [char; 2] = ['"', '\''];

pub(crate) struct Excerpts<'a> {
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
            let may_quote = problem.0.may_quote && origin.line > 0;
            group = match may_quote.then(|| self.line(file, origin.line)).flatten() {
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

/// The file may not parse, so this goes by its text.
fn showable_lines(text: &str) -> Vec<Option<String>> {
    let meant = yaml::without_look_alikes(text);
    let (lines, mut authored): (Vec<_>, _) = (meant.lines().collect(), text.lines());
    let is_marker =
        |line: &str| line.strip_prefix("---").is_some_and(|rest| rest.is_empty() || rest.starts_with([' ', '\t']));
    // Text that is neither a resource nor code is values, or a piece of a Secret that a stray `---` cut off.
    let is_values = |document: &[&str]| {
        let states_type = |line: &str| line.starts_with("kind") || keys_in(line).any(|key| key == "apiVersion");
        !document.iter().any(|line| states_type(line) || line.contains("#@"))
    };
    let is_code = lines.iter().any(|line| line.trim() == "end" || line.starts_with("load("));
    let mut shown = Vec::with_capacity(lines.len());
    for document in lines.chunk_by(|_, next| !is_marker(next)) {
        let is_hidden = (is_values(document) && !is_code) || has_secret_kind(document);
        let mut password_indent = None;
        for line in document {
            let indent = line.len() - line.trim_start().len();
            // A line with no key of its own continues the one before, however it is indented.
            password_indent = password_indent
                .filter(|outer| (indent > *outer && !line.contains("selector:")) || keys_in(line).next().is_none());
            password_indent = password_indent.or(keys_in(line).any(secret::is_password_name).then_some(indent));
            // As in `- name: DB_PASSWORD`, which the `value` beside it belongs to.
            let named = line.split_once("name:").and_then(|(_, rest)| rest.split([',', '}', '#']).next());
            if named.is_some_and(secret::is_password_name) && line.trim_start().starts_with('-') {
                password_indent = password_indent.or(Some(indent));
            }
            let is_safe =
                password_indent.is_none() && line.len() <= LONGEST_LINE && !secret::has_url_with_password(line);
            shown.push(authored.next().filter(|_| is_safe && !is_hidden).map(str::to_owned));
        }
    }
    shown
}

fn is_word_part(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// Each word, quoted or not, that a `:` or `=` follows.
fn keys_in(line: &str) -> impl Iterator<Item = &str> {
    let before_signs = line.split_inclusive([':', '=']).filter_map(|piece| piece.strip_suffix([':', '=']));
    let keys = before_signs.filter_map(|piece| {
        piece.trim_end().trim_end_matches(QUOTES).rsplit(|c| !is_word_part(c) && c != '.' && c != '-').next()
    });
    keys.filter(|key| !key.is_empty())
}

/// `kind: Secret`, `secretGenerator` or `stringData`, however mistyped their case, quotes and colon are.
fn says_secret(line: &str) -> bool {
    let line = line.to_ascii_lowercase();
    let after = |word| {
        let starts = line.match_indices(word).filter(|(at, _)| !line[..*at].ends_with(is_word_part));
        starts.map(|(at, word): (usize, &str)| &line[at + word.len()..])
    };
    let is_filler = |c: char| c.is_whitespace() || c == ':' || QUOTES.contains(&c);
    after("kind").any(|rest| rest.trim_start_matches(is_filler).starts_with("secret"))
        || line.contains("secretgenerator")
        || after("stringdata").any(|rest| !rest.starts_with(is_word_part))
}

/// Whether a document is or lists a Secret. A selector's `kind: Secret` sits deeper than any object's own.
fn has_secret_kind(document: &[&str]) -> bool {
    let mut selector_indent = None;
    document.iter().any(|line| {
        let indent = line.len() - line.trim_start().len();
        selector_indent = selector_indent.filter(|outer| indent > *outer);
        let opens_selector = line.trim_start().trim_start_matches("- ") == "selector:";
        let is_in_selector =
            selector_indent.is_some() || (line.contains("selector: {") && !line.contains("stringData"));
        selector_indent = selector_indent.or(opens_selector.then_some(indent));
        !is_in_selector && says_secret(line)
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
    fn a_secret_stays_hidden_past_what_only_looks_like_its_end() {
        assert_eq!(shown("kind: Secret\nkey: |\n-----BEGIN KEY----- abc\n---\nrest: abc\n"), [false; 5]);
    }

    #[test]
    fn pasted_characters_do_not_hide_a_password_or_a_secret() {
        assert_eq!(shown("kind: App\npassword\u{FF1A}abc\nuser: a\ntoken\u{200B}: abc\n"), [true, false, true, false]);
        assert_eq!(shown("data:\n  a:\u{A0}b\nkind:\u{200B}Secret\n"), [false; 3]);
    }

    #[test]
    fn selecting_a_secret_hides_nothing_but_a_password_is_hidden_anywhere() {
        let selectors = "a:\n  selector:\n    kind: Secret\nb: {selector: {kind: Secret}}\n";
        assert_eq!(shown(&format!("kind: App\n{selectors}")), [true; 5]);
        // Without a kind of its own it is a values file, which is never quoted.
        assert_eq!(shown(selectors), [false; 4]);
        let text = "kind: App\nrootPassword: |\nabc\nadmin_token:\n  value: abc\nurl: db://u:abc@host\nuser: a\n";
        assert_eq!(shown(text), [true, false, false, false, false, false, true]);
    }
}
