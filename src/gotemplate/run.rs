//! One execution of templates: its state, and what functions may ask of it.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::syntax::{Node, Source, Variable};
use super::trace::Tracer;
use super::value::{Entry, Map, Str, Value};
use super::{Bound, Budget, Call, Effect, EffectKind, Functions, Host, Limits, LineOrigin, Result, Template};

/// The stack that one template may need, between two calls of templates.
const STACK_NEEDED: usize = if cfg!(debug_assertions) { 3 << 20 } else { 1 << 20 };

/// Templates by name.
#[derive(Default)]
pub(crate) struct Set<'a>(FxHashMap<Str, (&'a Source, &'a [Node])>);

impl<'a> Set<'a> {
    /// Adds a template and its definitions. Each replaces an earlier one of its name, unless it is blank.
    pub fn add(&mut self, name: Str, template: &'a Template) {
        let definitions = template.definitions.iter().map(|(name, body)| (name.clone(), body));
        for (name, body) in [(name, &template.body)].into_iter().chain(definitions) {
            if !template.source.is_blank(body) || !self.0.contains_key(&name) {
                self.0.insert(name, (&template.source, body));
            }
        }
    }
}

/// What reading a key that a map lacks gives: Go's option `missingkey`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum MissingKey {
    /// Go's default: no value, whose own fields are no value either.
    Invalid,
    /// Helm's choice.
    Zero,
    Error,
}

pub(crate) struct Run<'a> {
    set: &'a Set<'a>,
    functions: &'a Functions,
    pub host: &'a mut dyn Host,
    pub budget: Budget,
    pub missing_key: MissingKey,
    /// Text that is being run as a template. Its definitions hide those of the set.
    inline: Vec<Rc<Template>>,
    pub(super) out: Vec<u8>,
    pub(super) variables: Vec<(Variable, Value)>,
    /// Where the variables of the current template begin.
    pub(super) frame: usize,
    depth: usize,
    /// The function being called.
    pub(super) calling: Option<&'static super::Function>,
    pub(super) effects: Vec<Effect>,
    pub(super) tracer: Option<Box<Tracer>>,
    /// Maps that may have come to hold themselves.
    changed: FxHashMap<usize, Map>,
}

impl<'a> Run<'a> {
    /// The run empties the maps that its templates changed when it is dropped, since they may form cycles.
    pub fn new(set: &'a Set<'a>, functions: &'a Functions, host: &'a mut dyn Host, limits: Limits) -> Self {
        Self {
            set,
            functions,
            host,
            budget: Budget::new(limits),
            missing_key: MissingKey::Zero,
            inline: Vec::new(),
            out: Vec::new(),
            variables: Vec::new(),
            frame: 0,
            depth: 0,
            calling: None,
            effects: Vec::new(),
            tracer: None,
            changed: FxHashMap::default(),
        }
    }

    /// From now on, follows what is read from `values` and where it goes.
    pub fn trace(&mut self, values: &Map) {
        self.tracer = Some(Box::new(Tracer::new(values)));
    }

    /// In a traced run, the origin of each line that the last [`Run::execute`] returned.
    pub fn take_line_origins(&mut self) -> Vec<Option<LineOrigin>> {
        self.tracer.as_mut().map(|tracer| std::mem::take(&mut tracer.finished)).unwrap_or_default()
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    /// The output of the template `name`.
    pub fn execute(&mut self, name: &Str, data: &Value) -> Result<Str> {
        self.capture(|run| run.invoke(name, data.clone()))
    }

    /// The output of `text` as a template. What it defines is forgotten afterwards.
    pub fn execute_text(&mut self, text: &Str, data: &Value) -> Result<Str> {
        /// Of the syntax tree, for each byte of text.
        const BYTES_PER_BYTE: usize = 40;
        if memchr::memmem::find(text, b"{{").is_none() {
            return Ok(text.clone());
        }
        self.budget.afford(text.len(), BYTES_PER_BYTE)?;
        self.budget.step(text.len() / 8)?;
        let template = Rc::new(Template::parse(None, text.clone(), self.functions)?);
        self.inline.push(template.clone());
        let output = self.capture(|run| run.enter(&template.source, &template.body, data.clone()));
        self.inline.pop();
        output
    }

    fn capture(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<Str> {
        let start = self.out.len();
        if let Some(tracer) = &mut self.tracer {
            tracer.begin_output();
        }
        let output = write(self).map(|()| Str::from(&self.out[start..]));
        if let Some(tracer) = &mut self.tracer {
            tracer.end_output(&self.out[start..]);
        }
        self.out.truncate(start);
        output
    }

    pub(super) fn invoke(&mut self, name: &Str, data: Value) -> Result<()> {
        let shared = self.set.0.get(name).copied();
        let inline = self.inline.iter().rev().find_map(|template| {
            let is_chosen = |(defined, body): &(Str, Box<[Node]>)| {
                defined == name && (shared.is_none() || !template.source.is_blank(body))
            };
            template.definitions.iter().position(is_chosen).map(|at| (template.clone(), at))
        });
        match (inline, shared) {
            (Some((template, at)), _) => self.enter(&template.source, &template.definitions[at].1, data),
            (None, Some((source, body))) => self.enter(source, body, data),
            (None, None) => Err(format!("no template {name:?} is defined").into()),
        }
    }

    fn enter(&mut self, source: &Source, body: &[Node], data: Value) -> Result<()> {
        if self.depth > self.budget.limits.call_depth {
            return Err(self.budget.exceeded(Bound::CallDepth));
        }
        self.budget.step(1)?;
        let dot = if data.is_nil() { Value::Missing } else { data };
        let outer = std::mem::replace(&mut self.frame, self.variables.len());
        self.variables.push((0, dot.clone()));
        self.depth += 1;
        let flow = stacker::maybe_grow(STACK_NEEDED, 4 * STACK_NEEDED, || self.walk(source, body, &dot));
        self.depth -= 1;
        self.variables.truncate(self.frame);
        self.frame = outer;
        flow.map(drop)
    }

    /// Notes that the function being called asks the host.
    pub fn effect(&mut self, kind: EffectKind) -> Result<Call> {
        self.budget.allocate((self.depth + 1) * 256)?;
        let call = Call { index: self.effects.len(), function: self.calling.map_or("", |function| function.name()) };
        self.effects.push(Effect { kind, call, chain: Vec::new(), avoided_by: Vec::new() });
        Ok(call)
    }

    /// A template's change to a map.
    pub(super) fn store(&mut self, map: &Map, key: Str, value: Value) -> Result<()> {
        if map.of().is_nil {
            return Err("assignment to entry in nil map".into());
        }
        self.budget.allocate(size_of::<Entry>())?;
        self.budget.scan(map.len())?;
        if matches!(value, Value::Map(_) | Value::List(_)) {
            self.changed.entry(map.identity()).or_insert_with(|| map.clone());
        }
        map.set(key, value);
        Ok(())
    }

    /// A template's reading of a map.
    #[inline]
    pub(super) fn read(&mut self, map: &Map, key: &Str) -> Option<Value> {
        let value = map.get(key).or_else(|| self.host.make_up(map, key));
        if let Some(tracer) = &mut self.tracer {
            tracer.read(map, key, value.as_ref());
        }
        value
    }
}

impl Drop for Run<'_> {
    fn drop(&mut self) {
        self.changed.values().for_each(|map| map.retain(|_| false));
    }
}
