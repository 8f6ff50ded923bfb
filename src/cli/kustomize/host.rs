//! Charts and remote files for `parbake kustomize build`.

use super::flags::Build;
use crate::cli::standalone::Machine;
use crate::cli::usage;
use crate::diagnostic::Checked;
use crate::fetch::{Fetcher, Sources};
use crate::generate::{ChartCall, KustomizeHost};
use crate::helm::Charts;
use crate::helm::engine::Dialect;
use crate::kustomize::Host;
use crate::source::{Memory, Source};
use crate::system;

/// As kustomize does, it takes whatever is the newest, and gives charts real chance and the real clock.
pub(super) fn with_host<T>(
    flags: &Build,
    files: &dyn Source,
    work: impl FnOnce(&dyn Host) -> Checked<T>,
) -> Checked<T> {
    let (limits, none) = (flags.fetch.over(flags.limits.limits()), Memory::default());
    let (network, cache) = (system::network(limits, Vec::new()), system::host(system::user_cache_directory()));
    let fetcher = Fetcher::new(Some(network), cache, limits, None);
    let is_enabled = |origin| {
        let mut problem = usage("charts are not enabled", "give --enable-helm");
        problem.0.origin = origin;
        if flags.enable_helm || flags.enable_alpha_plugins { Ok(()) } else { Err(problem) }
    };
    work(&KustomizeHost {
        files,
        sources: &Sources::plain(&fetcher, &none),
        charts: &Charts::default(),
        dialect: &|origin| is_enabled(origin).map(|()| if flags.helm == "3" { Dialect::Helm3 } else { Dialect::Helm4 }),
        kube_version: &flags.helm_kube_version,
        api_versions: &flags.helm_api_versions,
        limits: &limits,
        run: &|call: &ChartCall| Ok(call.run(call.values, &mut Machine::new()?)?.0),
    })
}
