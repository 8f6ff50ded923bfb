//! `replacements`: copies a value from one object into fields of others.

mod embedded;
mod path;

use self::embedded::Embedded;
pub(super) use self::path::FieldPath;
use super::config::{self, Fields, Strictness, Text};
use super::directory::Directory;
use super::documents::Snippet;
use super::id::{Alias, Gvk, or};
use super::object::Object;
use super::objects::{Objects, about};
use super::place::{Place, at, at_mut, extract};
use super::problem::{Outcome, failed, ignored, invalid};
use super::report::Report;
use super::scalars::{self, in_type_of, is_blank, text};
use super::select::Selector;
use crate::diagnostic::{Checked, Code, Diagnostic, Origin};
use crate::yaml::{Map, Node, Style};

/// An entry of `replacements`: one replacement, or the path of a file of them.
#[derive(Clone)]
pub(super) struct Listed {
    path: Text,
    inline: Replacement,
}

#[derive(Clone)]
struct Replacement {
    origin: Origin,
    source: Option<Source>,
    value: Option<Text>,
    targets: Vec<Target>,
}

#[derive(Clone)]
struct Source {
    origin: Origin,
    gvk: Gvk,
    name: Text,
    namespace: Text,
    path: FieldPath,
    options: Options,
}

#[derive(Clone)]
struct Target {
    origin: Origin,
    select: Option<Selector>,
    reject: Vec<Selector>,
    paths: Vec<FieldPath>,
    options: Options,
}

#[derive(Clone, Default)]
struct Options {
    delimiter: Text,
    index: i64,
    creates: bool,
}

impl Listed {
    pub fn read(fields: &mut Fields) -> Self {
        Self { path: fields.text("path"), inline: Replacement::read(fields) }
    }

    pub fn origin(&self) -> Origin {
        self.inline.origin
    }
}

impl Options {
    fn read(fields: &mut Fields) -> Self {
        let read = |fields: &mut Fields| {
            if let Some(encoding) = fields.optional_text("encoding").filter(|encoding| !encoding.is_empty()) {
                fields.report(ignored(encoding.origin, "kustomize does not act on `encoding`", "remove it"));
            }
            Self { delimiter: fields.text("delimiter"), index: fields.integer("index"), creates: fields.flag("create") }
        };
        fields.object("options", read).unwrap_or_default()
    }

    fn split<'t>(&self, node: &Node, text: &'t str) -> Outcome<Vec<&'t str>> {
        match node.is_collection() {
            true => Err(failed(
                self.delimiter.origin,
                format!("a {} cannot be split", node.type_name()),
                "remove `delimiter`",
            )),
            false => Ok(text.split(&*self.delimiter).collect()),
        }
    }
}

pub(super) fn apply(
    listed: &[Listed],
    objects: &mut Objects,
    directory: &Directory,
    may_miss: bool,
    report: &mut Report,
) -> Checked<()> {
    for Listed { path, inline } in listed {
        if path.is_empty() {
            inline.apply(objects, may_miss, report)?;
            continue;
        }
        if inline.source.is_some() || !inline.targets.is_empty() {
            return Err(
                invalid(inline.origin, "this has both a `path` and a replacement", "make two entries of it").into()
            );
        }
        let root = Snippet::of_file(&directory.load(path, report)?)?.configuration(report)?;
        for node in root.as_list().unwrap_or(std::slice::from_ref(&root)) {
            config::read(node, Strictness::Lenient, &mut report.warnings, Replacement::read)?
                .apply(objects, may_miss, report)?;
        }
    }
    Ok(())
}

impl Replacement {
    fn read(fields: &mut Fields) -> Self {
        let source = |fields: &mut Fields| Source {
            origin: fields.node.origin,
            gvk: Gvk::read(fields),
            name: fields.text("name"),
            namespace: fields.text("namespace"),
            path: FieldPath::new(&fields.text("fieldPath")),
            options: Options::read(fields),
        };
        let target = |fields: &mut Fields| {
            let (origin, mut paths) = (fields.node.origin, fields.texts("fieldPaths"));
            paths.extend(paths.is_empty().then(|| Text::new("", origin)));
            Target {
                origin,
                select: fields.object("select", Selector::read),
                reject: fields.objects("reject", Selector::read),
                paths: paths.iter().map(FieldPath::new).collect(),
                options: Options::read(fields),
            }
        };
        Self {
            origin: fields.node.origin,
            source: fields.object("source", source),
            value: fields.optional_text("sourceValue"),
            targets: fields.objects("targets", target),
        }
    }

