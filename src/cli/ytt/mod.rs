//! `parbake ytt`: the ytt command line.

use std::ffi::OsString;
use std::process::ExitCode;

pub(super) fn run(_args: Vec<OsString>) -> ExitCode {
    eprintln!("parbake: the ytt command is not available in this build");
    ExitCode::FAILURE
}
