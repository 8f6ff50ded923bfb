//! Sizes, types, conversions and optional values.

use crate::cel::outcome::{Budget, Outcome, Stop};
use crate::cel::value::Value;
use crate::go::float;

pub(super) const SIGNATURES: &str = "size:1 .size:1 type:1 dyn:1 int:1 uint:1 double:1 bool:1 bytes:1 string:1 \
    optional.of:1 optional.ofNonZeroValue:1 optional.none:0 .hasValue:1 .value:1";

const UNREADABLE: Stop = Stop::error("a value cannot be converted to the type asked for");

pub(super) fn call(name: &str, args: &[Value], _: &mut Budget) -> Outcome {
    use Value::{Bool, Bytes, Double, Int, Str, UInt};
    Ok(match (name, args) {
        ("size", [value]) => size(value)?.into(),
        ("type", [value]) => Value::Type(value.type_name()),
        ("dyn", [value])
        | ("int", [value @ Int(_)])
        | ("uint", [value @ UInt(_)])
        | ("double", [value @ Double(_)])
        | ("bool", [value @ Bool(_)])
        | ("bytes", [value @ Bytes(_)])
        | ("string", [value @ Str(_)]) => value.clone(),

        ("int", [UInt(number)]) => Int((*number).try_into().map_err(|_| Stop::OVERFLOW)?),
        ("int", [Double(number)]) if number.abs() < i64::MAX as f64 => Int(*number as i64),
        ("int", [Str(text)]) => Int(text.parse().map_err(|_| UNREADABLE)?),
        ("int", [Value::Timestamp(time)]) => Int(time.as_nanosecond().div_euclid(1_000_000_000) as i64),
        ("int", [Value::Duration(nanos)]) => Int(*nanos),
        ("uint", [Int(number)]) => UInt((*number).try_into().map_err(|_| Stop::OVERFLOW)?),
        ("uint", [Double(number)]) if (0.0..u64::MAX as f64).contains(number) => UInt(*number as u64),
        ("uint", [Str(text)]) => UInt(text.parse().ok().filter(|_| !text.starts_with('+')).ok_or(UNREADABLE)?),
        ("int" | "uint", [Double(_)]) => return Err(Stop::OVERFLOW),
        ("double", [Int(number)]) => Double(*number as f64),
        ("double", [UInt(number)]) => Double(*number as f64),
        ("double", [Str(text)]) => Double(double(text)?),
        ("bool", [Str(text)]) => match text.as_str() {
            "1" | "t" | "T" | "true" | "True" | "TRUE" => Bool(true),
            "0" | "f" | "F" | "false" | "False" | "FALSE" => Bool(false),
            _ => return Err(UNREADABLE),
        },
        ("bytes", [Str(text)]) => Bytes(text.as_bytes().into()),
        ("string", [value]) => text(value)?.into(),

        ("optional.none", []) => Value::NONE,
        ("optional.ofNonZeroValue", [value]) if is_zero(value)? => Value::NONE,
        ("optional.of" | "optional.ofNonZeroValue", [value]) => Value::some(value.clone()),
        ("hasValue", [Value::Optional(inner)]) => inner.is_some().into(),
        ("value", [Value::Optional(inner)]) => inner.as_deref().ok_or(Stop::error("an optional has no value"))?.clone(),
        _ => return Err(Stop::MISMATCH),
    })
}

fn double(text: &str) -> Outcome<f64> {
    let has_digits = text.contains(|next: char| next.is_ascii_digit());
    // Go also reads hexadecimal fractions, and underscores between digits.
    if (text.contains(['x', 'X']) && text.contains(['p', 'P'])) || (has_digits && text.contains('_')) {
        return Err(Stop::Unknown);
    }
    match text.parse::<f64>() {
        Ok(number) if number.is_infinite() && has_digits => Err(UNREADABLE),
        Ok(number) if number.is_nan() && text.starts_with(['+', '-']) => Err(UNREADABLE),
        read => read.map_err(|_| UNREADABLE),
    }
}

fn size(value: &Value) -> Outcome<usize> {
    match value {
        Value::Str(text) => Ok(text.chars().count()),
        Value::Bytes(bytes) => Ok(bytes.len()),
        Value::List(list) if !list.is_partial => Ok(list.items.len()),
        Value::Map(map) if map.has_all_keys() => Ok(map.entries().len()),
        Value::List(_) | Value::Map(_) => Err(Stop::Unknown),
        _ => Err(Stop::MISMATCH),
    }
}

fn is_zero(value: &Value) -> Outcome<bool> {
    Ok(match value {
        Value::Str(_) | Value::Bytes(_) => size(value)? == 0,
        // The server answers differently for the empty collections of a custom resource and for literals.
        Value::List(_) | Value::Map(_) if size(value)? == 0 => return Err(Stop::Unknown),
        Value::Null | Value::Bool(false) | Value::Int(0) | Value::UInt(0) | Value::Duration(0) => true,
        Value::Double(number) => *number == 0.0,
        _ => false,
    })
}

/// What `string(value)` gives.
pub(super) fn text(value: &Value) -> Outcome<String> {
    Ok(match value {
        Value::Str(text) => text.to_string(),
        Value::Bool(flag) => flag.to_string(),
        Value::Int(number) => number.to_string(),
        Value::UInt(number) => number.to_string(),
        Value::Double(number) => float::general(*number),
        Value::Bytes(bytes) => str::from_utf8(bytes).map_err(|_| UNREADABLE)?.to_owned(),
        Value::Duration(nanos) => format!("{}s", (nanos / 1_000_000_000) as f64 + (nanos % 1_000_000_000) as f64 / 1e9),
        Value::Ip(address) => address.to_string(),
        Value::Cidr(cidr) => format!("{}/{}", cidr.address, cidr.prefix),
        // The server keeps the offset that a time was written with, and we do not.
        Value::Timestamp(_) => return Err(Stop::Unknown),
        _ => return Err(Stop::MISMATCH),
    })
}
