//! Reads the three forms of patch, finds their targets and applies them.

mod items;
mod json;
mod strategic;

use self::json::Operations;
use self::strategic::{Directive, directive};
pub(super) use self::strategic::{merge, merge_values};
use super::config::{Fields, Text};
use super::directory::Directory;
use super::documents::{Snippet, resources_in};
use super::id::Id;
use super::object::{History, Object, tidy_metadata};
use super::objects::Objects;
use super::problem::{Outcome, failed, invalid};
use super::report::Report;
use super::scalars::{self, is_blank, untyped};
use super::schema::Schemas;
use super::select::Selector;
use crate::diagnostic::{Checked, Code, Diagnostic, Origin, closest};
use crate::yaml::{Map, Node};

/// An entry of `patches` or `patchesJson6902`.
#[derive(Clone)]
pub(super) struct Patch {
    pub origin: Origin,
    path: Text,
    text: Text,
    target: Option<Selector>,
    allows: Changes,
}

#[derive(Clone, Copy, Default)]
struct Changes {
    name: bool,
    kind: bool,
}

impl Patch {
    /// `text_field` names the field that holds an inline patch.
    pub fn read(fields: &mut Fields, text_field: &'static str) -> Self {
        let allows = |fields: &mut Fields| Changes {
            name: fields.flag("allowNameChange"),
            kind: fields.flag("allowKindChange"),
        };
        Self {
            origin: fields.node.origin,
            path: fields.text("path"),
            text: fields.text(text_field),
            target: fields.object("target", Selector::read),
            allows: fields.object("options", allows).unwrap_or_default(),
        }
    }

    fn load<T>(
        &self,
        directory: &Directory,
        report: &mut Report,
        read: impl FnOnce(&Snippet, &mut Report) -> Outcome<T>,
    ) -> Checked<T> {
        Ok(match (self.path.is_empty(), self.text.trim().is_empty()) {
            (true, false) => read(&Snippet::trimmed(&self.text), report)?,
            (false, true) => read(&Snippet::of_file(&directory.load(&self.path, report)?)?, report)?,
            _ => return Err(invalid(self.origin, "a patch needs one of `path` and `patch`", "give exactly one").into()),
        })
    }

    fn targets(&self, objects: &mut Objects, report: &mut Report) -> Outcome<Vec<usize>> {
        let hint = "add one, as in `target: {kind: Deployment, name: web}`";
        let target = self.target.as_ref().ok_or_else(|| invalid(self.origin, "a JSON patch needs a `target`", hint))?;
        let selected = target.select(objects)?;
        report.attempt(target.origin, format!("the patch target {}", target.describe()), !selected.is_empty());
        Ok(selected)
    }

    /// With `may_miss`, a strategic-merge patch whose object is absent is noted, and is no error.
    pub fn apply(
        &self,
        objects: &mut Objects,
        directory: &Directory,
        may_miss: bool,
        report: &mut Report,
    ) -> Checked<()> {
        enum Form {
            Merge(Vec<Node>),
            Json(Operations),
        }
        let form = self.load(directory, report, |snippet, report| {
            let mut unused = Report::default();
            let documents = snippet.documents(&mut unused)?;
            if documents.first().is_some_and(|first| first.as_list().is_some_and(|items| !items.is_empty())) {
                return operations(snippet, report).map(Form::Json);
            }
            report.warnings.append(&mut unused.warnings);
            resources_in(documents).map(Form::Merge)
        })?;
        match (form, &self.target) {
            (Form::Json(operations), _) => self.apply_operations(&operations, true, objects, report)?,
            (Form::Merge(patches), _) if patches.is_empty() => {
                report.attempt(self.origin, "this empty patch".to_owned(), false)
            }
            (Form::Merge(patches), None) => {
                for patch in &patches {
                    apply_by_identity(patch, self.allows, objects, may_miss, report)?;
                }
            }
            (Form::Merge(patches), Some(_)) => {
                if let Some(second) = patches.get(1) {
                    let message = "a patch with a `target` must be one document";
                    return Err(invalid(second.origin, message, "give each its own entry, or remove `target`").into());
                }
                let (patch, targets) = (with_text_metadata(&patches[0]), self.targets(objects, report)?);
                let warnings = objects.edit_each(&targets, |object, schemas| {
                    let (mut patch, mut warnings) = (patch.clone(), Vec::new());
                    patch.make_map().set("apiVersion", object.manifest.get("apiVersion").cloned().unwrap_or_default());
                    merge_into(object, &patch, self.allows, schemas, &mut warnings).map(|()| warnings)
                })?;
                report.warnings.extend(warnings.into_iter().flatten());
            }
        }
        Ok(())
    }

    /// As an entry of `patchesJson6902`.
    pub fn apply_as_json(&self, objects: &mut Objects, directory: &Directory, report: &mut Report) -> Checked<()> {
        if !self.target.as_ref().is_some_and(Selector::has_name) {
            let hint = "name one, or move the patch to `patches`";
            return Err(invalid(self.origin, "this needs a `target` with a `name`", hint).into());
        }
        // This form is not trimmed.
        let operations = match self.path.is_empty() && !self.text.is_empty() {
            true => operations(&Snippet::inline(&self.text), report)?,
            false => self.load(directory, report, operations)?,
        };
        if operations.is_empty() {
            return Err(invalid(self.origin, "this patch is empty", "remove it").into());
        }
        Ok(self.apply_operations(&operations, false, objects, report)?)
    }

