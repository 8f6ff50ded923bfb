//! An object as the API server holds it, defaults included, for expressions to read.
//!
//! What the server or its admission plugins may add, and we cannot work out, is unknown.

mod computed;
mod defaults;
mod view;

pub(super) use view::{Style, View};
