//! The flags that move limits. Nothing in the repository being rendered can.

use std::time::Duration;

use clap::{Args, value_parser};

use super::{allocator, guard};
use crate::limits::{EXPANSION, FILE_SIZE, NESTING};
use crate::ytt::Limits;

#[derive(Args, Debug)]
#[command(next_help_heading = "Limits")]
pub(super) struct LimitFlags {
    /// Size of one file, and of one chart archive unpacked
    #[arg(long, value_name = "MIB", default_value_t = FILE_SIZE.default, value_parser = value_parser!(u32).range(1..4096))]
    max_file_size: u32,
    /// Levels of one value
    #[arg(long, value_name = "N", default_value_t = NESTING.default, value_parser = value_parser!(u32).range(10..=1000))]
    max_nesting: u32,
    /// Values that the aliases of one file, or the selectors of one resource, stand for
    #[arg(long, value_name = "N", default_value_t = EXPANSION.default)]
    max_expansion: u32,
    /// Calls and loop turns of one template run
    #[arg(long, value_name = "N", default_value_t = Limits::default().steps)]
    max_template_steps: u64,
    /// Nested calls in a template
    #[arg(long, value_name = "N", default_value_t = Limits::default().call_depth as u16, value_parser = value_parser!(u16).range(10..=4000))]
    max_call_depth: u16,
    /// Memory for the whole run; one template run may use half
    #[arg(long, value_name = "MIB", default_value_t = 2048, value_parser = value_parser!(u32).range(16..))]
    max_memory: u32,
    /// Time for the whole run
    #[arg(long, value_name = "SECONDS", default_value_t = 1800)]
    timeout: u32,
    /// Time for one template run, or for the selectors or validation of one resource
    #[arg(long, value_name = "SECONDS", default_value_t = Limits::default().time.as_secs() as u32)]
    template_timeout: u32,
}

impl LimitFlags {
    /// Runs one command's work under the limits that hold for the whole process.
    pub fn enforce<T>(&self, run: impl FnOnce() -> T) -> T {
        FILE_SIZE.set(self.max_file_size);
        NESTING.set(self.max_nesting);
        EXPANSION.set(self.max_expansion);
        allocator::limit_memory(self.max_memory);
        guard::within(Duration::from_secs(self.timeout.into()), run)
    }

    pub fn for_charts(&self) -> crate::gotemplate::Limits {
        let Limits { steps, call_depth, heap_bytes, .. } = self.for_templates();
        crate::gotemplate::Limits { steps, call_depth, nesting: self.max_nesting as usize, bytes: heap_bytes }
    }

    pub fn for_templates(&self) -> Limits {
        Limits {
            steps: self.max_template_steps,
            call_depth: self.max_call_depth.into(),
            heap_bytes: (self.max_memory as usize) << 19,
            time: Duration::from_secs(self.template_timeout.into()),
        }
    }
}
