//! The two ways to fill in a string: `%` and `format`.

use starlark::values::Value;
use starlark::values::tuple::TupleRef;

use super::display::write_str;
use super::operators::{to_float, truncate};
use super::{Call, Evaluator, Session, repr, type_name};
use crate::go::float::{general, non_finite, with_padded_exponent};
use crate::ytt::fault::{Fault, Outcome};

pub(super) fn percent<'v>(pattern: &str, operand: Value<'v>, eval: &Evaluator<'v, '_, '_>) -> Outcome<String> {
    let single = [operand];
    let values = TupleRef::from_value(operand).map_or(single.as_slice(), TupleRef::content);
    let (mut text, mut rest, mut used) = (String::new(), pattern, 0);
    while let Some((before, after)) = rest.split_once('%') {
        text.push_str(before);
        if let Some(after) = after.strip_prefix('%') {
            text.push('%');
            rest = after;
            continue;
        }
        let (value, after) = match after.strip_prefix('(').and_then(|keyed| keyed.split_once(')')) {
            Some((key, after)) => (operand.at(eval.heap().alloc(key), eval.heap())?, after),
            None => (*values.get(used).ok_or_else(|| miscounted("more"))?, after),
        };
        let mut characters = after.chars();
        convert(&mut text, characters.next().unwrap_or(' '), value)?;
        Session::reserve(text.len(), eval)?;
        (rest, used) = (characters.as_str(), used + 1);
    }
    if used < values.len() {
        return Err(miscounted("fewer"));
    }
    Ok(text + rest)
}

fn miscounted(comparison: &str) -> Fault {
    Fault::hinted(
        format!("the string has {comparison} placeholders than `%` was given values"),
        "write `%%` for a percent sign",
    )
}

fn convert(text: &mut String, verb: char, value: Value<'_>) -> Outcome<()> {
    let unfit = || Fault::from(format!("`%{verb}` cannot show this {}", type_name(value)));
    let integer = || truncate(value).ok_or_else(unfit);
    let float = |spell: fn(f64) -> String| {
        let number = to_float(value).ok_or_else(unfit)?;
        let spelt = || if verb.is_uppercase() { spell(number).to_uppercase() } else { spell(number) };
        Outcome::Ok(non_finite(number).map_or_else(spelt, str::to_owned))
    };
    let spelt = match verb {
        's' => {
            write_str(text, value);
            return Ok(());
        }
        'r' => repr(value),
        'd' | 'i' => integer()?.to_string(),
        'o' => format!("{:o}", integer()?),
        'x' => format!("{:x}", integer()?),
        'X' => format!("{:X}", integer()?),
        'e' | 'E' => float(|number| with_padded_exponent(&format!("{number:.6e}")))?,
        'f' | 'F' => float(|number| format!("{number:.6}"))?,
        'g' | 'G' => float(general)?,
        'c' => {
            let coded = value.unpack_i32().and_then(|code| char::from_u32(code.try_into().ok()?));
            coded.or_else(|| value.unpack_str()?.parse().ok()).ok_or_else(unfit)?.to_string()
        }
        _ => {
            return Err(Fault::hinted(
                format!("`%{verb}` is not a placeholder"),
                "use %s, %r, %d, %o, %x, %e, %f, %g or %c, with no width",
            ));
        }
    };
    text.push_str(&spelt);
    Ok(())
}

pub(super) fn format<'v>(pattern: &str, call: &Call<'v>, eval: &Evaluator<'v, '_, '_>) -> Outcome<String> {
    let mut fields = Fields { call, automatic: 0, numbered: false };
    let (mut text, mut rest) = (String::with_capacity(pattern.len() + 16), pattern);
    while let Some(at) = rest.find(['{', '}']) {
        let (before, from_brace) = rest.split_at(at);
        text.push_str(before);
        if from_brace.starts_with("{{") || from_brace.starts_with("}}") {
            text.push_str(&from_brace[..1]);
            rest = &from_brace[2..];
            continue;
        }
        let field = from_brace.strip_prefix('{').and_then(|inside| inside.split_once('}'));
        let (field, after) =
            field.ok_or_else(|| Fault::hinted("format: a brace has no partner", "double a brace to keep it"))?;
        let field = field.strip_suffix(':').unwrap_or(field);
        match field.split_once('!').unwrap_or((field, "s")) {
            _ if field.contains(':') => return Err(call.failure("widths and precisions are not supported")),
            (name, "s") => write_str(&mut text, fields.value(name)?),
            (name, "r") => text.push_str(&repr(fields.value(name)?)),
            (_, other) => return Err(call.failure(format!("`!{other}` is not a conversion"))),
        }
        Session::reserve(text.len(), eval)?;
        rest = after;
    }
    Ok(text + rest)
}

struct Fields<'c, 'v> {
    call: &'c Call<'v>,
    automatic: usize,
    numbered: bool,
}

impl<'v> Fields<'_, 'v> {
    fn value(&mut self, name: &str) -> Outcome<Value<'v>> {
        let value = if name.is_empty() {
            self.automatic += 1;
            self.call.positional.get(self.automatic - 1).copied()
        } else if name.bytes().all(|byte| byte.is_ascii_digit()) {
            self.numbered = true;
            name.parse::<usize>().ok().and_then(|index| self.call.positional.get(index).copied())
        } else {
            self.call.keyword(name)
        };
        if self.numbered && self.automatic > 0 {
            return Err(self.call.failure("`{}` cannot be mixed with numbered fields"));
        }
        value.ok_or_else(|| self.call.failure(format!("no argument was given for `{{{name}}}`")))
    }
}
