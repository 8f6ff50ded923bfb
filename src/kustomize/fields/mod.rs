//! Which fields each transformer changes.

pub(super) mod crds;
mod defaults;
mod spec;
mod tables;

pub(super) use defaults::DEFAULTS;
pub(super) use spec::{FieldSpec, split_path};
pub(super) use tables::{Specs, Table, Tables, add_spec};
