//! Evaluates the nodes of a template.

use smallvec::SmallVec;

use super::function::Special;
use super::syntax::literal::Number;
use super::syntax::{Body, Command, Invocation, Loop, Node, Operand, Pipeline, Source, Span, Term, Variable};
use super::value::{Entry, Str, Value};
use super::{Error, ErrorKind, Function, MissingKey, Param, Result, Run, fmt};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flow {
    Next,
    Break,
    Continue,
}

/// What an operand is called with.
struct Arguments<'a> {
    /// The whole call.
    span: Span,
    written: &'a [Operand],
    piped: Option<Value>,
}

impl Arguments<'_> {
    fn none(span: Span) -> Self {
        Self { span, written: &[], piped: None }
    }

    fn len(&self) -> usize {
        self.written.len() + usize::from(self.piped.is_some())
    }
}

#[cold]
fn fault(source: &Source, span: Span, error: impl Into<Error>) -> Error {
    error.into().at(source.locate(span))
}

#[cold]
fn no_entry(source: &Source, span: Span, key: &Str) -> Error {
    fault(source, span, Error::new(ErrorKind::MissingKey, format!("map has no entry for key {key:?}")))
}

impl Run<'_> {
    pub(super) fn walk(&mut self, source: &Source, nodes: &[Node], dot: &Value) -> Result<Flow> {
        for node in nodes {
            let flow = match node {
                Node::Text(span) => self.text(source, *span).map(|()| Flow::Next),
                Node::Action(pipeline) => self.action(source, pipeline, dot).map(|()| Flow::Next),
                Node::Choice { sets_dot, arms, otherwise } => self.choice(source, *sets_dot, arms, otherwise, dot),
                Node::Range(range) => self.range(source, range, dot),
                Node::Template(invocation) => self.template(source, invocation, dot).map(|()| Flow::Next),
                Node::Break => Ok(Flow::Break),
                Node::Continue => Ok(Flow::Continue),
            }?;
            if flow != Flow::Next {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    fn text(&mut self, source: &Source, span: Span) -> Result<()> {
        let text = source.slice(span);
        self.budget.allocate(text.len()).map_err(|error| fault(source, span, error))?;
        self.out.extend_from_slice(text);
        if let Some(tracer) = &mut self.tracer {
            tracer.wrote_text(text, source.locate(span), &self.budget)?;
        }
        Ok(())
    }

    fn action(&mut self, source: &Source, pipeline: &Pipeline, dot: &Value) -> Result<()> {
        let value = self.statement(source, pipeline, dot)?;
        if !pipeline.variables.is_empty() {
            return Ok(());
        }
        let start = self.out.len();
        fmt::print_in_action(&mut self.out, &value, &self.budget)
            .and_then(|()| self.budget.allocate(self.out.len() - start))
            .map_err(|error| fault(source, pipeline.span, error))?;
        if let Some(tracer) = &mut self.tracer {
            tracer.wrote_value(&self.out[start..], source.locate(pipeline.span), &self.budget)?;
        }
        Ok(())
    }

    /// A pipeline that is not in parentheses.
    fn statement(&mut self, source: &Source, pipeline: &Pipeline, dot: &Value) -> Result<Value> {
        if let Some(tracer) = &mut self.tracer {
            tracer.begin_statement();
        }
        self.pipeline(source, pipeline, dot)
    }

    fn choice(
        &mut self,
        source: &Source,
        sets_dot: bool,
        arms: &[(Pipeline, Body)],
        otherwise: &[Node],
        dot: &Value,
    ) -> Result<Flow> {
        let (scope, mut conditions, mut chosen) = (self.variables.len(), Vec::new(), None);
        for (condition, body) in arms {
            let value = self.statement(source, condition, dot)?;
            if let Some(tracer) = &self.tracer {
                conditions.extend_from_slice(tracer.reads());
            }
            if value.is_true() {
                chosen = Some((body, value));
                break;
            }
        }
        let effects = self.effects.len();
        let flow = match chosen {
            Some((body, value)) if sets_dot => self.with_dot(|run| run.walk(source, body, &value)),
            Some((body, _)) => self.walk(source, body, dot),
            None => self.walk(source, otherwise, dot),
        };
        if !conditions.is_empty() {
            super::trace::blame(&mut self.effects[effects..], &conditions);
        }
        self.variables.truncate(scope);
        flow
    }

    /// Runs a block whose dot is the value of the last statement.
    fn with_dot<T>(&mut self, block: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.tracer.as_mut().map(|tracer| tracer.enter_dot());
        let result = block(self);
        if let Some((tracer, outer)) = self.tracer.as_mut().zip(outer) {
            tracer.leave_dot(outer);
        }
        result
    }

    fn range(&mut self, source: &Source, range: &Loop, dot: &Value) -> Result<Flow> {
        let (scope, span) = (self.variables.len(), range.over.span);
        let over = self.statement(source, &range.over, dot)?;
        self.budget.scan(over.extent()).map_err(|error| fault(source, span, error))?;
        let numbered = |(index, item)| (Value::int(index as i64), item);
        let turned = self.with_dot(|run| match &over {
            Value::Missing => Ok(false),
            Value::List(list) => run.turns(source, range, list.iter().cloned().enumerate().map(numbered)),
            Value::Bytes(bytes) => {
                run.turns(source, range, bytes.iter().copied().map(Value::byte).enumerate().map(numbered))
            }
            Value::Map(map) => {
                run.budget.allocate(map.len() * size_of::<Entry>()).map_err(|error| fault(source, span, error))?;
                run.turns(source, range, map.snapshot().into_iter().map(|(key, value)| (key.into(), value)))
            }
            Value::Int(count, of) if range.over.variables.len() < 2 => {
                run.turns(source, range, (0..*count).map(|index| (Value::Nil, Value::Int(index, of))))
            }
            Value::Int(..) => Err(fault(source, span, "can't use an integer to iterate over more than one variable")),
            other => {
                Err(fault(source, span, format!("range can't iterate over a value of type {}", other.type_name())))
            }
        })?;
        let flow = if turned { Flow::Next } else { self.walk(source, &range.otherwise, dot)? };
        self.variables.truncate(scope);
        // In Go, a `break` after `else` leaves only the loop that it belongs to.
        Ok(if flow == Flow::Break { Flow::Next } else { flow })
    }

    /// Says whether there was any turn.
    fn turns(&mut self, source: &Source, range: &Loop, items: impl Iterator<Item = (Value, Value)>) -> Result<bool> {
        let (scope, mut turned) = (self.variables.len(), false);
        for (key, item) in items {
            turned = true;
            self.budget.step(1).map_err(|error| fault(source, range.over.span, error))?;
            if let [before @ .., last] = range.over.variables.as_slice() {
                if let [first] = before {
                    let at = if range.over.assigns { self.slot(source, range.over.span, *first)? } else { scope - 2 };
                    self.variables[at].1 = key;
                }
                let at = self.slot(source, range.over.span, *last)?;
                self.variables[at].1 = item.clone();
            }
            let flow = self.walk(source, &range.body, &item)?;
            self.variables.truncate(scope);
            if flow == Flow::Break {
                break;
            }
        }
        Ok(turned)
    }

    fn template(&mut self, source: &Source, invocation: &Invocation, dot: &Value) -> Result<()> {
        let data = invocation.data.as_ref().map(|data| self.statement(source, data, dot)).transpose()?;
        let effects = self.effects.len();
        let done = self.with_dot(|run| run.invoke(&invocation.name, data.unwrap_or(Value::Missing)));
        self.locate_effects(effects, source, invocation.span);
        done.map_err(|error| fault(source, invocation.span, error))
    }

    /// Adds a call to the chain of each effect that happened in it.
    #[inline]
    fn locate_effects(&mut self, from: usize, source: &Source, span: Span) {
        if self.effects.len() > from {
            let location = source.locate(span);
            self.effects[from..].iter_mut().for_each(|effect| effect.chain.push(location.clone()));
        }
    }

    fn slot(&self, source: &Source, span: Span, variable: Variable) -> Result<usize> {
        match self.variables[self.frame..].iter().rposition(|(name, _)| *name == variable) {
            Some(at) => Ok(self.frame + at),
            None => Err(fault(source, span, "undefined variable")),
        }
    }

    fn pipeline(&mut self, source: &Source, pipeline: &Pipeline, dot: &Value) -> Result<Value> {
        let (mut piped, effects) = (None, self.effects.len());
        let reads = self.tracer.as_ref().map(|tracer| tracer.reads().len());
        for Command { span, head, arguments } in &pipeline.commands {
            let value = self.operand(source, head, dot, Arguments { span: *span, written: arguments, piped })?;
            piped = Some(if let Value::Nil = value { Value::Missing } else { value });
            if let Some((tracer, reads)) = self.tracer.as_ref().zip(reads)
                && matches!(head.term, Term::Function(function) if function.special != Special::No)
            {
                super::trace::blame(&mut self.effects[effects..], tracer.reads().get(reads..).unwrap_or_default());
            }
        }
        let value = piped.unwrap_or(Value::Missing);
        for variable in &pipeline.variables {
            let at = if pipeline.assigns { self.slot(source, pipeline.span, *variable)? } else { self.variables.len() };
            match self.variables.get_mut(at) {
                Some(slot) => slot.1 = value.clone(),
                None => self.variables.push((*variable, value.clone())),
            }
            if let Some(tracer) = &mut self.tracer {
                tracer.set_variable(at);
            }
        }
        Ok(value)
    }

    fn operand(&mut self, source: &Source, operand: &Operand, dot: &Value, arguments: Arguments) -> Result<Value> {
        let Some((last, path)) = operand.fields.split_last() else {
            return match &operand.term {
                Term::Function(function) => self.call(source, function, None, dot, arguments),
                _ if arguments.len() > 0 => Err(fault(source, operand.span, "can't give argument to non-function")),
                _ => self.term(source, operand, dot),
            };
        };
        let reads = self.tracer.as_ref().map(|tracer| tracer.reads().len());
        let mut receiver = self.term(source, operand, dot)?;
        for name in path {
            receiver = self.field(source, operand.span, &receiver, name, dot, Arguments::none(operand.span))?;
        }
        let value = self.field(source, operand.span, &receiver, last, dot, arguments)?;
        if let Some((tracer, reads)) = self.tracer.as_mut().zip(reads) {
            tracer.keep_most_specific(reads);
        }
        Ok(value)
    }

    fn term(&mut self, source: &Source, operand: &Operand, dot: &Value) -> Result<Value> {
        match &operand.term {
            Term::Dot => {
                if let Some(tracer) = &mut self.tracer {
                    tracer.read_dot();
                }
                Ok(dot.clone())
            }
            Term::Variable(variable) => {
                let at = self.slot(source, operand.span, *variable)?;
                if let Some(tracer) = self.tracer.as_mut().filter(|_| at != self.frame) {
                    tracer.read_variable(at);
                }
                Ok(self.variables[at].1.clone())
            }
            Term::Str(text) => Ok(text.clone().into()),
            Term::Bool(truth) => Ok(Value::Bool(*truth)),
            Term::Number(number) => match **number {
                Number::Integer(whole) => {
                    whole.try_into().map(Value::int).map_err(|_| fault(source, operand.span, "it overflows int"))
                }
                Number::Float(number) => Ok(Value::Float(number)),
                Number::Complex(real, imaginary) => Ok(Value::Complex(real, imaginary)),
            },
            Term::Nil => Err(fault(source, operand.span, "nil is not a command")),
            Term::Pipeline(pipeline) => self.pipeline(source, pipeline, dot),
            Term::Function(function) => self.call(source, function, None, dot, Arguments::none(operand.span)),
        }
    }

    fn field(
        &mut self,
        source: &Source,
        span: Span,
        receiver: &Value,
        name: &Str,
        dot: &Value,
        arguments: Arguments,
    ) -> Result<Value> {
        if let Some(method) = receiver.of().methods.iter().find(|method| method.names.as_bytes() == &**name) {
            return self.call(source, method, Some(receiver), dot, arguments);
        }
        let found = match receiver {
            Value::Map(map) => Some(match (self.read(map, name), self.missing_key) {
                (Some(value), _) => value,
                (None, MissingKey::Zero) => map.of().element.zero(),
                (None, MissingKey::Invalid) => Value::Missing,
                (None, MissingKey::Error) => return Err(no_entry(source, span, name)),
            }),
            Value::Missing if self.missing_key == MissingKey::Error => return Err(no_entry(source, span, name)),
            Value::Missing => return Ok(Value::Missing),
            Value::Nil => {
                let message = format!("nil pointer evaluating interface {{}}.{name}");
                return Err(fault(source, span, Error::new(ErrorKind::NilField, message)));
            }
            Value::Object(object) => object.field(name).map_err(|error| fault(source, span, error))?,
            _ => None,
        };
        match found {
            Some(value) if arguments.len() == 0 => Ok(value),
            Some(_) => Err(fault(source, span, format!("{name} is not a method but has arguments"))),
            None => Err(fault(source, span, format!("can't evaluate field {name} in type {}", receiver.type_name()))),
        }
    }

    fn argument(&mut self, source: &Source, operand: &Operand, param: Param, dot: &Value) -> Result<Value> {
        let value = match (&operand.term, param) {
            (Term::Nil, _) => Value::Missing,
            (Term::Number(number), _) if !matches!(param, Param::Any) => constant(number, param),
            _ => self.operand(source, operand, dot, Arguments::none(operand.span))?,
        };
        param.accept(value).map_err(|error| fault(source, operand.span, error))
    }

    fn call(
        &mut self,
        source: &Source,
        function: &'static Function,
        receiver: Option<&Value>,
        dot: &Value,
        arguments: Arguments,
    ) -> Result<Value> {
        let (span, given, wanted) = (arguments.span, arguments.len(), function.params.len());
        if given < wanted || (given > wanted && function.rest.is_none()) {
            let least = if function.rest.is_some() { "at least " } else { "" };
            let message = format!("wrong number of args for {}: want {least}{wanted} got {given}", function.name());
            return Err(fault(source, span, message));
        }
        let param = |at: usize| function.params.get(at).copied().or(function.rest).unwrap_or(Param::Any);
        let mut values = SmallVec::<[Value; 4]>::new();
        if let Some(receiver) = receiver {
            values.push(receiver.clone());
        }
        for (at, operand) in arguments.written.iter().enumerate() {
            let value = self.argument(source, operand, param(at), dot)?;
            if matches!(function.special, Special::StopsAt(truth) if truth == value.is_true()) {
                return Ok(value);
            }
            values.push(value);
        }
        if let Some(piped) = arguments.piped {
            values.push(param(given - 1).accept(piped).map_err(|error| fault(source, span, error))?);
        }
        let effects = self.effects.len();
        self.calling = Some(function);
        let result =
            self.budget.scan(values.iter().map(Value::extent).sum()).and_then(|()| (function.body)(self, &values));
        self.locate_effects(effects, source, span);
        result.and_then(|value| self.budget.allocate(value.unshared_size()).map(|()| value)).map_err(|mut error| {
            if error.0.chain.is_empty() && error.0.kind == ErrorKind::Execution {
                error.0.message = format!("error calling {}: {}", function.name(), error.0.message);
            }
            fault(source, span, error)
        })
    }
}

/// A number as `param` wants it if it fits, else in a type that `param` refuses.
fn constant(number: &Number, param: Param) -> Value {
    let float = match *number {
        Number::Integer(whole) if param.is_integer() => {
            let fits = if param.of().is_unsigned() { whole >= 0 } else { i64::try_from(whole).is_ok() };
            return if fits { Value::Int(whole as i64, param.of()) } else { Value::Float(whole as f64) };
        }
        Number::Integer(whole) if !matches!(param, Param::Float) => return Value::int(whole as i64),
        Number::Integer(whole) => whole as f64,
        Number::Float(float) | Number::Complex(float, 0.0) => float,
        Number::Complex(real, imaginary) => return Value::Complex(real, imaginary),
    };
    if param.is_integer() && float as i64 as f64 == float {
        Value::Int(float as i64, param.of())
    } else {
        Value::Float(float)
    }
}
