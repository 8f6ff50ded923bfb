//! Follows a value back through selectors, overlays and Helm layers.

use std::collections::BTreeSet;

use serde::Serialize;

use super::shown::Shown;
use crate::catalog::{ByObject, ObjectId};
use crate::diagnostic::{Code, Diagnostic, Origin, suggest};
use crate::evaluate::{Read, Trace, Traces};
use crate::resource::{FieldPath, Identity, Provenance, Segment, data_values_named, secret};
use crate::yaml::{Exposure, Node};

/// A chain of selectors may be thousands long, or a cycle.
const MAX_DEPTH: usize = 24;
const MAX_STEPS: usize = 500;

#[derive(Serialize)]
pub(super) struct Step {
    /// A step explains the nearest one above it that is less deep.
    depth: usize,
    step: &'static str,
    text: String,
    file: Option<&'static str>,
    line: Option<u32>,
    #[serde(skip)]
    origin: Origin,
}

impl Step {
    pub fn to_line(&self) -> String {
        let place = if self.file.is_some() { format!("  ({})", self.origin) } else { String::new() };
        format!("{:indent$}{}: {}{place}\n", "", self.step, self.text, indent = 2 + 2 * self.depth)
    }
}

pub(super) struct Tracer<'r> {
    objects: &'r ByObject<Trace>,
    shown: Shown<'r>,
    depth: usize,
    pub steps: Vec<Step>,
}

impl<'r> Tracer<'r> {
    pub fn new(traces: &'r Traces, shown: Shown<'r>) -> Self {
        Self { objects: &traces.objects, shown, depth: 0, steps: Vec::new() }
    }

    fn note(&mut self, step: &'static str, origin: Origin, text: String) {
        self.steps.push(Step {
            depth: self.depth,
            step,
            text,
            file: origin.file_name(),
            line: Some(origin.line).filter(|line| *line > 0),
            origin,
        });
    }

    fn below(&mut self, explain: impl FnOnce(&mut Self)) {
        self.depth += 1;
        match self.depth < MAX_DEPTH && self.steps.len() < MAX_STEPS {
            true => explain(self),
            false => self.note("more", Origin::NONE, "ask about this source itself to go on".to_owned()),
        }
        self.depth -= 1;
    }

    /// All that a resource reads.
    pub fn resource(&mut self, number: ObjectId) {
        let trace = &self.objects[number];
        trace.reads.iter().for_each(|read| self.read(read, &[]));
        if let Some(overlay) = trace.overlay.map(|number| &self.objects[number]) {
            self.note("overlay", overlay.resource.origin(), overlay.resource.identity.to_string());
            self.below(|tracer| overlay.reads.iter().for_each(|read| tracer.read(read, &[])));
        }
        for (role, other) in &trace.generation.links {
            let other = &self.objects[*other].resource;
            self.note(role, other.origin(), other.identity.to_string());
        }
        self.helm_layers(trace, &FieldPath::default());
    }

    /// Returns the final value, if there is one yet. On a HelmRender, a path outside its own fields is one of its values.
    pub fn field(&mut self, number: ObjectId, path: &FieldPath) -> Result<Option<Node>, Diagnostic> {
        let trace = &self.objects[number];
        let values = trace
            .generation
            .release
            .as_ref()
            .filter(|_| !matches!(path.key_at(0), Some("spec" | "metadata")))
            .map(|(values, _)| values);
        match values {
            Some(_) => self.helm_layers(trace, path),
            None => self.history(trace, path),
        }
        let root = values.or(trace.rendered.as_ref());
        if self.steps.is_empty() {
            return Err(no_field(&trace.resource.identity, root.unwrap_or(&trace.resolved), path));
        }
        Ok(root.and_then(|root| value_at(root, path)))
    }

