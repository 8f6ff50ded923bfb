//! One rule in CEL, of a CRD or of a policy, and the words for its failure.

use crate::cel::{Budget, Outcome, Program, Stop, Value};
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::yaml::{Exposure, Node};

/// The server's limit on what a `messageExpression` gives.
const LONGEST_MESSAGE: usize = 5 << 10;

pub(super) struct Expression {
    pub program: Program,
    pub origin: Origin,
}

impl Expression {
    /// The error is a warning: the server may well read what we cannot.
    pub fn compile(source: &Node, variables: &[&str]) -> Result<Self, Diagnostic> {
        let text = source.as_str().filter(|_| source.exposure == Exposure::Open).ok_or("it is not plain text");
        let program = text.map_err(str::to_owned).and_then(|text| Program::compile(text, variables));
        program.map(|program| Self { program, origin: source.origin }).map_err(|cause| {
            Diagnostic::warning(Code::UncheckedRule, source.origin, format!("a rule is not checked: {cause}"))
                .with_hint("correct the expression; if the API server accepts it, only the cluster will check it")
        })
    }

    /// The warning for a rule that was given up.
    pub fn too_costly(&self) -> Diagnostic {
        let message = format!("a rule is not checked: one object's rules take more than {} steps", Budget::STEPS);
        Diagnostic::warning(Code::UncheckedRule, self.origin, message)
            .with_hint("the API server has a limit too; make the rule cheaper, or the lists that it reads shorter")
    }
}

/// A condition, with what to say when it does not hold.
pub(super) struct Assertion {
    pub condition: Expression,
    message: String,
    message_expression: Option<Program>,
}

impl Assertion {
    /// `key` is the field of `rule` that has the condition.
    pub fn compile(rule: &Node, key: &str, variables: &[&str]) -> Result<Self, Diagnostic> {
        let source = rule.get(key).unwrap_or(rule);
        let condition = Expression::compile(source, variables)?;
        let stated = rule.get("message").filter(|message| message.exposure == Exposure::Open).and_then(Node::as_str);
        let one_line = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        let message = match stated.map(one_line).filter(|message| !message.is_empty()) {
            Some(message) => message,
            None => format!("`{}` must hold", one_line(source.as_str().unwrap_or_default())),
        };
        // As in the server, one that fails gives way to the plain message.
        let computed = rule.get("messageExpression").and_then(|source| Expression::compile(source, variables).ok());
        Ok(Self { condition, message, message_expression: computed.map(|computed| computed.program) })
    }

    /// Says why the condition, which gave `outcome`, does not hold. In `variables` every secret must be unknown.
    pub fn message(
        &self,
        outcome: &Outcome<bool>,
        variables: impl FnOnce() -> Vec<Outcome>,
        budget: &mut Budget,
    ) -> String {
        if let Err(Stop::Error(cause)) = outcome {
            return format!("{} (the rule fails to run: {cause})", self.message);
        }
        let computed = self.message_expression.as_ref().and_then(|program| program.run(&variables(), budget).ok());
        let text = computed.as_ref().and_then(Value::as_str).map(str::trim);
        let is_usable = |text: &&str| (1..=LONGEST_MESSAGE).contains(&text.len()) && !text.contains('\n');
        text.filter(is_usable).unwrap_or(&self.message).to_owned()
    }
}

/// Whether the server would refuse on this outcome of a condition.
pub(super) fn is_refusal(outcome: &Outcome<bool>) -> bool {
    matches!(outcome, Ok(false) | Err(Stop::Error(_)))
}
