//! Tests that need the crate's private types.
