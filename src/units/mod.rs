//! A unit as it is written: its files and statuses, what its index records, and the units of the baseline.

mod baseline;
pub(crate) mod file_name;
mod record;
mod unit;

pub(crate) use baseline::{Baseline, Previous, parse_stored};
pub(crate) use record::{FileRecord, Records};
pub(crate) use unit::{File, Health, KUSTOMIZATION, REVIEW_ONLY, ResourceStatus, Status, Unit, UnitId};
