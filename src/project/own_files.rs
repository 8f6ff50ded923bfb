//! The warning for a path of Flux or Argo CD that holds parbake.yaml or the output.

use super::Tool;
use crate::diagnostic::{Code, Diagnostic, Origin};

/// `origin` is where the path is written.
pub(crate) fn own_files_warning(tool: Tool, origin: Origin) -> Diagnostic {
    let hint = match tool {
        Tool::Flux => {
            "add parbake.yaml and the output directory to .sourceignore; any pattern there turns Flux's defaults off, \
             so also add .github, .sops.yaml and other YAML that is no manifest"
        }
        Tool::Argocd => "name parbake.yaml and the output under `directory.exclude`",
    };
    let message = format!("{} would apply parbake's own files from this path", tool.name());
    Diagnostic::warning(Code::StrayFile, origin, message).with_hint(hint)
}
