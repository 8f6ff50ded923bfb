//! How many matches an overlay item wants, and what to say when it gets another number.

use starlark::values::Value;
use starlark::values::list::ListRef;

use crate::diagnostic::{Code, Diagnostic, Origin, distance, listed};
use crate::yaml::Node;
use crate::ytt::fault::{Fault, Outcome};
use crate::ytt::runtime::{Evaluator, is_callable, repr};
use crate::ytt::tree::{Tree, key_text};

const MOST_NOTES: usize = 5;

/// The arguments of `@overlay/match` or `@overlay/match-child-defaults`.
#[derive(Clone, Copy, Default)]
pub(super) struct Expectation<'v> {
    pub expects: Option<Value<'v>>,
    pub missing_ok: Option<Value<'v>>,
    pub when: Option<Value<'v>>,
}

pub(super) enum MatchOutcome {
    Met,
    /// A `when` is not met, so the item does nothing.
    Skip,
    /// With what was wanted.
    Unmet(String),
}

impl<'v> Expectation<'v> {
    pub fn or(self, defaults: Self) -> Self {
        Self {
            expects: self.expects.or(defaults.expects),
            missing_ok: self.missing_ok.or(defaults.missing_ok),
            when: self.when.or(defaults.when),
        }
    }

    pub fn check(self, count: usize, eval: &mut Evaluator<'v, '_, '_>) -> Outcome<MatchOutcome> {
        let unless =
            |met: bool, wanted: &str| if met { MatchOutcome::Met } else { MatchOutcome::Unmet(wanted.to_owned()) };
        Ok(match (self.expects, self.missing_ok.map(Value::unpack_bool), self.when) {
            (None, None | Some(Some(false)), None) => unless(count == 1, "1"),
            (None, Some(Some(true)), None) => unless(count <= 1, "0 or 1"),
            (None, Some(None), None) => return Err(invalid("`missing_ok` is not a boolean", "give it True or False")),
            (Some(wanted), None, None) if allows(wanted, count, eval)? => MatchOutcome::Met,
            (Some(wanted), None, None) if is_callable(wanted) => unless(false, "a number that its function accepts"),
            (Some(wanted), None, None) => unless(false, &repr(wanted)),
            (None, None, Some(wanted)) if allows(wanted, count, eval)? => MatchOutcome::Met,
            (None, None, Some(_)) => MatchOutcome::Skip,
            _ => {
                let hint = "keep one; those of an @overlay/match-child-defaults above count too";
                return Err(invalid("`expects`, `missing_ok` and `when` exclude each other", hint));
            }
        })
    }
}

fn allows<'v>(wanted: Value<'v>, count: usize, eval: &mut Evaluator<'v, '_, '_>) -> Outcome<bool> {
    let Some(choices) = ListRef::from_value(wanted) else { return allows_one(wanted, count, eval) };
    for choice in choices.content().to_vec() {
        if allows_one(choice, count, eval)? {
            return Ok(true);
        }
    }
    Ok(choices.is_empty())
}

fn allows_one<'v>(wanted: Value<'v>, count: usize, eval: &mut Evaluator<'v, '_, '_>) -> Outcome<bool> {
    let count = i64::try_from(count).unwrap_or(i64::MAX);
    let allowed = if is_callable(wanted) {
        eval.eval_function(wanted, &[eval.heap().alloc(count)], &[])?.unpack_bool()
    } else if let Some(text) = wanted.unpack_str() {
        text.strip_suffix('+').and_then(|least| least.parse::<i64>().ok()).map(|least| count >= least)
    } else {
        wanted.unpack_i32().map(|exactly| count == i64::from(exactly))
    };
    let hint = "use a number, a string such as \"1+\", a list of those, or a function that returns a boolean";
    allowed.ok_or_else(|| invalid("this is not a valid number of matches", hint))
}

fn invalid(message: &str, hint: &str) -> Fault {
    Diagnostic::error(Code::InvalidAnnotation, Origin::NONE, message).with_hint(hint).into()
}

/// `key` is given if the item was matched by its key.
pub(super) fn mismatch(origin: Origin, left: &Tree, key: Option<&Node>, matches: &[usize], wanted: &str) -> Diagnostic {
    let error = |message| Diagnostic::error(Code::OverlayMismatch, origin, message);
    if let (Some(key), Some(map), []) = (key.map(key_text), left.node.as_map(), matches) {
        let mut keys: Vec<&str> = map.keys().collect();
        keys.sort_by_cached_key(|other| distance(&key, other));
        let hint =
            format!("the keys there are: {}; to add one, put `#@overlay/match missing_ok=True` above it", listed(keys));
        return error(format!("there is no key `{key}` to overlay"))
            .with_note(left.node.origin, "in this map")
            .with_hint(hint);
    }
    let hint = match matches {
        [] => "check the matcher; to allow no match, add missing_ok=True or expects=\"0+\"",
        _ => "narrow the matcher, or allow more with expects=\"1+\"",
    };
    let mut error =
        error(format!("this overlay matches {} of {} item(s), but expects {wanted}", matches.len(), left.len()));
    for matched in matches.iter().take(MOST_NOTES).filter_map(|index| left.child_node(*index)) {
        error = error.with_note(matched.origin, "it matches this");
    }
    error.with_hint(hint)
}
