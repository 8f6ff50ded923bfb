//! Go's `text/template`, with Go's types and printing, and the Sprig functions. It knows nothing of Kubernetes.
//!
//! | Module | Job |
//! |---|---|
//! | `syntax` | text to a [`Template`], which threads may share |
//! | `value` | Go's values, which belong to one run |
//! | `run`, `eval` | executes the templates of a [`Set`] |
//! | `function`, `builtins`, `sprig` | what a template can call |
//! | `fmt`, `json`, `runes` | Go's ways with text |
//! | `host` | chance, the clock and outside data, which the caller supplies |
//! | `budget` | bounds on steps, depth and memory |
//! | `trace` | which template line and which values made each line of output |

mod budget;
mod builtins;
mod error;
mod eval;
pub(crate) mod fmt;
mod function;
mod host;
pub(crate) mod json;
mod run;
pub(crate) mod runes;
pub(crate) mod sprig;
mod syntax;
mod trace;
pub(crate) mod value;

pub(crate) use budget::{Bound, Budget, Limits};
pub(crate) use error::{Error, ErrorKind, Location, Result, or_else};
pub(crate) use function::{Function, Functions, Param, function};
pub(crate) use host::{Call, Effect, EffectKind, Host, random_seed};
pub(crate) use run::{MissingKey, Run, Set};
pub(crate) use syntax::Template;
pub(crate) use trace::LineOrigin;
