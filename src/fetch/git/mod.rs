//! Git repositories: the project's own clone, and others through the user's `git`.

mod clone;
mod process;
mod refs;
mod remote;

pub(super) use self::clone::LocalClone;
pub(super) use self::remote::Remotes;
