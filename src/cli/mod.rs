//! The command line: the only place that prints or exits.

mod ytt;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

/// Runs the `parbake` program on this process's arguments.
pub fn run_command_line() -> ExitCode {
    let mut args: Vec<OsString> = std::env::args_os().collect();
    let invoked_as_ytt = args.first().is_some_and(|program| Path::new(program).file_stem() == Some("ytt".as_ref()));
    let skipped = if invoked_as_ytt { 1 } else { 2 };
    let args = args.split_off(skipped.min(args.len()));
    let _ = rayon::ThreadPoolBuilder::new().stack_size(256 << 20).build_global();
    let worker = std::thread::Builder::new().stack_size(256 << 20).spawn(move || ytt::run(args));
    worker.ok().and_then(|worker| worker.join().ok()).unwrap_or(ExitCode::from(2))
}
