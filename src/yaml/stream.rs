//! What the readers are asked for, and what they return.

use rustc_hash::FxHashMap;

use super::keys::Duplicates;
use super::node::Node;
use crate::diagnostic::Origin;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ParseOptions {
    pub duplicates: Duplicates,
    /// Whether to collect comments.
    pub comments: bool,
    /// Whether to refuse the unquoted scalars that `ytt --strict` refuses.
    pub strict: bool,
    /// Whether to refuse a key or dash that a no-break space has turned into text. It is valid, but never meant.
    pub authored: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Stream {
    /// Empty documents are kept, with a null root. Text with neither content nor `---` has none.
    pub documents: Vec<Document>,
    /// In the order of the file.
    pub comments: Vec<Comment>,
    /// Along with comments: each flow list item whose `[` or `,` is on an earlier line, with that line.
    pub separator_lines: FxHashMap<Origin, u32>,
}

impl Stream {
    /// One for each document, so an empty one gives a null.
    pub fn into_roots(self) -> Vec<Node> {
        self.documents.into_iter().map(|document| document.root).collect()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Document {
    pub root: Node,
    /// Its `---`, else its first content.
    pub origin: Origin,
    /// Whether it has a `---`.
    pub explicit: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Comment {
    pub origin: Origin,
    /// What follows the `#`.
    pub text: String,
    /// Whether something precedes it on its line.
    pub trailing: bool,
}
