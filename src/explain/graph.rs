//! Who reads from whom. Resources that neither read nor are read are left out.

use std::collections::BTreeMap;
use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use rustc_hash::FxHashMap;

use super::subjects;
use crate::catalog::ObjectId;
use crate::evaluate::Traces;
use crate::printable;
use crate::render::Rendering;
use crate::units::Status;

/// Deeper branches of the tree start again at the margin.
const MAX_DEPTH: usize = 40;

pub(crate) struct Graph {
    vertices: Vec<Vertex>,
}

/// Its texts are printable.
struct Vertex {
    environment: String,
    title: String,
    state: State,
    /// What it reads, with the names that it reads them under.
    sources: BTreeMap<usize, Vec<String>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Rendered(Status),
    /// Looked up, or in a bundle that this run does not render.
    Fact,
    Missing,
}

impl State {
    /// Its name, its colour on a terminal, and its fill.
    fn look(self) -> (&'static str, AnsiColor, &'static str) {
        match self {
            Self::Rendered(Status::Healthy) => ("Healthy", AnsiColor::Green, "#c8e6c9"),
            Self::Rendered(Status::Busy) => ("Busy", AnsiColor::Yellow, "#ffe082"),
            Self::Rendered(Status::Unhealthy) => ("Unhealthy", AnsiColor::Red, "#ef9a9a"),
            Self::Rendered(Status::Deferred) => ("Deferred", AnsiColor::Blue, "#bbdefb"),
            Self::Fact => ("known", AnsiColor::BrightBlack, "#eeeeee"),
            Self::Missing => ("missing", AnsiColor::Magenta, "#ffffff"),
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Object(ObjectId),
    Absent(String),
}

impl Graph {
    pub fn of(rendering: &Rendering) -> Self {
        let mut graph = Self { vertices: Vec::new() };
        let statuses: FxHashMap<_, _> = subjects(rendering)
            .map(|subject| ((subject.traces.environment.as_str(), subject.number), subject.status.status))
            .collect();
        for traces in &rendering.traces {
            graph.add(traces, |number| {
                statuses
                    .get(&(traces.environment.as_str(), number))
                    .map_or(State::Fact, |status| State::Rendered(*status))
            });
        }
        graph
    }

    fn add(&mut self, traces: &Traces, state_of: impl Fn(ObjectId) -> State) {
        let mut positions = FxHashMap::default();
        let mut vertex = |vertices: &mut Vec<Vertex>, key: Key| {
            *positions.entry(key).or_insert_with_key(|key| {
                let (title, state) = match key {
                    Key::Object(number) => (traces.objects[*number].resource.identity.to_string(), state_of(*number)),
                    Key::Absent(wanted) => (wanted.replace('`', ""), State::Missing),
                };
                vertices.push(Vertex {
                    environment: printable::line(&traces.environment),
                    title: printable::line(&title),
                    state,
                    sources: BTreeMap::new(),
                });
                vertices.len() - 1
            })
        };
        for (number, trace) in traces.objects.iter_enumerated() {
            let selected = trace.reads.iter().filter_map(|read| Some((read, read.selector.as_ref()?))).flat_map(
                |(read, selector)| {
                    let absent = read.matches.is_empty().then(|| Key::Absent(selector.to_string()));
                    read.matches
                        .iter()
                        .map(|found| Key::Object(*found))
                        .chain(absent)
                        .map(|key| (key, read.name.to_string()))
                },
            );
            let overlay = trace.overlay.map(Key::Object).or_else(|| {
                let label = crate::overlay::label_of(&trace.resource)
                    .ok()
                    .flatten()
                    .filter(|_| trace.bundle.is_some() && !trace.resource.is_overlay())?;
                Some(Key::Absent(format!("Overlay labelled {label}")))
            });
            let links = trace.generation.links.iter().map(|(role, other)| (Key::Object(*other), (*role).to_owned()));
            for (source, name) in selected.chain(overlay.map(|key| (key, "overlay".to_owned()))).chain(links) {
                let (reader, source) =
                    (vertex(&mut self.vertices, Key::Object(number)), vertex(&mut self.vertices, source));
                self.vertices[reader].sources.entry(source).or_default().push(printable::line(&name));
            }
        }
    }

    fn environments(&self) -> impl Iterator<Item = (&str, Vec<(usize, &Vertex)>)> {
        let numbered: Vec<_> = self.vertices.iter().enumerate().collect();
        let groups: Vec<Vec<_>> =
            numbered.chunk_by(|a, b| a.1.environment == b.1.environment).map(<[_]>::to_vec).collect();
        groups.into_iter().map(|group| (group[0].1.environment.as_str(), group))
    }

    /// Arrows follow the values, from source to reader.
    fn edges(&self) -> impl Iterator<Item = (usize, usize, String)> {
        self.vertices.iter().enumerate().flat_map(|(reader, vertex)| {
            vertex.sources.iter().map(move |(source, names)| (*source, reader, names.join(", ")))
        })
    }

    /// Each reader above what it reads.
    pub fn to_tree(&self, is_coloured: bool) -> String {
        let (mut text, mut is_drawn, mut is_read) =
            (String::new(), vec![false; self.vertices.len()], vec![false; self.vertices.len()]);
        self.edges().for_each(|(source, ..)| is_read[source] = true);
        for (environment, mut vertices) in self.environments() {
            let _ = writeln!(text, "{environment}");
            // A resource that only a cycle reads has no root above it, so it is listed last.
            vertices.sort_by_key(|(number, _)| is_read[*number]);
            for (top, _) in vertices.into_iter().filter(|(_, vertex)| !vertex.sources.is_empty()) {
                let mut pending = Vec::from_iter((!is_drawn[top]).then(|| (top, "  ".to_owned(), "  ".to_owned(), 0)));
                while let Some((number, lead, indent, depth)) = pending.pop() {
                    let vertex = &self.vertices[number];
                    let (name, colour, _) = vertex.state.look();
                    let style = if is_coloured { colour.on_default() } else { Style::new() };
                    let expands = depth < MAX_DEPTH && !std::mem::replace(&mut is_drawn[number], true);
                    let _ = writeln!(
                        text,
                        "{lead}{} {style}[{name}]{style:#}{}",
                        vertex.title,
                        if expands || vertex.sources.is_empty() { "" } else { " ..." }
                    );
                    for (from_end, (source, names)) in vertex.sources.iter().rev().enumerate().filter(|_| expands) {
                        let (branch, stem) = if from_end == 0 { ("└─ ", "   ") } else { ("├─ ", "│  ") };
                        pending.push((
                            *source,
                            format!("{indent}{branch}{}: ", names.join(", ")),
                            format!("{indent}{stem}"),
                            depth + 1,
                        ));
                    }
                }
            }
        }
        text
    }

    pub fn to_mermaid(&self) -> String {
        let quoted = |text: &str| -> String {
            text.chars()
                .map(|c| if "\"#<>&`".contains(c) { format!("#{};", c as u32) } else { c.to_string() })
                .collect()
        };
        let (mut text, mut classes) = ("flowchart LR\n".to_owned(), BTreeMap::new());
        for (position, (environment, vertices)) in self.environments().enumerate() {
            let _ = writeln!(text, "  subgraph e{position}[\"{}\"]", quoted(environment));
            for (number, vertex) in vertices {
                let (name, _, fill) = vertex.state.look();
                classes.insert(name, fill);
                let _ = writeln!(text, "    n{number}[\"{}\"]:::{name}", quoted(&vertex.title));
            }
            text += "  end\n";
        }
        self.edges().for_each(|(source, reader, names)| {
            text += &format!("  n{source} -->|\"{}\"| n{reader}\n", quoted(&names))
        });
        classes.iter().for_each(|(name, fill)| text += &format!("  classDef {name} fill:{fill},color:#000\n"));
        text
    }

    pub fn to_dot(&self) -> String {
        let quoted = |text: &str| text.replace('\\', "\\\\").replace('"', "\\\"");
        let mut text = "digraph parbake {\n  rankdir=LR\n  node [shape=box, style=filled]\n".to_owned();
        for (position, (environment, vertices)) in self.environments().enumerate() {
            let _ = writeln!(text, "  subgraph cluster_{position} {{\n    label=\"{}\"", quoted(environment));
            for (number, vertex) in vertices {
                let (name, _, fill) = vertex.state.look();
                let _ =
                    writeln!(text, "    n{number} [label=\"{}\\n{name}\", fillcolor={fill:?}]", quoted(&vertex.title));
            }
            text += "  }\n";
        }
        self.edges().for_each(|(source, reader, names)| {
            text += &format!("  n{source} -> n{reader} [label=\"{}\"]\n", quoted(&names))
        });
        text + "}\n"
    }
}
