//! The flags that move limits. Nothing in the repository being rendered can.

use std::time::Duration;

use clap::Args;

use crate::ytt::Limits;

#[derive(Args)]
#[command(next_help_heading = "Limits")]
pub(super) struct LimitFlags {
    /// Calls and loop turns of one template run
    #[arg(long, value_name = "N", default_value_t = Limits::default().steps)]
    max_template_steps: u64,
    /// Nested calls in a template
    #[arg(long, value_name = "N", default_value_t = Limits::default().call_depth as u16, value_parser = clap::value_parser!(u16).range(10..=4000))]
    max_call_depth: u16,
    /// Time for one template run
    #[arg(long, value_name = "SECONDS", default_value_t = Limits::default().time.as_secs() as u32)]
    template_timeout: u32,
    /// Memory for the whole run; one template run may use half
    #[arg(long, value_name = "MIB", default_value_t = super::guard::DEFAULT_MEMORY_MIB as u32, value_parser = clap::value_parser!(u32).range(16..))]
    max_memory: u32,
    /// Time for one helm call [default: 30]
    #[arg(long, value_name = "SECONDS")]
    helm_timeout: Option<u32>,
}

impl LimitFlags {
    pub fn apply_to_process(&self) {
        super::guard::limit_memory(self.max_memory as usize);
    }

    pub fn for_helm(&self) -> Option<Duration> {
        self.helm_timeout.map(|seconds| Duration::from_secs(seconds.into()))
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
