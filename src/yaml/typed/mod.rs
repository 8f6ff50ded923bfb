//! Reads typed configuration from a tree, through serde, with located errors.
//!
//! Serde's `flatten`, `untagged` and `tag` copy a value into a buffer of their own, which has no
//! origins and hides unknown fields. Where a field has several shapes, take a [`Node`] and look at it.

mod deserializer;
mod fields;
mod problem;
#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::marker::PhantomData;

use serde::de::DeserializeOwned;

use self::deserializer::Cursor;
pub(crate) use self::fields::{Located, Text};
use self::problem::Findings;
use super::node::Node;
use crate::diagnostic::Checked;

/// Serde stops at its first error, so each further one costs another pass.
const MAX_PASSES: usize = 100;

/// Reads a `T`, or reports all that is wrong with it, unknown fields first.
///
/// Null is `None` for an option, and empty for a list, map or struct.
pub(crate) fn from_node<T: DeserializeOwned>(node: &Node) -> Checked<T> {
    let findings = RefCell::new(Findings::default());
    let mut value = None;
    for _ in 0..MAX_PASSES {
        value = Cursor::root(node, &findings).read(PhantomData).ok();
        if value.is_some() || findings.borrow().is_faulty(node) {
            break;
        }
    }
    let diagnostics = findings.into_inner().into_diagnostics();
    value.filter(|_| diagnostics.is_empty()).ok_or(diagnostics)
}
