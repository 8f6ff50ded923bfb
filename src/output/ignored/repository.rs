//! Where a Git repository keeps its files, and which paths its index tracks.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

/// The bytes of an object name, under SHA-1 and SHA-256.
const HASH_SIZES: [usize; 2] = [20, 32];

pub(super) struct Repository {
    /// The top of the work tree.
    pub top: PathBuf,
    /// Holds this work tree's index.
    pub own: PathBuf,
    /// Holds what linked work trees share.
    pub common: PathBuf,
}

impl Repository {
    pub fn around(directory: &Path) -> Option<Self> {
        let top = directory.ancestors().find(|directory| directory.join(".git").exists())?;
        let own = match fs::read_to_string(top.join(".git")) {
            Ok(link) => top.join(link.strip_prefix("gitdir:")?.trim()),
            Err(_) => top.join(".git"),
        };
        let common =
            fs::read_to_string(own.join("commondir")).map_or_else(|_| own.clone(), |link| own.join(link.trim()));
        Some(Self { top: top.to_owned(), own, common })
    }

    /// The tracked files below a directory of the work tree, by their paths from it.
    pub fn tracked_below(&self, directory: &Path) -> FxHashSet<PathBuf> {
        let read = |name: &str| {
            let content = fs::read(self.own.join(name)).ok()?;
            HASH_SIZES.into_iter().find_map(|hash_size| Index::parse(&content, hash_size))
        };
        let index = read("index");
        let shared = index.as_ref().and_then(|index| read(index.shared_file.as_ref()?));
        let paths = index.iter().chain(&shared).flat_map(|index| &index.paths);
        paths.filter_map(|path| Some(path.strip_prefix(directory).ok()?.to_owned())).collect()
    }
}

struct Index {
    paths: Vec<PathBuf>,
    /// For a split index, the file that has most of its entries.
    shared_file: Option<String>,
}

impl Index {
    /// Reads versions 2 to 4 of gitformat-index(5). With the wrong `hash_size`, the lengths of names do not add up.
    fn parse(content: &[u8], hash_size: usize) -> Option<Self> {
        const STAT_SIZE: usize = 40;
        const HAS_MORE_FLAGS: u16 = 0x4000;
        const NAME_LENGTH: u16 = 0xfff;
        let mut rest = content.strip_prefix(b"DIRC")?;
        let mut number = || Some(u32::from_be_bytes(rest.split_off(..4)?.try_into().ok()?));
        let (version, count) = (number()?, number()?);
        let (mut paths, mut name) = (Vec::new(), Vec::new());
        for _ in 0..count {
            let size_before = rest.len();
            rest.split_off(..STAT_SIZE + hash_size)?;
            let flags = u16::from_be_bytes(rest.split_off(..2)?.try_into().ok()?);
            rest.split_off(..if flags & HAS_MORE_FLAGS == 0 { 0 } else { 2 })?;
            // Version 4 stores how much of the previous name to drop, and what to put in its place.
            let dropped = if version == 4 { variable_number(&mut rest)? } else { name.len() };
            name.truncate(name.len().checked_sub(dropped)?);
            name.extend(rest.split_off(..memchr::memchr(0, rest)?)?);
            let padding = if version == 4 { 1 } else { 8 - (size_before - rest.len()) % 8 };
            rest.split_off(..padding)?;
            if usize::from(flags & NAME_LENGTH) != name.len().min(NAME_LENGTH.into()) {
                return None;
            }
            paths.push(OsStr::from_bytes(&name).into());
        }
        let mut shared_file = None;
        while rest.len() > hash_size {
            let signature = rest.split_off(..4)?;
            let size = u32::from_be_bytes(rest.split_off(..4)?.try_into().ok()?);
            let extension = rest.split_off(..size as usize)?;
            if signature == b"link" {
                shared_file = Some(format!("sharedindex.{}", hex::encode(extension.get(..hash_size)?)));
            }
        }
        (rest.len() == hash_size).then_some(Self { paths, shared_file })
    }
}

/// Seven bits a byte, high bits first; each further byte also adds one to what came before it.
fn variable_number(rest: &mut &[u8]) -> Option<usize> {
    let mut number = 0_usize;
    loop {
        let byte = *rest.split_off_first()?;
        number = number.checked_add(usize::from(byte & 0x7f))?;
        if byte < 0x80 {
            return Some(number);
        }
        number = number.checked_add(1)?.checked_mul(0x80)?;
    }
}
