//! The rules that the API server has in code for its own kinds, one file to a family.
//!
//! Each is written for Kubernetes 1.34. One that older releases lack, or newer ones relax, asks for the release.

mod access;
mod autoscaling;
mod containers;
mod data;
mod definitions;
mod dispatch;
mod environment;
mod field;
mod jobs;
mod labels;
mod network;
mod pods;
mod resources;
mod schedule;
mod scheduling;
mod services;
mod storage;
mod volumes;
mod webhooks;
mod workloads;

pub(super) use dispatch::KindRules;
pub(super) use field::Server;
pub(super) use jobs::JOB_LABELS;
pub(crate) use labels::selects;
