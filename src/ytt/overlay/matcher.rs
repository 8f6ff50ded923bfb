//! The matchers of `@ytt:overlay`. They run without entering Starlark, unless one is a template's own function.

use starlark::values::Value;
use starlark::values::tuple::{AllocTuple, TupleRef};

use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::yaml::{self, Node};
use crate::ytt::fault::{Fault, Outcome};
use crate::ytt::runtime::{
    Call, Evaluator, Member, Native, function, is_callable, to_node, to_tree, to_value, type_name,
};
use crate::ytt::tree::Tree;

const DEEPEST: usize = 200;

/// The module's members that are or make matchers.
pub(in crate::ytt) const MATCHERS: [(&str, Member); 7] = [
    function("overlay.all", |call, _| call.exactly::<3>().map(|_| Value::new_bool(true))),
    function("overlay.index", |call, eval| {
        call.integer(call.exactly::<1>()?[0])?;
        Ok(bind("overlay.index_matcher", call, eval))
    }),
    function("overlay.map_key", |call, eval| call.single_text().map(|_| bind("overlay.map_key_matcher", call, eval))),
    function("overlay.subset", |call, eval| call.exactly::<1>().map(|_| bind("overlay.subset_matcher", call, eval))),
    function("overlay.not_op", |call, eval| call.exactly::<1>().map(|_| bind("overlay.not_matcher", call, eval))),
    function("overlay.and_op", |call, eval| bind_several("overlay.and_matcher", call, eval)),
    function("overlay.or_op", |call, eval| bind_several("overlay.or_matcher", call, eval)),
];

/// A matcher is a function that remembers the arguments that made it.
fn bind<'v>(name: &'static str, call: &Call<'v>, eval: &Evaluator<'v, '_, '_>) -> Value<'v> {
    let arguments = eval.heap().alloc(AllocTuple(call.positional.iter().copied()));
    Native::alloc(eval.heap(), name, arguments, |call, eval| {
        let [position, left, right] = call.exactly()?;
        let matcher = Matcher::builtin(call.name, call.state, 0, eval)?.unwrap_or(Matcher::All);
        let (left, right) = (to_tree(left, Origin::NONE, eval)?, to_tree(right, Origin::NONE, eval)?);
        Ok(Value::new_bool(matcher.accepts(&to_node(position, eval)?, &left, &right, eval)?))
    })
}

fn bind_several<'v>(name: &'static str, call: &Call<'v>, eval: &Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    if call.positional.is_empty() { Err(call.wrong_count("1 or more")) } else { Ok(bind(name, call, eval)) }
}

