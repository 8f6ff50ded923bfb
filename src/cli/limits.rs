//! The flags that move limits. Nothing in the repository being rendered can.

use std::time::Duration;

use clap::{Args, value_parser};

use super::process::{allocator, guard};
use crate::limits::Limits;

#[derive(Args, Debug)]
#[command(next_help_heading = "Limits")]
pub(super) struct LimitFlags {
    /// Size of one file, and of one chart archive unpacked
    #[arg(long, value_name = "MIB", default_value_t = Limits::DEFAULT.file_mib, value_parser = value_parser!(u32).range(1..4096))]
    max_file_size: u32,
    /// Levels of one value
    #[arg(long, value_name = "N", default_value_t = Limits::DEFAULT.nesting, value_parser = value_parser!(u32).range(10..=Limits::MOST_NESTING.into()))]
    max_nesting: u32,
    /// Values that the aliases of one file, or the selectors of one resource, stand for
    #[arg(long, value_name = "N", default_value_t = Limits::DEFAULT.expansion)]
    max_expansion: u32,
    /// Calls and loop turns of one template run
    #[arg(long, value_name = "N", default_value_t = Limits::DEFAULT.template_steps)]
    max_template_steps: u64,
    /// Nested calls in a template
    #[arg(long, value_name = "N", default_value_t = Limits::DEFAULT.call_depth, value_parser = value_parser!(u16).range(10..=Limits::MOST_CALL_DEPTH.into()))]
    max_call_depth: u16,
    /// Memory for the whole run; one template run may use half
    #[arg(long, value_name = "MIB", default_value_t = 2048, value_parser = value_parser!(u32).range(16..))]
    max_memory: u32,
    /// Time for the whole run
    #[arg(long, value_name = "SECONDS", default_value_t = Limits::DEFAULT.run_time.as_secs() as u32)]
    timeout: u32,
    /// Time for one template run, or for the selectors or validation of one resource
    #[arg(long, value_name = "SECONDS", default_value_t = Limits::DEFAULT.template_time.as_secs() as u32)]
    template_timeout: u32,
}

impl LimitFlags {
    /// Runs one command's work under the limits that hold for the whole process.
    pub fn enforce<T>(&self, run: impl FnOnce() -> T) -> T {
        allocator::limit_memory(self.max_memory);
        guard::within(Duration::from_secs(self.timeout.into()), run)
    }

    pub fn limits(&self) -> Limits {
        Limits {
            file_mib: self.max_file_size,
            nesting: self.max_nesting,
            expansion: self.max_expansion,
            template_steps: self.max_template_steps,
            call_depth: self.max_call_depth,
            template_bytes: (self.max_memory as usize) << 19,
            template_time: Duration::from_secs(self.template_timeout.into()),
            run_time: Duration::from_secs(self.timeout.into()),
            ..Limits::DEFAULT
        }
    }
}

/// For the commands that download.
#[derive(Args, Debug)]
#[command(next_help_heading = "Limits")]
pub(super) struct FetchLimitFlags {
    /// Size of one download, packed or unpacked
    #[arg(long, value_name = "MIB", default_value_t = Limits::DEFAULT.download_mib, value_parser = value_parser!(u32).range(1..4096))]
    max_download_size: u32,
    /// Time that a server may stay silent
    #[arg(long, value_name = "SECONDS", default_value_t = Limits::DEFAULT.fetch_silence.as_secs() as u32, value_parser = value_parser!(u32).range(1..))]
    fetch_timeout: u32,
}

impl FetchLimitFlags {
    pub fn over(&self, others: Limits) -> Limits {
        Limits {
            download_mib: self.max_download_size,
            fetch_silence: Duration::from_secs(self.fetch_timeout.into()),
            ..others
        }
    }
}