    fn history(&mut self, trace: &'r Trace, path: &FieldPath) {
        // An Overlay may insert or remove list items, which moves the others.
        let path = &trace
            .rendered
            .as_ref()
            .filter(|_| trace.overlay.is_some())
            .map_or_else(|| path.clone(), |rendered| by_names(path, rendered));
        let bears_on = |read: &&Read| read.field.as_ref().is_some_and(|field| is_related(field, path, &trace.resolved));
        let reads: Vec<_> = trace.reads.iter().filter(bears_on).collect();
        let is_selected =
            reads.iter().any(|read| read.field.as_ref().is_some_and(|field| field.0.len() <= path.0.len()));
        match (value_at(&trace.resource.node, path).filter(|_| !is_selected), &trace.resource.made_by) {
            (Some(value), None) if trace.resource.revisions.is_some() => {
                self.revisions(trace, path, &value);
                self.variables(trace, &value);
            }
            (Some(value), Some(made_by)) => {
                let first = trace.resource.revisions.iter().find_map(|all| value_at(&all.first()?.manifest, path));
                self.chart_output(trace, made_by, path, first.as_ref().unwrap_or(&value));
                self.revisions(trace, path, &value);
            }
            (Some(value), None) => {
                self.value(if trace.bundle.is_some() { "authored" } else { "fact" }, path, &value);
                self.data_values(trace, &value);
                self.variables(trace, &value);
            }
            (None, _) if is_selected => {}
            (None, _) => trace
                .observed
                .iter()
                .filter_map(|observed| value_at(observed, path))
                .for_each(|value| self.value("fact", path, &value)),
        }
        for read in reads {
            let length = read.field.as_ref().map_or(0, |field| field.0.len());
            self.read(read, path.0.get(length..).unwrap_or_default());
        }
        if let Some(overlay) = trace.overlay {
            self.overlay(trace, &self.objects[overlay], path);
        }
    }

    /// Each step of kustomize that changed the field, which ends as `last`.
    fn revisions(&mut self, trace: &Trace, path: &FieldPath, last: &Node) {
        // A patch may insert list items, which moves the others.
        let (named, mut before) = (by_names(path, &trace.resource.node), None::<Node>);
        for (position, revision) in trace.resource.revisions.iter().flat_map(|all| all.iter()).enumerate() {
            let mut now = value_at(&revision.manifest, &named);
            // What became a secret later was one before, too.
            now.iter_mut().for_each(|now| secret::restrict(now, last.deepest_exposure()));
            let step = if position == 0 && revision.step == "resources" { "authored" } else { revision.step };
            match &now {
                _ if now == before || (position == 0 && trace.resource.made_by.is_some()) => {}
                None => self.note(step, revision.origin, format!("{path} is removed")),
                Some(now) => {
                    let is_new_place = before.as_ref().is_none_or(|before| before.origin != now.origin);
                    let origin =
                        if is_new_place { now.origin.or(revision.origin) } else { revision.origin.or(now.origin) };
                    self.note(step, origin, format!("{path} = {}", self.shown.inline(now, path)));
                    if position == 0 {
                        self.data_values(trace, now);
                    }
                }
            }
            before = now;
        }
        if before.is_none() && trace.resource.made_by.is_none() {
            self.value("authored", path, last);
        }
    }

    /// Below the last step, the data values that the template's line of `value` names.
    fn data_values(&mut self, trace: &Trace, value: &Node) {
        let Some(run) = &trace.resource.template_run else { return };
        let source = run.sources.iter().find(|(name, _)| Origin::new(*name, 1, 1).file == value.origin.file);
        let lines = source.map(|(_, source)| String::from_utf8_lossy(source)).unwrap_or_default();
        let line = lines.lines().nth((value.origin.line as usize).wrapping_sub(1)).unwrap_or_default();
        let is_in_path = |c: char| c.is_alphanumeric() || matches!(c, '_' | '.');
        let paths = line.split("data.values.").skip(1).filter_map(|rest| rest.split(|c| !is_in_path(c)).next());
        for written in paths.collect::<BTreeSet<_>>() {
            let whole = FieldPath(written.split('.').map(|key| Segment::Key(key.into())).collect());
            // The end may be a method, as in `data.values.name.upper()`.
            let mut prefixes = (1..=whole.0.len()).rev().map(|length| whole.prefix(length));
            if let Some((mut set, path)) = prefixes.find_map(|path| Some((value_at(&run.values, &path)?, path))) {
                secret::restrict(&mut set, value.deepest_exposure());
                self.below(|tracer| tracer.value("values", &path, &set));
            }
        }
    }

