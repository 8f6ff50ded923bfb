//! Semantic versions.

use std::sync::Arc;

use crate::cel::outcome::{Budget, Outcome, Stop};
use crate::cel::value::Value;
use crate::go::semver::Version;

pub(super) const SIGNATURES: &str =
    "semver:12 isSemver:12 .major:1 .minor:1 .patch:1 .isLessThan:2 .isGreaterThan:2 .compareTo:2";

pub(super) fn call(name: &str, args: &[Value], _: &mut Budget) -> Outcome {
    use Value::Semver;
    Ok(match (name, args) {
        ("semver" | "isSemver", [Value::Str(text), rest @ ..]) if matches!(rest, [] | [Value::Bool(_)]) => {
            let version =
                if matches!(rest, [Value::Bool(true)]) { parse_lenient(text) } else { Version::parse_strict(text) };
            match name {
                "isSemver" => version.is_some().into(),
                _ => Semver(Arc::new(version.ok_or(Stop::error("a string is not a semantic version"))?)),
            }
        }
        ("major", [Semver(own)]) => Value::Int(own.numbers[0] as i64),
        ("minor", [Semver(own)]) => Value::Int(own.numbers[1] as i64),
        ("patch", [Semver(own)]) => Value::Int(own.numbers[2] as i64),
        ("isLessThan", [Semver(own), Semver(other)]) => own.compare(other).is_lt().into(),
        ("isGreaterThan", [Semver(own), Semver(other)]) => own.compare(other).is_gt().into(),
        ("compareTo", [Semver(own), Semver(other)]) => Value::Int(own.compare(other) as i64),
        _ => return Err(Stop::MISMATCH),
    })
}

/// The version may have a `v` and leading zeros, and may lack numbers if nothing follows them.
fn parse_lenient(text: &str) -> Option<Version> {
    if text.contains(['-', '+']) { Version::parse_complete(text) } else { Version::parse(text) }
}
