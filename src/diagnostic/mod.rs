//! Located problems as data.
//!
//! Every layer reports through [`Diagnostic`]; only the command line prints one.

mod code;
mod wording;

use std::fmt;

pub(crate) use code::Code;
pub(crate) use wording::{MOST_CANDIDATES, closest, distance, listed, suggest};

/// Interned, since every node has one. Its order is not that of the names.
pub(crate) type FileName = symbol_table::GlobalSymbol;

/// A place in an authored file. Lines and columns count from 1; 0 means unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Origin {
    pub file: Option<FileName>,
    pub line: u32,
    pub column: u32,
}

impl Origin {
    /// The origin of a value that parbake made up.
    pub const NONE: Self = Self { file: None, line: 0, column: 0 };

    pub fn new(file: FileName, line: u32, column: u32) -> Self {
        Self { file: Some(file), line, column }
    }

    /// A file as a whole.
    pub fn of_file(file: &str) -> Self {
        Self::new(FileName::new(file), 0, 0)
    }

    pub fn file_name(self) -> Option<&'static str> {
        self.file.map(|file| file.as_str())
    }

    /// This origin if it is known, else `fallback`.
    pub fn or(self, fallback: Self) -> Self {
        if self.file.is_some() { self } else { fallback }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.file, self.line) {
            (None, _) => f.write_str("(generated)"),
            (Some(file), 0) => write!(f, "{file}"),
            (Some(file), line) => write!(f, "{file}:{line}"),
        }
    }
}

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// The render goes on.
    Warning,
    /// The input is valid, but a value that it needs does not exist yet.
    Waiting,
    /// The input is invalid, or an operation failed.
    Error,
}

/// One problem: what happened, where, and what to try.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic(pub(crate) Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Details {
    pub severity: Severity,
    pub code: Code,
    pub message: String,
    pub origin: Origin,
    pub notes: Vec<Note>,
    pub hint: Option<String>,
    /// Whether the line at `origin` may be printed with it.
    pub may_quote: bool,
}

/// A related fact, such as a caller or another match.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Note {
    pub origin: Origin,
    pub text: String,
}

/// The result of a step that reports all of its problems at once.
pub(crate) type Checked<T> = Result<T, Vec<Diagnostic>>;

impl Diagnostic {
    pub(crate) fn new(severity: Severity, code: Code, origin: Origin, message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(Details { severity, code, message, origin, notes: Vec::new(), hint: None, may_quote: true }))
    }

    pub(crate) fn error(code: Code, origin: Origin, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, origin, message)
    }

    pub(crate) fn waiting(code: Code, origin: Origin, message: impl Into<String>) -> Self {
        Self::new(Severity::Waiting, code, origin, message)
    }

    pub(crate) fn warning(code: Code, origin: Origin, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, origin, message)
    }

    #[must_use]
    pub(crate) fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    #[must_use]
    pub(crate) fn with_note(mut self, origin: Origin, text: impl Into<String>) -> Self {
        self.0.notes.push(Note { origin, text: text.into() });
        self
    }

    #[must_use]
    pub(crate) fn with_severity(mut self, severity: Severity) -> Self {
        self.0.severity = severity;
        self
    }

    /// For a problem whose line holds a value that must not be shown.
    #[must_use]
    pub(crate) fn without_excerpt(mut self) -> Self {
        self.0.may_quote = false;
        self
    }

    /// Puts `context` in front of the message.
    #[must_use]
    pub(crate) fn prefixed(mut self, context: &str) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }

    /// Gives it a place if it has none.
    pub(crate) fn default_to(&mut self, origin: Origin) {
        self.0.origin = self.0.origin.or(origin);
    }

    pub(crate) fn is(&self, code: Code) -> bool {
        self.0.code == code
    }

    /// Whether the fault may lie with the network or a login, and not with the input.
    pub(crate) fn is_of_a_download(&self) -> bool {
        matches!(self.0.code, Code::Offline | Code::FetchFailed | Code::FetchDenied)
    }

    pub(crate) fn is_error(&self) -> bool {
        self.0.severity == Severity::Error
    }

    pub(crate) fn origin(&self) -> Origin {
        self.0.origin
    }

    /// How much the problem matters.
    pub fn severity(&self) -> Severity {
        self.0.severity
    }

    /// A stable name for this kind of problem, such as `unknown-field`.
    pub fn code(&self) -> &str {
        self.0.code.name()
    }

    /// What happened. It never holds a secret value.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The file at fault, from the project root.
    pub fn file(&self) -> Option<&str> {
        self.0.origin.file_name()
    }

    /// The line at fault, counted from 1.
    pub fn line(&self) -> Option<u32> {
        Some(self.0.origin.line).filter(|line| *line > 0)
    }

    /// What to try.
    pub fn hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }
}

impl From<Diagnostic> for Vec<Diagnostic> {
    fn from(diagnostic: Diagnostic) -> Self {
        vec![diagnostic]
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.origin.file {
            Some(_) => write!(f, "{} ({})", self.text, self.origin),
            None => f.write_str(&self.text),
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.origin.file.is_some() {
            write!(f, "{}: ", self.0.origin)?;
        }
        f.write_str(&self.0.message)?;
        for note in &self.0.notes {
            write!(f, "\n  note: {note}")?;
        }
        match &self.0.hint {
            Some(hint) => write!(f, "\n  hint: {hint}"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Diagnostic {}
