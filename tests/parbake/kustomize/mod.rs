//! The built-in kustomize.

mod bundles;
mod cases;
mod differential;
mod large;
mod platform;
