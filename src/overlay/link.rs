//! The two labels that tie a resource to an Overlay.

use smol_str::SmolStr;

use crate::diagnostic::{Code, Diagnostic, Origin, suggest};
use crate::resource::Resource;
use crate::resource::names::{Label, OVERLAY_APPLIED, OVERLAY_APPLY_LABEL, OVERLAY_LABEL};
use crate::yaml::Node;

/// A resource's request for an Overlay.
#[derive(Clone, Debug)]
pub(crate) struct Link {
    pub label: SmolStr,
    pub mode: Mode,
    pub origin: Origin,
}

/// What a target does while its Overlay is missing or Busy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    /// It waits.
    Eager,
    /// It goes ahead with its base spec.
    Lazy,
}

impl Link {
    pub fn of(target: &Resource, warnings: &mut Vec<Diagnostic>) -> Result<Option<Self>, Diagnostic> {
        let mode = read(target, OVERLAY_APPLY_LABEL)?;
        let parsed = match mode.as_ref().map(|(text, origin)| (text.as_str(), *origin)) {
            None | Some(("eager", _)) => Mode::Eager,
            Some(("lazy", _)) => Mode::Lazy,
            Some((other, origin)) => {
                let problem = invalid(origin, format!("`overlay-apply` must be eager or lazy, not `{other}`"));
                return Err(problem.with_hint(suggest(other, ["eager", "lazy"])));
            }
        };
        let label = read(target, OVERLAY_LABEL)?;
        if let (None, Some((_, origin))) = (&label, mode) {
            let warning = Diagnostic::warning(
                Code::InvalidOverlayLabel,
                origin,
                "`overlay-apply` does nothing without an `overlay` label",
            );
            warnings.push(warning.with_hint(format!("add the label `{}`, or remove this one", OVERLAY_LABEL[0])));
        }
        Ok(label.map(|(label, origin)| Self { label, mode: parsed, origin }))
    }

    /// Swaps the labels, which a controller would wait on, for a record of what was applied.
    pub fn mark_applied(&self, manifest: &mut Node) {
        let metadata = manifest.make_map().slot("metadata").make_map();
        if let Some(labels) = metadata.get_mut("labels").and_then(Node::as_map_mut) {
            OVERLAY_LABEL.iter().chain(&OVERLAY_APPLY_LABEL).for_each(|key| drop(labels.remove(key)));
            if labels.is_empty() {
                metadata.remove("labels");
            }
        }
        manifest.set_at(&["metadata", "annotations", OVERLAY_APPLIED], Node::new(self.label.clone(), self.origin));
    }
}

/// The value of the `overlay` label.
pub(crate) fn label_of(resource: &Resource) -> Result<Option<SmolStr>, Diagnostic> {
    Ok(read(resource, OVERLAY_LABEL)?.map(|(text, _)| text))
}

fn read(resource: &Resource, label: Label) -> Result<Option<(SmolStr, Origin)>, Diagnostic> {
    let mut found: Option<(SmolStr, Origin)> = None;
    for (key, node) in label.into_iter().filter_map(|key| Some((key, resource.node.at(&["metadata", "labels", key])?)))
    {
        let text = node.scalar_text().filter(|text| !text.is_empty());
        let text = text.ok_or_else(|| {
            invalid(node.origin, format!("the label `{key}` must be text")).with_hint("give it a value, or remove it")
        })?;
        if found.as_ref().is_some_and(|(earlier, _)| *earlier != text) {
            return Err(invalid(node.origin, format!("the labels `{}` and `{key}` disagree", label[0]))
                .with_hint("keep one of them"));
        }
        found = Some((text, node.origin));
    }
    Ok(found)
}

fn invalid(origin: Origin, message: String) -> Diagnostic {
    Diagnostic::error(Code::InvalidOverlayLabel, origin, message)
}
