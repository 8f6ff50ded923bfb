//! The field specs of each transformer, which `configurations` and `crds` add to.

use std::sync::Arc;

use super::spec::FieldSpec;
use crate::kustomize::config::Fields;
use crate::kustomize::id::{Gvk, KindOrder};
use crate::kustomize::problem::{Outcome, invalid};

#[derive(Clone, Copy)]
pub(in crate::kustomize) enum Table {
    Prefix,
    Suffix,
    Namespace,
    CommonLabels,
    Labels,
    TemplateLabels,
    Annotations,
    Vars,
    Images,
    Replicas,
}

/// In the order of [`Table`].
const NAMES: [&str; 10] = [
    "namePrefix",
    "nameSuffix",
    "namespace",
    "commonLabels",
    "labels",
    "templateLabels",
    "commonAnnotations",
    "varReference",
    "images",
    "replicas",
];

/// Shared, since most builds use only the defaults.
pub(in crate::kustomize) type Specs = Arc<Vec<FieldSpec>>;

#[derive(Clone, Default)]
pub(in crate::kustomize) struct Tables {
    pub(super) specs: [Specs; NAMES.len()],
    /// For each kind, the fields that hold the name of such an object.
    pub references: Vec<(Gvk, Specs)>,
}

/// Adds a spec, unless it covers one with the same path: kustomize keeps the narrower.
pub(in crate::kustomize) fn add_spec(specs: &mut Vec<FieldSpec>, new: &FieldSpec) -> Outcome<()> {
    match specs.iter().find(|old| old.path == new.path && new.gvk.selects(&old.gvk)) {
        Some(old) if old.creates != new.creates => {
            let message = format!("two field specs for `{}` disagree on `create`", new.path);
            let hint = "give both the same `create`, or remove this one if kustomize has the path built in";
            Err(invalid(new.origin.or(old.origin), message, hint))
        }
        Some(_) => Ok(()),
        None => {
            specs.push(new.clone());
            Ok(())
        }
    }
}

fn add_specs(specs: &mut Specs, new: &Specs) -> Outcome<bool> {
    if new.is_empty() || Arc::ptr_eq(specs, new) {
        return Ok(false);
    }
    new.iter().try_for_each(|spec| add_spec(Arc::make_mut(specs), spec)).map(|()| true)
}

impl std::ops::Index<Table> for Tables {
    type Output = Specs;

    fn index(&self, table: Table) -> &Specs {
        &self.specs[table as usize]
    }
}

impl Tables {
    /// A file of `configurations`.
    pub fn read(fields: &mut Fields) -> Self {
        let reference = |fields: &mut Fields| (Gvk::read(fields), fields.objects("fieldSpecs", FieldSpec::read).into());
        let mut tables = Self {
            specs: NAMES.map(|name| fields.objects(name, FieldSpec::read).into()),
            references: fields.objects("nameReference", reference),
        };
        tables.specs.iter_mut().for_each(sort);
        tables
    }

    pub fn merge(&mut self, other: &Self) -> Outcome<()> {
        for (specs, new) in self.specs.iter_mut().zip(&other.specs) {
            if specs.is_empty() && new.iter().all(|spec| spec.origin.file.is_none()) {
                *specs = new.clone();
            } else if add_specs(specs, new)? {
                sort(specs);
            }
        }
        for (gvk, new) in &other.references {
            match self.references.iter_mut().find(|(known, _)| known == gvk) {
                Some((_, specs)) => drop(add_specs(specs, new)?),
                None => self.references.push((gvk.clone(), new.clone())),
            }
        }
        Ok(())
    }
}

pub(super) fn sort(specs: &mut Specs) {
    let order = KindOrder::default();
    Arc::make_mut(specs).sort_by_cached_key(|spec| order.key(&spec.gvk));
}
