//! The modules for building and reshaping documents: data, overlay, template, struct, module and version.

use starlark::values::Value;
use starlark::values::list::AllocList;
use starlark::values::tuple::{AllocTuple, TupleRef};

use crate::yaml::binary;
use crate::ytt::fault::Outcome;
use crate::ytt::formats::version;
use crate::ytt::overlay;
use crate::ytt::runtime::{
    Call, Class, Evaluator, Fragment, Instance, Member, Native, Struct, call_site, function, is_callable, to_data,
    to_documents, to_node, to_structs,
};

pub(super) static DATA: Class = Class::module(
    "data",
    &[
        ("data.values", Member::Field(|instance, heap| Some(Instance::of(instance).ok()?.values(heap)))),
        function("data.read", |call, eval| {
            let content = Instance::of(call.state)?.scope.read(call.single_text()?)?;
            Ok(eval.heap().alloc(binary::to_text(content).as_ref()))
        }),
        function("data.list", |call, eval| {
            let ([], [path]) = call.between()?;
            let paths = Instance::of(call.state)?.scope.list(path.map_or(Ok(""), |path| call.text(path))?)?;
            Ok(eval.heap().alloc(AllocList(paths)))
        }),
    ],
);

pub(super) static OVERLAY: Class = Class::module("overlay", &OVERLAY_MEMBERS);

static OVERLAY_MEMBERS: [(&str, Member); 8] = {
    let [all, index, map_key, subset, not_op, and_op, or_op] = overlay::MATCHERS;
    [all, subset, index, map_key, not_op, and_op, or_op, function("overlay.apply", apply)]
};

pub(super) static TEMPLATE: Class = Class::module(
    "template",
    &[function("template.replace", |call, eval| Instance::of(call.state)?.replace(call.exactly::<1>()?[0], eval))],
);

pub(super) static STRUCT: Class = Class::module(
    "struct",
    &[
        function("struct.make", |call, eval| {
            call.exactly().map(|[]| Struct::from_fields(eval.heap(), &call.named, None))
        }),
        function("struct.encode", |call, eval| Ok(to_structs(&to_node(call.exactly::<1>()?[0], eval)?, eval.heap()))),
        function("struct.decode", |call, eval| to_data(call.exactly::<1>()?[0], eval)),
        function("struct.bind", |call, eval| match call.positional.len() {
            0 | 1 => Err(call.wrong_count("2 or more")),
            _ => Ok(bind(&call.positional, eval)),
        }),
        function("struct.make_and_bind", |call, eval| {
            let [receiver] = call.exactly()?;
            let method = |value| if is_callable(value) { bind(&[value, receiver], eval) } else { value };
            let fields: Vec<_> = call.named.iter().map(|(name, value)| (*name, method(*value))).collect();
            Ok(Struct::from_fields(eval.heap(), &fields, None))
        }),
    ],
);

pub(super) static MODULE: Class = Class::module(
    "module",
    &[function("module.make", |call, eval| {
        Ok(Struct::from_fields(eval.heap(), &call.named, Some(call.single_text()?)))
    })],
);

pub(super) static VERSION: Class = Class::module(
    "version",
    &[function("version.require_at_least", |call, _| {
        version::require_at_least(call.single_text()?)
            .map(|()| Value::new_none())
            .map_err(|problem| call.failure(problem))
    })],
);

/// A function with its first arguments already given.
fn bind<'v>(function_and_arguments: &[Value<'v>], eval: &Evaluator<'v, '_, '_>) -> Value<'v> {
    let state = eval.heap().alloc(AllocTuple(function_and_arguments.iter().copied()));
    Native::alloc(eval.heap(), "struct.bind_result", state, |call, eval| {
        let bound = TupleRef::from_value(call.state).and_then(|bound| bound.content().split_first());
        let (function, first) = bound.ok_or_else(|| call.failure("no function is bound"))?;
        call.forward(*function, &[first, &call.positional].concat(), eval)
    })
}

fn apply<'v>(call: &Call<'v>, eval: &mut Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    let (base, overlays) = call.positional.split_first().ok_or_else(|| call.wrong_count("1 or more"))?;
    let origin = call_site(eval);
    let (mut left, is_documents) = to_documents(*base, origin, eval)?;
    for right in overlays {
        match (is_documents, to_documents(*right, origin, eval)?) {
            (true, (right, true)) => {
                for (_, document) in right.children() {
                    overlay::apply_to_documents(&mut left, &mut Vec::new(), &document, eval)?;
                }
            }
            (false, (right, false)) => overlay::apply_to_value(&mut left, &right, eval)?,
            (true, (right, false)) if !right.is_collection() => {}
            _ => return Err(call.failure("documents can only be overlaid with documents, which start with `---`")),
        }
        overlay::finish(&mut left);
    }
    if let Some(fragment) = Fragment::of(*base) {
        fragment.set(left.clone());
    }
    Ok(Fragment::alloc(eval.heap(), left, is_documents))
}
