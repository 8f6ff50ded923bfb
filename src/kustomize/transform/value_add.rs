//! The ValueAddTransformer: puts a value, by default the directory's name, into fields or into the paths that they hold.

use super::names::Namespace;
use crate::diagnostic::{Checked, Origin};
use crate::kustomize::config::{self, Fields, Strictness, Text};
use crate::kustomize::directory::Directory;
use crate::kustomize::documents::Snippet;
use crate::kustomize::fields::split_path;
use crate::kustomize::objects::Objects;
use crate::kustomize::place::at;
use crate::kustomize::problem::{invalid, wrong_type};
use crate::kustomize::replacement::FieldPath;
use crate::kustomize::report::Report;
use crate::kustomize::scalars::{text, untyped};
use crate::kustomize::select::Selector;
use crate::source::path;

pub(in crate::kustomize) struct ValueAdd {
    origin: Origin,
    value: Text,
    targets: Vec<Target>,
    targets_file: Text,
}

struct Target {
    selector: Option<Selector>,
    field: Text,
    /// Counted from 1. With 0, the value replaces the field's.
    position: usize,
}

fn read_targets(fields: &mut Fields) -> Vec<Target> {
    fields.objects("targets", |fields| {
        let (field, position) = (fields.text("fieldPath"), usize::try_from(fields.integer("filePathPosition")));
        if field.is_empty() || position.is_err() {
            fields.report(invalid(
                fields.node.origin,
                "this target is incomplete",
                "give a `fieldPath`, and no negative position",
            ));
        }
        Target { selector: fields.object("selector", Selector::read), field, position: position.unwrap_or(0) }
    })
}

impl ValueAdd {
    pub fn read(fields: &mut Fields) -> Self {
        let (value, targets_file) = (fields.text("value"), fields.text("targetFilePath"));
        Self { origin: fields.node.origin, value, targets: read_targets(fields), targets_file }
    }

    pub fn apply(&self, objects: &mut Objects, directory: &Directory, report: &mut Report) -> Checked<()> {
        let value = crate::kustomize::id::or(self.value.trim(), path::split(&directory.path).1);
        let namespace = Namespace::new(Text::new(value, self.value.origin));
        let mut further = Vec::new();
        if !self.targets_file.is_empty() {
            let root = Snippet::of_file(&directory.load(&self.targets_file, report)?)?.configuration(report)?;
            further = config::read(&root, Strictness::Lenient, &mut report.warnings, read_targets)?;
        }
        if self.targets.is_empty() && further.is_empty() {
            return Err(invalid(self.origin, "this has no targets", "give `targets` or `targetFilePath`").into());
        }
        for Target { selector, field, position } in self.targets.iter().chain(&further) {
            let path = FieldPath::of_parts(split_path(field, '/'), field);
            let selected = match selector {
                Some(selector) => selector.select(objects)?,
                None => objects.positions(),
            };
            report.attempt(field.origin, format!("the target for `{field}`"), !selected.is_empty());
            for selected in selected {
                objects.edit(selected, |object, _| {
                    if &**field == "metadata/namespace" {
                        return namespace.set_in(object, &namespace.own_spec(), &[]);
                    }
                    for place in path.find(&mut object.manifest, Some(&untyped("", field.origin)))?.places {
                        let old = at(&object.manifest, &place);
                        if old.is_collection() {
                            return Err(wrong_type(old, "a scalar", field, field.origin));
                        }
                        let new =
                            position.checked_sub(1).map_or(value.to_owned(), |at| inserted(&text(old), at, value));
                        object.set(&place, untyped(new, self.value.origin));
                    }
                    Ok(())
                })?;
            }
        }
        Ok(())
    }
}

fn inserted(file_path: &str, position: usize, part: &str) -> String {
    let mut parts: Vec<&str> = file_path.split('/').filter(|part| !part.is_empty()).collect();
    parts.insert(position.min(parts.len()), part);
    crate::go::path::clean(&[if file_path.starts_with('/') { "/" } else { "" }, &parts.join("/")].concat())
}
