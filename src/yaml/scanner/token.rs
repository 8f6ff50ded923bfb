//! What the scanner gives to the reader.

use std::borrow::Cow;

#[derive(Debug, PartialEq, Eq)]
pub(in crate::yaml) enum Token<'a> {
    StreamStart,
    StreamEnd,
    /// `%YAML`.
    VersionDirective,
    /// `%TAG`.
    TagDirective {
        handle: &'a str,
        prefix: Cow<'a, str>,
    },
    /// `---`.
    DocumentStart,
    /// `...`.
    DocumentEnd,
    BlockListStart,
    BlockMapStart,
    /// The indentation has fallen below that of the innermost block list or map.
    BlockEnd,
    FlowListStart,
    FlowListEnd,
    FlowMapStart,
    FlowMapEnd,
    Dash,
    Comma,
    /// A `?`, or the start of a key of a block map.
    Key,
    Colon,
    Alias(&'a str),
    Anchor(&'a str),
    /// The handle of `!<name>` is empty.
    Tag {
        handle: &'a str,
        suffix: Cow<'a, str>,
    },
    Scalar(Cow<'a, str>, Style),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::yaml) enum Style {
    Plain,
    Quoted,
    /// A `|` block.
    Literal,
    /// A `>` block.
    Folded,
}
