//! `vars`: `$(NAME)` in certain fields stands for a field of some object, as that is at the end of the build.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use crate::diagnostic::Origin;
use crate::kustomize::config::{Fields, Text};
use crate::kustomize::fields::FieldSpec;
use crate::kustomize::id::{Gvk, or};
use crate::kustomize::object::Object;
use crate::kustomize::objects::Objects;
use crate::kustomize::place::{Place, at, below, extract};
use crate::kustomize::problem::{Outcome, failed, invalid, wrong_type};
use crate::kustomize::replacement::FieldPath;
use crate::kustomize::report::Report;
use crate::kustomize::scalars::{is_date, is_selector, text};
use crate::yaml::{Exposure, Node, Style};

#[derive(Clone)]
pub(in crate::kustomize) struct Var {
    name: Text,
    gvk: Gvk,
    object: Text,
    namespace: Text,
    path: FieldPath,
}

/// The vars declared so far, by name.
#[derive(Clone, Default)]
pub(in crate::kustomize) struct Vars(std::collections::BTreeMap<SmolStr, Var>);

/// The value of each var, and whether it has been used.
type Values = FxHashMap<SmolStr, (Node, bool)>;

impl Var {
    pub fn read(fields: &mut Fields) -> Self {
        let target = |fields: &mut Fields| {
            let (mut gvk, api) = (Gvk::read(fields), Gvk::new(&fields.text("apiVersion"), ""));
            (gvk.group, gvk.version) = (or(&api.group, &gvk.group).into(), or(&api.version, &gvk.version).into());
            (gvk, fields.text("name"), fields.text("namespace"))
        };
        let (name, (gvk, object, namespace)) =
            (fields.text("name"), fields.object("objref", target).unwrap_or_default());
        let path =
            fields.object("fieldref", |fields| fields.text("fieldPath")).unwrap_or_else(|| Text::new("", name.origin));
        Self { name, gvk, object, namespace, path: FieldPath::with_subscripts(&path) }
    }
}

impl Vars {
    fn add(&mut self, var: &Var) -> Outcome<()> {
        self.0.insert(var.name.value.clone(), var.clone()).map_or(Ok(()), |first| {
            let problem = invalid(
                var.name.origin,
                format!("the var `{}` is declared twice", var.name),
                "a var's name must be unique in the whole build",
            );
            Err(problem.with_note(first.name.origin, "it is first declared here"))
        })
    }

    pub fn absorb(&mut self, base: &Self) -> Outcome<()> {
        base.0.values().try_for_each(|var| self.add(var))
    }

    /// Ties a var to its object, which may later be renamed.
    pub fn declare(&mut self, var: &Var, objects: &mut Objects) -> Outcome<()> {
        let mut found = objects.named(&var.object, Some(&*var.namespace).filter(|namespace| !namespace.is_empty()));
        found.retain(|position| {
            let (object, gvk) = (&objects[*position], &objects[*position].id.gvk);
            (&gvk.group, &gvk.version) == (&var.gvk.group, &var.gvk.version)
                && object.aliases().any(|alias| alias.kind == var.gvk.kind && alias.name == &*var.object)
        });
        if found.len() > 1 {
            return Err(failed(
                var.name.origin,
                format!("several objects match the var `{}`", var.name),
                "give its `objref` a namespace",
            ));
        }
        for position in found {
            objects.edit(position, |object, _| {
                object.vars.push(var.name.value.clone());
                Ok(())
            })?;
        }
        self.add(var)
    }

    pub(super) fn resolve(&self, objects: &mut Objects, specs: &[FieldSpec], report: &mut Report) -> Outcome<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        let holders: FxHashMap<&SmolStr, &Object> =
            objects.iter().flat_map(|(_, object)| object.vars.iter().map(move |name| (name, object))).collect();
        let mut values = Values::default();
        for (name, var) in &self.0 {
            let missing = |what: &str, hint: &str| {
                failed(var.name.origin, format!("the {what} of the var `{name}` does not exist"), hint)
            };
            let holder = holders
                .get(name)
                .ok_or_else(|| missing("object", "give its `apiVersion`, `kind` and `name` under `objref`"))?;
            let place = var
                .path
                .get(&holder.manifest, usize::MAX)?
                .ok_or_else(|| missing("field", "correct `fieldref.fieldPath`"))?;
            let found = extract(&holder.manifest, &place);
            values.insert(
                name.clone(),
                (found.with_value(if found.is_null() { text(&found).into() } else { found.value.clone() }), false),
            );
        }
        for position in objects.positions() {
            objects.edit(position, |object, _| {
                let gvk = object.id.gvk.clone();
                for spec in specs.iter().filter(|spec| spec.gvk.selects(&gvk)) {
                    for place in spec.places(&mut object.manifest, None)? {
                        expand_at(object, &place, spec, &mut values, report)?;
                    }
                }
                Ok(())
            })?;
        }
        for (name, var) in &self.0 {
            report.attempt(
                var.name.origin,
                format!("the var `{name}`"),
                values.get(name).is_some_and(|(_, is_used)| *is_used),
            );
        }
        Ok(())
    }
}

fn expand_at(
    object: &mut Object,
    place: &Place,
    spec: &FieldSpec,
    values: &mut Values,
    report: &mut Report,
) -> Outcome<()> {
    let found = at(&object.manifest, place);
    if let Some(other) =
        found.as_list().and_then(|items| items.iter().find(|item| item.as_str().is_none() && !is_selector(item)))
    {
        return Err(wrong_type(other, "a string, since the build has vars,", &spec.path, spec.origin));
    }
    let places = if found.is_collection() {
        (0..found.children().count()).map(|at| below(place, at)).collect()
    } else {
        vec![place.clone()]
    };
    for place in places {
        let old = at(&object.manifest, &place);
        let is_due = |text: &&str| {
            text.contains('$') || (old.style() == Style::Untyped && !is_date(text)) || old.style() == Style::Folded
        };
        if let Some(text) = old.as_str().filter(is_due) {
            let mut new = expand(text, old.origin, values, report)?;
            new.exposure = new.exposure.max(old.exposure);
            object.overwrite(&place, new);
        }
    }
    Ok(())
}

/// Text that is only one var takes that var's type. `$$` is `$`, and an unknown var stays as it is.
fn expand(whole: &str, origin: Origin, values: &mut Values, report: &mut Report) -> Outcome<Node> {
    let (mut out, mut rest, mut exposure) = (String::new(), whole, Exposure::Open);
    while let Some((before, after)) = rest.split_once('$') {
        out += before;
        let Some((name, further)) = after.strip_prefix('(').and_then(|inside| inside.split_once(')')) else {
            out.push('$');
            rest = after.strip_prefix('$').unwrap_or(after);
            continue;
        };
        match values.get_mut(name).filter(|(value, _)| !value.is_collection()) {
            Some((value, is_used)) => {
                *is_used = true;
                report.count_copy(value, 0, origin)?;
                if whole.len() == name.len() + "$()".len() {
                    return Ok(value.clone());
                }
                exposure = exposure.max(value.exposure);
                out += &text(value);
            }
            None => out.extend(["$(", name, ")"]),
        }
        rest = further;
    }
    let mut expanded = Node::new(out + rest, origin);
    expanded.exposure = exposure;
    Ok(expanded)
}