    fn value(&mut self, step: &'static str, path: &FieldPath, value: &Node) {
        self.note(step, value.origin, format!("{path} = {}", self.shown.inline(value, path)));
    }

    /// The variables that the generator of `object` filled into this part of it.
    fn variables(&mut self, object: &Trace, value: &Node) {
        fn holds(node: &Node, origin: Origin) -> bool {
            node.origin == origin || node.children().any(|child| holds(child, origin))
        }
        let Some(maker) = object.made_by.map(|id| &self.objects[id]) else { return };
        let mut seen = BTreeSet::new();
        let used = maker.generation.variables.iter().filter(|it| holds(value, it.at) && seen.insert(&it.name));
        for variable in used {
            let text = format!("{}, filled in by {}", variable.name, maker.resource.identity);
            self.below(|tracer| tracer.note("variable", variable.set_at, text));
        }
    }

    /// `rest` is the part of the selected value that is being asked about.
    fn read(&mut self, read: &'r Read, rest: &[Segment]) {
        let field = read.field.clone().unwrap_or_else(|| FieldPath(vec![Segment::Key(read.name.clone())]));
        let value = read.value.as_ref().map_or("(no value here)".to_owned(), |value| self.shown.inline(value, &field));
        let Some(selector) = &read.selector else {
            return self.note("literal", read.origin, format!("{} = {value}", read.name));
        };
        let [source] = read.matches[..] else {
            let found = if read.matches.is_empty() { "there is no" } else { "there is more than one" };
            return self.note("selector", read.origin, format!("{} = {value}; {found} {selector}", read.name));
        };
        let source = &self.objects[source];
        self.note("selector", read.origin, format!("{} = {value}, from {}", read.name, source.resource.identity));
        let holds_data = source.resource.identity.is_secret() || source.resource.identity.is("", "ConfigMap");
        let mut path = selector
            .path
            .clone()
            .unwrap_or_else(|| FieldPath(Vec::from_iter(holds_data.then(|| Segment::Key("data".into())))));
        path.0.extend_from_slice(rest);
        if path.starts_with(&["data"])
            && path.key_at(1).is_some_and(|key| source.resolved.at(&["stringData", key]).is_some())
        {
            path.0[0] = Segment::Key("stringData".into());
        }
        // A path may go on into the text of a string; the explanation then ends at that string.
        let text_end = (1..path.0.len())
            .find(|length| path.prefix(*length).get(&source.resolved).is_some_and(|node| node.as_str().is_some()));
        self.below(|tracer| tracer.history(source, &text_end.map_or(path.clone(), |length| path.prefix(length))));
    }

    fn overlay(&mut self, target: &'r Trace, overlay: &'r Trace, path: &FieldPath) {
        let name = &overlay.resource.identity;
        let after = target.rendered.as_ref().map(|rendered| value_at(rendered, path));
        let (line, text) = match (value_at(&target.resolved, path), after) {
            (_, None) => (None, format!("{name} has not been applied")),
            (_, Some(Some(after))) if after.exposure == Exposure::RuntimeOnly => {
                (None, format!("{name} is applied in the cluster"))
            }
            (Some(_), Some(None)) => (None, format!("{name} removes it")),
            (before, Some(Some(after)))
                if before.as_ref().is_none_or(|before| *before != after || before.origin != after.origin) =>
            {
                (
                    Some(after.origin).filter(|_| after.children().next().is_none()),
                    format!("{name} makes it {}", self.shown.inline(&after, path)),
                )
            }
            _ => return,
        };
        self.overlay_step(overlay, line, text);
    }

