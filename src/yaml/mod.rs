//! One ordered value tree with origins, and the code that reads and writes it.

mod map;
mod node;

pub(crate) use map::{Entry, Map};
pub(crate) use node::{Exposure, Node, Value};