    fn apply(&self, objects: &mut Objects, may_miss: bool, report: &mut Report) -> Outcome<()> {
        let (mut value, live) = match (&self.source, &self.value) {
            (None, Some(value)) if !self.targets.is_empty() => (value.node().styled(Style::Untyped), None),
            (Some(source), None) if !self.targets.is_empty() => {
                let found = source.object(objects, may_miss)?;
                report.attempt(source.origin, "the source of this replacement".to_owned(), found.is_some());
                let Some(position) = found else { return Ok(()) };
                let object = &objects[position];
                let value = source
                    .value(&object.manifest)
                    .map_err(|problem| about(problem, &object.id, object.manifest.origin))?;
                (value, source.options.delimiter.is_empty().then_some((position, source)))
            }
            _ => {
                return Err(invalid(
                    self.origin,
                    "this replacement is incomplete",
                    "give `targets`, and one of `source` and `sourceValue`",
                ));
            }
        };
        for target in &self.targets {
            for position in target.objects(objects, report)? {
                objects.edit(position, |object, _| {
                    target.paths.iter().try_for_each(|path| {
                        target.write(object, path, &value, report)?;
                        // Kustomize reads the source anew for each field, so it sees a change to the source itself.
                        if let Some(changed) = live
                            .filter(|(at, _)| *at == position)
                            .and_then(|(_, source)| source.value(&object.manifest).ok())
                        {
                            value = changed;
                        }
                        Ok(())
                    })
                })?;
            }
        }
        Ok(())
    }
}

impl Source {
    fn object(&self, objects: &mut Objects, may_miss: bool) -> Outcome<Option<usize>> {
        let mut found = if self.name.is_empty() { objects.positions() } else { objects.named(&self.name, None) };
        found.retain(|position| {
            let object = &objects[*position];
            let present = Alias { namespace: or(&object.id.namespace, "default"), ..object.id.alias() };
            object.former().chain([present]).any(|alias| {
                self.gvk.selects_as(&object.id.gvk, alias.kind)
                    && or(&self.name, alias.name) == alias.name
                    && or(&self.namespace, alias.namespace) == alias.namespace
            })
        });
        match found[..] {
            [position] => Ok(Some(position)),
            [] if may_miss => Ok(None),
            [] => {
                Err(Diagnostic::error(Code::UnmatchedPatch, self.origin, "no object is the source of this replacement")
                    .with_hint("check its kind and name, which are not patterns here"))
            }
            [..] => {
                let problem = failed(self.origin, "several objects match this source", "add a kind, name or namespace");
                let others = found.iter().take(10).map(|position| &objects[*position]);
                Err(others
                    .fold(problem, |problem, object| problem.with_note(object.manifest.origin, object.id.to_string())))
            }
        }
    }

    fn value(&self, manifest: &Node) -> Outcome<Node> {
        let found = self.path.get(manifest, usize::MAX)?.map(|place| extract(manifest, &place));
        let mut value = found.filter(|value| !is_blank(value)).ok_or_else(|| {
            failed(
                self.path.written.origin,
                format!("the source has no value at `{}`", self.path.written),
                "correct `fieldPath`",
            )
        })?;
        scalars::rewrite(&mut value, &|node| matches!(node.style(), Style::Shared(_)), &mut |node| {
            *node = node.clone().styled(Style::Usual);
            Ok(())
        })?;
        if self.options.delimiter.is_empty() {
            return Ok(value);
        }
        let whole = text(&value);
        let parts = self.options.split(&value, &whole)?;
        let part = usize::try_from(self.options.index).ok().and_then(|index| parts.get(index)).ok_or_else(|| {
            let message =
                format!("the source has {} parts, and none with the index {}", parts.len(), self.options.index);
            failed(self.options.delimiter.origin, message, "parts are counted from 0")
        })?;
        Ok(value.with_value(*part))
    }
}

impl Target {
    fn objects(&self, objects: &mut Objects, report: &mut Report) -> Outcome<Vec<usize>> {
        let select = self
            .select
            .as_ref()
            .ok_or_else(|| invalid(self.origin, "this target has no `select`", "add `select: {kind: ...}`"))?;
        let mut selected = Vec::new();
        for position in select.candidates(objects) {
            let object = &objects[position];
            let mut is_selected = select.matches_metadata(object)? && select.matches_identity(object);
            for reject in &self.reject {
                is_selected = is_selected
                    && !((reject.tests_metadata() && reject.matches_metadata(object)?)
                        || (reject.tests_identity() && reject.matches_identity(object)));
            }
            selected.extend(is_selected.then_some(position));
        }
        report.attempt(select.origin, format!("the replacement target {}", select.describe()), !selected.is_empty());
        Ok(selected)
    }

    /// What is created where `value` is to go.
    fn blank(&self, value: &Node, origin: Origin) -> Option<Node> {
        self.options.creates.then(|| match value.is_collection() {
            true => Node::new(Map::default(), origin),
            false => Node::new("", origin).styled(Style::Untyped),
        })
    }

