//! The driver: puts the steps of a render in order, and runs them in parallel.
//!
//! Is handed the project's files and the baseline, and returns text: it writes nothing. Results are gathered in input
//! order, so the number of threads never changes a byte. Start reading at `environment`.

mod adopted;
mod before;
mod checkers;
mod deferral;
mod deploy;
mod environment;
mod gather;
mod job;
mod kustomizations;
mod load_scope;
mod namespaces;
mod new_units;
mod output;
mod product;
mod project;
mod rendering;
mod report;
mod restarts;
mod rounds;
mod selection;
#[cfg(test)]
mod tests;
mod warnings;

pub(crate) use job::{Job, Options};
pub(crate) use rendering::Rendering;
pub(crate) use report::Report;
pub(crate) use selection::{Selection, Shard};
