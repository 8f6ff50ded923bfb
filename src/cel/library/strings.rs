//! Functions of text: searching, cutting, regular expressions and named formats.

use crate::cel::outcome::{Budget, Outcome, Stop};
use crate::cel::value::Value;
use crate::go::regexp::Pattern;
use crate::resource::forms::Form;

pub(super) const SIGNATURES: &str = ".contains:2 .startsWith:2 .endsWith:2 .matches:2 matches:2 .find:2 .findAll:23 \
    .charAt:2 .indexOf:23 .lastIndexOf:23 .lowerAscii:1 .upperAscii:1 .replace:34 .split:23 .substring:23 .trim:1 \
    .join:12 .validate:2 format.named:1 format.dns1123Label:0 format.dns1123Subdomain:0 format.dns1035Label:0 \
    format.qualifiedName:0 format.dns1123LabelPrefix:0 format.dns1123SubdomainPrefix:0 format.dns1035LabelPrefix:0 \
    format.labelValue:0 format.uri:0 format.uuid:0 format.byte:0 format.date:0 format.datetime:0";

const OUT_OF_RANGE: Stop = Stop::error("an index is outside its string");
/// The steps for a pattern that is not compiled with its expression.
const PATTERN_COST: usize = 2_000;

pub(super) fn call(name: &str, args: &[Value], budget: &mut Budget) -> Outcome {
    use Value::{Int, Str};
    // A negative limit is none.
    let limit = |rest: &[Value]| match rest {
        [] => Ok(usize::MAX),
        [Int(limit)] => Ok(usize::try_from(*limit).unwrap_or(usize::MAX)),
        _ => Err(Stop::MISMATCH),
    };
    Ok(match (name, args) {
        ("contains", [Str(text), Str(part)]) => text.contains(part.as_str()).into(),
        ("startsWith", [Str(text), Str(part)]) => text.starts_with(part.as_str()).into(),
        ("endsWith", [Str(text), Str(part)]) => text.ends_with(part.as_str()).into(),
        ("lowerAscii", [Str(text)]) => text.to_ascii_lowercase().into(),
        ("upperAscii", [Str(text)]) => text.to_ascii_uppercase().into(),
        ("trim", [Str(text)]) => text.trim().into(),
        ("charAt", [Str(text), Int(index)]) => text[offset(text, *index)?..].chars().take(1).collect::<String>().into(),
        ("substring", [Str(text), Int(start)]) => text[offset(text, *start)?..].into(),
        ("substring", [Str(text), Int(start), Int(end)]) => {
            text.get(offset(text, *start)?..offset(text, *end)?).ok_or(OUT_OF_RANGE)?.into()
        }
        ("indexOf", [Str(text), Str(part)]) => index(text, text.find(part.as_str())),
        ("lastIndexOf", [Str(text), Str(part)]) => index(text, text.rfind(part.as_str())),
        ("indexOf" | "lastIndexOf", [Str(text), Str(part), Int(from)]) => search(name == "indexOf", text, part, *from)?,
        ("replace", [Str(text), Str(old), Str(new), rest @ ..]) => {
            let count = text.matches(old.as_str()).take(limit(rest)?).count();
            budget.spend_bytes(count.saturating_mul(new.len()))?;
            text.replacen(old.as_str(), new, count).into()
        }
        ("split", [Str(text), Str(separator), rest @ ..]) => split(text, separator, limit(rest)?),
        ("join", [Value::List(list)]) => join(&list.items, "", budget)?,
        ("join", [Value::List(list), Str(separator)]) => join(&list.items, separator, budget)?,

        ("matches", [Str(text), Str(source)]) => pattern(source, budget)?.is_match(text).into(),
        ("find", [Str(text), Str(source)]) => {
            pattern(source, budget)?.find_all(text).next().map_or("", |found| &text[found]).into()
        }
        ("findAll", [Str(text), Str(source), rest @ ..]) => {
            Value::list(pattern(source, budget)?.find_all(text).take(limit(rest)?).map(|found| &text[found]))
        }

        ("format.named", [Str(name)]) => form(name).into(),
        (_, []) => name.strip_prefix("format.").and_then(form).ok_or(Stop::MISMATCH)?,
        ("validate", [Value::Format(form), Str(text)]) => (!form.admits(text)).then(violations).into(),
        _ => return Err(Stop::MISMATCH),
    })
}

/// There is at least one, but its words are the server's.
fn violations() -> Value {
    Value::list([Value::Unknown]).partial()
}

fn form(name: &str) -> Option<Value> {
    Some(Value::Format(match name {
        "dns1123Label" => Form::DnsLabel,
        "dns1123Subdomain" => Form::Subdomain,
        "dns1035Label" => Form::Hostname,
        "dns1123LabelPrefix" => Form::DnsLabelPrefix,
        "dns1123SubdomainPrefix" => Form::SubdomainPrefix,
        "dns1035LabelPrefix" => Form::HostnamePrefix,
        "qualifiedName" => Form::QualifiedName,
        "labelValue" => Form::LabelValue,
        "uri" => Form::Uri,
        "uuid" => Form::Uuid,
        "byte" => Form::Base64,
        "date" => Form::Date,
        "datetime" => Form::DateTime,
        _ => return None,
    }))
}

/// Go may read a pattern that we cannot.
fn pattern(source: &str, budget: &mut Budget) -> Outcome<Pattern> {
    budget.spend(PATTERN_COST)?;
    Pattern::new(source).map_err(|_| Stop::Unknown)
}

/// Where the character with this index starts. The end of the text has an index too.
fn offset(text: &str, index: i64) -> Outcome<usize> {
    let mut offsets = text.char_indices().map(|(offset, _)| offset).chain([text.len()]);
    usize::try_from(index).ok().and_then(|index| offsets.nth(index)).ok_or(OUT_OF_RANGE)
}

fn index(text: &str, offset: Option<usize>) -> Value {
    offset.map_or(Value::Int(-1), |offset| text[..offset].chars().count().into())
}

fn search(is_forward: bool, text: &str, part: &str, from: i64) -> Outcome {
    // Releases of the server differ on an index outside the text.
    let start = offset(text, from).ok().filter(|start| *start < text.len()).ok_or(Stop::Unknown)?;
    let found = match is_forward {
        true => text[start..].find(part).map(|found| start + found),
        false => text[..text.floor_char_boundary(start + part.len())].rfind(part),
    };
    Ok(index(text, found))
}

fn split(text: &str, separator: &str, limit: usize) -> Value {
    if !separator.is_empty() {
        return Value::list(text.splitn(limit, separator));
    }
    let starts: Vec<_> = text.char_indices().map(|(offset, _)| offset).take(limit).chain([text.len()]).collect();
    Value::list(starts.windows(2).map(|part| &text[part[0]..part[1]]))
}

fn join(items: &[Value], separator: &str, budget: &mut Budget) -> Outcome {
    let parts: Vec<_> = items.iter().map(Value::as_str).collect::<Option<_>>().ok_or(Stop::MISMATCH)?;
    budget.spend_bytes(parts.iter().map(|part| part.len() + separator.len()).sum())?;
    Ok(parts.join(separator).into())
}
