//! Functions and objects written in Rust, as Starlark values.

use std::fmt;

use allocative::Allocative;
use smallvec::SmallVec;
use starlark::collections::StarlarkHasher;
use starlark::eval::Arguments;
use starlark::values::{
    FrozenValue, Heap, NoSerialize, ProvidesStaticType, StarlarkValue, Trace, UnpackValue, Value, ValueLike,
    starlark_value,
};

use super::{Evaluator, is_callable, type_name};
use crate::diagnostic::{Origin, suggest};
use crate::ytt::fault::{Fault, Outcome, origin_of};
use crate::ytt::syntax::{authored_name, generated_name};

pub(in crate::ytt) type Body = for<'v> fn(&Call<'v>, &mut Evaluator<'v, '_, '_>) -> Outcome<Value<'v>>;

/// The arguments of one call to a native function.
pub(in crate::ytt) struct Call<'v> {
    /// The function, as messages name it.
    pub name: &'static str,
    /// What the function was bound to.
    pub state: Value<'v>,
    pub positional: SmallVec<[Value<'v>; 4]>,
    pub named: Vec<(&'v str, Value<'v>)>,
}

impl<'v> Call<'v> {
    fn new(
        name: &'static str,
        state: Value<'v>,
        arguments: &Arguments<'v, '_>,
        heap: Heap<'v>,
    ) -> starlark::Result<Self> {
        let mut call = Self { name, state, positional: SmallVec::new(), named: Vec::new() };
        arguments.positions(heap)?.for_each(|value| call.positional.push(value));
        // Most calls have no named argument, and are spared the map.
        if arguments.len().ok() != Some(call.positional.len()) {
            let named = arguments.names_map()?.into_iter();
            call.named = named.map(|(name, value)| (respelled(name.as_str(), authored_name, heap), value)).collect();
        }
        Ok(call)
    }

    /// Calls `function` with these arguments, and with this call's named ones.
    pub fn forward(
        &self,
        function: Value<'v>,
        positional: &[Value<'v>],
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> Outcome<Value<'v>> {
        let named: Vec<_> =
            self.named.iter().map(|(name, value)| (respelled(name, generated_name, eval.heap()), *value)).collect();
        Ok(eval.eval_function(function, positional, &named)?)
    }

    /// Exactly this many arguments without names.
    pub fn exactly<const N: usize>(&self) -> Outcome<[Value<'v>; N]> {
        self.positional.as_slice().try_into().map_err(|_| self.wrong_count(&N.to_string()))
    }

    /// `N` arguments without names, and up to `M` more.
    pub fn between<const N: usize, const M: usize>(&self) -> Outcome<([Value<'v>; N], [Option<Value<'v>>; M])> {
        match self.positional.split_first_chunk() {
            Some((first, rest)) if rest.len() <= M => {
                Ok((*first, std::array::from_fn(|index| rest.get(index).copied())))
            }
            _ => Err(self.wrong_count(&format!("{N} to {}", N + M))),
        }
    }

    /// The arguments with these names. Any other name is an error.
    pub fn keywords<const N: usize>(&self, names: [&str; N]) -> Outcome<[Option<Value<'v>>; N]> {
        if let Some((unknown, _)) = self.named.iter().find(|(name, _)| !names.contains(name)) {
            let hint = if N == 0 { "it takes no named arguments".to_owned() } else { suggest(unknown, names) };
            return Err(Fault::hinted(format!("{} has no argument `{unknown}`", self.name), hint));
        }
        Ok(names.map(|name| self.keyword(name)))
    }

    pub fn keyword(&self, name: &str) -> Option<Value<'v>> {
        self.named.iter().find(|(given, _)| *given == name).map(|(_, value)| *value)
    }

    /// The only argument without a name, as a string.
    pub fn single_text(&self) -> Outcome<&'v str> {
        let [value] = self.exactly()?;
        self.text(value)
    }

    pub fn text(&self, value: Value<'v>) -> Outcome<&'v str> {
        value.unpack_str().ok_or_else(|| self.wrong_type("a string", value))
    }

    pub fn integer(&self, value: Value<'v>) -> Outcome<i64> {
        i64::unpack_value(value).ok().flatten().ok_or_else(|| self.wrong_type("an integer", value))
    }

    pub fn flag(&self, value: Option<Value<'v>>, default: bool) -> Outcome<bool> {
        value.map_or(Ok(default), |value| value.unpack_bool().ok_or_else(|| self.wrong_type("True or False", value)))
    }

    pub fn callable(&self, value: Value<'v>) -> Outcome<Value<'v>> {
        if is_callable(value) { Ok(value) } else { Err(self.wrong_type("a function", value)) }
    }

    pub fn wrong_type(&self, wanted: &str, found: Value<'v>) -> Fault {
        self.failure(format!("expected {wanted}, found {}", type_name(found)))
    }

    pub fn wrong_count(&self, wanted: &str) -> Fault {
        self.failure(format!("expected {wanted} argument(s), found {}", self.positional.len()))
    }

    pub fn failure(&self, problem: impl fmt::Display) -> Fault {
        format!("{}: {problem}", self.name).into()
    }
}

fn respelled<'v>(name: &'v str, rename: fn(&str) -> Option<String>, heap: Heap<'v>) -> &'v str {
    rename(name).map_or(name, |other| heap.alloc_str(&other).as_str())
}

/// The authored place of the native call in progress.
pub(in crate::ytt) fn call_site(eval: &Evaluator) -> Origin {
    let mut locations = (0..eval.call_stack_count()).filter_map(|depth| eval.call_stack_nth_location(depth));
    locations.next().map_or(Origin::NONE, |span| origin_of(&span))
}

/// A function that is bound to a value of the running evaluation.
#[derive(Debug, Trace, ProvidesStaticType, NoSerialize, Allocative)]
#[allocative(skip)]
pub(in crate::ytt) struct Native<'v> {
    pub name: &'static str,
    #[trace(static)]
    body: Body,
    pub state: Value<'v>,
}

