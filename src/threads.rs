//! The threads of one render.

use crate::activity::Watch;
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::limits::Limits;

/// Enough for the deepest nesting and calls that the limits allow.
const STACK_BYTES: usize = if cfg!(debug_assertions) { 256 << 20 } else { 96 << 20 };

pub(crate) struct Threads {
    pool: rayon::ThreadPool,
    pub watch: Watch,
}

impl Threads {
    /// With no `count`, one for each core.
    pub fn new(count: Option<usize>, limits: Limits) -> Result<Self, Diagnostic> {
        // The stacks of many cores could take all that `ulimit -v` allows, so they get a third of it.
        let affordable =
            rlimit::Resource::AS.get_soft().map_or(u64::MAX, |bytes| bytes / 3 / STACK_BYTES as u64).max(1);
        let cores =
            || std::thread::available_parallelism().map_or(1, |cores| affordable.min(cores.get() as u64) as usize);
        let count = count.unwrap_or_else(cores).min(rayon::max_num_threads());
        let watch = Watch::new(count);
        let watched = watch.clone();
        let pool =
            rayon::ThreadPoolBuilder::new().num_threads(count).stack_size(STACK_BYTES).start_handler(move |index| {
                limits.apply_to_this_thread();
                watched.attach_this_thread(index);
            });
        let pool = pool.build().map_err(|error| {
            Diagnostic::error(Code::NoThreads, Origin::NONE, format!("cannot start threads: {error}"))
                .with_hint("try a lower `--jobs`; each thread takes address space, which `ulimit -v` limits")
        })?;
        Ok(Self { pool, watch })
    }

    pub fn run<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.pool.install(work)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::limits::NESTING;

    #[test]
    fn two_renders_keep_their_own_limits() {
        let [low, high] =
            [10, u32::MAX].map(|nesting| Threads::new(Some(2), Limits { nesting, ..Limits::DEFAULT }).unwrap());
        let seen = |threads: &Threads| threads.run(|| rayon::broadcast(|_| NESTING.get()));
        assert_eq!((seen(&low), seen(&high), NESTING.get()), (vec![10, 10], vec![1000, 1000], 200));
    }
}
