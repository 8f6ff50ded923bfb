//! Follows values from where a template reads them to the lines of output that they help to make.
//!
//! A map is known by its identity, so a value keeps its path through variables, `with`, `range` and includes.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::value::{Map, Str, Value};
use super::{Budget, Effect, Location, Result, runes};

/// A statement that reads more values than this is not explained by the rest.
const MOST_READS: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct LineOrigin {
    pub file: Arc<str>,
    pub line: u32,
    /// The paths of the values that its actions read, such as `image.tag`.
    pub values: Vec<Arc<str>>,
}

#[derive(Clone)]
pub(super) struct Read {
    path: Arc<str>,
    state: State,
}

/// In the order of how likely it is that setting the value is what a user lacks.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    /// Nil or the empty string.
    Unset,
    False,
    Set,
}

/// One piece of output, such as that of an include.
#[derive(Default)]
struct Output {
    lines: Vec<Option<LineOrigin>>,
    /// What the current statement has read.
    reads: Vec<Read>,
    /// What the earlier statements have.
    earlier: Vec<Read>,
    /// The lines that the current statement has included, by their trimmed text.
    included: FxHashMap<Vec<u8>, VecDeque<LineOrigin>>,
    outer_dot: Vec<Read>,
}

#[derive(Default)]
pub(super) struct Tracer {
    /// It holds each map, so that no other takes its identity.
    paths: FxHashMap<usize, (Map, String)>,
    current: Output,
    outer: Vec<Output>,
    dot: Vec<Read>,
    variables: FxHashMap<usize, Vec<Read>>,
    pub finished: Vec<Option<LineOrigin>>,
}

fn joined(path: &str, key: &Str) -> String {
    let key = key.lossy().replace('.', "\\.");
    if path.is_empty() { key } else { format!("{path}.{key}") }
}

fn add(reads: &mut Vec<Read>, more: &[Read]) {
    reads.extend(more.iter().take(MOST_READS.saturating_sub(reads.len())).cloned());
}

/// Adds the empty values among `reads` to those that led to `effects`.
pub(super) fn blame(effects: &mut [Effect], reads: &[Read]) {
    let mut empty: Vec<_> = reads.iter().filter(|read| read.state != State::Set).collect();
    empty.sort_by_key(|read| read.state);
    for known in effects.iter_mut().map(|effect| &mut effect.avoided_by) {
        for read in &empty {
            if known.len() < MOST_READS && !known.contains(&read.path) {
                known.push(read.path.clone());
            }
        }
    }
}

impl Tracer {
    pub fn new(values: &Map) -> Self {
        let (mut tracer, mut pending) = (Self::default(), vec![(Value::Map(values.clone()), String::new())]);
        while let Some((value, path)) = pending.pop() {
            match value {
                Value::Map(map) if !tracer.paths.contains_key(&map.identity()) => {
                    pending.extend(map.entries().iter().map(|(key, value)| (value.clone(), joined(&path, key))));
                    tracer.paths.insert(map.identity(), (map, path));
                }
                Value::List(list) => {
                    pending.extend(list.iter().enumerate().map(|(at, item)| (item.clone(), format!("{path}[{at}]"))))
                }
                _ => {}
            }
        }
        tracer
    }

    pub fn reads(&self) -> &[Read] {
        &self.current.reads
    }

    pub fn read(&mut self, map: &Map, key: &Str, value: Option<&Value>) {
        let Some((_, path)) = self.paths.get(&map.identity()) else { return };
        let state = match value {
            Some(value) if value.is_true() => State::Set,
            None | Some(Value::Nil | Value::Str(_)) => State::Unset,
            Some(_) => State::False,
        };
        add(&mut self.current.reads, &[Read { path: joined(path, key).into(), state }]);
    }

