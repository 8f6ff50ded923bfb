//! Regular expressions, in Go's dialect.

use crate::go::regexp::Pattern;
use crate::gotemplate::Param::{Int, Str};
use crate::gotemplate::value::{List, Value, types};
use crate::gotemplate::{Function, Result, Run, function, or_else};
use crate::yaml::binary::{to_bytes, to_text};

pub(super) static FUNCTIONS: &[Function] = &[
    function("regexMatch", &[Str, Str], |run, a| or_else(is_match(run, a), |_| false.into())),
    function("mustRegexMatch", &[Str, Str], is_match),
    function("regexFind mustRegexFind", &[Str, Str], |run, a| {
        let text = to_text(a[1].str());
        Ok(value(pattern(run, a)?.find_all(&text).next().map_or("", |found| &text[found])))
    }),
    function("regexFindAll mustRegexFindAll", &[Str, Str, Int], find_all),
    function("regexReplaceAll mustRegexReplaceAll", &[Str, Str, Str], |run, a| replace(run, a, &to_text(a[2].str()))),
    function("regexReplaceAllLiteral mustRegexReplaceAllLiteral", &[Str, Str, Str], |run, a| {
        replace(run, a, &to_text(a[2].str()).replace('$', "$$"))
    }),
    function("regexSplit mustRegexSplit", &[Str, Str, Int], split),
    function("regexQuoteMeta", &[Str], |_, a| {
        let escaped = |byte: &u8| br"\.+*?()|[]{}^$".contains(byte).then_some(b'\\').into_iter().chain([*byte]);
        Ok(a[0].str().iter().flat_map(escaped).collect::<Vec<_>>().into())
    }),
];

fn pattern(run: &Run, a: &[Value]) -> Result<Pattern> {
    run.budget.step(a[0].str().len() + a[1].str().len() / 8)?;
    Ok(Pattern::new(str::from_utf8(a[0].str()).map_err(|_| "invalid regular expression: it is not UTF-8")?)?)
}

fn value(text: &str) -> Value {
    (*to_bytes(text)).into()
}

fn is_match(run: &mut Run, a: &[Value]) -> Result<Value> {
    Ok(pattern(run, a)?.is_match(&to_text(a[1].str())).into())
}

fn strings(run: &Run, parts: Vec<&str>) -> Result<Value> {
    run.budget.allocate(parts.iter().map(|part| part.len()).sum())?;
    run.budget.afford(parts.len(), size_of::<Value>())?;
    Ok(List::new(
        if parts.is_empty() { &types::NIL_STRINGS } else { &types::STRINGS },
        parts.into_iter().map(value).collect(),
    )
    .into())
}

/// A negative count means no limit.
fn most(count: &Value) -> usize {
    count.integer() as usize
}

fn find_all(run: &mut Run, a: &[Value]) -> Result<Value> {
    let text = to_text(a[1].str());
    strings(run, pattern(run, a)?.find_all(&text).take(most(&a[2])).map(|found| &text[found]).collect())
}

fn replace(run: &mut Run, a: &[Value], template: &str) -> Result<Value> {
    let (pattern, text) = (pattern(run, a)?, to_text(a[1].str()));
    if run.budget.afford(text.len() + 1, 2 * template.len()).is_err() {
        run.budget.afford(pattern.find_all(&text).count(), template.len())?;
        run.budget.afford(text.len(), template.matches('$').count())?;
    }
    Ok(value(&pattern.replace(&text, template)))
}

fn split(run: &mut Run, a: &[Value]) -> Result<Value> {
    let (pattern, text, most) = (pattern(run, a)?, to_text(a[1].str()), most(&a[2]));
    if most == 0 {
        return strings(run, Vec::new());
    }
    if text.is_empty() {
        return Ok(types::STRINGS.list(a[0].is_true().then_some("")));
    }
    let (mut parts, mut last) = (Vec::new(), 0..0);
    for found in pattern.find_all(&text).filter(|found| found.end > 0).take(most - 1) {
        parts.push(&text[last.end..found.start]);
        last = found;
    }
    parts.extend((last.start < text.len()).then(|| &text[last.end..]));
    strings(run, parts)
}
