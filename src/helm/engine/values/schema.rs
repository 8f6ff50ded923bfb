//! Checks each chart's values against its values.schema.json. A `$ref` reaches only the chart's own files.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::{PatternOptions, PatternSyntax, Retrieve, Uri, Validator};
use serde_json::Value as Json;

use super::{Instance, table_at};
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::go::percent::{self, Part};
use crate::go::regexp;
use crate::gotemplate::value::{Map, Str, Value};
use crate::resource::pointer_steps;
use crate::yaml;

const ROOT: &str = "file:///";

pub(in crate::helm::engine) struct Schema {
    file: String,
    text: Str,
    compiled: OnceLock<Result<Compiled, Diagnostic>>,
}

/// What the schema of one chart refuses.
pub(crate) struct Refusal {
    pub schema_file: String,
    pub schema: Str,
    /// The keys that lead from the release's values to this chart's.
    pub prefix: Vec<String>,
    /// This chart's, with its defaults.
    pub values: Json,
    pub faults: Vec<Fault>,
}

pub(crate) struct Fault {
    /// The keys and indexes that lead to it from the chart's values.
    pub path: Vec<String>,
    /// Whether it would hold whatever text the strings there had.
    pub is_of_shape: bool,
    pub problem: Diagnostic,
}

struct Compiled {
    validator: Validator,
    /// The references to the network. The chart's own copy stands in for each, or else it accepts anything.
    outside: Vec<String>,
}

struct ChartFiles {
    files: Vec<(String, Str)>,
    /// Where the schema's `$id` says that the chart's directory is published.
    published_at: String,
    fragments: BTreeSet<String>,
    outside: Arc<Mutex<Vec<String>>>,
}

impl Retrieve for ChartFiles {
    fn retrieve(&self, uri: &Uri<String>) -> Result<Json, Box<dyn std::error::Error + Send + Sync>> {
        let own = |directory: &str| {
            let name = percent::decode(uri.as_str().strip_prefix(directory)?, Part::Path).ok()?;
            let (_, text) = self.files.iter().find(|(known, _)| *known == name)?;
            Some(parse(text).map(|schema| referring_to(&self.fragments, schema)))
        };
        match uri.scheme().as_str() {
            "file" => Ok(own(ROOT).ok_or("the chart has no such file")??),
            // Helm too takes a URN for a schema that accepts anything.
            "urn" => Ok(Json::Bool(true)),
            _ => {
                self.outside.lock().unwrap_or_else(PoisonError::into_inner).push(uri.to_string());
                Ok(own(&self.published_at).transpose()?.unwrap_or(Json::Bool(true)))
            }
        }
    }
}

fn parse(text: &[u8]) -> serde_json::Result<Json> {
    let mut schema = serde_json::from_slice(text)?;
    adapt(&mut schema, regexp::translate);
    Ok(schema)
}

/// Adds the `#/b` of each `$ref: a.json#/b` in `schema`. That of a whole file is empty.
fn collect_fragments(schema: &Json, fragments: &mut BTreeSet<String>) {
    match schema {
        Json::Array(items) => items.iter().for_each(|inner| collect_fragments(inner, fragments)),
        Json::Object(keywords) => {
            if let Some(target) = schema["$ref"].as_str().filter(|target| !target.starts_with('#')) {
                fragments.insert(target.find('#').map_or("", |start| &target[start..]).to_owned());
            }
            keywords.values().for_each(|inner| collect_fragments(inner, fragments));
        }
        _ => {}
    }
}

/// The validator looks for further files in only one of the fragments that other files name, chosen by chance, but in
/// all that the file itself names. So the file gets a definition that names them all, and that nothing uses.
fn referring_to(fragments: &BTreeSet<String>, mut schema: Json) -> Json {
    let pointers = fragments.iter().filter(|fragment| fragment.starts_with("#/"));
    let references: Vec<_> = pointers.map(|pointer| serde_json::json!({"$ref": pointer})).collect();
    if !references.is_empty()
        && let Json::Object(keywords) = &mut schema
        && let Json::Object(definitions) = keywords.entry("definitions").or_insert(serde_json::json!({}))
    {
        definitions.insert("parbake.dev/fragments".to_owned(), serde_json::json!({"allOf": references}));
    }
    schema
}

/// Rewrites what helm reads in a way of its own: patterns are Go's, and `$schema` may have either scheme, or no draft.
fn adapt(schema: &mut Json, rewrite: fn(&str) -> String) {
    match schema {
        Json::Array(items) => items.iter_mut().for_each(|inner| adapt(inner, rewrite)),
        Json::Object(keywords) => keywords.retain(|keyword, value| {
            match (keyword.as_str(), value) {
                ("$schema", Json::String(draft)) => match draft.trim_end_matches('#').split_once("://json-schema.org/")
                {
                    Some((_, "schema")) => return false,
                    Some((_, old)) if old.starts_with("draft-") => *draft = format!("http://json-schema.org/{old}#"),
                    Some((_, new)) => *draft = format!("https://json-schema.org/{new}"),
                    None => {}
                },
                ("pattern", Json::String(pattern)) => *pattern = rewrite(pattern),
                ("patternProperties", Json::Object(named)) => {
                    named.values_mut().for_each(|inner| adapt(inner, rewrite));
                    *named = std::mem::take(named)
                        .into_iter()
                        .map(|(pattern, schema)| (rewrite(&pattern), schema))
                        .collect();
                }
                ("properties" | "definitions" | "$defs", Json::Object(named)) => {
                    named.values_mut().for_each(|inner| adapt(inner, rewrite))
                }
                ("const" | "enum" | "default" | "examples", _) => {}
                (_, value) => adapt(value, rewrite),
            }
            true
        }),
        _ => {}
    }
}

