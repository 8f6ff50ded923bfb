//! HelmRender: one release of a chart.
//!
//! | Module | Job |
//! |---|---|
//! | `release` | what the other modules know of one release |
//! | `variant` | its values, with tokens for what is runtime-only |
//! | `checks` | what must hold before the chart runs |
//! | `runner`, `answers` | runs the chart, and answers its calls for chance, the clock and `lookup` |
//! | `trials` | which fields those calls decide |
//! | `generated`, `lookups`, `unstable`, `refusal` | what becomes of them |
//! | `tokens` | whether the chart passed each token on intact |
//! | `generator` | puts these in order |

mod answers;
mod checks;
mod generated;
mod generator;
mod lookups;
mod refusal;
mod release;
mod runner;
mod tokens;
mod trials;
mod unstable;
mod variant;

pub(crate) use generator::HelmRender;
