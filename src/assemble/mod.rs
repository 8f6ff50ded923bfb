//! Makes finished manifests into a unit that kustomize, Flux and Argo CD deploy as it was meant.
//!
//! Runs after [`crate::defer`], on values handed in. The rules are those of kustomize 5 and Flux 2.

pub(crate) mod hook_order;
pub(crate) mod keys;
pub(crate) mod kustomize;
pub(crate) mod metadata;
