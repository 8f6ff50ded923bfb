//! Reads a chart's .tgz into memory, within bounds. Nothing in it is ever written to disk by name.

use std::io::{self, Read};

use flate2::read::GzDecoder;

use super::Files;
use crate::limits::FILE_SIZE;
use crate::source::path;

/// The files below the archive's one top directory. `budget` is what the chart and the archives in it may still unpack.
pub(super) fn unpack(archive: &[u8], budget: &mut u64) -> io::Result<Files> {
    let mut reader = tar::Archive::new(GzDecoder::new(archive).take(*budget));
    let files = read_entries(&mut reader);
    *budget = reader.into_inner().limit();
    if *budget == 0 {
        return Err(io::Error::other(
            FILE_SIZE.hint(&format!("it unpacks to more than the limit of {} MiB", FILE_SIZE.get())),
        ));
    }
    files
}

fn read_entries(reader: &mut tar::Archive<impl Read>) -> io::Result<Files> {
    let mut files = Files::new();
    for entry in reader.entries()? {
        let mut entry = entry?;
        if !entry.header().entry_type().is_file() {
            continue;
        }
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let inside = name.trim_start_matches("./").split_once('/').filter(|(top, _)| !matches!(*top, "" | ".."));
        let inside = inside.and_then(|(_, inside)| path::normalize(inside));
        let inside = inside
            .ok_or_else(|| io::Error::other(format!("its entry `{}` lies outside the chart", name.escape_debug())))?;
        let mut content = Vec::new();
        entry.read_to_end(&mut content)?;
        files.insert(inside, content);
    }
    Ok(files)
}
