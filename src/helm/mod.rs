//! HelmRender and OverridePolicy: a release's final values, and its manifests through the user's helm.
//!
//! | Module | Job |
//! |---|---|
//! | `spec`, `policy` | the two kinds |
//! | `chart` | reads a chart from the project or a repository |
//! | `engine` | renders a chart in process, as helm does |
//! | `values` | layers a release's values under its policies |
//! | `run` | runs helm, and checks whether its output can be trusted |

mod chart;
pub(crate) mod engine;
mod policy;
mod run;
pub(crate) mod spec;
mod values;

pub(crate) use chart::{Chart, Charts, LOCK_FILE, Pin, Pins, parse_values};
pub(crate) use policy::Policy;
pub(crate) use run::{Cluster, Difference, Helm, Invocation, Rendered, differences, mark_secrets, values_object};
pub(crate) use values::{Composed, Expressions, Layers, RuntimeSource, ValuesFile, compose};
