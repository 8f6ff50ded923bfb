//! Charts: a release's final values under its policies, and its manifests.
//!
//! | Module | Job |
//! |---|---|
//! | `spec`, `policy` | the kinds HelmRender and OverridePolicy |
//! | `package` | a chart's files, from a directory or an archive |
//! | `engine` | renders a chart in process, as helm does |
//! | `chart` | the charts of one run, from the project or a repository |
//! | `values` | layers a release's values under its policies |
//! | `run` | one run of a chart, by the engine or by the user's helm, as objects; and reusing them |

mod chart;
pub(crate) mod engine;
mod package;
mod policy;
mod run;
pub(crate) mod spec;
mod values;

pub(crate) use chart::{Chart, Charts, KeptCharts, parse_values, with_text_keys};
pub(crate) use package::{Package, Place};
pub(crate) use policy::Policy;
pub(crate) use run::{Difference, Engine, Helm, Invocation, Output, Rendered, differences, values_object};
pub(crate) use values::{
    Composed, Expressions, Layers, RuntimeSource, ValuesFile, approval, check_locks, compose, compose_unchanged,
    is_approved,
};
