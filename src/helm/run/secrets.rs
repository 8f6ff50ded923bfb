//! Keeps the secrets among a chart's values out of sight, in its objects and in its errors.
//!
//! A chart can transform a secret in any way, so it is run again with stand-ins.

use super::compare::mark_secrets;
use super::{Invocation, Rendered};
use crate::diagnostic::{Checked, Code, Diagnostic, Origin};
use crate::resource::secret::{self, STAND_INS};
use crate::yaml::{Exposure, Node};

/// Runs the chart with other values, and the same answers to its calls.
type Again<'a> = &'a dyn Fn(Invocation, &Node) -> Checked<Rendered>;

fn masked(values: &Node, stand_in: &str) -> Node {
    let mut masked = values.clone();
    secret::mask(&mut masked, stand_in);
    masked
}

impl Invocation<'_> {
    /// `result` is what `values` gave. What came from a secret is marked in it.
    pub fn hide_secrets(self, values: &Node, result: Checked<Rendered>, again: Again) -> Checked<Rendered> {
        let mut rendered = result.map_err(|problems| self.fit_to_show(values, problems, again))?;
        let exposure = values.deepest_exposure().min(Exposure::Secret);
        if exposure != Exposure::Open {
            let untraced = Invocation { traces: false, ..self };
            let other = STAND_INS.into_iter().find_map(|stand_in| again(untraced, &masked(values, stand_in)).ok());
            mark_secrets(&mut rendered.objects, other.as_ref().map(|other| &other.objects[..]), exposure);
        }
        Ok(rendered)
    }

    /// The words are those of a run that had no secret. That run is traced, which gives a fault in the output its line.
    fn fit_to_show(self, values: &Node, problems: Vec<Diagnostic>, again: Again) -> Vec<Diagnostic> {
        let has_secrets = values.deepest_exposure() != Exposure::Open;
        let lacks_line = !self.engine.is_binary && problems.iter().any(|it| it.origin().line == 0);
        if !(has_secrets || lacks_line) || problems.iter().any(|problem| problem.is(Code::HelmTimeout)) {
            return problems;
        }
        // If any stand-in gets through, the chart objects to the secret itself, and what it says of others misleads.
        let stand_ins = &STAND_INS[..if has_secrets { STAND_INS.len() } else { 1 }];
        let traced = Invocation { traces: true, ..self };
        let failures: Option<Vec<_>> =
            stand_ins.iter().map(|text| again(traced, &masked(values, text)).err()).collect();
        match failures.and_then(|failures| failures.into_iter().next()) {
            Some(problems) => problems,
            None if !has_secrets => problems,
            None => {
                let (first, message) =
                    (problems.first(), "the chart fails on a secret value, so its message is hidden");
                let code = first.map_or(Code::HelmFailed, |problem| problem.0.code);
                Diagnostic::error(code, first.map_or(Origin::NONE, Diagnostic::origin), message)
                    .with_hint("check what the chart expects of passwords, and of the values that come from Secrets")
                    .into()
            }
        }
    }
}
