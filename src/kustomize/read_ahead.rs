//! Reads the files of a long `resources` list in parallel.

use rayon::prelude::*;

use super::address::{self, Address};
use super::config::Text;
use super::directory::{Directory, File};
use super::documents::Snippet;
use super::interface::Restriction;
use super::objects::MANY;
use super::report::Report;
use crate::diagnostic::FileName;
use crate::source::EntryKind;
use crate::yaml::Node;

/// The objects of each entry that is a local file with nothing to report. Any other is left to be read in its turn.
pub(super) fn files(directory: &Directory, entries: &[Text]) -> Vec<Option<(FileName, Vec<Node>)>> {
    if !directory.options.is_parallel || entries.len() < MANY || directory.restriction() != Restriction::None {
        return Vec::new();
    }
    let locate = |named: &Text| {
        let is_local = !address::is_http(named) && Address::parse(named).is_none();
        let path = directory.locate(named).ok().filter(|_| is_local)?;
        Some((FileName::new(directory.name_of(&path)), path))
    };
    let (places, source): (Vec<_>, _) = (entries.iter().map(locate).collect(), directory.source());
    let read = |place: Option<(FileName, String)>| {
        let ((name, path), mut report) = (place?, Report::default());
        source.kind(&path).ok()?.filter(|kind| *kind == EntryKind::File)?;
        let file = File::read(source, &path, name).ok()?;
        let manifests = Snippet::of_file(&file).ok()?.resources(&mut report).ok()?;
        report.warnings.is_empty().then_some((name, manifests))
    };
    places.into_par_iter().map(read).collect()
}
