//! Runs the built program on scratch projects, as a user would.

mod bundles;
mod command_line;
mod deferral;
mod examples;
mod helm;
mod output;
mod overlays;
mod policy;
mod project;
mod selectors;
mod support;
mod validation;
