//! What a server sends: the index of a chart repository, and archives.

use crate::fetch::Index;
use crate::source::{Archive, EntryKind, Source, gunzip, path};

/// No index makes the reader panic. Where both the whole file and one chart's section can be read, they agree.
pub fn chart_index(input: &[u8]) {
    let index = Index::new("index.yaml", input.to_vec());
    let _ = index.entries("queue");
    // These let a line go on that looks like the start of a section, or name one chart in two ways.
    let is_plain = !input.iter().any(|byte| b"\"'[{\r".contains(byte) || !byte.is_ascii())
        && memchr::memmem::find_iter(input, "entries").count() == 1;
    for (chart, expected) in index.whole().into_iter().flatten() {
        match index.entries(chart) {
            Ok(found) if is_plain && chart.starts_with("queue") => assert_eq!(&found, expected, "{chart}"),
            _ => {}
        }
    }
}

/// No archive makes the reader panic, and every name that it lists is one plain step.
pub fn archive(input: &[u8]) {
    let mut tar = gunzip(input, 1 << 20).unwrap_or_else(|_| input.to_vec());
    // Few changes would survive the headers' checksums.
    for block in tar.chunks_exact_mut(512).filter(|block| block[257..].starts_with(b"ustar")) {
        block[148..156].fill(b' ');
        let sum: u32 = block.iter().copied().map(u32::from).sum();
        block[148..155].copy_from_slice(format!("{sum:06o}\0").as_bytes());
    }
    if let Ok(archive) = Archive::new(tar) {
        walk(&archive, "", 4);
    }
}

fn walk(files: &dyn Source, directory: &str, depth: usize) {
    for entry in files.list(directory).unwrap_or_default() {
        assert!(!matches!(&*entry.name, "" | "." | "..") && !entry.name.contains(['/', '\\']), "{entry:?}");
        let whole = path::join(directory, &entry.name);
        match entry.kind {
            EntryKind::Directory if depth > 0 => walk(files, &whole, depth - 1),
            _ => drop(files.read(&whole)),
        }
    }
}