    /// The step, and below it the values that the template's `line` may have used.
    fn overlay_step(&mut self, overlay: &'r Trace, line: Option<Origin>, text: String) {
        self.note("overlay", line.unwrap_or(overlay.resource.origin()), text);
        let code = line.and_then(|line| template_line(overlay, line));
        let names = |read: &Read| code.is_some_and(|code| data_values_named(code).any(|name| name == read.name));
        // A line that computes from variables may have used any of the values.
        let uses_any = code.is_none_or(|code| code.contains("#@") && !overlay.reads.iter().any(names));
        self.below(|tracer| {
            overlay.reads.iter().filter(|read| uses_any || names(read)).for_each(|read| tracer.read(read, &[]))
        });
    }

    /// The template's line, and below it the values that it read.
    fn chart_output(&mut self, object: &Trace, made_by: &Provenance, path: &FieldPath, value: &Node) {
        let (release, release_name) = (object.made_by.map(|id| &self.objects[id]), &made_by.release.name);
        let overlay = release.and_then(|release| release.overlay).map(|number| &self.objects[number]);
        let overlay = overlay.filter(|overlay| overlay.is_for_whole_resource);
        let shown = self.shown.inline(value, path);
        let has_set = |overlay: &&Trace| is_from(value, overlay.resource.origin());
        if let Some(overlay) = overlay.filter(|overlay| has_set(overlay) && value.children().next().is_none()) {
            let text = format!("{} makes it {shown}, in the release {release_name}", overlay.resource.identity);
            return self.overlay_step(overlay, Some(value.origin), text);
        }
        self.note("chart", value.origin, format!("{path} = {shown}, by the release {release_name}"));
        if let Some(overlay) = overlay.filter(has_set) {
            self.overlay_step(overlay, None, format!("{} changes a part of it", overlay.resource.identity));
        }
        match (release, &made_by.sources) {
            (Some(release), Some(sources)) => {
                let bearing = sources.iter().filter(|(field, _)| is_related(field, path, &object.resource.node));
                let keys: BTreeSet<_> = bearing.flat_map(|(_, keys)| keys).collect();
                let keys: Vec<_> = keys.into_iter().filter_map(|key| FieldPath::parse(key).ok()).collect();
                // A map that was only passed on to be read further says nothing.
                let leads_on = |key: &FieldPath| keys.iter().any(|other| other != key && other.0.starts_with(&key.0));
                self.below(|tracer| {
                    keys.iter().filter(|key| !leads_on(key)).for_each(|key| tracer.helm_layers(release, key))
                });
            }
            (Some(release), None) => self.likely_values(release, value),
            (None, _) => {}
        }
    }

    /// The helm binary does not say which values made a field, so this lists those whose text appears in it.
    fn likely_values(&mut self, release: &'r Trace, value: &Node) {
        let (Some((values, audit)), Some(text)) = (&release.generation.release, value.scalar_text()) else { return };
        let keys: BTreeSet<_> = audit.iter().map(|entry| entry.key.as_str()).collect();
        let shows = |key: &FieldPath| {
            key.get(values).and_then(Node::scalar_text).is_some_and(|part| {
                part == text
                    || (part.len() > 3 && text.contains(&*part))
                    || (part.len() > 1 && text.split(|c: char| !c.is_alphanumeric()).any(|word| word == part))
            })
        };
        self.below(|tracer| {
            keys.into_iter()
                .filter_map(|key| FieldPath::parse(key).ok())
                .filter(shows)
                .for_each(|key| tracer.helm_layers(release, &key))
        });
    }

