//! Reads a chart's .tgz into memory, within bounds, and writes one.

use std::io::{self, Read};

use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;

use super::{Files, without_byte_order_mark};
use crate::go::path;
use crate::limits::FILE_SIZE;

/// The files below the archive's top directory. `budget` is what may still be unpacked.
pub(super) fn unpack(archive: &[u8], budget: &mut u64) -> io::Result<Files> {
    let mut reader = tar::Archive::new(MultiGzDecoder::new(archive).take(*budget));
    let files = read_entries(&mut reader);
    *budget = reader.into_inner().limit();
    let too_large = || FILE_SIZE.hint(&format!("it unpacks to more than the limit of {} MiB", FILE_SIZE.get()));
    if *budget == 0 { Err(io::Error::other(too_large())) } else { files }
}

pub(super) fn pack(files: &Files) -> io::Result<Vec<u8>> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::none()));
    for (name, content) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        header.set_mode(0o644);
        archive.append_data(&mut header, name, &**content)?;
    }
    archive.into_inner()?.finish()
}

fn read_entries(reader: &mut tar::Archive<impl Read>) -> io::Result<Files> {
    let mut files = Files::new();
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
        // The header may claim any size.
        let mut content = Vec::with_capacity(entry.size().min(1 << 20) as usize);
        entry.read_to_end(&mut content)?;
        content.shrink_to_fit();
        files.push((inside, without_byte_order_mark(content)));
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headers_count_against_the_budget_so_that_it_bounds_empty_entries_too() {
        const HEADER: u64 = 512;
        let files: Files = (0..100).map(|number| (format!("chart/{number}"), "".into())).collect();
        let archive = pack(&files).unwrap();
        assert_eq!(unpack(&archive, &mut (200 * HEADER)).unwrap().len(), 100);
        let error = unpack(&archive, &mut (50 * HEADER)).unwrap_err();
        assert!(error.to_string().contains("unpacks to more than the limit"), "{error}");
    }
}
