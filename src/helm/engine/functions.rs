//! The functions that Helm adds to Sprig's, or replaces.

use std::sync::LazyLock;

use super::Dialect;
use super::formats::{Library, yaml_writer};
use super::formats::{toml, yaml_reader};
use crate::diagnostic::{Code, Diagnostic};
use crate::gotemplate::Param::{Any, Str};
use crate::gotemplate::fmt::NO_VALUE;
use crate::gotemplate::value::{self, Type, Value, types};
use crate::gotemplate::{
    EffectKind, Error, ErrorKind, Function, Functions, Result, Run, function, json, or_else, runes, sprig,
};

/// Of a parsed value, for each byte of its text.
const BYTES_PER_BYTE: usize = 4;

static COMMON: &[Function] = &[
    function("include", &[Str, Any], |run, a| run.execute(a[0].str(), &a[1]).map(Value::Str)),
    function("tpl", &[Str, Any], |run, a| Ok(without_nil(run.execute_text(a[0].str(), &a[1])?).into())),
    function("required", &[Str, Any], |_, a| match &a[1] {
        Value::Nil | Value::Str(_) if !a[1].is_true() => Err(Error::new(ErrorKind::Raised, a[0].str().lossy())),
        value => Ok(value.clone()),
    }),
    function("lookup", &[Str, Str, Str, Str], |run, a| {
        let (call, keys) = (run.effect(EffectKind::Lookup)?, [0, 1, 2, 3].map(|at| a[at].str().lossy()));
        Ok(run.host.lookup(call, &keys.each_ref().map(|key| &**key))?.into())
    }),
    function("getHostByName", &[Str], |_, _| Ok("".into())),
    function("toYaml", &[Any], |run, a| to_yaml(run, &a[0])),
    function("toYamlPretty", &[Any], |run, a| yaml_writer::write(&a[0], Library::V3, &run.budget).map(Value::from)),
    function("fromYaml", &[Str], |run, a| as_map(from_yaml(run, a[0].str(), &types::MAP))),
    function("fromYamlArray", &[Str], |run, a| as_list(from_yaml(run, a[0].str(), &types::SLICE))),
    function("fromJson", &[Str], |run, a| {
        as_map(json::decode(a[0].str(), &run.budget).and_then(|read| expect(read, &types::NIL_MAP, "")))
    }),
    function("fromJsonArray", &[Str], |run, a| {
        as_list(json::decode(a[0].str(), &run.budget).and_then(|read| expect(read, &types::NIL_SLICE, "")))
    }),
    function("fromToml", &[Str], |run, a| as_map(charge(run, a[0].str()).and_then(|()| toml::read(a[0].str())))),
];

/// As Argo CD has them: Helm's, but a failure is an error.
pub(crate) static STRICT_YAML: &[Function] = &[
    function("toYaml", &[Any], |run, a| yaml_writer::write(&a[0], Library::V2, &run.budget).map(Value::from)),
    function("fromYaml", &[Str], |run, a| from_yaml(run, a[0].str(), &types::MAP)),
    function("fromYamlArray", &[Str], |run, a| from_yaml(run, a[0].str(), &types::SLICE)),
];

static ONLY_3: &[Function] = &[function("toToml", &[Any], |run, a| to_toml(run, &a[0], Dialect::Helm3))];

static ONLY_4: &[Function] = &[
    function("toToml", &[Any], |run, a| to_toml(run, &a[0], Dialect::Helm4)),
    function("mustToYaml", &[Any], |run, a| yaml_writer::write(&a[0], Library::V2, &run.budget).map(Value::from)),
    function("mustToToml", &[Any], |run, a| toml::write(&a[0], Dialect::Helm4, &run.budget).map(Value::from)),
];

pub(crate) fn functions(dialect: Dialect) -> &'static Functions {
    static HELM_3: LazyLock<Functions> =
        LazyLock::new(|| Functions::new(sprig::FAMILIES.iter().copied().chain([COMMON, ONLY_3])));
    static HELM_4: LazyLock<Functions> =
        LazyLock::new(|| Functions::new(sprig::FAMILIES.iter().copied().chain([COMMON, ONLY_4])));
    match dialect {
        Dialect::Helm3 => &HELM_3,
        Dialect::Helm4 => &HELM_4,
    }
}

/// Helm removes what Go prints for nil, wherever it came from.
pub(super) fn without_nil(text: value::Str) -> value::Str {
    match memchr::memmem::find(&text, NO_VALUE.as_bytes()) {
        Some(_) => runes::replace(&text, NO_VALUE.as_bytes(), b"").into(),
        None => text,
    }
}

/// Empty if the value cannot be written.
pub(super) fn to_yaml(run: &Run, value: &Value) -> Result<Value> {
    Ok(or_else(yaml_writer::write(value, Library::V2, &run.budget), |_| String::new())?.into())
}

/// A failure's message is its result.
fn to_toml(run: &Run, value: &Value, dialect: Dialect) -> Result<Value> {
    if value.is_nil() {
        return Err("nil cannot be written as TOML".into());
    }
    Ok(or_else(toml::write(value, dialect, &run.budget), String::into_bytes)?.into())
}

fn charge(run: &Run, text: &[u8]) -> Result<()> {
    run.budget.step(text.len() / 16)?;
    run.budget.allocate(text.len() * BYTES_PER_BYTE)
}

fn from_yaml(run: &Run, text: &[u8], wanted: &'static Type) -> Result<Value> {
    charge(run, text)?;
    let describe = |problem: Diagnostic| {
        let (line, cause) = (problem.0.origin.line, &problem.0.message);
        if problem.is(Code::YamlLimit) {
            let hint =
                "flatten that text, or use fewer aliases; if it is meant, raise `--max-nesting` or `--max-expansion`";
            return Error::new(
                ErrorKind::ReaderLimit { hint },
                format!("in line {line} of the YAML that is read here, {cause}"),
            );
        }
        format!("error converting YAML to JSON: yaml: line {line}: {cause}").into()
    };
    let value = yaml_reader::first_document("fromYaml", text)
        .and_then(|node| yaml_reader::to_value(&node))
        .map_err(describe)?;
    // Aliases make a value larger than its text, and a copy counts all of it.
    let value = if text.contains(&b'*') && text.contains(&b'&') { value.deep_copy(&run.budget, 0)? } else { value };
    expect(value, wanted, "error unmarshaling JSON: while decoding JSON: ")
}

/// Null reads as an empty `wanted`, which for JSON is nil and for YAML is not.
fn expect(value: Value, wanted: &'static Type, context: &str) -> Result<Value> {
    match value {
        Value::Nil if *wanted == types::MAP => Ok(value::Map::of_type(wanted).into()),
        Value::Nil => Ok(value::List::new(wanted, Vec::new()).into()),
        value if value.of() == wanted => Ok(value),
        value => Err(format!("{context}{}", json::type_mismatch(&value, wanted.name)).into()),
    }
}

fn as_map(read: Result<Value>) -> Result<Value> {
    or_else(read, |message| value::Map::from_fields([("Error", message.into())]).into())
}

fn as_list(read: Result<Value>) -> Result<Value> {
    or_else(read, |message| types::SLICE.list([message]))
}
