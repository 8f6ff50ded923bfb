//! HelmRender: one release of a chart.
//!
//! | Module | Job |
//! |---|---|
//! | `release` | what the other modules know of one release |
//! | `variant` | its values, with tokens for what is runtime-only |
//! | `checks` | what must hold before the chart runs |
//! | `objects` | runs the chart |
//! | `reproducibility` | what must hold of the result: tokens intact, and nothing random |
//! | `generator` | puts these in order |

mod checks;
mod generator;
mod objects;
mod release;
mod reproducibility;
mod variant;

pub(crate) use generator::HelmRender;
pub(crate) use release::{HelmSettings, HelmTools};
