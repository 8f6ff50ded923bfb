//! Chooses the objects that a patch or replacement applies to.

mod labels;
mod pattern;

pub(super) use self::pattern::Pattern;
use super::config::{Fields, Text};
use super::id::{Alias, Gvk};
use super::object::Object;
use super::objects::Objects;
use super::problem::{Outcome, invalid};
use crate::diagnostic::Origin;

const PARTS: [&str; 7] = ["group", "version", "kind", "name", "namespace", "labelSelector", "annotationSelector"];

#[derive(Clone)]
pub(super) struct Selector {
    pub origin: Origin,
    /// As in [`PARTS`].
    written: [Text; 7],
    /// For the first five of those.
    patterns: [Pattern; 5],
    /// For the last two. A malformed one is an error only once an object reaches it.
    requirements: [Option<Vec<labels::Requirement>>; 2],
}

impl Selector {
    pub fn read(fields: &mut Fields) -> Self {
        let written = PARTS.map(|part| fields.text(part));
        let patterns = std::array::from_fn(|at| {
            Pattern::whole(&written[at], written[at].origin).unwrap_or_else(|problem| {
                fields.report(problem);
                Pattern::Simple("".into())
            })
        });
        let requirements = [5, 6].map(|at| labels::parse(&written[at]));
        Self { origin: fields.node.origin, written, patterns, requirements }
    }

    pub fn has_name(&self) -> bool {
        !self.written[3].is_empty()
    }

    pub fn tests_identity(&self) -> bool {
        self.written[..5].iter().any(|part| !part.is_empty())
    }

    pub fn tests_metadata(&self) -> bool {
        self.written[5..].iter().any(|part| !part.is_empty())
    }

    /// For a message.
    pub fn describe(&self) -> String {
        let given = PARTS.iter().zip(&self.written).filter(|(_, value)| !value.is_empty());
        format!("{{{}}}", given.map(|(part, value)| format!("{part}: {value}")).collect::<Vec<_>>().join(", "))
    }

    /// Every object that could match, and often few others.
    pub fn candidates(&self, objects: &mut Objects) -> Vec<usize> {
        let [_, _, _, name, _] = &self.patterns;
        match name.literal() {
            Some(name) => objects.named(name, None),
            None => objects.positions(),
        }
    }

    fn matches_kind(&self, gvk: &Gvk, kind: &str) -> bool {
        [&*gvk.group, &gvk.version, kind].iter().zip(&self.patterns).all(|(part, pattern)| pattern.matches_whole(part))
    }

    /// Whether one of the object's identities matches in full. That is the rule of replacements.
    pub fn matches_identity(&self, object: &Object) -> bool {
        let [.., name, namespace] = &self.patterns;
        let present = Alias { namespace: &object.id.namespace, ..object.id.alias() };
        object.former().chain([present]).any(|alias| {
            self.matches_kind(&object.id.gvk, alias.kind)
                && name.matches_whole(alias.name)
                && namespace.matches_whole(alias.namespace)
        })
    }

    pub fn matches_metadata(&self, object: &Object) -> Outcome<bool> {
        for ((section, requirements), written) in
            ["labels", "annotations"].iter().zip(&self.requirements).zip(&self.written[5..])
        {
            let hint = "write it as in `app=web,tier in (a,b),!canary`";
            let requirements =
                requirements.as_ref().ok_or_else(|| invalid(written.origin, "this selector is malformed", hint))?;
            if !requirements.iter().all(|requirement| requirement.holds(object.manifest.at(&["metadata", section]))) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The targets of a patch. Its name and namespace may each be the first or the present one.
    pub fn select(&self, objects: &mut Objects) -> Outcome<Vec<usize>> {
        let ([.., name, namespace], mut selected) = (&self.patterns, Vec::new());
        for position in self.candidates(objects) {
            let object = &objects[position];
            let either = [object.original(), object.id.alias()];
            if self.matches_kind(&object.id.gvk, &object.id.gvk.kind)
                && either.iter().any(|alias| name.matches_whole(alias.name))
                && either.iter().any(|alias| namespace.matches_whole(alias.namespace))
                && self.matches_metadata(object)?
            {
                selected.push(position);
            }
        }
        Ok(selected)
    }
}
