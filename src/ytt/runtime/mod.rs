//! Runs compiled templates on the Starlark evaluator, with values and builtins that behave as ytt's do.

// The starlark crate derives its unsafe trait `Trace` for the values here.
#![allow(unsafe_code)]

mod convert;
mod display;
mod formatting;
mod fragment;
mod globals;
mod methods;
mod native;
mod operators;
mod script;
mod session;
mod structure;

use starlark::values::{Value, ValueLike};

pub(super) use convert::{to_data, to_dicts, to_documents, to_node, to_structs, to_tree, to_value};
pub(super) use display::repr;
pub(super) use fragment::Fragment;
pub(super) use native::{Call, Class, Member, Native, Object, call_site, function};
pub(super) use operators::{to_float, truncate};
pub(super) use script::{Instance, Product, Script, try_call};
pub(super) use session::{Session, Setup};
pub(super) use structure::Struct;

pub(super) type Evaluator<'v, 'a, 'e> = starlark::eval::Evaluator<'v, 'a, 'e>;

/// What `type()` says.
pub(super) fn type_name(value: Value<'_>) -> &'static str {
    if let Some(object) = value.downcast_ref::<Object>() {
        return object.class.type_name;
    }
    match value.get_type() {
        "function" if value.parameters_spec().is_none() => "builtin_function_or_method",
        "struct" if Struct::of(value).is_some_and(Struct::is_module) => "module",
        name => name,
    }
}

pub(super) fn is_callable(value: Value<'_>) -> bool {
    value.get_type() == "function"
}
