//! Charts and their output, kept from one render of a command for the next.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::Chart;
use crate::diagnostic::Diagnostic;
use crate::helm::package::Package;

/// `diff --base` renders two revisions, which have most of their releases in common.
#[derive(Default)]
pub(crate) struct KeptCharts(Mutex<FxHashMap<Key, Vec<Arc<Chart>>>>);

/// A chart's place, and whether that is in the project.
type Key = (String, bool);

impl KeptCharts {
    /// The chart that had just these files before, or else a new one that keeps its output.
    pub(super) fn get(&self, package: Package, is_own: bool) -> Result<Arc<Chart>, Diagnostic> {
        let (key, charts) = ((package.place.clone(), is_own), || self.0.lock().unwrap_or_else(PoisonError::into_inner));
        let namesakes = charts().get(&key).cloned().unwrap_or_default();
        if let Some(chart) = namesakes.into_iter().find(|chart| chart.package == package) {
            return Ok(chart);
        }
        let chart = Arc::new(Chart { outputs: Some(Mutex::default()), ..Chart::new(package, is_own)? });
        charts().entry(key).or_default().push(chart.clone());
        Ok(chart)
    }
}

impl fmt::Debug for KeptCharts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KeptCharts").finish_non_exhaustive()
    }
}
