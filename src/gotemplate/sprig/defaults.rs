//! Choosing between values, and asking about their types.

use crate::gotemplate::Param::{Any, Bool, Str};
use crate::gotemplate::function::Special::Fallback;
use crate::gotemplate::value::Value;
use crate::gotemplate::{Error, ErrorKind, Function, function};

pub(super) static FUNCTIONS: &[Function] = &[
    function("default", &[Any], |_, a| Ok(a.get(1).filter(|given| given.is_true()).unwrap_or(&a[0]).clone()))
        .variadic(Any)
        .special(Fallback),
    function("coalesce", &[], |_, a| Ok(a.iter().find(|value| value.is_true()).cloned().unwrap_or(Value::Nil)))
        .variadic(Any)
        .special(Fallback),
    function("ternary", &[Any, Any, Bool], |_, a| Ok(a[usize::from(!a[2].is_true())].clone())).special(Fallback),
    function("empty", &[Any], |_, a| Ok((!a[0].is_true()).into())),
    function("all", &[], |_, a| Ok(a.iter().all(Value::is_true).into())).variadic(Any),
    function("any", &[], |_, a| Ok(a.iter().any(Value::is_true).into())).variadic(Any),
    function("fail", &[Str], |_, a| Err(Error::new(ErrorKind::Raised, a[0].str().lossy()))),
    function("typeOf", &[Any], |_, a| Ok(a[0].type_name().into())),
    function("typeIs", &[Str, Any], |_, a| Ok((a[0].str().lossy() == a[1].type_name()).into())),
    function("typeIsLike", &[Str, Any], |_, a| {
        Ok([a[1].type_name(), a[1].type_name().trim_start_matches('*')].contains(&&*a[0].str().lossy()).into())
    }),
    function("kindOf", &[Any], |_, a| Ok(a[0].of().kind.name().into())),
    function("kindIs", &[Str, Any], |_, a| Ok((**a[0].str() == *a[1].of().kind.name().as_bytes()).into())),
    function("deepEqual", &[Any, Any], |run, a| a[0].deep_equals(&a[1], &run.budget, 0).map(Value::Bool)),
    function("deepCopy mustDeepCopy", &[Any], |run, a| match &a[0] {
        Value::Nil => Err("nil cannot be copied".into()),
        value => value.deep_copy(&run.budget, 0),
    }),
];
