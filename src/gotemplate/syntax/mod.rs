//! The parsed form of a template. It is immutable, so releases and threads share it.

mod lexer;
pub(super) mod literal;
mod parser;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::value::Str;
use super::{Function, Functions, Location, Result};

/// One file, or one piece of text.
pub(crate) struct Template {
    pub(super) source: Source,
    pub(super) body: Body,
    pub(super) definitions: Vec<(Str, Body)>,
}

pub(super) struct Source {
    file: Option<Arc<str>>,
    pub text: Str,
    line_ends: OnceLock<Vec<usize>>,
}

impl Template {
    /// `file` is what locations call it.
    pub fn parse(file: Option<&str>, text: Str, functions: &Functions) -> Result<Self> {
        let source = Source { file: file.map(Arc::from), text, line_ends: OnceLock::new() };
        let (body, definitions) = parser::parse(&source, functions)?;
        Ok(Self { source, body, definitions })
    }
}

impl Source {
    pub fn slice(&self, span: Span) -> &[u8] {
        &self.text[span.range()]
    }

    /// Whether a definition is only white space, and so gives way to any other of its name.
    pub fn is_blank(&self, body: &[Node]) -> bool {
        body.iter()
            .all(|node| matches!(node, Node::Text(span) if super::runes::trim_space(self.slice(*span)).is_empty()))
    }

    #[cold]
    pub fn locate(&self, span: Span) -> Location {
        const SHOWN_BYTES: usize = 80;
        let (start, written) = (span.start as usize, self.slice(span));
        let line_ends = self.line_ends.get_or_init(|| memchr::memchr_iter(b'\n', &self.text).collect());
        let line = line_ends.partition_point(|end| *end < start);
        let line_start = line.checked_sub(1).map_or(0, |before| line_ends[before] + 1);
        let shown = written.iter().take(SHOWN_BYTES).take_while(|byte| !b"\r\n".contains(byte)).count();
        let ellipsis = if shown < written.len() { "..." } else { "" };
        Location {
            file: self.file.clone(),
            line: line as u32 + 1,
            column: (start - line_start) as u32 + 1,
            expression: format!("{}{ellipsis}", String::from_utf8_lossy(&written[..shown])),
        }
    }
}

/// Bytes of the source.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

pub(super) type Body = Box<[Node]>;

pub(super) enum Node {
    Text(Span),
    Action(Pipeline),
    /// `if` or `with`, and each `else if` or `else with` after it.
    Choice {
        sets_dot: bool,
        arms: Box<[(Pipeline, Body)]>,
        otherwise: Body,
    },
    Range(Box<Loop>),
    Template(Box<Invocation>),
    Break,
    Continue,
}

pub(super) struct Loop {
    pub over: Pipeline,
    pub body: Body,
    pub otherwise: Body,
}

pub(super) struct Invocation {
    pub span: Span,
    pub name: Str,
    pub data: Option<Pipeline>,
}

/// Stands for a variable's name within one template. `$` is 0.
pub(super) type Variable = u32;

pub(super) struct Pipeline {
    pub span: Span,
    pub variables: smallvec::SmallVec<[Variable; 2]>,
    /// `=` and not `:=`.
    pub assigns: bool,
    pub commands: Box<[Command]>,
}

pub(super) struct Command {
    pub span: Span,
    pub head: Operand,
    pub arguments: Box<[Operand]>,
}

pub(super) struct Operand {
    pub span: Span,
    pub term: Term,
    /// `.a.b` is the dot with two fields.
    pub fields: Box<[Str]>,
}

pub(super) enum Term {
    Dot,
    Nil,
    Bool(bool),
    Number(Box<literal::Number>),
    Str(Str),
    Variable(Variable),
    Function(&'static Function),
    Pipeline(Box<Pipeline>),
}
