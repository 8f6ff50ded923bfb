//! Ends the process, with a message and an exit code, when input makes it outgrow its memory, stack or time, or panic.
//!
//! Ending at any point is safe: the output is only ever changed by renames.

use std::io::Write;
use std::panic::{AssertUnwindSafe, PanicHookInfo, catch_unwind};
use std::process::ExitCode;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use crate::activity::{self, Place, Watch};
use crate::diagnostic::Code;

/// The engine's own check gives a better message, so it gets this long to come first.
const GRACE: Duration = Duration::from_secs(1);

static EXIT_CODE: AtomicU8 = AtomicU8::new(2);
static WATCH: OnceLock<Watch> = OnceLock::new();
/// When the current run began, and how long it may take.
static RUN: Mutex<Option<(Instant, Duration)>> = Mutex::new(None);

pub fn arm(exit_code: u8) {
    EXIT_CODE.store(exit_code, Relaxed);
    std::panic::set_hook(Box::new(report_panic));
    // SAFETY: the handler neither allocates nor returns into broken state: it exits, or lets the abort go on.
    unsafe { libc::signal(libc::SIGABRT, on_abort as extern "C" fn(libc::c_int) as libc::sighandler_t) };
    // Without this thread, the engine's own limits still hold.
    let _ = std::thread::Builder::new().stack_size(64 << 10).spawn(|| {
        loop {
            std::thread::sleep(GRACE / 2);
            stop_if_late();
        }
    });
}

/// A panic, which may be a dependency's, ends `run` with the exit code of any other failure.
pub fn contain(watch: &Watch, run: impl FnOnce() -> ExitCode) -> ExitCode {
    WATCH.get_or_init(|| watch.clone());
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|_| ExitCode::from(EXIT_CODE.load(Relaxed)))
}

/// Leaves out the panic's own message, which may quote a secret.
fn report_panic(panic: &PanicHookInfo) {
    let mut stderr = std::io::stderr().lock();
    let (code, place) = (Code::Internal.name(), panic.location().map(ToString::to_string).unwrap_or_default());
    let _ = writeln!(stderr, "error[{code}]: parbake failed at {place}");
    write_place(&mut stderr, activity::of_this_thread());
    let _ = writeln!(stderr, "  = hint: this is a fault in parbake; please report it");
}

fn write_place(stderr: &mut impl Write, place: Option<Place>) {
    let Some(Place { file, line }) = place else { return };
    let _ = write!(stderr, " --> ");
    // `printable` would allocate. This escapes more than it does, a CI runner's `##[` included.
    for c in file.chars() {
        let _ = match c {
            '#' => write!(stderr, "{}", c.escape_unicode()),
            _ => write!(stderr, "{}", c.escape_debug()),
        };
    }
    let _ = if line == 0 { writeln!(stderr) } else { writeln!(stderr, ":{line}") };
}

pub fn within<T>(allowed: Duration, run: impl FnOnce() -> T) -> T {
    let set = |value| *RUN.lock().unwrap_or_else(PoisonError::into_inner) = value;
    set(Some((Instant::now(), allowed)));
    let result = run();
    set(None);
    result
}

fn stop_if_late() {
    let Some(watch) = WATCH.get() else { return };
    if let Some(late) = watch.find(|activity| activity.started.elapsed() > activity.allowed.saturating_add(GRACE)) {
        stop(late.place, format_args!("the time limit of {} s", late.allowed.as_secs()), Some("--template-timeout"));
    }
    let run = *RUN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, allowed)) = run.filter(|(started, allowed)| started.elapsed() > *allowed) {
        let place = watch.find(|activity| activity.place.is_some()).and_then(|activity| activity.place);
        stop(place, format_args!("the time limit of {} s", allowed.as_secs()), Some("--timeout"));
    }
}

/// Rust aborts when a stack overflows, as it does while Starlark hashes a tuple nested a million deep.
extern "C" fn on_abort(_signal: libc::c_int) {
    if let Some(place) = activity::of_this_thread() {
        stop(Some(place), format_args!("the limit of the stack"), None);
    }
}

/// Allocates nothing.
pub fn stop(place: Option<Place>, limit: std::fmt::Arguments, flag: Option<&str>) -> ! {
    let mut stderr = std::io::stderr().lock();
    let _ = writeln!(stderr, "error[{}]: stopped at {limit}", Code::Limit.name());
    write_place(&mut stderr, place);
    let _ = writeln!(stderr, "  = hint: look for a loop that never ends, or a value that grows or nests without bound");
    if let Some(flag) = flag {
        let _ = writeln!(stderr, "  = hint: if it is meant, raise `{flag}`");
    }
    // SAFETY: it only sends a signal, to a process that this one started and still waits for.
    WATCH
        .get()
        .into_iter()
        .flat_map(Watch::children)
        .for_each(|id| _ = unsafe { libc::kill(id as libc::pid_t, libc::SIGKILL) });
    // SAFETY: it only ends the process. An orderly exit would unmap the stack that a signal handler runs on.
    unsafe { libc::_exit(EXIT_CODE.load(Relaxed).into()) }
}
