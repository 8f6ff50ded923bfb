//! `namespace`, `namePrefix` and `nameSuffix`.

use crate::kustomize::config::{Fields, Text};
use crate::kustomize::fields::FieldSpec;
use crate::kustomize::id::Gvk;
use crate::kustomize::object::Object;
use crate::kustomize::objects::Objects;
use crate::kustomize::place::{Place, at};
use crate::kustomize::problem::{Outcome, invalid, wrong_type};
use crate::kustomize::scalars::{is_selector, text, text_or_empty, untyped};
use crate::yaml::Node;

/// The places of a spec in an object, which must hold scalars. One that is created holds empty text.
pub(super) fn scalar_places(object: &mut Object, spec: &FieldSpec, by: &Text) -> Outcome<Vec<Place>> {
    if !spec.gvk.selects(&object.id.gvk) {
        return Ok(Vec::new());
    }
    let blank = Node::new("", by.origin).styled(crate::yaml::Style::Plain);
    let places = spec.places(&mut object.manifest, Some(&blank))?;
    match places
        .iter()
        .map(|place| at(&object.manifest, place))
        .find(|found| found.is_collection() && !is_selector(found))
    {
        Some(other) => Err(wrong_type(other, "a scalar", &spec.path, by.origin)),
        None => Ok(places),
    }
}

/// Which subjects of a role binding get the namespace.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Subjects {
    #[default]
    NamedDefault,
    ServiceAccounts,
    None,
}

#[derive(Clone, Default)]
pub(in crate::kustomize) struct Namespace {
    pub name: Text,
    is_only_for_unset: bool,
    subjects: Subjects,
}

impl Namespace {
    pub fn new(name: Text) -> Self {
        Self { name, ..Self::default() }
    }

    pub fn read(name: Text, fields: &mut Fields) -> Self {
        let mode = fields.text("setRoleBindingSubjects");
        let subjects = match &*mode {
            "" | "defaultOnly" => Subjects::NamedDefault,
            "allServiceAccounts" => Subjects::ServiceAccounts,
            other => {
                if other != "none" {
                    fields.report(invalid(
                        mode.origin,
                        format!("`{other}` is unknown"),
                        "write defaultOnly, allServiceAccounts or none",
                    ));
                }
                Subjects::None
            }
        };
        Self { name, is_only_for_unset: fields.flag("unsetOnly"), subjects }
    }

    /// A chart's objects are left to the namespace that the chart was given.
    pub fn apply(&self, specs: &[FieldSpec], objects: &mut Objects) -> Outcome<()> {
        let own = self.own_spec();
        objects.drop_index();
        objects.edit_all(|object| {
            if self.name.is_empty() || object.history.is_from_chart {
                return Ok(());
            }
            object.remember_id();
            self.set_in(object, &own, specs)
        })
    }

    pub fn own_spec(&self) -> FieldSpec {
        FieldSpec::new(Gvk::default(), "metadata/namespace", true, self.name.origin)
    }

    pub fn set_in(&self, object: &mut Object, own: &FieldSpec, specs: &[FieldSpec]) -> Outcome<()> {
        let is_binding = |kind: &str| matches!(kind, "RoleBinding" | "ClusterRoleBinding");
        let is_core = object.id.gvk.group.is_empty() && object.id.gvk.version == "v1";
        let applies = |spec: &&FieldSpec| match &*spec.path {
            "metadata/namespace" => false,
            "metadata/name" => is_core,
            "subjects/namespace" => !is_binding(&spec.gvk.kind),
            _ => true,
        };
        if is_binding(&object.id.gvk.kind) {
            self.set_subjects(object)?;
        }
        for spec in (!object.id.is_cluster_scoped).then_some(own).into_iter().chain(specs.iter().filter(applies)) {
            for place in scalar_places(object, spec, &self.name)? {
                if self.is_due(Some(at(&object.manifest, &place))) {
                    object.set(&place, self.name.node());
                }
            }
        }
        Ok(())
    }

    fn is_due(&self, present: Option<&Node>) -> bool {
        !self.is_only_for_unset || text_or_empty(present).is_empty()
    }

    fn set_subjects(&self, object: &mut Object) -> Outcome<()> {
        let (field, wanted) = match self.subjects {
            Subjects::NamedDefault => ("name", "default"),
            Subjects::ServiceAccounts => ("kind", "ServiceAccount"),
            Subjects::None => return Ok(()),
        };
        let Some(subjects) = object.manifest.get("subjects").filter(|subjects| !subjects.is_null()) else {
            return Ok(());
        };
        let is_misfit = |subject: &&Node| !subject.is_null() && subject.as_map().is_none();
        if let Some(misfit) = subjects.as_list().map_or(Some(subjects), |subjects| subjects.iter().find(is_misfit)) {
            return Err(wrong_type(misfit, "a list of maps", "subjects", self.name.origin));
        }
        let is_due = |subject: &Node| subject.str_at(&[field]) == Some(wanted) && self.is_due(subject.get("namespace"));
        if subjects.children().any(is_due) {
            let subjects = object.manifest.get_mut("subjects").and_then(Node::as_list_mut).into_iter().flatten();
            subjects
                .filter(|subject| is_due(subject))
                .for_each(|subject| subject.make_map().set("namespace", self.name.node()));
        }
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::kustomize) enum Side {
    Prefix,
    Suffix,
}

pub(super) fn add_affix(affix: &Text, side: Side, specs: &[FieldSpec], objects: &mut Objects) -> Outcome<()> {
    objects.drop_index();
    objects.edit_all(|object| {
        let original = Gvk { kind: object.original().kind.into(), ..object.id.gvk.clone() };
        let has_fixed_name = matches!(
            (&*original.group, &*original.kind),
            (_, "CustomResourceDefinition" | "Namespace") | ("apiregistration.k8s.io", "APIService")
        );
        for spec in specs.iter().filter(|spec| !has_fixed_name && spec.gvk.selects(&original)) {
            if spec.path == "metadata/name" && !affix.is_empty() {
                object.remember_id();
                let history = &mut object.history;
                (if side == Side::Prefix { &mut history.prefixes } else { &mut history.suffixes })
                    .push(affix.value.clone());
            }
            for place in scalar_places(object, spec, affix)? {
                let old = at(&object.manifest, &place);
                if is_selector(old) {
                    continue;
                }
                let parts = [&*affix.value, &text(old)];
                let mut new = untyped(
                    if side == Side::Prefix { parts.concat() } else { [parts[1], parts[0]].concat() },
                    old.origin,
                );
                new.exposure = old.exposure;
                object.set(&place, new);
            }
        }
        Ok(())
    })
}
