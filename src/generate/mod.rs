//! Generators: objects that stand for more objects. Each kind implements [`Generator`], in a file or folder of its own.
//!
//! A generator is evaluated like any object, and then expanded. What all kinds share is here: policies, namespaces,
//! CRDs, nesting, and loops between generators that read each other's output.

mod adopted;
mod argocd;
mod charts;
mod crds;
mod expand;
mod flux;
mod generator;
mod helm_render;
mod kustomize_chart;
mod kustomize_host;
mod loops;
mod namespaces;
mod policies;
mod trial;

pub(crate) use adopted::ROOT_UNIT;
pub(crate) use argocd::{ArgoCd, application_for};
pub(crate) use charts::{ChartContext, HelmSettings, HelmTools};
pub(crate) use crds::{Crds, unseen_crds};
pub(crate) use expand::{Expanded, expand, prefetch};
pub(crate) use flux::{Flux, FluxSources, kustomization_for, source_for_bundles, source_for_root};
pub(crate) use generator::{Destination, Generator, Generators, Record};
#[cfg(test)]
pub(crate) use generator::{Expansion, Request};
pub(crate) use helm_render::HelmRender;
pub(crate) use kustomize_chart::{ChartCall, reproducibly};
pub(crate) use kustomize_host::KustomizeHost;
pub(crate) use loops::{Waits, previews};
pub(crate) use namespaces::{has_unknown_scope, set_namespaces};
pub(crate) use policies::Policies;