    /// Of the reads since `from`, drops those that only lead to another: `a` and `a.b` leave `a.b`.
    pub fn keep_most_specific(&mut self, from: usize) {
        let recent = self.current.reads.split_off(from.min(self.current.reads.len()));
        let leads_to =
            |a: &Read, b: &Read| b.path.strip_prefix(&*a.path).is_some_and(|rest| rest.starts_with(['.', '[']));
        self.current.reads.extend(recent.iter().filter(|a| !recent.iter().any(|b| leads_to(a, b))).cloned());
    }

    pub fn read_dot(&mut self) {
        add(&mut self.current.reads, &self.dot);
    }

    pub fn read_variable(&mut self, slot: usize) {
        add(&mut self.current.reads, self.variables.get(&slot).map_or(&[], Vec::as_slice));
    }

    pub fn set_variable(&mut self, slot: usize) {
        self.variables.insert(slot, self.current.reads.clone());
    }

    pub fn enter_dot(&mut self) -> Vec<Read> {
        std::mem::replace(&mut self.dot, self.current.reads.clone())
    }

    pub fn leave_dot(&mut self, outer: Vec<Read>) {
        self.dot = outer;
    }

    pub fn begin_statement(&mut self) {
        let Output { reads, earlier, included, .. } = &mut self.current;
        reads.retain(|read| earlier.iter().all(|known| known.path != read.path));
        add(earlier, reads);
        reads.clear();
        included.clear();
    }

    pub fn begin_output(&mut self) {
        let outer_dot = self.enter_dot();
        self.outer
            .push(std::mem::replace(&mut self.current, Output { lines: vec![None], outer_dot, ..Output::default() }));
    }

    pub fn end_output(&mut self, text: &[u8]) {
        self.begin_statement();
        let inner = std::mem::replace(&mut self.current, self.outer.pop().unwrap_or_default());
        self.dot = inner.outer_dot;
        if self.outer.is_empty() {
            self.finished = inner.lines;
            return;
        }
        let known = self.current.reads.len();
        add(&mut self.current.reads, &inner.earlier);
        self.keep_most_specific(known);
        for (line, origin) in text.split(|byte| *byte == b'\n').zip(inner.lines) {
            self.current.included.entry(runes::trim_space(line).to_vec()).or_default().extend(origin);
        }
    }

    pub fn wrote_text(&mut self, text: &[u8], at: Location, budget: &Budget) -> Result<()> {
        self.wrote(text, budget, |_, _, offset| {
            Some(LineOrigin { file: at.file.clone()?, line: at.line + offset, values: Vec::new() })
        })
    }

    /// A whole line that an include made keeps its origin there, however it was indented since.
    pub fn wrote_value(&mut self, text: &[u8], at: Location, budget: &Budget) -> Result<()> {
        self.wrote(text, budget, |output, line, _| {
            output.included.get_mut(line).and_then(VecDeque::pop_front).or_else(|| {
                let values = output.reads.iter().map(|read| read.path.clone()).collect();
                Some(LineOrigin { file: at.file.clone()?, line: at.line, values })
            })
        })
    }

    fn wrote(
        &mut self,
        text: &[u8],
        budget: &Budget,
        origin: impl Fn(&mut Output, &[u8], u32) -> Option<LineOrigin>,
    ) -> Result<()> {
        for (offset, line) in text.split(|byte| *byte == b'\n').map(runes::trim_space).enumerate() {
            budget.allocate(size_of::<LineOrigin>() + size_of_val(self.reads()))?;
            if offset > 0 {
                self.current.lines.push(None);
            }
            if !line.is_empty()
                && let Some(mut origin) = origin(&mut self.current, line, offset as u32)
                && let Some(last) = self.current.lines.last_mut()
            {
                let values = std::mem::take(&mut origin.values);
                let known = &mut last.get_or_insert(origin).values;
                for path in values {
                    if !known.contains(&path) && known.len() < MOST_READS {
                        known.push(path);
                    }
                }
            }
        }
        Ok(())
    }
}
