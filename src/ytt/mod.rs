//! Templates, overlays and data values in the ytt language. Knows nothing of Kubernetes.
//!
//! A [`Program`] is a set of files evaluated as `ytt -f` would; a [`Snippet`] is one template in memory.
//!
//! | Module | Job |
//! |---|---|
//! | `template` | flattens YAML or text into code and numbered operations |
//! | `syntax` | translates that code for the `starlark` crate |
//! | `runtime` | compiles and runs it, with ytt's values and builtins |
//! | `modules` | what `load("@ytt:...")` gives |
//! | `overlay`, `schema` | act on the trees that templates produce |
//! | `workspace` | finds files and libraries, and orders the phases of a run |

mod annotation;
mod fault;
mod formats;
mod interface;
mod modules;
mod overlay;
mod program;
mod runtime;
mod schema;
mod snippet;
mod syntax;
mod template;
#[cfg(test)]
mod tests;
mod tree;
mod workspace;

pub(crate) use formats::json::encode as encode_json;
pub(crate) use formats::version::YTT_VERSION;
pub(crate) use interface::{
    FileContent, FileKind, HostModule, InputFile, Inputs, Limits, Mask, Options, Output, OutputFile, Override,
};
pub(crate) use program::Program;
pub(crate) use snippet::{Placeholder, Snippet, warm_up};
