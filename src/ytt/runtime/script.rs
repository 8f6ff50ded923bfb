//! A compiled file, and one run of it.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::sync::Arc;

use allocative::Allocative;
use starlark::environment::Module;
use starlark::syntax::{AstModule, Dialect};
use starlark::values::dict::DictRef;
use starlark::values::{
    Heap, NoSerialize, OwnedFrozenValue, ProvidesStaticType, StarlarkValue, Trace, Value, ValueLike, starlark_value,
};

use super::{
    Call, Class, Evaluator, Fragment, Native, Object, Session, call_site, globals, methods, to_documents, to_structs,
    to_tree, type_name,
};
use crate::activity;
use crate::diagnostic::{Checked, FileName, Origin};
use crate::yaml::Node;
use crate::ytt::annotation::{Arguments, Kind, Mark};
use crate::ytt::fault::{Fault, Outcome};
use crate::ytt::syntax::{self, Builtins};
use crate::ytt::template::{Builder, Plan, Step};
use crate::ytt::tree::Tree;
use crate::ytt::workspace::Scope;

/// What `template.replace` returns: a value that sets nothing.
static REPLACEMENT: Class = Class { name: "replacement", type_name: "replacement", members: &[] };

/// Compiled once, then run by any number of threads.
#[derive(Debug)]
pub(in crate::ytt) struct Script {
    file: FileName,
    main: OwnedFrozenValue,
    operations: Vec<Vec<Step>>,
}

/// What a file evaluates to.
#[derive(Default)]
pub(in crate::ytt) struct Product<'v> {
    pub documents: Vec<Tree>,
    pub text: String,
    /// A function for each public global, which fails if the global was never assigned.
    getters: Vec<(&'v str, Value<'v>)>,
}

impl Script {
    pub fn compile(file: FileName, plan: Plan, exports: bool) -> Checked<Arc<Self>> {
        let builtins = Builtins { is_global: globals::is_global, is_rerouted: methods::is_rerouted };
        let code = syntax::translate(file, &plan.source, builtins, exports)?;
        let main = activity::in_file(file, || freeze(file, code))
            .map_err(|fault| fault.or_at(Origin::new(file, 0, 0)).diagnostics())?;
        Ok(Arc::new(Self { file, main, operations: plan.operations }))
    }

    pub fn run<'v>(self: &Arc<Self>, scope: Scope, eval: &mut Evaluator<'v, '_, '_>) -> Outcome<Product<'v>> {
        let heap = eval.heap();
        let (builders, values) = Default::default();
        let instance = heap.alloc_complex_no_freeze(Instance { script: self.clone(), scope, builders, values });
        begin(instance, eval)?;
        let operate = Native::alloc(heap, "template", instance, operate);
        let main = heap.access_owned_frozen_value(&self.main);
        let getters = activity::in_file(self.file, || eval.eval_function(main, &[operate], &[]));
        let getters = getters.map_err(|error| Fault::from(error).or_at(Origin::new(self.file, 0, 0)))?;
        let named =
            |getters: DictRef<'v>| getters.iter().filter_map(|(name, get)| Some((name.unpack_str()?, get))).collect();

        let mut builder = end(eval)?;
        let text = builder.text.take().unwrap_or_default();
        let documents = builder.finish().0.children().map(|(_, document)| document).collect();
        Ok(Product { documents, text, getters: DictRef::from_value(getters).map(named).unwrap_or_default() })
    }
}

fn freeze(file: FileName, code: String) -> Outcome<OwnedFrozenValue> {
    let dialect = Dialect { enable_keyword_only_arguments: true, ..Dialect::Standard };
    let ast = AstModule::parse(file.as_str(), code, &dialect)?;
    Module::with_temp_heap(|module| {
        Evaluator::new(&module).eval_module(ast, globals::globals())?;
        let frozen = module.freeze().map_err(starlark::Error::from)?;
        Ok(frozen.get_any_visibility(syntax::MAIN).map_err(|error| error.to_string())?.0)
    })
}

