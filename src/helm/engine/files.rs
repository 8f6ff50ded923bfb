//! `.Files`: a chart's other files, and their methods.

use std::fmt::Write;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::functions::to_yaml;
use crate::go::path;
use crate::go::regexp::Pattern;
use crate::gotemplate::value::{Element, Kind, Map, Str, Type, Value, types};
use crate::gotemplate::{Param, Result, Run, function};

const NAME: &[Param] = &[Param::Str];

static FILES: Type = Type::new("engine.files", Kind::Map).holding(Element::Bytes).with_methods(&[
    function("Get", NAME, |_, a| Ok(content(a).unwrap_or(Str::EMPTY).into())),
    function("GetBytes", NAME, |_, a| Ok(Value::Bytes(content(a).unwrap_or(Str::EMPTY)))),
    function("Lines", NAME, lines),
    function("Glob", NAME, glob),
    function("AsConfig", &[], |run, a| by_base_name(run, &a[0], Str::clone)),
    function("AsSecrets", &[], |run, a| by_base_name(run, &a[0], |content| BASE64_STANDARD.encode(&**content).into())),
]);

pub(super) fn value(files: &[(String, Str)]) -> Value {
    Map::from_entries(
        &FILES,
        files.iter().map(|(name, content)| (name.as_str().into(), Value::Bytes(content.clone()))).collect(),
    )
    .into()
}

fn content(a: &[Value]) -> Option<Str> {
    if let Some(Value::Bytes(content)) = a[0].map().get(a[1].str()) { Some(content) } else { None }
}

fn lines(run: &mut Run, a: &[Value]) -> Result<Value> {
    match content(a) {
        None => Ok(types::STRINGS.list(None::<Str>)),
        Some(text) if text.is_empty() => Err("the file is empty".into()),
        Some(text) => {
            run.budget.allocate(text.len())?;
            Ok(types::STRINGS.list(text.strip_suffix(b"\n").unwrap_or(&text).split(|byte| *byte == b'\n')))
        }
    }
}

fn by_base_name(run: &Run, files: &Value, encode: fn(&Str) -> Str) -> Result<Value> {
    let entries = files.map().snapshot().into_iter().filter_map(|(name, content)| match content {
        Value::Bytes(content) => Some((path::base(&name.lossy()).into(), encode(&content).into())),
        _ => None,
    });
    to_yaml(run, &Map::from_entries(&types::STRING_MAP, entries.collect()).into())
}

/// A malformed pattern matches every file.
fn glob(run: &mut Run, a: &[Value]) -> Result<Value> {
    let (files, glob) = (a[0].map(), a[1].str().lossy());
    run.budget.step(files.len() + glob.len())?;
    let is_literal = |text: &str| !text.contains(['*', '?', '[', '{', '\\']);
    let matches: Box<dyn Fn(&str) -> bool> = match glob.split_once("**") {
        // In this form the two ends may overlap, so `a/**/b` matches `a/b`.
        Some((start, end)) if is_literal(start) && is_literal(end) => {
            Box::new(move |name| name.starts_with(start) && name.ends_with(end))
        }
        _ if is_literal(&glob) => Box::new(|name| name == glob),
        _ => {
            let pattern = to_regular_expression(&glob).and_then(|source| Pattern::new(&source).ok());
            Box::new(move |name| pattern.as_ref().is_none_or(|pattern| pattern.is_match(name)))
        }
    };
    let kept = files.entries().iter().filter(|(name, _)| matches(&name.lossy())).cloned().collect();
    Ok(Map::from_sorted(&FILES, kept).into())
}

fn to_regular_expression(glob: &str) -> Option<String> {
    let (mut out, mut rest, mut braces) = ("(?s)^".to_owned(), glob.chars().peekable(), 0);
    let literal = |out: &mut String, rune: char| _ = write!(out, "\\x{{{:X}}}", u32::from(rune));
    while let Some(next) = rest.next() {
        match next {
            '*' => out += if rest.next_if_eq(&'*').is_some() { ".*" } else { "[^/]*" },
            '?' => out += "[^/]",
            '{' => (out, braces) = (out + "(?:", braces + 1),
            ',' if braces > 0 => out.push('|'),
            '}' if braces > 0 => (out, braces) = (out + ")", braces - 1),
            '[' => {
                out += if rest.next_if_eq(&'!').is_some() { "[^" } else { "[" };
                literal(&mut out, rest.next().filter(|first| *first != ']')?);
                // A class is one range, or a list.
                if rest.next_if_eq(&'-').is_some() {
                    out.push('-');
                    literal(&mut out, rest.next()?);
                    rest.next_if_eq(&']')?;
                } else {
                    while let Some(member) = Some(rest.next()?).filter(|member| *member != ']') {
                        literal(&mut out, member);
                    }
                }
                out.push(']');
            }
            '\\' => rest.next().into_iter().for_each(|escaped| literal(&mut out, escaped)),
            _ => literal(&mut out, next),
        }
    }
    Some(out + &")".repeat(braces) + "$")
}
