//! The built-in kustomize.

mod cases;
mod differential;
