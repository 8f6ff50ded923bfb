//! Cutting, joining and quoting text. Lengths count bytes.

use memchr::memmem;

use crate::gotemplate::Param::{Any, Int, Str};
use crate::gotemplate::value::{self, Map, Value, types};
use crate::gotemplate::{Budget, Function, Result, Run, fmt, function, runes};

pub(super) static FUNCTIONS: &[Function] = &[
    function("hello", &[], |_, _| Ok("Hello!".into())),
    function("toString", &[Any], |run, a| fmt::to_text(&a[0], &run.budget).map(Value::Str)),
    function("toStrings", &[Any], to_strings),
    function("trim", &[Str], |_, a| Ok(part(&a[0], runes::trim_space(a[0].str())))),
    function("trimAll trimall", &[Str, Str], trim_all),
    function("trimPrefix", &[Str, Str], |_, a| {
        Ok(part(&a[1], a[1].str().strip_prefix(&**a[0].str()).unwrap_or(a[1].str())))
    }),
    function("trimSuffix", &[Str, Str], |_, a| {
        Ok(part(&a[1], a[1].str().strip_suffix(&**a[0].str()).unwrap_or(a[1].str())))
    }),
    function("contains", &[Str, Str], |_, a| Ok(memmem::find(a[1].str(), a[0].str()).is_some().into())),
    function("hasPrefix", &[Str, Str], |_, a| Ok(a[1].str().starts_with(a[0].str()).into())),
    function("hasSuffix", &[Str, Str], |_, a| Ok(a[1].str().ends_with(a[0].str()).into())),
    function("trunc", &[Int, Str], truncate),
    function("substr", &[Int, Int, Str], substring),
    function("abbrev", &[Int, Str], |_, a| Ok(abbreviate(a[1].str(), 0, a[0].integer()).into())),
    function("abbrevboth", &[Int, Int, Str], |_, a| Ok(abbreviate(a[2].str(), a[0].integer(), a[1].integer()).into())),
    function("repeat", &[Int, Str], repeat),
    function("replace", &[Str, Str, Str], replace),
    function("indent", &[Int, Str], |run, a| indent(b"", a, &run.budget)),
    function("nindent", &[Int, Str], |run, a| indent(b"\n", a, &run.budget)),
    function("wrap", &[Int, Str], |run, a| wrap(a[1].str(), a[0].integer(), None, &run.budget)),
    function("wrapWith", &[Int, Str, Str], |run, a| wrap(a[2].str(), a[0].integer(), Some(a[1].str()), &run.budget)),
    function("quote", &[], quote).variadic(Any),
    function("squote", &[], single_quote).variadic(Any),
    function("cat", &[], |run, a| fmt::spaced(a.iter().filter(|value| !value.is_nil()), &run.budget).map(Value::from))
        .variadic(Any),
    function("plural", &[Str, Str, Int], |_, a| Ok(a[usize::from(a[2].integer() != 1)].clone())),
    function("join", &[Str, Any], join),
    function("splitList", &[Str, Str], |run, a| {
        Ok(types::STRINGS.list(split(a[1].str(), a[0].str(), -1, &run.budget)?))
    }),
    function("split", &[Str, Str], |run, a| Ok(numbered(split(a[1].str(), a[0].str(), -1, &run.budget)?))),
    function("splitn", &[Str, Int, Str], |run, a| {
        Ok(numbered(split(a[2].str(), a[0].str(), a[1].integer(), &run.budget)?))
    }),
];

/// `kept`, which is a part of `whole`, without a copy if it is all of it.
fn part(whole: &Value, kept: &[u8]) -> Value {
    if kept.len() == whole.str().len() { whole.clone() } else { kept.into() }
}

/// The items of a list that are not nil, as text. Anything else is a list of one.
pub(super) fn texts(value: &Value, budget: &Budget) -> Result<Vec<value::Str>> {
    let items = value.items().unwrap_or(std::slice::from_ref(value).into());
    let text = |item| fmt::to_text(item, budget).and_then(|text| budget.allocate(text.len()).map(|()| text));
    items.iter().filter(|item| !item.is_nil()).map(text).collect()
}

pub(super) fn to_strings(run: &mut Run, a: &[Value]) -> Result<Value> {
    if *a[0].of() == types::STRINGS { Ok(a[0].clone()) } else { Ok(types::STRINGS.list(texts(&a[0], &run.budget)?)) }
}

fn trim_all(run: &mut Run, a: &[Value]) -> Result<Value> {
    run.budget.scan(a[0].str().len().saturating_mul(a[1].str().len()) / 16)?;
    let is_listed = |rune| runes::each(a[0].str()).any(|listed| listed == rune);
    Ok(part(&a[1], runes::trim_end(runes::trim_start(a[1].str(), is_listed), is_listed)))
}

fn truncate(_: &mut Run, a: &[Value]) -> Result<Value> {
    let text = a[1].str();
    let kept = text.len().min(a[0].integer().unsigned_abs() as usize);
    Ok(part(&a[1], if a[0].integer() < 0 { &text[text.len() - kept..] } else { &text[..kept] }))
}

fn substring(_: &mut Run, a: &[Value]) -> Result<Value> {
    let (start, end, text) = (a[0].integer(), a[1].integer(), a[2].str());
    let range = if start < 0 { 0..end as usize } else { start as usize..text.len().min(end as usize) };
    text.get(range).map(Value::from).ok_or_else(|| format!("slice bounds out of range [{start}:{end}]").into())
}