impl<'v> Product<'v> {
    pub fn export(&self, name: &str, eval: &mut Evaluator<'v, '_, '_>) -> Option<Value<'v>> {
        let (_, getter) = self.getters.iter().find(|(exported, _)| *exported == name)?;
        eval.eval_function(*getter, &[], &[]).ok()
    }

    pub fn exported_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.getters.iter().map(|(name, _)| *name)
    }
}

/// One run of a script. It outlives that run if its functions are loaded or kept in annotations.
#[derive(Debug, Trace, ProvidesStaticType, NoSerialize, Allocative)]
#[allocative(skip)]
pub(in crate::ytt) struct Instance<'v> {
    #[trace(static)]
    script: Arc<Script>,
    #[trace(static)]
    pub scope: Scope,
    /// One for the file, and one for each of its functions and templated strings in progress.
    #[trace(static)]
    builders: RefCell<Vec<Builder>>,
    /// This file's own `data.values`, whose lists it can change.
    values: Cell<Option<Value<'v>>>,
}

impl fmt::Display for Instance<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.script.file.as_str())
    }
}

#[starlark_value(type = "template")]
impl<'v> StarlarkValue<'v> for Instance<'v> {}

fn operate<'v>(call: &Call<'v>, eval: &mut Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    let instance = Instance::of(call.state)?;
    let number = call.positional.first().and_then(|number| usize::try_from(number.unpack_i32()?).ok());
    let steps = number.and_then(|number| instance.script.operations.get(number)).ok_or_else(nothing_in_progress)?;
    let (arguments, named) = (&call.positional[1..], call.named.as_slice());
    match steps.as_slice() {
        [Step::Load] => instance.scope.load(call.state, arguments, eval),
        [Step::End] => {
            let mut builder = end(eval)?;
            Ok(match (arguments.first(), builder.text.take()) {
                (Some(value), _) => *value,
                (None, Some(text)) => eval.heap().alloc(text),
                (None, None) => {
                    let (tree, is_documents) = builder.finish();
                    Fragment::alloc(eval.heap(), tree, is_documents)
                }
            })
        }
        steps => {
            Session::of(eval)?.spend(steps.len() * size_of::<Node>())?;
            let mut given = Some((arguments, named));
            for step in steps {
                let (arguments, named) = given.take().unwrap_or_default();
                match step {
                    Step::Begin => begin(call.state, eval)?,
                    _ => instance.perform(step, arguments, named, eval)?,
                }
            }
            Ok(Value::new_none())
        }
    }
}

