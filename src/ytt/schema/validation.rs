//! Runs the rules of `@schema/validation` and `@assert/validate` on the final data values.

use starlark::values::Value;
use starlark::values::tuple::TupleRef;

use super::{Type, child_path, subject};
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::ytt::annotation::{Annotation, Kind};
use crate::ytt::fault::{Fault, Outcome};
use crate::ytt::modules::Check;
use crate::ytt::runtime::{Evaluator, Session, Struct, is_callable, repr, to_value, try_call};
use crate::ytt::tree::Tree;

/// The rules of one annotation.
pub(super) struct Rules<'v> {
    origin: Origin,
    when: Option<Value<'v>>,
    not_null: bool,
    /// What a valid value is, and the function that checks it.
    checks: Vec<(String, Value<'v>)>,
}

impl<'v> Rules<'v> {
    pub fn new(annotation: Annotation<'v>, eval: &Evaluator<'v, '_, '_>) -> Outcome<Self> {
        let heap = eval.heap();
        let malformed = || {
            annotation
                .mark
                .misuse("needs rules", "give (\"description\", function) pairs, or named rules such as min_len=1")
        };
        if annotation.positional.is_empty() && annotation.named.is_empty() {
            return Err(malformed());
        }
        let custom = |rule: &Value<'v>| {
            let &[description, check] = TupleRef::from_value(*rule)?.content() else { return None };
            let check = if is_callable(check) { check } else { check.get_attr("check", heap).ok()?? };
            is_callable(check).then_some((description.unpack_str()?.to_owned(), check))
        };
        let mut checks = annotation.positional.iter().map(custom).collect::<Option<Vec<_>>>().ok_or_else(malformed)?;
        let [when, not_null, named @ ..] =
            annotation.keywords(["when", "not_null", "min_len", "max_len", "min", "max", "one_not_null", "one_of"])?;
        let kinds = [Check::MinLength, Check::MaxLength, Check::Min, Check::Max, Check::OneNotNull, Check::OneOf];
        for (check, bound) in kinds.into_iter().zip(named).filter_map(|(check, bound)| Some((check, bound?))) {
            let function = check.with(bound, heap).map_err(|problem| {
                annotation.mark.misuse(format!("has an invalid rule: {problem}"), "correct its argument")
            })?;
            checks.push((describe(check, bound), function));
        }
        let (when, not_null) = (annotation.function("when", when)?, annotation.flag("not_null", not_null)?);
        Ok(Self { origin: annotation.mark.origin, when, not_null, checks })
    }
}

fn describe(check: Check, bound: Value<'_>) -> String {
    let bound_text = repr(bound);
    match check {
        Check::MinLength => format!("a length of at least {bound_text}"),
        Check::MaxLength => format!("a length of at most {bound_text}"),
        Check::Min => format!("at least {bound_text}"),
        Check::Max => format!("at most {bound_text}"),
        Check::OneNotNull if bound.unpack_bool().is_some() => "exactly one key that is not null".to_owned(),
        Check::OneNotNull => format!("exactly one of {bound_text} that is not null"),
        Check::OneOf => format!("one of {bound_text}"),
    }
}

/// Reports every rule that fails.
pub(in crate::ytt) fn validate<'v>(
    values: &Tree,
    schema: Option<&Type<'v>>,
    eval: &mut Evaluator<'v, '_, '_>,
) -> Outcome<()> {
    let mut validator = Validator { root: values, eval, problems: Vec::new() };
    validator.visit(Place { value: values, parent: &Tree::default(), path: "" }, schema)?;
    if validator.problems.is_empty() { Ok(()) } else { Err(validator.problems.into()) }
}

struct Validator<'t, 'v, 'a, 'e> {
    root: &'t Tree,
    eval: &'t mut Evaluator<'v, 'a, 'e>,
    problems: Vec<Diagnostic>,
}

#[derive(Clone, Copy)]
struct Place<'t> {
    value: &'t Tree,
    parent: &'t Tree,
    path: &'t str,
}

impl<'v> Validator<'_, 'v, '_, '_> {
    fn visit(&mut self, place: Place, declared: Option<&Type<'v>>) -> Outcome<()> {
        let asserted = Session::of(self.eval)?.annotation(place.value, Kind::Validate);
        let asserted = asserted.map(|annotation| Rules::new(annotation, self.eval)).transpose()?;
        for rules in declared.and_then(|declared| declared.rules.as_ref()).into_iter().chain(&asserted) {
            self.apply(rules, place).map_err(|fault| fault.or_at(rules.origin))?;
        }
        if declared.is_none() && place.value.find_inside(|kind| kind == Kind::Validate).is_none() {
            return Ok(());
        }
        for (index, (key, child)) in place.value.children().enumerate() {
            let below = Place { value: &child, parent: place.value, path: &child_path(place.path, key, index) };
            self.visit(below, declared.and_then(|declared| declared.shape.child(key)))?;
        }
        Ok(())
    }

    fn apply(&mut self, rules: &Rules<'v>, place: Place) -> Outcome<()> {
        let value = to_value(place.value, self.eval.heap())?;
        if (value.is_none() && !rules.not_null)
            || !rules.when.map_or(Ok(true), |when| self.holds(when, value, place))?
        {
            return Ok(());
        }
        if value.is_none() {
            self.report(rules, place, "a value that is not null");
            return Ok(());
        }
        for (description, check) in &rules.checks {
            match try_call(*check, &[value], self.eval)? {
                Ok(result) if result.unpack_bool() == Some(true) => {}
                Ok(_) => self.report(rules, place, description),
                Err(fault) => self.report(
                    rules,
                    place,
                    &format!(
                        "{description} ({})",
                        fault.message().trim_start_matches("fail: ").trim_start_matches("check: ")
                    ),
                ),
            }
        }
        Ok(())
    }

    /// A `when` function may take a second argument, with the value's surroundings.
    fn holds(&mut self, when: Value<'v>, value: Value<'v>, place: Place) -> Outcome<bool> {
        let heap = self.eval.heap();
        let mut arguments = vec![value];
        if when.parameters_spec().is_some_and(|parameters| parameters.len() == 2) {
            let surroundings = [("parent", to_value(place.parent, heap)?), ("root", to_value(self.root, heap)?)];
            arguments.push(Struct::from_fields(heap, &surroundings, None));
        }
        let result = self.eval.eval_function(when, &arguments, &[])?.unpack_bool();
        result.ok_or_else(|| Fault::hinted("a `when` function must return True or False", "wrap its result in bool()"))
    }

    fn report(&mut self, rules: &Rules, place: Place, requirement: &str) {
        let message = format!("{} is not valid: it needs {requirement}", subject(place.path));
        let problem = Diagnostic::error(Code::InvalidValue, place.value.node.origin.or(rules.origin), message);
        self.problems
            .push(problem.with_note(rules.origin, "the rule is here").with_hint("set a value that meets the rule"));
    }
}