    fn helm_layers(&mut self, release: &'r Trace, path: &FieldPath) {
        let Some((values, audit)) = &release.generation.release else { return };
        let related = audit.iter().filter(|entry| FieldPath::parse(&entry.key).is_ok_and(|key| key.may_overlap(path)));
        let mut is_default = !path.0.is_empty();
        for entry in related {
            let policy = entry.policy.as_ref().map(|policy| format!(", by the policy {policy}")).unwrap_or_default();
            self.note(
                "helm",
                entry.origin,
                format!("{} {} in {}{policy}", entry.key, entry.action.as_str(), entry.layer),
            );
            is_default &= matches!(entry.action.as_str(), "blocked" | "skipped")
                && entry.origin != path.get(values).map_or(Origin::NONE, |value| value.origin);
            let is_its_selector = |read: &&Read| {
                !path.0.is_empty()
                    && read.field.as_ref().is_some_and(|field| field.is(&["spec", entry.layer, &entry.key]))
            };
            release.reads.iter().filter(is_its_selector).for_each(|read| self.below(|tracer| tracer.read(read, &[])));
        }
        match value_at(values, path) {
            Some(value) if is_default => self.value("default", path, &value),
            Some(value) => self.variables(release, &value),
            None => {}
        }
    }
}

/// Whether a part of it was written in the same file as `other`.
fn is_from(node: &Node, other: Origin) -> bool {
    node.origin.file == other.file || node.children().any(|child| is_from(child, other))
}

/// With the restriction of whatever lies above it. Below something runtime-only, that is the answer.
fn value_at(root: &Node, path: &FieldPath) -> Option<Node> {
    path.0.iter().try_fold(root.clone(), |node, segment| {
        if node.exposure == Exposure::RuntimeOnly {
            return Some(node);
        }
        let mut child = (*segment.select(&node).first()?).clone();
        child.exposure = child.exposure.max(node.exposure);
        Some(child)
    })
}

/// The same path with each list item that has a name of its own given by that name.
fn by_names(path: &FieldPath, root: &Node) -> FieldPath {
    let named = |(depth, segment): (usize, &Segment)| {
        let text = path.prefix(depth + 1).get(root).filter(|_| segment.key().is_none())?.get("name")?.scalar_text()?;
        let filter = Segment::Filter { field: vec!["name".into()], text };
        (filter.select(path.prefix(depth).get(root)?).len() == 1).then_some(filter)
    };
    FieldPath(path.0.iter().enumerate().map(|step| named(step).unwrap_or_else(|| step.1.clone())).collect())
}

/// Whether one of the two fields lies inside the other. A filter and an index may name the same item.
fn is_related(field: &FieldPath, path: &FieldPath, root: &Node) -> bool {
    let shared = field.0.len().min(path.0.len());
    let ends = field.prefix(shared).get(root).zip(path.prefix(shared).get(root));
    ends.is_some_and(|(one, other)| std::ptr::eq(one, other))
}

fn template_line(overlay: &Trace, origin: Origin) -> Option<&str> {
    let template = overlay.resource.node.at(&["spec", "overlay"])?;
    let start = template.literal_origin().filter(|start| start.file == origin.file)?;
    template.as_str()?.lines().nth(origin.line.checked_sub(start.line)? as usize)
}

fn no_field(identity: &Identity, root: &Node, path: &FieldPath) -> Diagnostic {
    let depth = (0..path.0.len()).rfind(|length| path.prefix(*length).get(root).is_some()).unwrap_or(0);
    let is_open = |parent: &&Node| secret::exposure_with_keys(parent) == Exposure::Open;
    let parent = path.prefix(depth).get(root).filter(is_open).and_then(Node::as_map);
    let problem =
        Diagnostic::error(Code::UnknownName, Origin::NONE, format!("{identity} has no `{}`", path.prefix(depth + 1)));
    problem.with_hint(suggest(path.key_at(depth).unwrap_or_default(), parent.into_iter().flat_map(|map| map.keys())))
}
