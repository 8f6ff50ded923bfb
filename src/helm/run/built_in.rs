//! Runs a chart in process.

use std::sync::Arc;

use super::{Invocation, Rendered, objects};
use crate::activity;
use crate::diagnostic::{Checked, Diagnostic, FileName, Origin};
use crate::gotemplate::{Host, LineOrigin};
use crate::helm::engine::{self, CrdFile, Document, Release, Request};
use crate::resource::{FieldPath, FieldSources, Segment, set_origin};
use crate::yaml::{self, Node};

pub(super) fn run(invocation: &Invocation, values: &Node, host: &mut dyn Host) -> Checked<Rendered> {
    let Invocation { chart, engine, release, capabilities, traces, limits, .. } = *invocation;
    let request = Request {
        release: Release { name: &release.name, namespace: invocation.namespace(), is_upgrade: false },
        values: &invocation.to_values(values)?,
        capabilities,
        // The caller has checked them, knowing which values are tokens.
        checks_schemas: false,
        traces,
        limits: (*limits).into(),
    };
    let parsed = chart.parsed(engine.dialect)?;
    let render = || engine::render(parsed, &request, host);
    let output = activity::in_template(Origin::of_file(&chart.package.place), limits.template_time, render)?;

    let mut rendered = Rendered { effects: output.effects, warnings: output.warnings, ..Rendered::default() };
    for file in output.crds.iter().filter(|_| invocation.includes_crds) {
        let documents = chart.crds.get((file.place.clone(), traces), || parse_crds(file, traces))?;
        rendered.objects.extend(objects::read(invocation, documents, &mut rendered.warnings));
    }
    rendered.crds = rendered.objects.iter().map(|object| object.identity.clone()).collect();
    for document in output.documents {
        add_document(invocation, document, &mut rendered);
    }
    rendered.objects = objects::finish(invocation, rendered.objects, &mut rendered.warnings)?;
    Ok(rendered)
}

/// Like a template's output, the schemas have lines only if the run `traces`. Without them, equal parts are cached once.
fn parse_crds(file: &CrdFile, traces: bool) -> Result<Vec<Node>, Diagnostic> {
    let name = FileName::new(&file.place);
    // Helm prints a line feed after it, which a block scalar at the end keeps.
    let text = yaml::decode_text(name, &file.text)?.into_owned() + "\n";
    let mut documents = yaml::parse_last_wins(name, &text)?;
    let schemas = documents.iter_mut().filter_map(|document| document.get_mut("spec")?.get_mut("versions"));
    schemas.filter(|_| !traces).for_each(drop_lines);
    Ok(documents)
}

/// A rule keeps its line, which is all that a message about it has to name it by.
fn drop_lines(node: &mut Node) {
    (node.origin.line, node.origin.column) = (0, 0);
    let Some(map) = node.as_map_mut() else { return node.for_each_child(drop_lines) };
    for entry in map.entries_mut().iter_mut().filter(|entry| entry.key.as_str() != Some("x-kubernetes-validations")) {
        drop_lines(&mut entry.key);
        drop_lines(&mut entry.value);
    }
}

/// Its origins are lines of the output until they are replaced here, by the template's lines or the template as a whole.
fn add_document(invocation: &Invocation, document: Document, rendered: &mut Rendered) {
    let nodes = match document.objects {
        Ok(nodes) => nodes,
        Err(problem) => return rendered.warnings.push(problem),
    };
    let (lines, known) = (Lines { origins: &document.origins, template: document.place }, rendered.warnings.len());
    for mut object in objects::read(invocation, nodes, &mut rendered.warnings) {
        if invocation.traces {
            let mut sources = FieldSources::new();
            lines.collect_values(&object.node, &mut Vec::new(), &mut sources);
            rendered.sources.insert(object.identity.clone(), sources);
        }
        [&mut object.node].into_iter().chain(&mut object.status).for_each(|node| lines.place(node));
        rendered.objects.push(object);
    }
    for problem in &mut rendered.warnings[known..] {
        problem.0.origin = lines.origin(problem.origin());
    }
}

struct Lines<'a> {
    /// Empty unless the run was traced.
    origins: &'a [Option<LineOrigin>],
    template: FileName,
}

impl Lines<'_> {
    fn origin(&self, in_output: Origin) -> Origin {
        engine::template_origin(self.origins, self.template, in_output)
    }

    fn place(&self, node: &mut Node) {
        if self.origins.is_empty() {
            return set_origin(node, Origin::new(self.template, 0, 0));
        }
        node.origin = self.origin(node.origin);
        for entry in node.as_map_mut().into_iter().flat_map(|map| map.entries_mut()) {
            entry.key.origin = self.origin(entry.key.origin);
        }
        node.for_each_child(|child| self.place(child));
    }

    fn collect_values(&self, node: &Node, path: &mut Vec<Segment>, sources: &mut FieldSources) {
        for (segment, child) in Segment::children(node) {
            path.push(segment);
            self.collect_values(child, path, sources);
            path.pop();
        }
        if node.children().next().is_some() {
            return;
        }
        let block = node.literal_origin().zip(node.as_str());
        let (start, count) = block.map_or((node.origin, 1), |(start, text)| (start, text.lines().count()));
        let lines = self.origins.iter().skip((start.line as usize).saturating_sub(1)).take(count).flatten();
        let mut values: Vec<Arc<str>> = lines.flat_map(|line| line.values.iter().cloned()).collect();
        values.sort_unstable();
        values.dedup();
        sources.extend((!values.is_empty()).then(|| (FieldPath(path.clone()), values)));
    }
}
