//! One evaluation: its heap, its limits, and what it logs.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::time::Instant;

use allocative::Allocative;
use starlark::codemap::FileSpan;
use starlark::environment::Module;
use starlark::values::{Heap, NoSerialize, ProvidesStaticType, StarlarkValue, Trace, Value, ValueLike, starlark_value};

use super::Evaluator;
use crate::activity;
use crate::diagnostic::{Checked, Code, Diagnostic, Origin};
use crate::yaml::Node;
use crate::ytt::HostModule;
use crate::ytt::annotation::{Annotation, Arguments, Kind, Mark};
use crate::ytt::fault::{Fault, Outcome, origin_of};
use crate::ytt::tree::Tree;
use crate::ytt::{Limits, Mask, Output};

/// Smaller allocations are left to the evaluator's own periodic check.
const LARGE: usize = 64 << 10;

/// What the host gives to an evaluation.
#[derive(Debug, Default)]
pub(in crate::ytt) struct Setup {
    pub limits: Limits,
    pub modules: Vec<HostModule>,
    pub fills: Vec<Node>,
    pub mask: Option<Mask>,
    /// Whether any input is secret. Code can put any value in a message, so none of its messages is shown then.
    pub has_secrets: bool,
}

/// It lives on the Starlark heap, which is how native functions reach it.
#[derive(Debug, Default, Trace, ProvidesStaticType, NoSerialize, Allocative)]
#[allocative(skip)]
pub(in crate::ytt) struct Session<'v> {
    #[trace(static)]
    pub setup: Setup,
    #[trace(static)]
    started: Option<Instant>,
    /// The evaluator gives no place when a limit stops it between two turns of a loop.
    #[trace(static)]
    pub latest_loop: RefCell<Option<FileSpan>>,
    /// The file's instance for each builder that is in use, the innermost last.
    pub(super) building: RefCell<Vec<Value<'v>>>,
    arguments: RefCell<Vec<Value<'v>>>,
    printed: RefCell<Vec<String>>,
    #[trace(static)]
    warnings: RefCell<Vec<Diagnostic>>,
    /// The size of the YAML that was built, which is not on the Starlark heap.
    spent: Cell<usize>,
    pub loads_host_module: Cell<bool>,
}

/// An annotation's arguments on the heap, where they can be borrowed for the whole evaluation.
#[derive(Debug, Trace, ProvidesStaticType, NoSerialize, Allocative)]
#[allocative(skip)]
struct Stored<'v>(Arguments<'v>);

impl fmt::Display for Session<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("session")
    }
}

impl fmt::Display for Stored<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("arguments")
    }
}

#[starlark_value(type = "session")]
impl<'v> StarlarkValue<'v> for Session<'v> {}

#[starlark_value(type = "arguments")]
impl<'v> StarlarkValue<'v> for Stored<'v> {}

impl Session<'_> {
    /// Runs `body` on a fresh heap, and adds what was logged to its output.
    pub fn run(
        setup: Setup,
        body: impl for<'v> FnOnce(&mut Evaluator<'v, '_, '_>) -> Outcome<Output>,
    ) -> Checked<Output> {
        let (limits, has_secrets, started) = (setup.limits.clone(), setup.has_secrets, Instant::now());
        Module::with_temp_heap(|module| {
            module.set_extra_value(module.heap().alloc_complex_no_freeze(Session {
                setup,
                started: Some(started),
                ..Session::default()
            }));
            let mut eval = Evaluator::new(&module);
            let outcome = constrain(&mut eval, &limits, started)
                .and_then(|()| activity::in_template(Origin::NONE, limits.time, || body(&mut eval)))
                .and_then(|mut output| {
                    let session = Session::of(&eval)?;
                    output.warnings = session.warnings.take();
                    output.loads_host_module = session.loads_host_module.get();
                    output.printed = if has_secrets { Vec::new() } else { session.printed.take() };
                    Ok(output)
                });
            outcome.map_err(|fault| match exceeded(&fault, &eval, &limits, started) {
                Some(mut limit) => {
                    if !fault.has_line()
                        && let Some(span) = Session::of(&eval).ok().and_then(|session| session.latest_loop.take())
                    {
                        limit.0.origin = origin_of(&span);
                    }
                    fault.explained_by(limit)
                }
                None if has_secrets => fault.diagnostics().into_iter().map(without_values).collect(),
                None => fault.diagnostics(),
            })
        })
    }
}

