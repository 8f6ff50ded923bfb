//! An Overlay's compiled template, with the selector-and-patch maps in it.
//!
//! Templates are shared by their text, so their origins are unplaced until an Overlay uses them.

use std::sync::Arc;

use crate::diagnostic::{Checked, Code, Diagnostic};
use crate::memo::Memo;
use crate::resource::{Placement, Selector};
use crate::yaml::Node;
use crate::ytt::{Placeholder, Snippet};

pub(super) struct Template {
    pub text: Arc<str>,
    pub snippet: Snippet,
    pub patches: Vec<Patch>,
}

pub(super) struct Patch {
    pub selector: Selector,
    pub snippet: Snippet,
}

/// Compiles each distinct text once, however many Overlays, environments and threads use it.
#[derive(Default)]
pub(crate) struct Templates(Memo<Arc<str>, Checked<Arc<Template>>>);

impl Templates {
    pub(super) fn compiled(&self, text: &str) -> Checked<Arc<Template>> {
        let text: Arc<str> = text.into();
        self.0.get(text.clone(), || compile(text).map(Arc::new))
    }
}

fn compile(text: Arc<str>) -> Checked<Template> {
    let is_patch = |node: &Node| {
        node.as_map().is_some_and(|map| map.len() == 2 && map.get("selector").is_some() && map.get("patch").is_some())
    };
    let snippet = Snippet::compile(Placement::unplaced(), &text, is_patch)?;
    let patches = snippet.placeholders().iter().map(compile_patch).collect::<Checked<_>>()?;
    Ok(Template { text, snippet, patches })
}

fn compile_patch(placeholder: &Placeholder) -> Checked<Patch> {
    let invalid =
        |origin, message: &str, hint: &str| Diagnostic::error(Code::InvalidOverlay, origin, message).with_hint(hint);
    if let Some(origin) = placeholder.computed.first() {
        let hint = "snapshots and RBAC must know it without running the template; put `#@` code inside `patch: |`";
        return Err(invalid(*origin, "a selector and its patch must be literal", hint).into());
    }
    let field = |key| placeholder.node.get(key).cloned().unwrap_or_default();
    let (selector, patch) = (Selector::parse(&field("selector"))?, field("patch"));
    let text =
        patch.as_str().ok_or_else(|| invalid(patch.origin, "`patch` must be text", "start it with `patch: |`"))?;
    // Blank lines in front make the patch's line numbers those of the template around it.
    let lines_before = patch.literal_origin().unwrap_or(patch.origin).line.saturating_sub(1);
    let snippet = Snippet::compile(Placement::unplaced(), &("\n".repeat(lines_before as usize) + text), |_| false)?;
    Ok(Patch { selector, snippet })
}
