//! One ValidatingAdmissionPolicy, compiled.

use crate::cel::{Budget, Outcome, Stop, Value};
use crate::diagnostic::{Diagnostic, Origin};
use crate::validate::expression::{Assertion, Expression, is_refusal};
use crate::yaml::{Exposure, Node};

/// In the order of [`Inputs`].
const DECLARED: [&str; 7] =
    ["object", "oldObject", "request", "params", "namespaceObject", "authorizer", "authorizer.requestResource"];

/// The object, the old object, the request, the params and the Namespace.
pub(super) type Inputs = [Value; 5];

pub(super) struct Policy {
    pub constraints: Node,
    /// An API version and a kind.
    pub param_kind: Option<(String, String)>,
    /// Whether an expression that fails to run refuses the object.
    fails_closed: bool,
    /// `None` for one that we cannot compile, whose value is unknown.
    variables: Vec<Option<Expression>>,
    conditions: Vec<Option<Expression>>,
    validations: Vec<Assertion>,
}

pub(super) struct Violation {
    /// Of the expression.
    pub origin: Origin,
    /// Among the validations. `None` for a match condition that fails to run.
    pub position: Option<usize>,
    pub message: String,
    /// The field of the object that the expression reads.
    pub path: Vec<String>,
}

impl Policy {
    /// `warnings` gets one for each expression that is left out.
    pub fn compile(spec: &Node, warnings: &mut Vec<Diagnostic>) -> Self {
        let list = |name| spec.get(name).into_iter().flat_map(Node::children);
        let name_of = |variable: &Node| format!("variables.{}", variable.str_at(&["name"]).unwrap_or_default());
        let own_names: Vec<_> = list("variables").map(name_of).collect();
        let names: Vec<_> = DECLARED.into_iter().chain(own_names.iter().map(String::as_str)).collect();
        let mut compile = |named: &Node, names: &[&str]| {
            let source = named.get("expression").unwrap_or(named);
            Expression::compile(source, names).map_err(|warning| warnings.push(warning)).ok()
        };
        // A variable sees only those before it.
        let variables =
            list("variables").zip(DECLARED.len()..).map(|(one, seen)| compile(one, &names[..seen])).collect();
        let conditions = list("matchConditions").map(|condition| compile(condition, &names)).collect();
        let validations = list("validations").map(|validation| Assertion::compile(validation, "expression", &names));
        let text = |name| spec.str_at(&["paramKind", name]).map(str::to_owned);
        let failure = spec.get("failurePolicy");
        Self {
            constraints: spec.get("matchConstraints").cloned().unwrap_or_default(),
            param_kind: text("apiVersion").zip(text("kind")),
            fails_closed: failure
                .is_none_or(|own| own.exposure != Exposure::RuntimeOnly && own.as_str() != Some("Ignore")),
            variables,
            conditions,
            validations: validations.filter_map(|one| one.map_err(|warning| warnings.push(warning)).ok()).collect(),
        }
    }

    fn bind(&self, inputs: Inputs, budget: &mut Budget) -> Vec<Outcome> {
        let mut all: Vec<_> = inputs.into_iter().map(Ok).collect();
        all.resize(DECLARED.len(), Err(Stop::Unknown));
        for variable in &self.variables {
            all.push(variable.as_ref().map_or(Err(Stop::Unknown), |variable| variable.program.run(&all, budget)));
        }
        all
    }

    /// `shown` gives the inputs with every secret unknown, for messages.
    pub fn violations(
        &self,
        inputs: Inputs,
        shown: &dyn Fn() -> Inputs,
        warnings: &mut Vec<Diagnostic>,
    ) -> Vec<Violation> {
        let budget = &mut Budget::new(Budget::STEPS);
        let variables = self.bind(inputs, budget);
        let mut test = |expression: &Expression| {
            let outcome = expression.program.test(&variables, budget);
            warnings.extend((outcome == Err(Stop::TooCostly)).then(|| expression.too_costly()));
            outcome
        };
        let mut failure = None;
        for condition in &self.conditions {
            match condition.as_ref().map(|condition| (test(condition), condition.origin)) {
                Some((Ok(true), _)) => {}
                Some((Err(Stop::Error(cause)), origin)) => {
                    let message = format!("a match condition fails to run: {cause}");
                    failure.get_or_insert(Violation { origin, position: None, message, path: Vec::new() });
                }
                _ => return Vec::new(),
            }
        }
        if failure.is_some() {
            return Vec::from_iter(failure.filter(|_| self.fails_closed));
        }
        let outcomes = self.validations.iter().enumerate().map(|(position, one)| (position, one, test(&one.condition)));
        let broken = outcomes.filter(|(_, _, outcome)| is_refusal(outcome) && (self.fails_closed || outcome.is_ok()));
        let violation = |(position, validation, outcome): (usize, &Assertion, Outcome<bool>)| {
            let budget = Budget::new(Budget::STEPS / 10);
            let message = validation.message(&outcome, || self.bind(shown(), &mut { budget }), &mut { budget });
            let Expression { program, origin } = &validation.condition;
            Violation { origin: *origin, position: Some(position), message, path: program.common_path(0) }
        };
        broken.map(violation).collect()
    }
}
