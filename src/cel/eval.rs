//! Evaluates a tree.

use smallvec::SmallVec;

use super::loops;
use super::operators::{self, known};
use super::outcome::{Budget, Junction, Outcome, Stop};
use super::syntax::{Expr, Field, Op};
use super::value::{Key, List, Map, Value};

pub(super) struct Evaluator<'a> {
    variables: &'a [Outcome],
    declared: usize,
    /// The variables of the enclosing macros.
    locals: Vec<Value>,
    budget: &'a mut Budget,
}

impl<'a> Evaluator<'a> {
    pub fn new(variables: &'a [Outcome], declared: usize, budget: &'a mut Budget) -> Self {
        Self { variables, declared, locals: Vec::new(), budget }
    }

    pub fn test(&mut self, expr: &Expr) -> Outcome<bool> {
        operators::truth(self.eval(expr))
    }

    /// The result is never [`Value::Unknown`], but may hold one.
    pub fn eval(&mut self, expr: &Expr) -> Outcome {
        self.budget.spend(1)?;
        match (&expr.op, &expr.args[..]) {
            (Op::Literal(value), _) => Ok(value.clone()),
            (Op::Variable(position), _) => self.variable(*position),
            (Op::Select { field, is_optional }, [target]) => {
                let absent = || Stop::Error(format!("there is no field `{}`", field.name).into());
                access(&self.eval(target)?, *is_optional, |target| select(target, field), absent)
            }
            (Op::Has(field), [target]) => match self.eval(target)? {
                Value::Optional(inner) => Ok(inner.map_or(Ok(false), |inner| has(&inner, field))?.into()),
                target => Ok(has(&target, field)?.into()),
            },
            (Op::HasVariable, [variable]) => self.eval(variable).map(|_| true.into()),
            (Op::Index { is_optional }, [target, key]) => self.index(target, key, *is_optional),
            (Op::List(optional), items) => self.list(items, optional),
            (Op::Map(optional), entries) => self.map(entries, optional),
            (Op::And, args) => Junction::of(false, args.iter().map(|arg| self.test(arg))).map(Value::Bool),
            (Op::Or, args) => Junction::of(true, args.iter().map(|arg| self.test(arg))).map(Value::Bool),
            (Op::Conditional, [condition, then, otherwise]) => {
                let chosen = if self.test(condition)? { then } else { otherwise };
                self.eval(chosen)
            }
            (Op::Not, [operand]) => Ok((!self.test(operand)?).into()),
            (Op::Negate, [operand]) => operators::negate(&self.eval(operand)?),
            (Op::Binary(operator), [left, right]) => {
                let (left, right) = (self.eval(left)?, self.eval(right)?);
                operators::apply(*operator, &left, &right, self.budget)
            }
            (Op::Call(function), args) => {
                let args: SmallVec<[Value; 3]> = args.iter().map(|arg| self.eval(arg)).collect::<Outcome<_>>()?;
                function.call(&args, self.budget)
            }
            (Op::Matches(pattern), [text]) => {
                let Value::Str(text) = self.eval(text)? else { return Err(Stop::MISMATCH) };
                self.budget.spend_bytes(text.len())?;
                Ok(pattern.is_match(&text).into())
            }
            (Op::Loop { kind, has_two_variables }, [range, steps @ ..]) => {
                let range = self.eval(range)?;
                loops::run(*kind, *has_two_variables, &range, steps, &mut |bound, step| self.with(bound, step))
            }
            (Op::OptionalOr { unwraps }, [target, fallback]) => match self.eval(target)? {
                Value::Optional(None) => self.eval(fallback),
                Value::Optional(Some(inner)) if *unwraps => known(&inner).cloned(),
                present @ Value::Optional(_) => Ok(present),
                _ => Err(Stop::MISMATCH),
            },
            (Op::OptionalMap { wraps }, [target, body]) => match self.eval(target)? {
                Value::Optional(None) => Ok(Value::NONE),
                Value::Optional(Some(inner)) if *wraps => self.with(&[&inner], body).map(Value::some),
                Value::Optional(Some(inner)) => self.with(&[&inner], body),
                _ => Err(Stop::MISMATCH),
            },
            _ => Err(Stop::MISMATCH),
        }
    }

