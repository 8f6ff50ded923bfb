//! Turns a YAML or text template into code plus numbered operations, and builds what they describe.
//!
//! Code blocks need not nest with the YAML, so a template is flattened: each operation opens nodes on a stack, and
//! the code between operations decides which of them run and how often. A subtree with no code in it is one step.

mod builder;
mod outline;
mod text;
mod yaml;

use smol_str::SmolStr;

pub(super) use builder::Builder;
pub(super) use text::flatten_text;
pub(super) use yaml::{flatten_yaml, is_templated};

use super::annotation::Kind;
use super::syntax::{self, OPERATE, Source};
use crate::diagnostic::Origin;
use crate::yaml::Node;

/// What one call from generated code does. Only the first step of a call takes arguments.
#[derive(Debug)]
pub(super) enum Step {
    /// Starts collecting the nodes or text of a function or a templated string.
    Begin,
    /// Stops collecting. Gives its argument, or else what was collected.
    End,
    Load,
    Open(Box<Opening>),
    /// Gives the open node its argument as a value.
    Set(Origin),
    /// Gives the open node the value of a placeholder.
    Fill(usize),
    /// Annotates the next node. An unknown annotation has no kind.
    Annotate(Option<Kind>, Origin),
    Text(SmolStr),
    Print,
    /// Ends a templated string, which is the key of the next node.
    EndKey,
    /// Ends a templated string, which is the value of the open node.
    EndValue,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Document,
    MapItem,
    ListItem,
}

/// A node's number in document order, and the number after its last descendant. The file itself is number 0.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    first: usize,
    end: usize,
}

impl Extent {
    const FILE: Self = Self { first: 0, end: usize::MAX };

    fn encloses(self, other: Self) -> bool {
        self.first < other.first && other.first < self.end
    }
}

#[derive(Debug)]
pub(super) struct Opening {
    role: Role,
    extent: Extent,
    parent: Extent,
    key: Option<Node>,
    content: Content,
    origin: Origin,
}

#[derive(Debug)]
enum Content {
    Complete(Node),
    /// Filled by later steps, with about this many items.
    Map(usize),
    List(usize),
}

/// A flattened template.
pub(super) struct Plan {
    pub source: Source,
    pub operations: Vec<Vec<Step>>,
    /// Whether the source ends with a call, to which more steps can be added.
    extensible: bool,
}

impl Default for Plan {
    fn default() -> Self {
        let mut operations = vec![Vec::new(), Vec::new(), Vec::new()];
        operations[syntax::BEGIN_FRAGMENT].push(Step::Begin);
        operations[syntax::END_FRAGMENT].push(Step::End);
        operations[syntax::LOAD].push(Step::Load);
        Self { source: Source::default(), operations, extensible: false }
    }
}

impl Plan {
    pub fn code(&mut self, code: &str, line: u32) {
        self.source.push_code(code, line);
        self.extensible = false;
    }

    fn step(&mut self, step: Step, line: u32) {
        match self.operations.last_mut() {
            Some(steps) if self.extensible => steps.push(step),
            _ => self.call(step, "", line),
        }
    }

    fn call(&mut self, step: Step, arguments: &str, line: u32) {
        self.source.push_verbatim(&format!("{OPERATE}({}, {arguments})", self.operations.len()), line);
        self.operations.push(vec![step]);
        self.extensible = true;
    }
}
