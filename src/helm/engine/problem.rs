//! A template's error as a diagnostic, with the chain of includes as notes.

use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::gotemplate::{Bound, Error, ErrorKind, Location};

/// Of a longer chain, the two ends are shown.
const MOST_NOTES: usize = 12;

/// `place` is the file that was being rendered.
pub(super) fn diagnose(error: &Error, place: &str) -> Diagnostic {
    let (kind, message, chain) = (error.0.kind, &error.0.message, &error.0.chain);
    let (code, hint) = match kind {
        ErrorKind::Syntax => (Code::ChartSyntax, "correct the template; a literal `{{` is written `{{ \"{{\" }}`"),
        ErrorKind::Raised => (Code::ChartRefused, "the chart says this of its values, so change those"),
        ErrorKind::NilField => {
            (Code::ChartTemplate, "set the value that holds this field, or guard it with `with` or parentheses")
        }
        ErrorKind::Execution | ErrorKind::MissingKey => {
            (Code::ChartTemplate, "check the values that this line reads, and their types")
        }
        ErrorKind::Limit(Bound::Steps) => {
            (Code::TemplateLimit, "look for a loop that is too long; if it is meant, raise `--max-template-steps`")
        }
        ErrorKind::Limit(Bound::CallDepth) => {
            (Code::TemplateLimit, "look for a template that includes itself; if it is meant, raise `--max-call-depth`")
        }
        ErrorKind::Limit(Bound::Nesting) => {
            (Code::TemplateLimit, "look for a map that holds itself; if it is meant, raise `--max-nesting`")
        }
        ErrorKind::Limit(Bound::Memory) => {
            (Code::TemplateLimit, "look for a value that grows without bound; if it is meant, raise `--max-memory`")
        }
        ErrorKind::ReaderLimit { hint } => (Code::TemplateLimit, hint),
    };
    let message = match (kind, chain.first()) {
        (ErrorKind::Execution | ErrorKind::NilField, Some(first)) => format!("at `{}`: {message}", first.expression),
        _ => message.trim().to_owned(),
    };
    // Text that `tpl` runs has no file, so the error stands at the call.
    let shown = chain.iter().position(|location| location.file.is_some());
    let origin = chain.iter().find_map(Location::origin).unwrap_or_else(|| Origin::of_file(place));
    let mut problem = Diagnostic::error(code, origin, message).with_hint(hint);
    for (at, location) in chain.iter().enumerate().filter(|(at, _)| Some(*at) != shown) {
        let Location { line, expression, .. } = location;
        problem = match location.origin() {
            _ if at > MOST_NOTES / 2 && at + MOST_NOTES / 2 < chain.len() => continue,
            Some(origin) => problem.with_note(origin, format!("called from `{expression}`")),
            None => {
                problem.with_note(Origin::NONE, format!("in line {line} of the text given to `tpl`, at `{expression}`"))
            }
        };
    }
    problem
}
