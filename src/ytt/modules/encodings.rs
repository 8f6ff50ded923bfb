//! The modules that work on text: base64, json, yaml, toml, md5, sha256 and regexp.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use sha2::Digest;
use starlark::values::Value;

use crate::diagnostic::{FileName, Origin};
use crate::go::regexp::Pattern;
use crate::yaml::{self, Dialect, Node, ParseOptions, binary};
use crate::ytt::fault::Outcome;
use crate::ytt::formats::{json, toml};
use crate::ytt::runtime::{
    Call, Class, Evaluator, Fragment, Session, function, is_callable, to_dicts, to_documents, to_node,
};

const WIDEST_INDENT: usize = 8;

pub(super) static BASE64: Class = Class::module(
    "base64",
    &[
        function("base64.encode", |call, eval| {
            let bytes = binary::to_bytes(call.single_text()?);
            Session::reserve(bytes.len() * 2, eval)?;
            Ok(eval.heap().alloc(base64_engine(call)?.encode(bytes)))
        }),
        function("base64.decode", |call, eval| {
            let bytes = base64_engine(call)?.decode(call.single_text()?.replace(['\r', '\n'], ""));
            Ok(eval
                .heap()
                .alloc(binary::to_text(&bytes.map_err(|_| call.failure("the text is not valid base64"))?).as_ref()))
        }),
    ],
);

pub(super) static JSON: Class = Class::module(
    "json",
    &[
        function("json.encode", |call, eval| {
            let ([value], [indent, escape_html]) = (call.exactly()?, call.keywords(["indent", "escape_html"])?);
            let text = json::encode(&to_node(value, eval)?, indent_width(call, indent)?, call.flag(escape_html, true)?);
            Ok(eval.heap().alloc(text.map_err(|problem| call.failure(problem))?))
        }),
        function("json.decode", |call, eval| decode(call, json::decode, eval)),
    ],
);

pub(super) static TOML: Class = Class::module(
    "toml",
    &[
        function("toml.encode", |call, eval| {
            let ([value], [indent]) = (call.exactly()?, call.keywords(["indent"])?);
            let text = toml::encode(&to_node(value, eval)?, indent_width(call, indent)?);
            Ok(eval.heap().alloc(text.map_err(|problem| call.failure(problem))?))
        }),
        function("toml.decode", |call, eval| decode(call, toml::decode, eval)),
    ],
);

pub(super) static YAML: Class = Class::module(
    "yaml",
    &[
        function("yaml.encode", |call, eval| Ok(eval.heap().alloc(encode_yaml(call.exactly::<1>()?[0], eval)?))),
        function("yaml.decode", |call, eval| decode(call, decode_yaml, eval)),
    ],
);

pub(super) static MD5: Class = Class::module("md5", &[function("md5.sum", sum::<md5::Md5>)]);

pub(super) static SHA256: Class = Class::module("sha256", &[function("sha256.sum", sum::<sha2::Sha256>)]);

pub(super) static REGEXP: Class = Class::module(
    "regexp",
    &[
        function("regexp.match", |call, _| {
            let [source, text] = call.exactly()?;
            Ok(Value::new_bool(pattern(call, source)?.is_match(call.text(text)?)))
        }),
        function("regexp.replace", |call, eval| {
            let [source, text, replacement] = call.exactly()?;
            let (pattern, text, heap) = (pattern(call, source)?, call.text(text)?, eval.heap());
            if !is_callable(replacement) {
                return Ok(heap.alloc(pattern.replace(text, call.text(replacement)?)));
            }
            let ask =
                |found: &str| call.text(eval.eval_function(replacement, &[heap.alloc(found)], &[])?).map(str::to_owned);
            Ok(heap.alloc(pattern.replace_with(text, ask)?))
        }),
    ],
);

fn base64_engine(call: &Call) -> Outcome<GeneralPurpose> {
    let option = |name| call.flag(call.keyword(name), false);
    let padded = !option("raw")?;
    let config = GeneralPurposeConfig::new()
        .with_encode_padding(padded)
        .with_decode_padding_mode(if padded {
            DecodePaddingMode::RequireCanonical
        } else {
            DecodePaddingMode::RequireNone
        })
        .with_decode_allow_trailing_bits(!option("strict")?);
    Ok(GeneralPurpose::new(
        if option("url")? { &base64::alphabet::URL_SAFE } else { &base64::alphabet::STANDARD },
        config,
    ))
}

fn indent_width<'v>(call: &Call<'v>, indent: Option<Value<'v>>) -> Outcome<usize> {
    let width = usize::try_from(indent.map_or(Ok(0), |indent| call.integer(indent))?).ok();
    width
        .filter(|width| *width <= WIDEST_INDENT)
        .ok_or_else(|| call.failure(format!("the indent must be from 0 to {WIDEST_INDENT}")))
}

pub(super) fn decode<'v>(
    call: &Call<'v>,
    read: fn(&str) -> Result<Node, String>,
    eval: &Evaluator<'v, '_, '_>,
) -> Outcome<Value<'v>> {
    to_dicts(&read(call.single_text()?).map_err(|problem| call.failure(problem))?, eval.heap())
}

/// Null and an empty fragment give no text, but an empty dict or list does.
pub(super) fn encode_yaml<'v>(value: Value<'v>, eval: &Evaluator<'v, '_, '_>) -> Outcome<String> {
    if Fragment::of(value).is_none() && !value.is_none() {
        return Ok(yaml::to_string(&to_node(value, eval)?, Dialect::Ytt));
    }
    let (tree, is_documents) = Session::of(eval)?.temporarily(|| to_documents(value, Origin::NONE, eval))?;
    let documents = if is_documents { tree.children().map(|(_, document)| document).collect() } else { vec![tree] };
    let texts = documents
        .iter()
        .filter(|document| !document.is_blank())
        .map(|document| yaml::to_string(&document.node, Dialect::Ytt));
    Ok(texts.collect::<Vec<_>>().join("---\n"))
}

fn decode_yaml(text: &str) -> Result<Node, String> {
    let stream = yaml::parse(FileName::new("yaml.decode"), text, ParseOptions::default());
    let mut documents =
        stream.map_err(|error| format!("line {} of the text: {}", error.origin().line, error.message()))?.documents;
    if documents.len() > 1 {
        return Err(format!("the text must hold one document, not {}", documents.len()));
    }
    Ok(documents.pop().map(|document| document.root).unwrap_or_default())
}

fn sum<'v, D: Digest>(call: &Call<'v>, eval: &mut Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    Ok(eval.heap().alloc(hex::encode(D::digest(binary::to_bytes(call.single_text()?)))))
}

fn pattern<'v>(call: &Call<'v>, source: Value<'v>) -> Outcome<Pattern> {
    Pattern::new(call.text(source)?).map_err(|problem| call.failure(problem))
}