    fn write(&self, object: &mut Object, path: &FieldPath, value: &Node, report: &mut Report) -> Outcome<()> {
        let origin = path.written.origin;
        let blank = self.blank(value, origin);
        if let Some((place, new)) = write_embedded(&object.manifest, path, value, blank.as_ref(), report)? {
            report.count_copy(&new, 0, origin)?;
            object.overwrite(&place, new);
            return Ok(());
        }
        let found = path.find(&mut object.manifest, blank.as_ref())?;
        let mut is_lost = false;
        for (place, depth) in &found.scalars {
            let scalar = at(&object.manifest, place);
            is_lost |= match scalar.as_str().and_then(Embedded::parse) {
                Some(mut embedded) => {
                    !path.rest(*depth).find(&mut embedded.root, blank.as_ref()).unwrap_or_default().places.is_empty()
                }
                None if scalar.is_null() && scalar.style() != Style::Omitted => blank.is_some(),
                None => return Err(super::problem::wrong_type(scalar, "a map or a list", &path.written, origin)),
            };
        }
        if is_lost {
            let message = format!("kustomize does not write `{}` of {}", path.written, object.id);
            report.warnings.push(ignored(
                origin,
                message,
                "on the way is a null, or a string after a `*` or a pattern; name the item exactly",
            ));
        } else if found.places.is_empty() {
            return Err(failed(
                origin,
                format!("the target has no field `{}`", path.written),
                "correct the path, or add `options: {create: true}`",
            ));
        }
        for place in &found.places {
            let mut new = self.replaced(at(&object.manifest, place), value, origin)?;
            // Empty text is written as nothing, and so read as null, except in brackets.
            let is_in_flow =
                || (0..place.len()).any(|depth| at(&object.manifest, &place[..depth]).style() == Style::Flow);
            if new.style() == Style::Untyped && new.as_str() == Some("") && is_in_flow() {
                new = new.styled(Style::Quoted);
            }
            report.count_copy(&new, place.len(), origin)?;
            object.overwrite(place, new);
        }
        Ok(())
    }

    fn replaced(&self, old: &Node, value: &Node, origin: Origin) -> Outcome<Node> {
        if self.options.delimiter.is_empty() {
            return Ok(replaced(old, value, value.origin.or(origin)));
        }
        let (whole, part) = (text(old), text(value));
        let mut parts = self.options.split(old, &whole)?;
        match usize::try_from(self.options.index) {
            Err(_) => parts.insert(0, &part),
            Ok(index) if index >= parts.len() => parts.push(&part),
            Ok(index) => parts[index] = &part,
        }
        let mut new = in_type_of(old, &parts.join(&self.options.delimiter), origin);
        new.exposure = old.exposure.max(value.exposure);
        Ok(new)
    }
}

/// A scalar keeps its type and takes the text of `value`. A map or list becomes `value`.
fn replaced(old: &Node, value: &Node, origin: Origin) -> Node {
    let mut new = if old.is_collection() || scalars::is_selector(value) {
        value.clone()
    } else {
        in_type_of(old, &text(value), origin)
    };
    new.exposure = value.exposure;
    new
}

/// If the path leads into a string that holds YAML or JSON with such a field, that string's place and new value.
fn write_embedded(
    manifest: &Node,
    path: &FieldPath,
    value: &Node,
    blank: Option<&Node>,
    report: &mut Report,
) -> Outcome<Option<(Place, Node)>> {
    let mut prefixes = (1..path.parts.len()).map_while(|length| Some((path.get(manifest, length).ok()??, length)));
    let Some((place, length)) = prefixes.find(|(place, _)| !at(manifest, place).is_collection()) else {
        return Ok(None);
    };
    let holder = at(manifest, &place);
    let Some(mut embedded) = holder.as_str().and_then(Embedded::parse) else { return Ok(None) };
    // The fault's own place is in a text that no file has.
    let relocated = |mut problem: Diagnostic| {
        problem.0.origin = holder.origin;
        problem
    };
    let places = path.rest(length).find(&mut embedded.root, blank).map_err(relocated)?.places;
    for inner in &places {
        // Counted here too, since the text of all copies may not fit in memory.
        report.count_copy(value, inner.len(), path.written.origin)?;
        let slot = at_mut(&mut embedded.root, inner);
        *slot = replaced(slot, value, slot.origin);
    }
    let mut new = in_type_of(holder, &embedded.into_text().map_err(relocated)?, holder.origin);
    new.exposure = holder.exposure.max(value.deepest_exposure());
    Ok((!places.is_empty()).then_some((place, new)))
}