pub(super) enum Matcher<'v> {
    All,
    Index(Node),
    Key(&'v str),
    Subset(Node),
    Not(Box<Self>),
    And(Vec<Self>),
    Or(Vec<Self>),
    Function(Value<'v>),
}

impl<'v> Matcher<'v> {
    pub(super) fn new(by: Value<'v>, allows_key: bool, eval: &Evaluator<'v, '_, '_>) -> Outcome<Self> {
        match by.unpack_str() {
            Some(key) if allows_key => Ok(Self::Key(key)),
            _ => Self::callable(by, 0, eval),
        }
    }

    fn callable(value: Value<'v>, depth: usize, eval: &Evaluator<'v, '_, '_>) -> Outcome<Self> {
        if !is_callable(value) {
            let message = format!("a value of type {} is not a matcher here", type_name(value));
            let hint = "use overlay.subset({...}), overlay.map_key(\"name\"), overlay.all or a function";
            return Err(Diagnostic::error(Code::InvalidAnnotation, Origin::NONE, message).with_hint(hint).into());
        }
        let native = Native::of(value).filter(|_| depth < DEEPEST);
        let builtin = native.map(|native| Self::builtin(native.name, native.state, depth, eval)).transpose()?;
        Ok(builtin.flatten().unwrap_or(Self::Function(value)))
    }

    fn builtin(name: &str, arguments: Value<'v>, depth: usize, eval: &Evaluator<'v, '_, '_>) -> Outcome<Option<Self>> {
        let inner = |value: &Value<'v>| Self::callable(*value, depth + 1, eval);
        Ok(Some(match (name, TupleRef::from_value(arguments).map_or(&[][..], TupleRef::content)) {
            ("overlay.all", _) => Self::All,
            ("overlay.index_matcher", [index]) => Self::Index(to_node(*index, eval)?),
            ("overlay.map_key_matcher", [key]) => Self::Key(key.unpack_str().unwrap_or_default()),
            ("overlay.subset_matcher", [subset]) => Self::Subset(to_node(*subset, eval)?),
            ("overlay.not_matcher", [matcher]) => Self::Not(Box::new(inner(matcher)?)),
            ("overlay.and_matcher", matchers) => Self::And(matchers.iter().map(inner).collect::<Outcome<_>>()?),
            ("overlay.or_matcher", matchers) => Self::Or(matchers.iter().map(inner).collect::<Outcome<_>>()?),
            _ => return Ok(None),
        }))
    }

    /// The positions of the items of `left` that match.
    pub(super) fn search(&self, left: &Tree, right: &Tree, eval: &mut Evaluator<'v, '_, '_>) -> Outcome<Vec<usize>> {
        let mut matches = Vec::new();
        for (index, number) in (0..left.len()).zip(0_i64..) {
            let accepted = match (self, left.child_node(index)) {
                // The usual matcher over thousands of documents, so it does not even clone them.
                (Self::Subset(subset), Some(candidate)) => is_subset(subset, candidate),
                _ => self.accepts(left.key(index).unwrap_or(&number.into()), &left.child(index), right, eval)?,
            };
            if accepted {
                matches.push(index);
            }
        }
        Ok(matches)
    }

    /// `position` is an index or a key.
    fn accepts(&self, position: &Node, left: &Tree, right: &Tree, eval: &mut Evaluator<'v, '_, '_>) -> Outcome<bool> {
        Ok(match self {
            Self::All => true,
            Self::Index(index) => index == position,
            Self::Subset(subset) => is_subset(subset, &left.node),
            Self::Key(key) => {
                let (left, right) = (field(&left.node, key)?, field(&right.node, key)?);
                // Collections that were written in two places never match, however alike.
                left == right && (left.children().next().is_none() || left.origin == right.origin)
            }
            Self::Not(matcher) => !matcher.accepts(position, left, right, eval)?,
            Self::And(matchers) | Self::Or(matchers) => {
                let decisive = matches!(self, Self::Or(_));
                for matcher in matchers {
                    if matcher.accepts(position, left, right, eval)? == decisive {
                        return Ok(decisive);
                    }
                }
                !decisive
            }
            Self::Function(function) => {
                let heap = eval.heap();
                let arguments =
                    [to_value(&position.clone().into(), heap)?, to_value(left, heap)?, to_value(right, heap)?];
                let result = eval.eval_function(*function, &arguments, &[])?;
                let message = || format!("a matcher must return True or False, not {}", type_name(result));
                result.unpack_bool().ok_or_else(|| Fault::hinted(message(), "wrap its result in bool()"))?
            }
        })
    }
}

fn field<'n>(item: &'n Node, key: &str) -> Outcome<&'n Node> {
    item.get(key).ok_or_else(|| {
        Diagnostic::error(
            Code::OverlayMismatch,
            Origin::NONE,
            format!("items are matched by `{key}`, but one has no such key"),
        )
        .with_note(item.origin, format!("this {} lacks it", item.type_name()))
        .with_hint(format!("overlay.subset({{\"{key}\": ...}}) passes over such items"))
        .into()
    })
}

/// Lists are compared position by position, and `whole` may have more items.
pub(super) fn is_subset(part: &Node, whole: &Node) -> bool {
    match (&part.value, &whole.value) {
        (yaml::Value::Map(part), yaml::Value::Map(whole)) => part.entries().iter().all(|entry| {
            whole.position_of(&entry.key).is_some_and(|index| is_subset(&entry.value, &whole.entries()[index].value))
        }),
        (yaml::Value::List(part), yaml::Value::List(whole)) => {
            part.len() <= whole.len() && part.iter().zip(whole.iter()).all(|(part, whole)| is_subset(part, whole))
        }
        (part, whole) => part == whole,
    }
}
