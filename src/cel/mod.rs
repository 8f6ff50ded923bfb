//! The Common Expression Language, with the libraries that Kubernetes adds to it.
//!
//! There is no type checker, since the API server has checked what it stores. A value may be *unknown*, and so is
//! then any result that depends on it. Every step is paid from a [`Budget`]. No error quotes a value.
//!
//! | Module | Job |
//! |---|---|
//! | `lexer`, `parser`, `syntax` | text to a tree, with its names resolved |
//! | `value`, `outcome` | what an expression works on, and how it can end |
//! | `eval`, `loops`, `operators` | the language itself |
//! | `library` | functions, one file to a subject |

mod eval;
mod lexer;
mod library;
mod loops;
mod operators;
mod outcome;
mod parser;
mod program;
mod syntax;
#[cfg(test)]
mod tests;
mod value;

pub(crate) use operators::equal;
pub(crate) use outcome::{Budget, Outcome, Stop};
pub(crate) use program::Program;
pub(crate) use value::{List, ListType, Map, Value};
