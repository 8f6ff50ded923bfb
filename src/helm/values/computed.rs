//! A policy's `computed` expressions. Values enter them only as data.

use std::sync::Arc;

use super::f_strings;
use crate::activity;
use crate::diagnostic::{Checked, Code, Diagnostic, Origin};
use crate::memo::Memo;
use crate::project::Environment;
use crate::resource::{Placement, dns_label, secret, set_origin, without_nulls};
use crate::yaml::{Exposure, Node};
use crate::ytt::{HostModule, Limits, Snippet};

/// What an expression can use, in Starlark.
const PRELUDE: &str = include_str!("prelude.star");

/// Compiles each distinct expression once.
#[derive(Default)]
pub(crate) struct Expressions(Memo<String, Checked<Arc<Snippet>>>);

impl Expressions {
    pub(super) fn evaluate(
        &self,
        expression: &Node,
        values: &Node,
        environment: &Environment,
        limits: &Limits,
    ) -> Result<Node, Diagnostic> {
        let failure = |message: &str| {
            Diagnostic::error(Code::ComputedFailed, expression.origin, message)
                .with_hint("it is one Starlark expression over `values`, `params`, `environment`, `get(path, default)`, `url_escape(s)` and `dns_label(s)`; text needs quotes of its own")
        };
        let first_message =
            |problems: Vec<Diagnostic>| failure(problems.first().map_or("it failed", Diagnostic::message));
        let text = expression.scalar_text().unwrap_or_default().to_string();
        let snippet = self.0.get(text.clone(), || compile(&text)).map_err(first_message)?;
        // A credential among params that the expression does not read would only cost a second run.
        let params = if text.contains("params") { environment.params.clone() } else { Node::map([]) };
        let run = |values: &Node, params: &Node| -> Checked<Node> {
            let members = Node::map([("environment", environment.name.as_str().into()), ("params", params.clone())]);
            let context = HostModule { name: "@parbake:context", members, functions: &[("dns_label", dns_label)] };
            let output = activity::in_template(expression.origin, limits.time, || {
                snippet.evaluate_with(&without_nulls(values), vec![context], limits)
            })?;
            Ok(output.documents.first().and_then(|document| document.get("result")).cloned().unwrap_or_default())
        };
        // What differs from a run that never saw the secrets is secret too, and only that run's errors may be shown.
        let exposure = values.deepest_exposure().max(params.deepest_exposure());
        let masked = (exposure != Exposure::Open).then(|| run(&secret::masked(values), &secret::masked(&params)));
        let mut result = match (run(values, &params), masked) {
            (Ok(result), None) => result,
            (Ok(result), Some(Ok(masked))) if result == masked => masked,
            (Ok(mut result), Some(_)) => {
                secret::restrict(&mut result, exposure.min(Exposure::Secret));
                result
            }
            (Err(problems), None) | (Err(_), Some(Err(problems))) => return Err(first_message(problems)),
            (Err(_), Some(Ok(_))) => return Err(failure("it fails on a secret value, so the details are hidden")),
        };
        set_origin(&mut result, expression.origin);
        Ok(result)
    }
}

fn compile(expression: &str) -> Checked<Arc<Snippet>> {
    let expression = f_strings::translate(expression)
        .map_err(|cause| Diagnostic::error(Code::ComputedFailed, Origin::NONE, cause))?;
    let call_lambda = "_result = _result(values) if type(_result) == 'function' else _result";
    let code = format!("{PRELUDE}_result = (\n{expression}\n)\n{call_lambda}");
    let template: String = code.lines().map(|line| format!("#@ {line}\n")).collect();
    Snippet::compile(Placement::unplaced(), &(template + "result: #@ _result\n"), |_| false).map(Arc::new)
}