    fn apply_operations(
        &self,
        operations: &Operations,
        remembers_id: bool,
        objects: &mut Objects,
        report: &mut Report,
    ) -> Outcome<()> {
        self.targets(objects, report)?.into_iter().try_for_each(|position| {
            objects.edit(position, |object, _| {
                if remembers_id {
                    object.remember_id();
                }
                // Kustomize's own annotations are there at this point, so a patch can add to them.
                let annotations = object.manifest.at(&["metadata", "annotations"]);
                if !object.history.is_empty() && annotations.is_none_or(Node::is_null) {
                    object.manifest.set_at(&["metadata", "annotations"], Node::new(Map::default(), self.origin));
                }
                scalars::through_json(&mut object.manifest)?;
                operations.apply(&mut object.manifest, report)?;
                tidy_metadata(&mut object.manifest, "annotations", |_| true);
                Ok(())
            })
        })
    }
}

fn operations(snippet: &Snippet, report: &mut Report) -> Outcome<Operations> {
    if snippet.text.starts_with('[') && serde_json::from_str::<serde::de::IgnoredAny>(&snippet.text).is_err() {
        let message = "a patch that starts with `[` must be strict JSON";
        return Err(invalid(
            snippet.origin(),
            message,
            "put keys and strings in double quotes, or write it as a YAML list",
        ));
    }
    Operations::new(snippet.configuration(report)?, report)
}

/// The entries of `patchesStrategicMerge`, each a path or a patch.
pub(super) fn apply_merges(
    entries: &[Text],
    objects: &mut Objects,
    directory: &Directory,
    may_miss: bool,
    report: &mut Report,
) -> Checked<()> {
    let mut patches = Vec::new();
    for entry in entries {
        patches.extend(match super::documents::is_inline(entry) {
            true => Snippet::inline(entry).resources(report)?,
            false => Snippet::of_file(&directory.load(entry, report)?)?.resources(report)?,
        });
    }
    if patches.is_empty() {
        let origin = entries.first().map_or(Origin::NONE, |entry| entry.origin);
        return Err(invalid(origin, "these patches are empty", "remove them").into());
    }
    for patch in &patches {
        apply_by_identity(&with_text_metadata(patch), Changes::default(), objects, may_miss, report)?;
    }
    Ok(())
}

/// In most forms of patch, kustomize first makes strings of its labels and annotations, even of a null.
fn with_text_metadata(patch: &Node) -> Node {
    let mut patch = patch.clone();
    ["labels", "annotations"].iter().for_each(|section| tidy_metadata(&mut patch, section, |_| true));
    patch
}

fn apply_by_identity(
    patch: &Node,
    allows: Changes,
    objects: &mut Objects,
    may_miss: bool,
    report: &mut Report,
) -> Outcome<()> {
    let id = objects.id_of(patch);
    let found = objects.known_as(&id);
    if may_miss {
        report.attempt(patch.origin, format!("the patch for {id}"), !found.is_empty());
    }
    match found[..] {
        [] if may_miss => Ok(()),
        [] => Err(no_target(&id, patch.origin, objects)),
        [position] => {
            objects.edit(position, |object, schemas| merge_into(object, patch, allows, schemas, &mut report.warnings))
        }
        [..] => {
            let problem =
                failed(patch.origin, format!("several objects are or were {id}"), "give the patch a `target`");
            Err(found.iter().fold(problem, |problem, at| {
                problem.with_note(objects[*at].manifest.origin, objects[*at].id.to_string())
            }))
        }
    }
}

fn no_target(id: &Id, origin: Origin, objects: &Objects) -> Diagnostic {
    let of_kind = || objects.iter().map(|(_, object)| object).filter(|object| object.id.gvk.kind == id.gvk.kind);
    let hint = match of_kind().find(|object| object.aliases().any(|alias| alias.name == id.name)) {
        Some(near) if near.id.gvk != id.gvk => "one has that name, but another `apiVersion`".to_owned(),
        Some(near) => {
            format!("one has that name in the namespace `{}`; say so in the patch", near.id.alias().namespace)
        }
        None => match closest(&id.name, of_kind().map(|object| object.original().name)) {
            Some(near) => format!("did you mean `{near}`?"),
            None => "add the object under `resources`, or remove the patch".to_owned(),
        },
    };
    Diagnostic::error(Code::UnmatchedPatch, origin, format!("there is no {id} to patch")).with_hint(hint)
}

fn merge_into(
    object: &mut Object,
    patch: &Node,
    allows: Changes,
    schemas: &Schemas,
    warnings: &mut Vec<Diagnostic>,
) -> Outcome<()> {
    if allows.name || allows.kind {
        object.remember_id();
    }
    let before = object.manifest.get("metadata").cloned().unwrap_or_default();
    let kind = object.manifest.get("kind").cloned();
    object.manifest = merge(std::mem::take(&mut object.manifest), patch, schemas, warnings)?.unwrap_or_default();
    if is_blank(&object.manifest) {
        return Ok(());
    }
    let wipes = |node: &Node| node.is_null() || directive(node).is_ok_and(|(found, _)| found != Directive::Merge);
    let is_obeyed = directive(patch)?.0 == Directive::Merge;
    if is_obeyed
        && [&["metadata"][..], &["metadata", "annotations"]].iter().filter_map(|path| patch.at(path)).any(wipes)
    {
        object.history = History::default();
    }
    if let Some(kind) = kind.filter(|_| !allows.kind) {
        object.manifest.make_map().set("kind", kind);
    }
    let metadata = object.manifest.make_map().slot("metadata").make_map();
    for (field, is_kept) in [("name", !allows.name), ("namespace", true)] {
        match before.get(field).filter(|old| !scalars::text_or_empty(Some(old)).is_empty()) {
            Some(old) if is_kept && metadata.get(field).is_none() => {
                metadata.set(field, untyped(scalars::text(old), old.origin))
            }
            Some(old) if is_kept => metadata.set(field, old.clone()),
            None if is_kept => drop(metadata.remove(field)),
            _ => {}
        }
    }
    Ok(())
}
