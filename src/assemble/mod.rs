//! Makes finished manifests into units that kustomize, Flux and Argo CD deploy as they were meant.
//!
//! Runs last, on values handed in. The rules are those of kustomize 5 and Flux 2.

mod draft;
mod hold_back;
mod hook_order;
mod keys;
mod kustomize;
mod metadata;
mod product;
mod repointed;
#[cfg(test)]
mod tests;
mod unit;
mod unit_health;

pub(crate) use draft::Findings;
pub(crate) use hold_back::Dependencies;
pub(crate) use product::{Product, deferred_drafts, is_written, plain_drafts};
pub(crate) use repointed::{file_of, why_not_buildable};
pub(crate) use unit::{Assembled, ReleaseRecord, Rules, unit};
pub(crate) use unit_health::settle_health;
