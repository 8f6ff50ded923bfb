//! Bounds on one run. They count work and not time, so a template fails on every machine or on none.

use std::cell::Cell;

use super::{Error, ErrorKind, Result};

/// Going over this many bytes of text counts as one step.
const BYTES_PER_STEP: usize = 64;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    /// Calls, loop turns and values visited.
    pub steps: u64,
    /// Templates that call templates.
    pub call_depth: usize,
    /// Levels of one value. A map can hold itself.
    pub nesting: usize,
    /// All that the run allocates, whether or not it is freed again.
    pub bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        crate::limits::Limits::DEFAULT.into()
    }
}

impl From<crate::limits::Limits> for Limits {
    fn from(limits: crate::limits::Limits) -> Self {
        let crate::limits::Limits { template_steps, call_depth, nesting, template_bytes, .. } = limits.supported();
        Self { steps: template_steps, call_depth: call_depth.into(), nesting: nesting as usize, bytes: template_bytes }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bound {
    Steps,
    CallDepth,
    Nesting,
    Memory,
}

/// What is left of the [`Limits`].
pub(crate) struct Budget {
    pub limits: Limits,
    steps: Cell<u64>,
    bytes: Cell<usize>,
}

impl Budget {
    pub fn new(limits: Limits) -> Self {
        Self { limits, steps: Cell::new(limits.steps), bytes: Cell::new(limits.bytes) }
    }

    #[inline]
    pub fn step(&self, steps: usize) -> Result<()> {
        self.steps.set(self.steps.get().checked_sub(steps as u64).ok_or_else(|| self.exceeded(Bound::Steps))?);
        Ok(())
    }

    /// Counts the work of going over text.
    #[inline]
    pub fn scan(&self, bytes: usize) -> Result<()> {
        self.step(1 + bytes / BYTES_PER_STEP)
    }

    #[inline]
    pub fn allocate(&self, bytes: usize) -> Result<()> {
        self.bytes.set(self.bytes.get().checked_sub(bytes).ok_or_else(|| self.exceeded(Bound::Memory))?);
        Ok(())
    }

    /// Refuses a result before it is built. It is counted when the function returns it.
    #[inline]
    pub fn afford(&self, count: usize, bytes_each: usize) -> Result<()> {
        if count.saturating_mul(bytes_each) > self.bytes.get() { Err(self.exceeded(Bound::Memory)) } else { Ok(()) }
    }

    /// Counts one value of a walk that is `depth` levels down and has `written` so many bytes.
    #[inline]
    pub fn visit(&self, depth: usize, written: usize) -> Result<()> {
        if depth > self.limits.nesting {
            return Err(self.exceeded(Bound::Nesting));
        }
        self.afford(written, 1)?;
        self.step(1)
    }

    #[cold]
    pub(super) fn exceeded(&self, bound: Bound) -> Error {
        let message = match bound {
            Bound::Steps => format!("the template is over the limit of {} steps", self.limits.steps),
            Bound::CallDepth => format!("templates are nested deeper than the limit of {}", self.limits.call_depth),
            Bound::Nesting => format!("a value is nested deeper than the limit of {}", self.limits.nesting),
            Bound::Memory => format!("the template is over the memory limit of {} MiB", self.limits.bytes >> 20),
        };
        Error::new(ErrorKind::Limit(bound), message)
    }
}
