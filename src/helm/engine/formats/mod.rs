//! YAML and TOML, as the Go libraries behind Helm read and write them.

pub(super) mod manifest;
pub(super) mod toml;
mod yaml_keys;
pub(super) mod yaml_reader;
mod yaml_scalars;
pub(super) mod yaml_writer;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Library {
    /// go-yaml 2, which gets the value by way of JSON.
    V2,
    /// go-yaml 3, which indents lists and folds nothing.
    V3,
}
