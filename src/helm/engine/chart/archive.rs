//! Reads a chart's .tgz into memory, within bounds.

use std::io::{self, Read};

use flate2::read::MultiGzDecoder;

use super::{Files, without_byte_order_mark};
use crate::go::path;

/// The files below the archive's top directory. `budget` is what may still be unpacked.
pub(super) fn unpack(archive: &[u8], budget: &mut u64) -> io::Result<Files> {
    let mut reader = tar::Archive::new(MultiGzDecoder::new(archive).take(*budget));
    let files = read_entries(&mut reader);
    *budget = reader.into_inner().limit();
    if *budget == 0 { Err(io::Error::other("it unpacks to more than `--max-file-size` allows")) } else { files }
}

fn read_entries(reader: &mut tar::Archive<impl Read>) -> io::Result<Files> {
    let (mut files, mut content) = (Files::new(), Vec::new());
    for entry in reader.entries()? {
        let mut entry = entry?;
        let (kind, name) =
            (entry.header().entry_type(), String::from_utf8_lossy(&entry.path_bytes()).replace('\\', "/"));
        if kind.is_dir() || kind.is_pax_global_extensions() || name.ends_with('/') {
            continue;
        }
        let inside = path::clean(name.split_once('/').map_or("", |(_, inside)| inside));
        // The holes of a sparse file would be read without counting against the budget.
        if inside == "." || inside.starts_with("..") || inside.starts_with('/') || kind.is_gnu_sparse() {
            return Err(io::Error::other(format!("its entry `{}` is no file inside the chart", name.escape_debug())));
        }
        content.clear();
        entry.read_to_end(&mut content)?;
        files.push((inside, without_byte_order_mark(&content)));
    }
    Ok(files)
}
