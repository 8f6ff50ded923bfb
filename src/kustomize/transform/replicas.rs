//! `replicas`.

use super::names::scalar_places;
use crate::diagnostic::{Code, Diagnostic, Origin, listed};
use crate::kustomize::config::{Fields, Text};
use crate::kustomize::fields::FieldSpec;
use crate::kustomize::objects::Objects;
use crate::kustomize::problem::Outcome;
use crate::kustomize::report::Report;
use crate::yaml::Node;

#[derive(Clone, Default)]
pub(in crate::kustomize) struct Replicas {
    pub origin: Origin,
    name: Text,
    count: i64,
}

impl Replicas {
    pub fn read(fields: &mut Fields) -> Self {
        Self { origin: fields.node.origin, name: fields.text("name"), count: fields.integer("count") }
    }

    pub fn apply(
        &self,
        specs: &[FieldSpec],
        objects: &mut Objects,
        may_miss: bool,
        report: &mut Report,
    ) -> Outcome<()> {
        let mut has_matched = false;
        for position in objects.named(&self.name, None) {
            objects.edit(position, |object, _| {
                for spec in specs {
                    if object
                        .aliases()
                        .any(|alias| alias.name == &*self.name && spec.gvk.selects_as(&object.id.gvk, alias.kind))
                    {
                        has_matched = true;
                        for place in scalar_places(object, spec, &self.name)? {
                            object.set(&place, Node::new(self.count, self.origin));
                        }
                    }
                }
                Ok(())
            })?;
        }
        if has_matched || may_miss {
            report.attempt(self.origin, format!("the replica count of `{}`", self.name), has_matched);
            return Ok(());
        }
        let hint = format!("it must be one of these kinds: {}", listed(specs.iter().map(|spec| &spec.gvk.kind)));
        let message = format!("there is no `{}` whose replicas could be set", self.name);
        Err(Diagnostic::error(Code::UnmatchedPatch, self.origin, message).with_hint(hint))
    }
}
