//! Words for syntax errors. They describe the source and never quote it, since it may hold a password.

use super::pasted;
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::limits::{EXPANSION, NESTING};

pub(super) const ALIGN: &str = "start the keys of one map, and the dashes of one list, in the same column";
pub(super) const TEMPLATE_BRACES: &str =
    "`{{ }}` is Helm's syntax: keep it in a chart (a directory with Chart.yaml), or quote the value to keep the braces";
const SPACES: &str = "indent with spaces, not tabs";
const QUOTE: &str = "put the value in quotes";

pub(super) fn too_deep(origin: Origin) -> Diagnostic {
    Diagnostic::error(
        Code::YamlLimit,
        origin,
        format!("values are nested deeper than the limit of {} levels", NESTING.get()),
    )
    .with_hint(NESTING.hint("flatten the value, or keep it as a string"))
}

/// What the scanner can find wrong.
#[derive(Clone, Copy)]
pub(super) enum Syntax {
    Tab,
    MisplacedColon,
    MissingColon,
    MisplacedDash,
    MisplacedCharacter,
    ReservedCharacter,
    ControlCharacter,
    ByteOrderMark,
    UnclosedQuote,
    TextAfterQuote,
    InvalidEscape,
    UnpairedBracket,
    TextAfterBlockHeader,
    TextAfterDocumentEnd,
    NamelessAnchor,
    InvalidTag,
    InvalidDirective,
}

/// An error from the scanner.
pub(super) fn scan(text: &str, origin: Origin, fault: Syntax) -> Diagnostic {
    let (message, hint) = match fault {
        Syntax::Tab => ("a tab is used as indentation", SPACES),
        Syntax::MisplacedColon => (
            "a `:` appears where no key can end",
            "quote a value that holds `: ` or ends in `:`; if this is a key, line it up with the keys beside it",
        ),
        Syntax::MissingColon => (
            "a key has no `:` after it",
            "write `key: value`, with a space after the colon, or indent the line further",
        ),
        Syntax::MisplacedDash => {
            ("a list item cannot start here", "start each `- ` on a line of its own, or put the value in quotes")
        }
        Syntax::MisplacedCharacter => ("this character cannot appear here", QUOTE),
        Syntax::ReservedCharacter => ("an unquoted value cannot start with `@`, `%` or a backtick", QUOTE),
        Syntax::ControlCharacter => {
            ("the text holds a control character", "remove it, or write it as an escape inside double quotes")
        }
        Syntax::ByteOrderMark => ("a byte order mark appears inside a document", "remove the invisible character"),
        Syntax::UnclosedQuote => ("a quoted string is never closed", "add the closing quote"),
        Syntax::TextAfterQuote => (
            "text follows a closing quote",
            "quote the whole value; a quote inside it is written `''` in single quotes and `\\\"` in double quotes",
        ),
        Syntax::InvalidEscape => {
            ("a double-quoted string has an invalid `\\` escape", "double the backslash, or use single quotes")
        }
        Syntax::UnpairedBracket => {
            ("brackets do not pair up", "close each `[` with `]` and each `{` with `}`, or put the value in quotes")
        }
        Syntax::TextAfterBlockHeader => {
            ("text follows the `|` or `>` that starts a block", "begin the text on the next line, or quote the value")
        }
        Syntax::TextAfterDocumentEnd => ("text follows the `...` that ends a document", QUOTE),
        Syntax::NamelessAnchor => ("an unquoted `*` or `&` has no name after it", QUOTE),
        Syntax::InvalidTag => ("an unquoted value starts with `!` but is no tag", QUOTE),
        Syntax::InvalidDirective => ("a line starts with `%` but is no directive", "put the text in quotes"),
    };
    syntax(text, origin, message, hint)
}

/// A syntax error. A well-known cause near it takes the place of the general `hint`.
pub(super) fn syntax(text: &str, origin: Origin, message: &str, hint: &str) -> Diagnostic {
    if let Some(line) = conflict_line(text) {
        let origin = Origin { line, column: 1, ..origin };
        return Diagnostic::error(Code::YamlSyntax, origin, "invalid YAML: the file has merge conflict markers")
            .with_hint("resolve the conflict, and remove the <<<<<<<, ======= and >>>>>>> lines");
    }
    // A fault often shows only on the line after its cause.
    let numbered = text.lines().zip(1..).take(origin.line as usize).skip((origin.line as usize).saturating_sub(2));
    let near: Vec<_> = numbered.collect();
    // A line that is indented further may be the end of a `|` block, which can hold anything.
    let indentation = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let own = near.last().map_or(0, |(line, _)| indentation(line));
    let pasted = |&(line, number): &(&str, u32)| pasted::fault_in(line, Origin { line: number, column: 1, ..origin });
    if let Some(fault) = near.iter().filter(|(line, _)| indentation(line) <= own).find_map(pasted) {
        return fault;
    }
    let hint = if near.iter().any(|(line, _)| has_template_braces(line)) {
        TEMPLATE_BRACES
    } else if near.iter().any(|(line, _)| line.trim_start_matches(' ').starts_with('\t')) {
        SPACES
    } else {
        hint
    };
    Diagnostic::error(Code::YamlSyntax, origin, format!("invalid YAML: {message}")).with_hint(hint)
}

fn conflict_line(text: &str) -> Option<u32> {
    text.lines().zip(1..).find(|(line, _)| line.starts_with("<<<<<<<")).map(|(_, number)| number)
}

fn has_template_braces(line: &str) -> bool {
    line.split_once("{{").is_some_and(|(before, _)| !before.contains(['"', '\'', '#']))
}

/// The alias is not named: it may be a password that starts with `*`.
pub(super) fn unknown_alias(origin: Origin, nearest: Option<&str>) -> Diagnostic {
    let hint = match nearest {
        Some(name) => format!("did you mean `*{name}`?"),
        None => {
            "define the anchor (`&name`) earlier in this document, or quote a value that starts with `*`".to_owned()
        }
    };
    Diagnostic::error(Code::YamlAlias, origin, "an alias refers to an unknown anchor").with_hint(hint)
}

pub(super) fn circular_alias(origin: Origin, name: &str) -> Diagnostic {
    Diagnostic::error(Code::YamlAlias, origin, format!("the value of the anchor `{name}` contains itself"))
        .with_hint("use the alias only after the anchored value has ended")
}

pub(super) fn too_many_aliased(origin: Origin) -> Diagnostic {
    Diagnostic::error(
        Code::YamlLimit,
        origin,
        format!("aliases expand to more than the limit of {} values", EXPANSION.get()),
    )
    .with_hint(EXPANSION.hint("use fewer aliases of aliases, or split the file"))
}

pub(super) fn wrong_tag(origin: Origin, tag: &str) -> Diagnostic {
    let hint = match tag {
        "binary" => "`!!binary` takes base64",
        _ => "correct the value, or remove the tag",
    };
    Diagnostic::error(Code::YamlTag, origin, format!("the value does not fit its tag `!!{tag}`")).with_hint(hint)
}

pub(super) fn not_strict(origin: Origin, objection: &str) -> Diagnostic {
    Diagnostic::error(Code::YamlStrict, origin, format!("strict parsing refuses an unquoted value that {objection}"))
        .with_hint("quote a string; write booleans as `true` or `false`, numbers in decimal, and null as nothing")
}
