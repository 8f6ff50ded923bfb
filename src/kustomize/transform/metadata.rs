//! Labels and annotations.

use crate::diagnostic::Origin;
use crate::kustomize::config::{Fields, Pairs};
use crate::kustomize::fields::{FieldSpec, Specs, Table, Tables, add_spec};
use crate::kustomize::id::Gvk;
use crate::kustomize::objects::Objects;
use crate::kustomize::place::{at, at_mut, below};
use crate::kustomize::problem::{Outcome, wrong_type};
use crate::yaml::{Map, Node, Style};

/// An entry of `labels`.
pub(in crate::kustomize) struct Labels {
    pub origin: Origin,
    pub pairs: Pairs,
    includes_selectors: bool,
    includes_templates: bool,
    fields: Vec<FieldSpec>,
}

pub(in crate::kustomize) fn own_labels() -> FieldSpec {
    FieldSpec::new(Gvk::default(), "metadata/labels", true, Origin::NONE)
}

impl Labels {
    pub fn read(fields: &mut Fields) -> Self {
        Self {
            origin: fields.node.origin,
            pairs: fields.pairs("pairs"),
            includes_selectors: fields.flag("includeSelectors"),
            includes_templates: fields.flag("includeTemplates"),
            fields: fields.objects("fields", FieldSpec::read),
        }
    }

    pub fn specs(&self, tables: &Tables) -> Outcome<Specs> {
        if self.includes_selectors && self.fields.is_empty() && tables[Table::Labels].is_empty() {
            return Ok(tables[Table::CommonLabels].clone());
        }
        let included = match (self.includes_selectors, self.includes_templates) {
            (true, _) => &tables[Table::CommonLabels][..],
            (false, true) => &tables[Table::TemplateLabels],
            (false, false) => &[],
        };
        let (mut specs, own) = (self.fields.clone(), (!self.includes_selectors).then(own_labels));
        tables[Table::Labels].iter().chain(included).chain(&own).try_for_each(|spec| add_spec(&mut specs, spec))?;
        Ok(specs.into())
    }
}

pub(in crate::kustomize) fn add_pairs(pairs: &Pairs, specs: &[FieldSpec], objects: &mut Objects) -> Outcome<()> {
    let Some((first, _)) = pairs.first() else { return Ok(()) };
    let blank = Node::new(Map::default(), first.origin);
    objects.edit_all(|object| {
        let styles: Vec<Style> = pairs.iter().map(|_| object.new_shared_style()).collect();
        let gvk = object.id.gvk.clone();
        for spec in specs.iter().filter(|spec| spec.gvk.selects(&gvk)) {
            for place in spec.places(&mut object.manifest, Some(&blank))? {
                for ((key, value), style) in pairs.iter().zip(&styles) {
                    let found = at(&object.manifest, &place);
                    match found.as_map().map(|map| map.position(key)) {
                        Some(Some(position)) => object.set(&below(&place, position), value.node()),
                        Some(None) => at_mut(&mut object.manifest, &place)
                            .make_map()
                            .push(key.node(), value.node().styled(*style)),
                        None if found.is_null() => {}
                        None => return Err(wrong_type(found, "a map", &spec.path, key.origin)),
                    }
                }
            }
        }
        Ok(())
    })
}