    fn variable(&self, position: usize) -> Outcome {
        let value = match position.checked_sub(self.declared) {
            Some(local) => self.locals.get(local),
            None => self.variables.get(position).map(Result::as_ref).transpose().map_err(Stop::clone)?,
        };
        known(value.unwrap_or(&Value::Unknown)).cloned()
    }

    fn with(&mut self, bound: &[&Value], body: &Expr) -> Outcome {
        let outer = self.locals.len();
        self.locals.extend(bound.iter().copied().cloned());
        let outcome = self.eval(body);
        self.locals.truncate(outer);
        // A macro goes on to copy the entries of a map.
        if let Ok(Value::Map(map)) = &outcome {
            self.budget.spend(map.entries().len())?;
        }
        outcome
    }

    fn index(&mut self, target: &Expr, key: &Expr, is_optional: bool) -> Outcome {
        let (target, value) = (self.eval(target)?, self.eval(key)?);
        self.budget.spend_on(&value)?;
        let absent = || match &key.op {
            Op::Literal(Value::Str(name)) => Stop::Error(format!("there is no key `{name}`").into()),
            _ => Stop::error("there is no such key or index"),
        };
        let find = |target: &Value| {
            let key = value.as_key().ok_or(Stop::MISMATCH)?;
            match (target, &key) {
                (Value::Map(map), _) => Ok(operators::find(map, &key)?.cloned()),
                (Value::List(list), Key::Number(index)) => {
                    match usize::try_from(*index).ok().and_then(|index| list.items.get(index)) {
                        None if list.is_partial => Err(Stop::Unknown),
                        item => Ok(item.cloned()),
                    }
                }
                (Value::List(_), _) => Err(Stop::MISMATCH),
                _ => Ok(None),
            }
        };
        access(&target, is_optional, find, absent)
    }

    /// An item or a value of a literal. `None` for an empty optional one.
    fn part(&mut self, expr: &Expr, is_optional: bool) -> Outcome<Option<Value>> {
        match (self.eval(expr)?, is_optional) {
            (value, false) => Ok(Some(value)),
            (Value::Optional(inner), true) => Ok(inner.as_deref().cloned()),
            _ => Err(Stop::MISMATCH),
        }
    }

    fn list(&mut self, items: &[Expr], optional: &[bool]) -> Outcome {
        let items = items.iter().zip(optional).map(|(item, is_optional)| self.part(item, *is_optional));
        Ok(List::new(items.filter_map(Result::transpose).collect::<Outcome<_>>()?).into())
    }

    fn map(&mut self, parts: &[Expr], optional: &[bool]) -> Outcome {
        let mut entries = Vec::new();
        for ([key, value], is_optional) in parts.as_chunks().0.iter().zip(optional) {
            let key = self.eval(key)?;
            self.budget.spend_on(&key)?;
            key.as_key().ok_or(Stop::Unknown)?;
            entries.extend(self.part(value, *is_optional)?.map(|value| (key, value)));
        }
        Ok(Map::new(entries).into())
    }
}

/// Takes a part of `target`. After one optional step, each further step is optional too.
fn access(
    target: &Value,
    is_optional: bool,
    find: impl FnOnce(&Value) -> Outcome<Option<Value>>,
    absent: impl FnOnce() -> Stop,
) -> Outcome {
    match target {
        Value::Optional(None) => Ok(Value::NONE),
        Value::Optional(Some(inner)) => Ok(find(known(inner)?)?.into()),
        _ if is_optional => Ok(find(target)?.into()),
        _ => match find(target)? {
            Some(Value::Unknown) => Err(Stop::Unknown),
            found => found.ok_or_else(absent),
        },
    }
}

fn select(target: &Value, field: &Field) -> Outcome<Option<Value>> {
    match known(target)? {
        Value::Map(map) => {
            let name = if map.is_object { &field.unescaped } else { &field.name };
            Ok(operators::find(map, &Key::Text(name))?.cloned())
        }
        Value::List(_) => Err(Stop::MISMATCH),
        _ => Ok(None),
    }
}

fn has(target: &Value, field: &Field) -> Outcome<bool> {
    Ok(select(target, field)?.is_some())
}