impl<'v> Session<'v> {
    pub fn of(eval: &Evaluator<'v, '_, '_>) -> Outcome<&'v Self> {
        let session = eval.module().extra_value().and_then(|value| value.downcast_ref());
        session.ok_or_else(|| "no template is being evaluated".to_owned().into())
    }

    /// A template may catch any fault but that of a limit.
    pub fn must_stop(&self, fault: &Fault, eval: &Evaluator) -> bool {
        fault.has_code(Code::TemplateLimit)
            || self.started.is_some_and(|started| exceeded(fault, eval, &self.setup.limits, started).is_some())
    }

    pub fn print(&self, line: String) -> Outcome<()> {
        self.spend(line.len() + size_of::<String>())?;
        self.printed.borrow_mut().push(line);
        Ok(())
    }

    /// A file may be evaluated many times, but each of its warnings is given once.
    pub fn warn(&self, warning: &Diagnostic) {
        let mut warnings = self.warnings.borrow_mut();
        if !warnings.contains(warning) {
            warnings.push(warning.clone());
        }
    }

    pub fn mark(&self, kind: Kind, origin: Origin, arguments: Arguments<'v>, heap: Heap<'v>) -> Mark {
        let mut all = self.arguments.borrow_mut();
        all.push(heap.alloc_complex_no_freeze(Stored(arguments)));
        Mark { kind, origin, arguments: Some(all.len() - 1) }
    }

    pub fn annotation(&self, tree: &Tree, kind: Kind) -> Option<Annotation<'v>> {
        tree.mark(kind).map(|mark| self.arguments_of(mark))
    }

    pub fn arguments_of(&self, mark: Mark) -> Annotation<'v> {
        let stored = mark.arguments.and_then(|index| self.arguments.borrow().get(index).copied());
        match stored.and_then(|value| value.downcast_ref::<Stored>()) {
            Some(Stored(arguments)) => Annotation { mark, positional: &arguments.positional, named: &arguments.named },
            None => Annotation { mark, positional: &[], named: &[] },
        }
    }

    /// Counts memory that is not on the Starlark heap.
    pub fn spend(&self, bytes: usize) -> Outcome<()> {
        self.spent.set(self.spent.get().saturating_add(bytes));
        if self.spent.get() > self.setup.limits.heap_bytes {
            Err(out_of_memory(&self.setup.limits).into())
        } else {
            Ok(())
        }
    }

    /// Runs `work`, whose result is soon dropped, and takes back what it spent.
    pub fn temporarily<T>(&self, work: impl FnOnce() -> T) -> T {
        let spent = self.spent.get();
        let result = work();
        self.spent.set(spent);
        result
    }

    /// Refuses an allocation before it is made: one step can ask for more than the machine has.
    pub fn reserve(bytes: usize, eval: &Evaluator<'v, '_, '_>) -> Outcome<()> {
        if bytes < LARGE {
            return Ok(());
        }
        let limits = &Self::of(eval)?.setup.limits;
        if eval.heap().allocated_bytes().saturating_add(bytes) > limits.heap_bytes {
            return Err(out_of_memory(limits).into());
        }
        Ok(())
    }
}

fn constrain(eval: &mut Evaluator, limits: &Limits, started: Instant) -> Outcome<()> {
    let time = limits.time;
    eval.disable_gc();
    eval.set_check_cancelled(Box::new(move || started.elapsed() > time));
    eval.set_max_callstack_size(limits.call_depth.max(1))
        .and_then(|()| eval.set_max_tick_count(limits.steps.max(1)))
        .and_then(|()| eval.set_max_heap_size(limits.heap_bytes.max(1)))
        .map_err(|error| error.to_string().into())
}

fn exceeded(fault: &Fault, eval: &Evaluator, limits: &Limits, started: Instant) -> Option<Diagnostic> {
    if fault.is_stack_overflow() {
        let hint = "look for a function that calls itself, or files that load each other, without end";
        Some(limit(format!("call depth limit of {}", limits.call_depth), hint))
    } else if eval.get_total_tick_count() > limits.steps {
        Some(limit(format!("limit of {} steps", limits.steps), "look for a loop that never ends"))
    } else if eval.heap().allocated_bytes() > limits.heap_bytes {
        Some(out_of_memory(limits))
    } else if started.elapsed() > limits.time {
        Some(limit(format!("time limit of {:?}", limits.time), "look for a loop that never ends"))
    } else {
        None
    }
}

fn out_of_memory(limits: &Limits) -> Diagnostic {
    limit(format!("memory limit of {} MiB", limits.heap_bytes >> 20), "look for a value that grows without end")
}

fn limit(which: String, hint: &str) -> Diagnostic {
    Diagnostic::error(Code::TemplateLimit, Origin::NONE, format!("the template was stopped at the {which}"))
        .with_hint(hint)
}

/// Our own messages name keys and types only, but those of a template's code can hold anything.
fn without_values(mut problem: Diagnostic) -> Diagnostic {
    if matches!(problem.0.code, Code::TemplateFailed | Code::InvalidValue | Code::OverlayAssertion) {
        problem.0.message = "the template failed here; its message is withheld, since it may hold a secret".to_owned();
        problem.0.hint = Some("run the template with values that are not secret to see the message".to_owned());
    }
    problem
}
