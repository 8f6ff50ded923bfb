//! Tests that need the crate's private types. Whole renders are in tests/parbake/validation.rs.

mod published;
mod unknown;
mod values;
