//! YAML and TOML, as the Go libraries behind Helm read and write them.

pub(super) mod toml;
mod yaml_keys;
pub(super) mod yaml_reader;
mod yaml_scalars;
pub(super) mod yaml_writer;
