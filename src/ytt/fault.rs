//! Carries problems through the Starlark evaluator, and turns its errors into diagnostics at authored lines.

use std::fmt;

use starlark::ErrorKind;
use starlark::codemap::FileSpan;

use super::syntax;
use crate::diagnostic::{Code, Diagnostic, FileName, Origin};

/// The most problems that are reported from one source.
pub(super) const MOST_PROBLEMS: usize = 200;
const MOST_CALLERS: usize = 12;

/// Why an evaluation stopped.
#[derive(Debug)]
pub(super) struct Fault(starlark::Error);

pub(super) type Outcome<T> = Result<T, Fault>;

/// One or more of our own diagnostics on their way through the evaluator.
#[derive(Debug)]
struct Problems(Vec<Diagnostic>);

impl fmt::Display for Problems {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Diagnostic::message).collect::<Vec<_>>().join("; "))
    }
}

impl std::error::Error for Problems {}

impl From<Vec<Diagnostic>> for Fault {
    fn from(problems: Vec<Diagnostic>) -> Self {
        Self(starlark::Error::new_native(Problems(problems)))
    }
}

impl From<Diagnostic> for Fault {
    fn from(problem: Diagnostic) -> Self {
        vec![problem].into()
    }
}

/// A message that takes the place of the call in progress.
impl From<String> for Fault {
    fn from(message: String) -> Self {
        Diagnostic::error(Code::TemplateFailed, Origin::NONE, message).into()
    }
}

impl From<starlark::Error> for Fault {
    fn from(error: starlark::Error) -> Self {
        Self(error)
    }
}

impl From<Fault> for starlark::Error {
    fn from(fault: Fault) -> Self {
        fault.0
    }
}

impl Fault {
    pub fn hinted(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Diagnostic::error(Code::TemplateFailed, Origin::NONE, message).with_hint(hint).into()
    }

    pub fn message(&self) -> String {
        syntax::unescape(&self.0.without_diagnostic().to_string())
    }

    /// Fails with all of these, if there are any. A problem that several of them share is given once.
    pub fn all(mut faults: Vec<Self>) -> Outcome<()> {
        match faults.len() {
            0 => return Ok(()),
            1 => return Err(faults.remove(0)),
            _ => {}
        }
        let mut problems = Vec::new();
        faults.iter().for_each(|fault| add_new(&mut problems, fault.diagnostics()));
        Err(problems.into())
    }

    pub fn has_line(&self) -> bool {
        self.0.span().is_some()
    }

    pub fn has_code(&self, code: Code) -> bool {
        self.problems().is_some_and(|all| all.iter().any(|problem| problem.is(code)))
    }

    pub fn is_stack_overflow(&self) -> bool {
        matches!(self.0.kind(), ErrorKind::StackOverflow(_))
    }

    /// The same place and callers, with another cause.
    pub fn explained_by(&self, cause: Diagnostic) -> Vec<Diagnostic> {
        vec![self.locate(cause)]
    }

    /// Gives a place to a fault that has none.
    pub fn or_at(self, origin: Origin) -> Self {
        if self.0.span().is_some() || self.is_stack_overflow() {
            return self;
        }
        let mut problems = self.diagnostics();
        problems.iter_mut().for_each(|problem| problem.default_to(origin));
        problems.into()
    }

    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        match (self.problems(), self.0.kind()) {
            (Some(problems), _) => problems.iter().map(|problem| self.locate(problem.clone())).collect(),
            (None, ErrorKind::Scope(_)) => {
                let problem = Diagnostic::error(Code::UndefinedName, Origin::NONE, self.message());
                self.explained_by(
                    problem.with_hint(
                        "define it or load it first; a module is loaded as in load(\"@ytt:data\", \"data\")",
                    ),
                )
            }
            (None, ErrorKind::Parser(_)) => {
                self.explained_by(Diagnostic::error(Code::TemplateSyntax, Origin::NONE, self.message()))
            }
            (None, _) => self.explained_by(Diagnostic::error(Code::TemplateFailed, Origin::NONE, self.message())),
        }
    }

    fn problems(&self) -> Option<&[Diagnostic]> {
        let ErrorKind::Native(error) = self.0.kind() else { return None };
        Some(&error.downcast_ref::<Problems>()?.0)
    }

    /// Adds the innermost authored line, unless the problem has a place of its own, and then the callers.
    fn locate(&self, mut problem: Diagnostic) -> Diagnostic {
        let callers = self.0.call_stack().frames.iter().rev().filter_map(|frame| frame.location.as_ref());
        let mut places =
            self.0.span().into_iter().chain(callers).map(origin_of).filter(|place| place.line > 0).peekable();
        if problem.origin().file.is_none() {
            problem.0.origin = places.next().unwrap_or_default();
        } else if problem.is(Code::DuplicateKey) {
            // Several nodes are built by one generated call, whose own line says nothing.
            let innermost = places.peek().copied();
            while places.next_if(|place| Some(*place) == innermost).is_some() {}
        }
        let mut seen = vec![(problem.origin().file, problem.origin().line)];
        for place in places {
            if seen.len() <= MOST_CALLERS && !seen.contains(&(place.file, place.line)) {
                seen.push((place.file, place.line));
                problem = problem.with_note(place, "called from here");
            }
        }
        if problem.hint().is_none() {
            problem = problem.with_hint("check this line, and the values that reach it");
        }
        problem
    }
}

/// Adds the problems that are not known yet, whichever way they were reached.
pub(super) fn add_new(known: &mut Vec<Diagnostic>, problems: Vec<Diagnostic>) {
    for problem in problems.into_iter().take(MOST_PROBLEMS) {
        if !known.iter().any(|other| other.origin() == problem.origin() && other.message() == problem.message()) {
            known.push(problem);
        }
    }
}

/// The authored place of a span of generated code.
pub(super) fn origin_of(span: &FileSpan) -> Origin {
    let line = syntax::authored_line(span.file.source_line_at_pos(span.span.begin()));
    Origin::new(FileName::new(span.filename()), line, 0)
}