impl<'v> Instance<'v> {
    pub fn of(value: Value<'v>) -> Outcome<&'v Self> {
        value.downcast_ref().ok_or_else(nothing_in_progress)
    }

    pub fn values(&self, heap: Heap<'v>) -> Value<'v> {
        let values = self.values.get().unwrap_or_else(|| to_structs(self.scope.values(), heap));
        self.values.set(Some(values));
        values
    }

    /// `template.replace`, which acts on this file's current node.
    pub fn replace(&self, value: Value<'v>, eval: &Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
        let (items, are_documents) = to_documents(value, call_site(eval), eval)?;
        self.build(|builder| builder.replace(&items, are_documents))??;
        Ok(REPLACEMENT.instance(Value::new_none(), eval.heap()))
    }

    fn perform(
        &self,
        step: &Step,
        arguments: &[Value<'v>],
        named: &[(&str, Value<'v>)],
        eval: &Evaluator<'v, '_, '_>,
    ) -> Outcome<()> {
        let argument = arguments.first().copied().unwrap_or_else(Value::new_none);
        match step {
            Step::Open(opening) => self.build(|builder| builder.open(opening))??,
            Step::Set(_)
                if argument.downcast_ref::<Object>().is_some_and(|object| std::ptr::eq(object.class, &REPLACEMENT)) => {
            }
            Step::Set(origin) => {
                let value = to_tree(argument, *origin, eval)?;
                self.edit(|tree| tree.set_value(value))?;
            }
            Step::Fill(index) => {
                let fill = Session::of(eval)?.setup.fills.get(*index).cloned().unwrap_or_default();
                self.edit(|tree| {
                    tree.add_mark(Mark::bare(Kind::Outright, fill.origin));
                    tree.node = fill;
                })?;
            }
            Step::Annotate(Some(kind), origin) if arguments.is_empty() && named.is_empty() => {
                self.build(|builder| builder.annotate_next(Mark::bare(*kind, *origin)))?;
            }
            Step::Annotate(Some(kind), origin) => {
                let named = named.iter().map(|(name, value)| ((*name).to_owned(), *value)).collect();
                let mark = Session::of(eval)?.mark(
                    *kind,
                    *origin,
                    Arguments { positional: arguments.to_vec(), named },
                    eval.heap(),
                );
                self.build(|builder| builder.annotate_next(mark))?;
            }
            Step::Text(text) => self.write(text, eval)?,
            Step::Print => {
                let message = || format!("a text template can only insert a string, not {}", type_name(argument));
                self.write(
                    argument.unpack_str().ok_or_else(|| Fault::hinted(message(), "turn it into one with str()"))?,
                    eval,
                )?;
            }
            Step::EndKey => {
                let key = end(eval)?.text.unwrap_or_default();
                self.build(|builder| builder.name_next(key))?;
            }
            Step::EndValue => {
                let text = end(eval)?.text.unwrap_or_default();
                self.edit(|tree| tree.node = tree.node.with_value(text))?;
            }
            Step::Annotate(None, _) | Step::Begin | Step::End | Step::Load => {}
        }
        Ok(())
    }

    fn write(&self, text: &str, eval: &Evaluator) -> Outcome<()> {
        Session::of(eval)?.spend(text.len())?;
        self.build(|builder| builder.text.get_or_insert_default().push_str(text))
    }

    fn edit(&self, change: impl FnOnce(&mut Tree)) -> Outcome<()> {
        self.build(|builder| builder.current().map(change))?.ok_or_else(nothing_in_progress)
    }

    fn build<T>(&self, action: impl FnOnce(&mut Builder) -> T) -> Outcome<T> {
        self.builders.borrow_mut().last_mut().map(action).ok_or_else(nothing_in_progress)
    }
}

/// Gives `instance` a new builder, which gets its nodes and text until [`end`].
fn begin<'v>(instance: Value<'v>, eval: &Evaluator<'v, '_, '_>) -> Outcome<()> {
    let Instance { builders, scope, .. } = Instance::of(instance)?;
    builders.borrow_mut().push(Builder::new(scope.settings().implicit_overrides));
    Session::of(eval)?.building.borrow_mut().push(instance);
    Ok(())
}

/// Takes the builder that was begun last.
fn end(eval: &Evaluator) -> Outcome<Builder> {
    let instance = Session::of(eval)?.building.borrow_mut().pop().ok_or_else(nothing_in_progress)?;
    Instance::of(instance)?.builders.borrow_mut().pop().ok_or_else(nothing_in_progress)
}

/// Calls a function whose failure the caller goes on from. The outer error is a limit, which stops everything.
pub(in crate::ytt) fn try_call<'v>(
    function: Value<'v>,
    arguments: &[Value<'v>],
    eval: &mut Evaluator<'v, '_, '_>,
) -> Outcome<Outcome<Value<'v>>> {
    let session = Session::of(eval)?;
    let begun = session.building.borrow().len();
    let result = match eval.eval_function(function, arguments, &[]).map_err(Fault::from) {
        Err(fault) if session.must_stop(&fault, eval) => return Err(fault),
        result => result,
    };
    // A function that failed halfway through its YAML has left its builder, which would get the caller's next nodes.
    while session.building.borrow().len() > begun {
        end(eval)?;
    }
    Ok(result)
}

fn nothing_in_progress() -> Fault {
    Fault::hinted(
        "this file is building no YAML at this point",
        "call template.replace in the file that holds the node",
    )
}
