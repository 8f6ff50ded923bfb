//! Flattens text with `(@ code @)` and `(@= value @)` in it.

use super::{Plan, Step};
use crate::diagnostic::{Code, Diagnostic, Origin};

const OPEN: &str = "(@";
const CLOSE: &str = "@)";

pub(super) fn has_code(text: &str) -> bool {
    text.contains(OPEN) || text.contains(CLOSE)
}

/// Adds `text`, which starts at `origin`, to the plan.
pub(in crate::ytt) fn flatten_text(plan: &mut Plan, text: &str, mut origin: Origin) -> Result<(), Diagnostic> {
    let mut rest = text;
    let mut trim_next = false;
    loop {
        let (mut literal, opened) = rest.split_once(OPEN).map_or((rest, None), |(before, after)| (before, Some(after)));
        if let Some((before, _)) = literal.split_once(CLOSE) {
            return Err(unbalanced(past(origin, before), "`@)` closes nothing"));
        }
        let (line, code_origin) = (origin.line, past(origin, literal));
        if trim_next {
            literal = literal.trim_start();
        }
        if opened.is_some_and(|code| code.starts_with('-')) {
            literal = literal.trim_end();
        }
        // Empty text gets a step too, which marks the enclosing function as returning text.
        plan.step(Step::Text(literal.into()), line);
        let Some(opened) = opened else { return Ok(()) };
        let Some((code, after)) = opened.split_once(CLOSE).filter(|(code, _)| !code.contains(OPEN)) else {
            return Err(unbalanced(code_origin, "`(@` is never closed"));
        };
        flatten_code(plan, code, code_origin.line);
        (rest, trim_next, origin) = (after, code.ends_with('-'), past(code_origin, code));
    }
}

fn flatten_code(plan: &mut Plan, code: &str, line: u32) {
    let code = code.strip_prefix('-').unwrap_or(code);
    let code = code.strip_suffix('-').unwrap_or(code);
    match code.strip_prefix('=') {
        Some(value) => plan.call(Step::Print, &format!("({value})"), line),
        None => plan.code(code, line),
    }
}

fn past(origin: Origin, text: &str) -> Origin {
    let lines = u32::try_from(text.matches('\n').count()).unwrap_or(u32::MAX);
    Origin { line: origin.line.saturating_add(lines), column: 0, ..origin }
}

fn unbalanced(origin: Origin, message: &str) -> Diagnostic {
    Diagnostic::error(Code::TemplateSyntax, origin, message)
        .with_hint("code goes between `(@` and `@)`, which do not nest")
}
