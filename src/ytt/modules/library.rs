//! The library module, which evaluates the programs under `_ytt_lib`.

// The starlark crate derives its unsafe trait `Trace` for the values here.
#![allow(unsafe_code)]

use std::fmt;

use allocative::Allocative;
use starlark::values::{NoSerialize, ProvidesStaticType, StarlarkValue, Value, ValueLike, starlark_value};

use crate::diagnostic::{listed, suggest};
use crate::ytt::fault::{Fault, Outcome};
use crate::ytt::runtime::{Call, Class, Evaluator, Fragment, Instance, call_site, function, to_structs, to_tree};
use crate::ytt::workspace::{Layer, Library, Reference, Settings};

pub(super) static LIBRARY: Class = Class::module("library", &[function("library.get", get)]);

static INSTANCE: Class = Class::module(
    "library",
    &[
        function("library.with_data_values", |call, eval| {
            let ([values], [plain]) = (call.exactly()?, call.keywords(["plain"])?);
            let values = to_tree(values, call_site(eval), eval)?;
            let layer = match (call.flag(plain, false)?, values.find_inside(|_| true)) {
                (false, _) => values.into(),
                (true, None) => Layer::plain(&values.node, usize::MAX, None)?,
                (true, Some(mark)) => {
                    return Err(mark.misuse("is in values that were given with plain=True", "remove one or the other"));
                }
            };
            let mut library = library(call)?.clone();
            library.values.push(layer);
            Ok(wrap(library, eval))
        }),
        function("library.with_data_values_schema", |call, eval| {
            let mut library = library(call)?.clone();
            library.schemas.push(to_tree(call.exactly::<1>()?[0], call_site(eval), eval)?.into());
            Ok(wrap(library, eval))
        }),
        function("library.eval", |call, eval| {
            let [] = call.exactly()?;
            Ok(Fragment::alloc(eval.heap(), library(call)?.render(eval)?.documents, true))
        }),
        function("library.data_values", |call, eval| {
            let [] = call.exactly()?;
            Ok(to_structs(&library(call)?.data_values(eval)?.node, eval.heap()))
        }),
        function("library.export", export),
    ],
);

#[derive(Debug, ProvidesStaticType, NoSerialize, Allocative)]
#[allocative(skip)]
struct State(Library);

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("library")
    }
}

#[starlark_value(type = "library")]
impl<'v> StarlarkValue<'v> for State {}

fn wrap<'v>(library: Library, eval: &Evaluator<'v, '_, '_>) -> Value<'v> {
    INSTANCE.instance(eval.heap().alloc_simple(State(library)), eval.heap())
}

fn library<'v>(call: &Call<'v>) -> Outcome<&'v Library> {
    call.state.downcast_ref::<State>().map(|state| &state.0).ok_or_else(|| call.wrong_type("a library", call.state))
}

fn get<'v>(call: &Call<'v>, eval: &mut Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    let path = call.single_text()?;
    if path.starts_with('@') {
        return Err(Fault::hinted("library.get takes a path without `@`", "remove the `@`"));
    }
    let names = [
        "alias",
        "ignore_unknown_comments",
        "implicit_map_key_overrides",
        "strict",
        "dangerous_data_values_disable_validation",
    ];
    let [alias, ignore_unknown_comments, implicit_overrides, strict, skip_validation] = call.keywords(names)?;
    let scope = &Instance::of(call.state)?.scope;
    let inherited = scope.settings();
    let settings = Settings {
        ignore_unknown_comments: call.flag(ignore_unknown_comments, inherited.ignore_unknown_comments)?,
        implicit_overrides: call.flag(implicit_overrides, inherited.implicit_overrides)?,
        strict: call.flag(strict, inherited.strict)?,
        skip_validation: call.flag(skip_validation, false)? || inherited.skip_validation,
    };
    let reference =
        Reference { path: path.to_owned(), alias: alias.map_or(Ok(""), |alias| call.text(alias))?.to_owned() };
    Ok(wrap(scope.library(reference, settings)?, eval))
}

fn export<'v>(call: &Call<'v>, eval: &mut Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    let (name, [path]) = (call.single_text()?, call.keywords(["path"])?);
    let wanted = path.map_or(Ok(""), |path| call.text(path))?;
    let mut modules = library(call)?.render(eval)?.modules;
    modules.retain(|(path, _)| wanted.is_empty() || path == wanted);
    let found: Vec<_> = modules.iter().filter_map(|(path, module)| Some((path, module.export(name, eval)?))).collect();
    match found[..] {
        [(_, value)] => Ok(value),
        [] => {
            let known = modules.iter().flat_map(|(_, module)| module.exported_names());
            Err(Fault::hinted(format!("the library does not export `{name}`"), suggest(name, known)))
        }
        _ => {
            let message = format!(
                "the library exports `{name}` from several files: {}",
                listed(found.iter().map(|(path, _)| path))
            );
            Err(Fault::hinted(message, "choose one with path="))
        }
    }
}
