//! Reads bundles and facts into resources, and warns of input that nothing used.

mod bundle;
mod bundle_cache;
mod bundle_file;
mod components;
mod contents;
mod facts;
mod inputs;
mod kustomization;
mod program;
mod templates;
pub(crate) mod unused;
mod values;
mod vcf_layout;
mod vocabulary;

pub(crate) use bundle_cache::BundleCache;
pub(crate) use components::Components;
pub(crate) use contents::Contents;
pub(crate) use facts::facts;
pub(crate) use inputs::Inputs;
