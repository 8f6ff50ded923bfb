//! A policy's `computed` expressions. Values enter them only as data.

use std::sync::Arc;

use crate::activity;
use crate::diagnostic::{Checked, Code, Diagnostic};
use crate::memo::Memo;
use crate::resource::{Placement, secret, set_origin, without_nulls};
use crate::yaml::{Exposure, Node};
use crate::ytt::{Limits, Snippet};

/// What an expression can use, in Starlark.
const PRELUDE: &str = include_str!("prelude.star");

/// Compiles each distinct expression once.
#[derive(Default)]
pub(crate) struct Expressions(Memo<String, Checked<Arc<Snippet>>>);

impl Expressions {
    pub(super) fn evaluate(&self, expression: &Node, values: &Node, limits: &Limits) -> Result<Node, Diagnostic> {
        let failure = |message: &str| {
            Diagnostic::error(Code::ComputedFailed, expression.origin, message)
                .with_hint("it is one Starlark expression over `values`, `get(path, default)`, `url_escape(s)` and `dns_label(s)`; text needs quotes of its own")
        };
        let first_message =
            |problems: Vec<Diagnostic>| failure(problems.first().map_or("it failed", Diagnostic::message));
        let text = expression.scalar_text().unwrap_or_default().to_string();
        let snippet = self.0.get(text.clone(), || compile(&text)).map_err(first_message)?;
        let run = |values: &Node| -> Checked<Node> {
            let output = activity::in_template(expression.origin, limits.time, || {
                snippet.evaluate(&without_nulls(values), limits)
            })?;
            Ok(output.documents.first().and_then(|document| document.get("result")).cloned().unwrap_or_default())
        };
        // What differs from a run that never saw the secrets is secret too, and only that run's errors may be shown.
        let masked = (values.deepest_exposure() != Exposure::Open).then(|| run(&secret::masked(values)));
        let mut result = match (run(values), masked) {
            (Ok(result), None) => result,
            (Ok(result), Some(Ok(masked))) if result == masked => masked,
            (Ok(mut result), Some(_)) => {
                secret::restrict(&mut result, values.deepest_exposure().min(Exposure::Secret));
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
    let code = format!("{PRELUDE}_result = (\n{expression}\n)");
    let template: String = code.lines().map(|line| format!("#@ {line}\n")).collect();
    Snippet::compile(Placement::unplaced(), &(template + "result: #@ _result\n"), |_| false).map(Arc::new)
}
