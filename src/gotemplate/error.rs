//! Why a template failed, and where.

use std::sync::Arc;

use super::Bound;
use crate::diagnostic::Origin;

pub(crate) type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug)]
pub(crate) struct Error(pub Box<Details>);

#[derive(Clone, Debug)]
pub(crate) struct Details {
    pub kind: ErrorKind,
    pub message: String,
    /// Where it happened, then each call that led there.
    pub chain: Vec<Location>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ErrorKind {
    Syntax,
    Execution,
    /// A field was read from a value that is nil.
    NilField,
    /// A map lacks a key, and the run was told to fail on that.
    MissingKey,
    /// The template failed on purpose, in its author's words.
    Raised,
    Limit(Bound),
    /// Text that a function parses is past a limit of its reader.
    ReaderLimit {
        hint: &'static str,
    },
}

/// A place in a template. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Location {
    /// None in text that was parsed during the run.
    pub file: Option<Arc<str>>,
    pub line: u32,
    pub column: u32,
    /// The start of what is written there.
    pub expression: String,
}

impl Location {
    /// `None` in text that was parsed during the run.
    pub fn origin(&self) -> Option<Origin> {
        Some(Origin::new(self.file.as_deref()?.into(), self.line, self.column))
    }
}

impl Error {
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, message: message.into(), chain: Vec::new() }))
    }

    pub fn is_limit(&self) -> bool {
        matches!(self.0.kind, ErrorKind::Limit(_) | ErrorKind::ReaderLimit { .. })
    }

    #[cold]
    pub(super) fn at(mut self, location: Location) -> Self {
        self.0.chain.push(location);
        self
    }
}

impl From<String> for Error {
    fn from(message: String) -> Self {
        Self::new(ErrorKind::Execution, message)
    }
}

impl From<&str> for Error {
    fn from(message: &str) -> Self {
        Self::new(ErrorKind::Execution, message)
    }
}

/// For a function that hides its failures. `fallback` gets the message. A limit is never hidden.
pub(crate) fn or_else<T>(result: Result<T>, fallback: impl FnOnce(String) -> T) -> Result<T> {
    result.or_else(|error| if error.is_limit() { Err(error) } else { Ok(fallback(error.0.message)) })
}
