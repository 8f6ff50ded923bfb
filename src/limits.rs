//! How far one render may go. Nothing in the repository being rendered can move these.

use std::cell::Cell;
use std::time::Duration;

/// The bounds on one render. Input that passes one is an error that names it.
///
/// ```
/// let mut limits = parbake::Limits::default();
/// limits.template_time = std::time::Duration::from_secs(5);
/// let render = parbake::Render::new("examples/platform").limits(limits);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// MiB of one file, and of one chart archive unpacked.
    pub file_mib: u32,
    /// Levels of one value. More than 1000 count as 1000, which the threads' stacks are made for.
    pub nesting: u32,
    /// Values that the aliases of one file, or the selectors of one resource, stand for.
    pub expansion: u32,
    /// Calls and loop turns of one template run.
    pub template_steps: u64,
    /// Nested calls in a template. More than 4000 count as 4000.
    pub call_depth: u16,
    /// Bytes for the values of one template run.
    pub template_bytes: usize,
    /// Time for one template run, or for the selectors or validation of one resource.
    pub template_time: Duration,
    /// Time for one helm call.
    pub helm_time: Duration,
    /// MiB of one download, packed or unpacked: an index, a chart, an artifact or the files of a commit.
    pub download_mib: u32,
    /// Time that a server may stay silent.
    pub fetch_silence: Duration,
    /// Time for the whole render. No further step starts after it.
    pub run_time: Duration,
}

impl Limits {
    pub(crate) const MOST_NESTING: u32 = 1000;
    pub(crate) const MOST_CALL_DEPTH: u16 = 4000;

    pub(crate) const DEFAULT: Self = Self {
        // Helm's own limit is 100.
        file_mib: 128,
        nesting: 200,
        // They are shared and not copied, so a few lines could describe more than any disk holds.
        expansion: 2_000_000,
        template_steps: 50_000_000,
        call_depth: 1000,
        template_bytes: 1 << 30,
        template_time: Duration::from_secs(20),
        // Several times what the largest charts take, and within Argo CD's own limit.
        helm_time: Duration::from_secs(30),
        download_mib: 256,
        fetch_silence: Duration::from_secs(30),
        run_time: Duration::from_secs(1800),
    };

    pub(crate) fn download_bytes(&self) -> u64 {
        u64::from(self.download_mib) << 20
    }

    /// Lowers those that the threads' stacks could not hold.
    pub(crate) fn supported(self) -> Self {
        let (nesting, call_depth) = (self.nesting.min(Self::MOST_NESTING), self.call_depth.min(Self::MOST_CALL_DEPTH));
        Self { nesting, call_depth, ..self }
    }

    /// Makes them the limits of all that this thread reads from now on.
    pub(crate) fn apply_to_this_thread(self) {
        READING.set([self.file_mib, self.supported().nesting, self.expansion]);
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self::DEFAULT
    }
}

thread_local! {
    /// Files and YAML are read in many places. A render has threads of its own, so they carry these limits for it.
    static READING: Cell<[u32; 3]> = const { Cell::new([Limits::DEFAULT.file_mib, Limits::DEFAULT.nesting, Limits::DEFAULT.expansion]) };
}

/// One limit on reading, as the render of the current thread has it.
pub(crate) struct Limit {
    position: usize,
    flag: &'static str,
}

pub(crate) const FILE_SIZE: Limit = Limit { position: 0, flag: "--max-file-size" };
pub(crate) const NESTING: Limit = Limit { position: 1, flag: "--max-nesting" };
pub(crate) const EXPANSION: Limit = Limit { position: 2, flag: "--max-expansion" };

impl Limit {
    pub fn get(&self) -> usize {
        READING.get()[self.position] as usize
    }

    /// `remedy`, then the flag.
    pub fn hint(&self, remedy: &str) -> String {
        format!("{remedy}; if it is meant, raise `{}`", self.flag)
    }
}

pub(crate) fn file_bytes() -> u64 {
    (FILE_SIZE.get() as u64) << 20
}