fn abbreviate(text: &[u8], offset: i64, width: i64) -> Vec<u8> {
    if width < 4 || (offset > 0 && width < 7) || text.len() as i64 <= width {
        return text.to_vec();
    }
    let room = width as usize - 3;
    match (offset.max(0) as usize).min(text.len() - room) {
        ..=4 => [&text[..room], b"..."].concat(),
        offset => [b"...", &*abbreviate(&text[offset..], 0, room as i64)].concat(),
    }
}

fn count(value: &Value) -> Result<usize> {
    value.integer().try_into().map_err(|_| "strings: negative Repeat count".into())
}

fn repeat(run: &mut Run, a: &[Value]) -> Result<Value> {
    run.budget.afford(count(&a[0])?, a[1].str().len())?;
    Ok(a[1].str().repeat(count(&a[0])?).into())
}

fn replace(run: &mut Run, a: &[Value]) -> Result<Value> {
    let (old, new, text) = (a[0].str(), a[1].str(), a[2].str());
    if old.is_empty() {
        run.budget.afford(text.len() + 1, new.len())?;
        let pieces = runes::spelled(text).flat_map(|(_, spelling)| [spelling, new]);
        return Ok(new.iter().chain(pieces.flatten()).copied().collect::<Vec<_>>().into());
    }
    match memmem::find_iter(text, &**old).count() {
        0 => Ok(a[2].clone()),
        found => run.budget.afford(found, new.len()).map(|()| runes::replace(text, old, new).into()),
    }
}

fn indent(before: &[u8], a: &[Value], budget: &Budget) -> Result<Value> {
    let (width, text) = (count(&a[0])?, a[1].str());
    let lines = memchr::memchr_iter(b'\n', text).count() + 1;
    budget.afford(lines, width)?;
    let (mut out, mut start) = (Vec::with_capacity(before.len() + text.len() + lines * width), 0);
    out.extend_from_slice(before);
    for end in memchr::memchr_iter(b'\n', text).map(|at| at + 1).chain([text.len()]) {
        out.resize(out.len() + width, b' ');
        out.extend_from_slice(&text[start..end]);
        start = end;
    }
    Ok(out.into())
}

/// With a `separator` of its own, it also breaks words that are too long.
fn wrap(mut rest: &[u8], width: i64, separator: Option<&[u8]>, budget: &Budget) -> Result<Value> {
    let (width, mut out) = (width.max(1) as usize, Vec::new());
    while rest.len() > width {
        let (end, skipped) = match memchr::memrchr(b' ', &rest[..=width]) {
            _ if rest[0] == b' ' => {
                rest = &rest[1..];
                continue;
            }
            Some(space) => (space, 1),
            None if separator.is_some() => (width, 0),
            None if let Some(space) = memchr::memchr(b' ', rest) => (space, 1),
            None => break,
        };
        out.extend_from_slice(&rest[..end]);
        out.extend_from_slice(separator.filter(|separator| !separator.is_empty()).unwrap_or(b"\n"));
        budget.afford(out.len(), 1)?;
        rest = &rest[end + skipped..];
    }
    out.extend_from_slice(rest);
    Ok(out.into())
}

fn quote(run: &mut Run, a: &[Value]) -> Result<Value> {
    let mut out = Vec::new();
    for value in a.iter().filter(|value| !value.is_nil()) {
        fmt::quote(&mut out, &fmt::to_text(value, &run.budget)?);
        out.push(b' ');
    }
    out.pop();
    Ok(out.into())
}

fn single_quote(run: &mut Run, a: &[Value]) -> Result<Value> {
    let mut out = Vec::new();
    for value in a.iter().filter(|value| !value.is_nil()) {
        out.push(b'\'');
        fmt::write(&mut out, value, &run.budget)?;
        out.extend(b"' ");
    }
    out.pop();
    Ok(out.into())
}

fn join(run: &mut Run, a: &[Value]) -> Result<Value> {
    let texts = texts(&a[1], &run.budget)?;
    run.budget.afford(texts.len(), a[0].str().len())?;
    Ok(texts.join(&**a[0].str()).into())
}

/// At most `most` parts, unless that is negative. An empty separator stands between any two characters.
fn split<'a>(text: &'a [u8], separator: &[u8], most: i64, budget: &Budget) -> Result<Vec<&'a [u8]>> {
    if most == 0 || (text.is_empty() && separator.is_empty()) {
        return Ok(Vec::new());
    }
    let cuts: &mut dyn Iterator<Item = usize> = if separator.is_empty() {
        let ends =
            runes::spelled(text).scan(0, |end, (_, spelling)| Some(std::mem::replace(end, *end + spelling.len())));
        &mut ends.skip(1)
    } else {
        &mut memmem::find_iter(text, separator)
    };
    let (mut parts, mut start) = (Vec::new(), 0);
    for cut in cuts.take(most as usize - 1) {
        budget.allocate(size_of::<Value>() + cut - start)?;
        parts.push(&text[start..cut]);
        start = cut + separator.len();
    }
    budget.allocate(text.len() - start)?;
    parts.push(&text[start..]);
    Ok(parts)
}

fn numbered(parts: Vec<&[u8]>) -> Value {
    let entries = parts.into_iter().enumerate().map(|(index, part)| (format!("_{index}").into(), part.into()));
    Map::from_entries(&types::STRING_MAP, entries.collect()).into()
}