impl<'v> Native<'v> {
    pub fn alloc(heap: Heap<'v>, name: &'static str, state: Value<'v>, body: Body) -> Value<'v> {
        heap.alloc_complex_no_freeze(Self { name, body, state })
    }

    pub fn of(value: Value<'v>) -> Option<&'v Self> {
        value.downcast_ref()
    }
}

impl fmt::Display for Native<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<built-in function {}>", self.name)
    }
}

#[starlark_value(type = "function")]
impl<'v> StarlarkValue<'v> for Native<'v> {
    fn invoke(
        &self,
        _: Value<'v>,
        arguments: &Arguments<'v, '_>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<Value<'v>> {
        Ok((self.body)(&Call::new(self.name, self.state, arguments, eval.heap())?, eval)?)
    }

    fn equals(&self, other: Value<'v>) -> starlark::Result<bool> {
        Ok(Self::of(other).is_some_and(|other| other.name == self.name && other.state.ptr_eq(self.state)))
    }

    fn write_hash(&self, _: &mut StarlarkHasher) -> starlark::Result<()> {
        Ok(())
    }
}

/// A function that all evaluations share.
#[derive(Debug, ProvidesStaticType, NoSerialize, Allocative)]
#[allocative(skip)]
pub(super) struct Builtin {
    pub name: &'static str,
    pub body: Body,
    pub state: FrozenValue,
}

impl fmt::Display for Builtin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<built-in function {}>", self.name)
    }
}

#[starlark_value(type = "function")]
impl<'v> StarlarkValue<'v> for Builtin {
    fn invoke(
        &self,
        _: Value<'v>,
        arguments: &Arguments<'v, '_>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<Value<'v>> {
        Ok((self.body)(&Call::new(self.name, self.state.to_value(), arguments, eval.heap())?, eval)?)
    }
}

/// The members of a module, or of one kind of object.
#[derive(Debug)]
pub(in crate::ytt) struct Class {
    pub name: &'static str,
    pub type_name: &'static str,
    /// Each under its full name, such as `json.encode`.
    pub members: &'static [(&'static str, Member)],
}

#[derive(Debug)]
pub(in crate::ytt) enum Member {
    Function(Body),
    /// Computed from the object's state.
    Field(for<'v> fn(Value<'v>, Heap<'v>) -> Option<Value<'v>>),
}

pub(in crate::ytt) const fn function(name: &'static str, body: Body) -> (&'static str, Member) {
    (name, Member::Function(body))
}

impl Class {
    pub const fn module(name: &'static str, members: &'static [(&'static str, Member)]) -> Self {
        Self { name, type_name: "module", members }
    }

    pub fn instance<'v>(&'static self, state: Value<'v>, heap: Heap<'v>) -> Value<'v> {
        heap.alloc_complex_no_freeze(Object { class: self, state })
    }
}

#[derive(Debug, Trace, ProvidesStaticType, NoSerialize, Allocative)]
#[allocative(skip)]
pub(in crate::ytt) struct Object<'v> {
    #[trace(static)]
    pub class: &'static Class,
    state: Value<'v>,
}

fn short(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

impl fmt::Display for Object<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.class.type_name {
            "module" => write!(f, "<module \"{}\">", self.class.name),
            _ => f.write_str("struct(...)"),
        }
    }
}

#[starlark_value(type = "module")]
impl<'v> StarlarkValue<'v> for Object<'v> {
    fn get_attr(&self, attribute: &str, heap: Heap<'v>) -> Option<Value<'v>> {
        match self.class.members.iter().find(|(name, _)| name.ends_with(attribute) && short(name) == attribute)? {
            (name, Member::Function(body)) => Some(Native::alloc(heap, name, self.state, *body)),
            (_, Member::Field(read)) => read(self.state, heap),
        }
    }

    fn dir_attr(&self) -> Vec<String> {
        self.class.members.iter().map(|(name, _)| short(name).to_owned()).collect()
    }
}
