//! The styles in which YAML is written.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// The bytes that ytt prints.
    Ytt,
    /// The same layout, written so that any YAML 1.1 or 1.2 reader gets the same value back.
    Manifest,
}