impl Schema {
    pub fn new(file: String, text: Str) -> Self {
        Self { file, text, compiled: OnceLock::new() }
    }

    fn compile(&self, files: &[(String, Str)]) -> Result<Compiled, Diagnostic> {
        let invalid = |line: usize, cause: String| {
            Diagnostic::error(
                Code::InvalidSchema,
                Origin::new(self.file.as_str().into(), line as u32, 0),
                format!("the chart's schema is not valid: {cause}"),
            )
            .with_hint("correct it; a `$ref` may name another file of the chart")
        };
        if yaml::is_utf16(&self.text) {
            return Err(
                invalid(1, "it is UTF-16, which helm does not read".to_owned()).with_hint("save the file as UTF-8")
            );
        }
        let schema = parse(&self.text).map_err(|error| invalid(error.line(), error.to_string()))?;
        let mut fragments = BTreeSet::new();
        collect_fragments(&schema, &mut fragments);
        if !fragments.is_empty() {
            let others = files.iter().filter_map(|(_, text)| serde_json::from_slice(text).ok());
            others.for_each(|other| collect_fragments(&other, &mut fragments));
        }
        let schema = referring_to(&fragments, schema);
        let published_at =
            schema["$id"].as_str().and_then(|id| Some(&id[..=id.rfind('/')?])).unwrap_or(ROOT).to_owned();
        let (own_name, outside) = ("values.schema.json".to_owned(), Arc::default());
        let files = [files, &[(own_name.clone(), self.text.clone())]].concat();
        let options = jsonschema::options()
            .with_base_uri(ROOT)
            .with_retriever(ChartFiles { files, published_at, fragments, outside: Arc::clone(&outside) })
            .with_pattern_options(PatternOptions::regex().syntax(PatternSyntax::Engine));
        // Up to draft 7, the check of a schema wants ECMA's patterns. One that is reached by `$ref` is not checked.
        let validator = options
            .build(&schema)
            .or_else(|error| {
                let mut without_patterns = schema.clone();
                adapt(&mut without_patterns, |_| String::new());
                options.build(&without_patterns).map_err(|_| error)?;
                options.build(&serde_json::json!({"$ref": own_name}))
            })
            .map_err(|error| invalid(0, format!("at `{}`: {error}", error.instance_path())))?;
        let mut outside = std::mem::take(&mut *outside.lock().unwrap_or_else(PoisonError::into_inner));
        outside.sort();
        outside.dedup();
        Ok(Compiled { validator, outside })
    }
}

fn to_json(value: &Value) -> Json {
    match value {
        Value::Bool(truth) => (*truth).into(),
        Value::Int(number, _) => (*number).into(),
        Value::Float(number) if *number as i64 as f64 == *number => (*number as i64).into(),
        Value::Float(number) => (*number).into(),
        Value::Str(text) => text.lossy().into(),
        Value::List(items) => items.iter().map(to_json).collect(),
        Value::Map(map) => map.entries().iter().map(|(key, value)| (key.lossy(), to_json(value))).collect(),
        _ => Json::Null,
    }
}

/// A message names the key but not its value, which may be secret.
pub(in crate::helm::engine) fn check(
    instance: &Instance,
    values: &Map,
    unchecked: &mut Vec<Diagnostic>,
) -> Result<Vec<Refusal>, Diagnostic> {
    let (mut refusals, mut pending) = (Vec::new(), vec![(instance, values.clone(), Vec::new())]);
    while let Some((instance, values, prefix)) = pending.pop() {
        let below = instance.subcharts.iter().rev();
        pending.extend(below.filter_map(|subchart| {
            Some((subchart, table_at(&values, subchart.name)?, [&prefix[..], &[subchart.name.to_owned()]].concat()))
        }));
        let Some(schema) = &instance.chart.schema else { continue };
        let compiled =
            schema.compiled.get_or_init(|| schema.compile(&instance.chart.files)).as_ref().map_err(Clone::clone)?;
        let (origin, json) = (Origin::of_file(&schema.file), to_json(&values.into()));
        unchecked.extend(compiled.outside.iter().map(|uri| {
            let message = format!("the schema refers to `{uri}`, which is not fetched");
            Diagnostic::warning(Code::SchemaReference, origin, message)
                .with_hint("copy that schema into the chart, and refer to its file")
        }));
        if compiled.validator.is_valid(&json) {
            continue;
        }
        let faults = compiled.validator.iter_errors(&json).map(|error| fault(&error, instance.name, &prefix, origin));
        let (faults, schema_file) = (faults.collect(), schema.file.clone());
        refusals.push(Refusal { schema_file, schema: schema.text.clone(), prefix, values: json, faults });
    }
    Ok(refusals)
}

fn fault(error: &jsonschema::ValidationError, chart: &str, prefix: &[String], origin: Origin) -> Fault {
    let path = pointer_steps(&error.instance_path().to_string());
    let whole = [prefix, &path].concat();
    let subject = if whole.is_empty() { "the values".to_owned() } else { format!("`{}`", whole.join(".")) };
    let message = format!("the schema of `{chart}` refuses {subject}: {}", error.masked());
    let is_of_shape = matches!(
        error.kind(),
        Kind::Type { .. }
            | Kind::Required { .. }
            | Kind::AdditionalProperties { .. }
            | Kind::FalseSchema
            | Kind::MinItems { .. }
            | Kind::MaxItems { .. }
    );
    let problem =
        Diagnostic::error(Code::ValuesSchema, origin, message).with_hint("give a value that the schema allows");
    Fault { path, is_of_shape, problem }
}
