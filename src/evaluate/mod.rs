//! Resolves the selectors of a catalog's objects, and applies their Overlays.
//!
//! A [`Plan`] says what each object needs, and [`run`] carries it out. Neither changes the catalog, so the driver makes
//! one plan for each round of generators, and a last one for all else. Nothing here knows what a generator does.

mod answers;
mod context;
mod evaluation;
mod lint;
mod manifest;
mod outcome;
mod plan;
mod problems;
mod run;
mod schedule;
mod step;
#[cfg(test)]
pub(crate) mod tests;
mod trace;

pub(crate) use context::{Context, Settled};
pub(crate) use evaluation::Evaluation;
pub(crate) use outcome::{Outcome, Pending, State};
pub(crate) use plan::{Plan, Purpose};
pub(crate) use problems::{problems, unused_overlays};
pub(crate) use run::{run, run_and_receive};
pub(crate) use schedule::cycles;
pub(crate) use step::{Lookup, Source, Step, Work};
pub(crate) use trace::{Generation, Read, Trace, Traces, VariableUse, traces};
