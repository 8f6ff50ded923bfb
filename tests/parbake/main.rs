//! Runs the built program on scratch projects, as a user would.

mod action;
mod argocd;
mod bundles;
mod command_line;
mod compatibility;
mod deferral;
mod deploy;
mod diff;
mod examples;
mod explain;
mod first_steps;
mod git;
mod helm;
mod helm_template;
mod hostile;
mod output;
mod overlays;
mod policy;
mod pre_commit;
mod project;
mod properties;
mod secrets;
mod selectors;
mod support;
mod unused;
mod validation;
