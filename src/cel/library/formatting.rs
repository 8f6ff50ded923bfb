//! `format` and `strings.quote`.
//!
//! The server's way to print some values depends on its release. Such a result is unknown, which costs at most the
//! wording of a message.

use super::conversions;
use crate::cel::operators::known;
use crate::cel::outcome::{Budget, Outcome, Stop};
use crate::cel::value::Value;

pub(super) const SIGNATURES: &str = ".format:2 strings.quote:1";

const MOST_DIGITS: usize = 100;

pub(super) fn call(name: &str, args: &[Value], budget: &mut Budget) -> Outcome {
    match (name, args) {
        ("format", [Value::Str(template), Value::List(values)]) => format(template, &values.items, budget),
        ("strings.quote", [Value::Str(text)]) => Ok(quoted(text).into()),
        _ => Err(Stop::MISMATCH),
    }
}

fn format(mut template: &str, values: &[Value], budget: &mut Budget) -> Outcome {
    let (mut out, mut values) = (String::new(), values.iter());
    while let Some((before, mut clause)) = template.split_once('%') {
        out.push_str(before);
        let mut precision = 6;
        if let Some(digits) = clause.strip_prefix('.') {
            clause = digits.trim_start_matches(|next: char| next.is_ascii_digit());
            let stated = digits[..digits.len() - clause.len()].parse().ok();
            precision = stated.filter(|digits| *digits <= MOST_DIGITS).ok_or(Stop::Unknown)?;
        }
        let verb = clause.chars().next().ok_or(Stop::error("a format ends in `%`"))?;
        template = &clause[verb.len_utf8()..];
        let text = match verb {
            '%' => "%".to_owned(),
            _ => {
                let value = values.next().ok_or(Stop::error("a format has too few values"))?;
                printed(verb, precision, value, budget)?
            }
        };
        budget.spend_bytes(text.len())?;
        out.push_str(&text);
    }
    Ok((out + template).into())
}

fn printed(verb: char, precision: usize, value: &Value, budget: &mut Budget) -> Outcome<String> {
    Ok(match (verb, value) {
        ('s', Value::Str(_) | Value::Bytes(_) | Value::Double(_) | Value::Duration(_)) => conversions::text(value)?,
        ('s', _) | ('d', Value::Int(_) | Value::UInt(_)) => literal(value, budget)?,
        ('f', Value::Double(number)) if number.abs() < 999.0 => format!("{number:.precision$}"),
        ('b', Value::Int(number @ 0..)) => format!("{number:b}"),
        ('o', Value::Int(number @ 0..)) => format!("{number:o}"),
        ('x', Value::Int(number @ 0..)) => format!("{number:x}"),
        ('X', Value::Int(number @ 0..)) => format!("{number:X}"),
        ('x', Value::Str(text)) => hex::encode(text.as_bytes()),
        ('X', Value::Str(text)) => hex::encode_upper(text.as_bytes()),
        _ => return Err(Stop::Unknown),
    })
}

/// A value as it stands in a list.
fn literal(value: &Value, budget: &mut Budget) -> Outcome<String> {
    budget.spend(1).and_then(|()| budget.spend_on(value))?;
    let text = match known(value)? {
        Value::Null => "null".to_owned(),
        Value::Bool(_) | Value::Int(_) | Value::UInt(_) => conversions::text(value)?,
        Value::Str(text) if !text.contains(char::is_control) => quoted(text),
        Value::List(list) if !list.is_partial => {
            let items: Vec<_> = list.items.iter().map(|item| literal(item, budget)).collect::<Outcome<_>>()?;
            format!("[{}]", items.join(", "))
        }
        _ => return Err(Stop::Unknown),
    };
    Ok(text)
}

fn quoted(text: &str) -> String {
    let mut out = String::from('"');
    for next in text.chars() {
        match "\x07\x08\x0c\n\r\t\x0b\\\"".find(next) {
            Some(position) => out.extend(['\\', char::from(b"abfnrtv\\\""[position])]),
            None => out.push(next),
        }
    }
    out + "\""
}
