//! Params that nothing reads.

use smol_str::SmolStr;

use super::Usage;
use crate::diagnostic::{Code, Diagnostic, Origin, closest};
use crate::project::{Environment, PARAM_FLAG};

/// Where some bundles were not loaded, only a near miss is sure to be a mistake.
pub(super) fn unused(chosen: &[&Environment], usage: &Usage, is_complete: bool) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    let entries = chosen.iter().filter_map(|environment| environment.params.as_map()).flat_map(|map| map.entries());
    let is_flag = |origin: Origin| origin.file_name() == Some(PARAM_FLAG);
    let declared = entries.clone().filter(|entry| !is_flag(entry.key.origin)).filter_map(|entry| entry.key.as_str());
    for entry in entries.clone() {
        let Some(name) = entry.key.as_str().filter(|name| !usage.params.contains(*name)) else { continue };
        let is_undeclared = is_flag(entry.key.origin);
        let known = usage.params.iter().map(SmolStr::as_str).chain(declared.clone().filter(|_| is_undeclared));
        let near = closest(name, known);
        if !((is_complete && !usage.uses_all_params) || (is_undeclared && near.is_some())) {
            continue;
        }
        let hint = match near {
            Some(near) => format!("did you mean `{near}`?"),
            None => {
                format!("read it as `params.{name}` in a template or `{{param: {name}}}` in a release, or remove it")
            }
        };
        let origin = if is_undeclared { Origin::NONE } else { entry.key.origin };
        let warning = Diagnostic::warning(Code::UnusedParam, origin, format!("nothing reads the parameter `{name}`"));
        let warning = warning.with_hint(hint).without_excerpt();
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }
    warnings
}
