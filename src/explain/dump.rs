//! A target and its Overlay as three files for ytt.

use super::Subject;
use super::shown::{Shown, secrets_in};
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::resource::FieldPath;
use crate::yaml::{self, Dialect, Node};

const LOAD_DATA: &str = "#@ load(\"@ytt:data\", \"data\")\n";

impl Subject<'_> {
    /// Names and contents. What would keep ytt from giving parbake's result goes to `warnings`.
    pub fn dump(
        self,
        reveals: bool,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<[(&'static str, String); 3], Diagnostic> {
        let Some(overlay) = self.overlay() else {
            let message = format!("{} has no Overlay to dump", self.status.identity);
            return Err(Diagnostic::error(Code::UnknownName, Origin::NONE, message)
                .with_hint("name a resource whose `overlay` label finds one"));
        };
        let (data, patches) = overlay.reads.split_at(overlay.data_count.min(overlay.reads.len()));
        let values = Node::map(data.iter().map(|read| (read.name.as_str(), read.value.clone().unwrap_or_default())));
        let base = self.runtime_spec(&self.trace().resolved);
        let known = secrets_in(self.traces);
        let [shown_base, shown_values] =
            [base, &values].map(|node| Shown { reveals, known: &known }.node(node, &FieldPath::default()));

        let mut warn = |message: &str, hint: &str| {
            warnings.push(Diagnostic::warning(Code::PartialDump, overlay.resource.origin(), message).with_hint(hint))
        };
        if shown_base != *base || shown_values != values {
            warn("secrets are hidden in the dump", "`--reveal` writes those that are known");
        }
        if data.iter().chain(&self.trace().reads).any(|read| read.value.is_none()) {
            warn("some values are not known here", "fill them in by hand, in values.yml and base.yml");
        }
        if !patches.is_empty() {
            warn(
                "ytt has no selector and patch, so it rejects that part of overlay.yml",
                "replace it there with the keys that the patch sets",
            );
        }
        let template = overlay.resource.node.str_at(&["spec", "overlay"]).unwrap_or_default();
        Ok([
            ("base.yml", yaml::to_string(&shown_base, Dialect::Manifest)),
            (
                "overlay.yml",
                if template.contains("@ytt:data") { template.to_owned() } else { format!("{LOAD_DATA}{template}") },
            ),
            ("values.yml", format!("#@data/values\n---\n{}", yaml::to_string(&shown_values, Dialect::Manifest))),
        ])
    }
}
