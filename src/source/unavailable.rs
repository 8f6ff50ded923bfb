//! The ways in which Git tracks a file whose content is not at hand. Each is an error, never an absent file.

use std::{fmt, io};

use super::path;

#[derive(Clone, Copy, Debug)]
pub(super) struct Unavailable {
    cause: &'static str,
    pub hint: &'static str,
}

pub(super) const UNFETCHED_SUBMODULE: Unavailable = Unavailable {
    cause: "it is in a submodule that is not checked out",
    hint: "run `git submodule update --init --recursive --force`, or set `submodules: recursive` in a workflow",
};
pub(super) const MISSING_SUBMODULE_COMMIT: Unavailable = Unavailable {
    cause: "it is in a submodule that lacks the recorded commit",
    hint: "run `git fetch` in the submodule, with `--unshallow` if it is shallow",
};
pub(super) const OUTDATED_SUBMODULE: Unavailable = Unavailable {
    cause: "it is in a submodule that is behind the recorded commit",
    hint: "run `git submodule update --recursive`, or `git add` the submodule if you took it back on purpose",
};
pub(super) const REMOTE_SUBMODULE: Unavailable = Unavailable {
    cause: "it is in a submodule of a fetched repository",
    hint: "parbake does not fetch submodules; name the submodule's own repository",
};
pub(super) const SPARSE: Unavailable = Unavailable {
    cause: "Git tracks it, but a sparse checkout or skip-worktree leaves it out",
    hint: "run `git sparse-checkout add` with its directory, or `git update-index --no-skip-worktree` with the file",
};
pub(super) const ASSUMED_UNCHANGED: Unavailable = Unavailable {
    cause: "it is missing, but marked assume-unchanged, so Git still tracks it",
    hint: "restore it with `git checkout`, or remove it with `git rm`",
};
pub(super) const LINK_AS_TEXT: Unavailable = Unavailable {
    cause: "it is a symlink, or lies behind one, that Git checked out as a text file",
    hint: "run `git config core.symlinks true`, delete the text file and restore it with `git checkout`",
};
pub(super) const MISSING_OBJECT: Unavailable = Unavailable {
    cause: "this clone lacks its blob",
    hint: "a partial clone must be able to reach its remote; otherwise run `git fsck`",
};
pub(super) const UNREADABLE_INDEX: Unavailable = Unavailable {
    cause: "Git's index cannot be read, so it is not known which files are tracked",
    hint: "check that `git ls-files` works here; a sparse, split or SHA-256 index needs `git` on PATH",
};
const LFS: Unavailable = Unavailable {
    cause: "it is a Git LFS pointer, not the file",
    hint: "run `git lfs install` and `git lfs pull`, or set `lfs: true` in a workflow",
};
const ANNEX: Unavailable =
    Unavailable { cause: "it is a git-annex pointer, not the file", hint: "run `git annex get`" };
const FAT: Unavailable = Unavailable { cause: "it is a git-fat pointer, not the file", hint: "run `git fat pull`" };
const GIT_CRYPT: Unavailable =
    Unavailable { cause: "it is still encrypted by git-crypt", hint: "run `git-crypt unlock`" };
const ENCRYPTED: Unavailable = Unavailable {
    cause: "it is encrypted as a whole",
    hint: "set up the Git filter that decrypts it, such as transcrypt, and check it out again",
};

/// Refuses what a Git filter stores in place of a file.
pub(super) fn refuse_placeholder(file: &str, content: &[u8]) -> Result<(), Unavailable> {
    const LONGEST_POINTER: usize = 1024;
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| content.starts_with(prefix.as_bytes()));
    let is_pointer = |prefixes: &[&str]| content.len() <= LONGEST_POINTER && starts(prefixes);
    if is_pointer(&["version https://git-lfs.github.com/spec/", "version https://hawser.github.com/spec/"]) {
        Err(LFS)
    } else if is_pointer(&["/annex/objects/"]) {
        Err(ANNEX)
    } else if is_pointer(&["#$# git-fat "]) {
        Err(FAT)
    } else if starts(&["\0GITCRYPT\0"]) {
        Err(GIT_CRYPT)
    // A data file may be meant to stay encrypted, but a manifest cannot.
    } else if starts(&["U2FsdGVkX1", "age-encryption.org/", "-----BEGIN AGE ENCRYPTED", "# STRONGBOX ENCRYPTED"])
        && path::is_yaml_or_json(file)
    {
        Err(ENCRYPTED)
    } else {
        Ok(())
    }
}

impl Unavailable {
    pub fn of(error: &io::Error) -> Option<&Self> {
        error.get_ref()?.downcast_ref()
    }
}

impl fmt::Display for Unavailable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.cause)
    }
}

impl std::error::Error for Unavailable {}

impl From<Unavailable> for io::Error {
    fn from(cause: Unavailable) -> Self {
        Self::other(cause)
    }
}
