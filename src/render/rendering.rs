//! The result of a render.

use std::collections::BTreeMap;

use super::selection::Selection;
use crate::diagnostic::{Checked, Code, Diagnostic, Origin, Severity, listed};
use crate::evaluate::Traces;
use crate::fetch::Pins;
use crate::source::{Memory, Source};
use crate::units::{Records, Unit, UnitId};

#[derive(Default)]
pub(crate) struct Rendering {
    pub units: Vec<Unit>,
    /// Units of the baseline that the project no longer has.
    pub stale: Vec<UnitId>,
    /// In file and line order, each once.
    pub diagnostics: Vec<Diagnostic>,
    pub traces: Vec<Traces>,
    /// Of all that was fetched.
    pub pins: Pins,
    /// The codes of the warnings that the project accepts.
    pub allowed_warnings: Vec<String>,
}

impl Rendering {
    pub fn failed(diagnostics: Vec<Diagnostic>) -> Self {
        Self { diagnostics, ..Self::default() }
    }

    /// Adds those that are not allowed. They are about the written output, so it is too late to deny them.
    pub fn warn(&mut self, mut warnings: Vec<Diagnostic>) {
        warnings.retain(|warning| !self.allowed_warnings.iter().any(|code| code == warning.code()));
        self.diagnostics.append(&mut warnings);
    }

    /// The worst problem that keeps the render from being complete.
    pub fn worst_severity(&self) -> Option<Severity> {
        self.diagnostics.iter().map(Diagnostic::severity).max().filter(|worst| *worst > Severity::Warning)
    }

    /// The text that parbake.lock needs, if it is not the one it has in `source`.
    pub fn lock_update(&self, source: &dyn Source, selection: &Selection) -> Checked<Option<String>> {
        self.pins.update(source, selection.is_whole_project() && self.worst_severity().is_none())
    }

    /// The files and records that a [`Baseline`](crate::units::Baseline) of this render would have.
    pub fn into_stored(self) -> (Memory, BTreeMap<UnitId, Records>) {
        let (mut files, mut units) = (Memory::default(), BTreeMap::new());
        for unit in self.units {
            let records: &mut Records = units.entry(unit.id.clone()).or_default();
            for file in unit.files {
                files.0.insert(format!("{}/{}", unit.id, file.name), file.text);
                records.insert(file.name, file.record);
            }
        }
        (files, units)
    }

    /// Takes out the files of the units that are for review only. Returns a warning that names them.
    pub fn leave_out_review_units(&mut self) -> Option<Diagnostic> {
        let mut units: Vec<_> = self.units.iter_mut().filter(|unit| unit.review.is_some()).collect();
        units.iter_mut().for_each(|unit| unit.files.clear());
        let (first, names) = (units.first()?, listed(units.iter().map(|unit| &unit.id)));
        let warning = Diagnostic::warning(
            Code::ReviewOnly,
            Origin::NONE,
            format!("left out, as they are for review only: {names}"),
        );
        Some(warning.with_note(Origin::NONE, format!("{}: {}", first.id, first.review.as_deref()?)))
    }

    /// The units whose files are fit to write.
    pub fn usable_units(&self) -> impl Iterator<Item = &Unit> {
        self.units.iter().filter(|unit| unit.health.is_usable())
    }
}
