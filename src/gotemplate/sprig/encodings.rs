//! Base 64, base 32 and JSON. Text that is not base 64 or base 32 decodes to Go's error message.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use data_encoding::BASE32;

use crate::gotemplate::Param::{Any, Str};
use crate::gotemplate::error::or_else;
use crate::gotemplate::json::{self, Style};
use crate::gotemplate::value::Value;
use crate::gotemplate::{Function, Result, Run, function};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

pub(super) static FUNCTIONS: &[Function] = &[
    function("b64enc", &[Str], |_, a| Ok(BASE64.encode(&**a[0].str()).into())),
    function("b64dec", &[Str], |_, a| Ok(decode_base64(a[0].str()).map_or_else(Value::from, Value::from))),
    function("b32enc", &[Str], |_, a| Ok(BASE32.encode(a[0].str()).into())),
    function("b32dec", &[Str], |_, a| Ok(decode_base32(a[0].str()).map_or_else(Value::from, Value::from))),
    function("toJson", &[Any], |run, a| or_else(encode(run, a, Style::Compact), |_| "".into())),
    function("mustToJson", &[Any], |run, a| encode(run, a, Style::Compact)),
    function("toPrettyJson", &[Any], |run, a| or_else(encode(run, a, Style::Indented), |_| "".into())),
    function("mustToPrettyJson", &[Any], |run, a| encode(run, a, Style::Indented)),
    function("toRawJson mustToRawJson", &[Any], |run, a| encode(run, a, Style::Raw)),
    function("fromJson", &[Str], |run, a| or_else(json::decode(a[0].str(), &run.budget), |_| Value::Nil)),
    function("mustFromJson", &[Str], |run, a| json::decode(a[0].str(), &run.budget)),
];

fn encode(run: &Run, a: &[Value], style: Style) -> Result<Value> {
    json::encode(&a[0], style, &run.budget).map(Value::from)
}

fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}

pub(super) fn decode_base64(text: &[u8]) -> std::result::Result<Vec<u8>, String> {
    let is_symbol = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/');
    let end = text.iter().take_while(|byte| is_symbol(byte) || is_line_end(byte)).count();
    let symbols: Vec<u8> = text[..end].iter().copied().filter(is_symbol).collect();
    let after: Vec<_> = text.iter().enumerate().skip(end).filter(|(_, byte)| !is_line_end(byte)).take(3).collect();
    let fault = match (symbols.len() % 4, after.as_slice()) {
        (0, []) | (2, [(_, b'='), (_, b'=')]) | (3, [(_, b'=')]) => None,
        (over, []) => Some(text.len() - over),
        (2, [(_, b'=')]) => Some(text.len()),
        (2, [(_, b'='), (_, b'='), (at, _)]) | (3, [(_, b'='), (at, _), ..]) => Some(*at),
        (2, [(_, b'='), (at, _), ..]) => Some(at - 1),
        _ => Some(end),
    };
    match fault {
        Some(at) => Err(format!("illegal base64 data at input byte {at}")),
        None => BASE64.decode(symbols).map_err(|error| error.to_string()),
    }
}

fn decode_base32(text: &[u8]) -> std::result::Result<Vec<u8>, String> {
    let text: Vec<u8> = text.iter().copied().filter(|byte| !is_line_end(byte)).collect();
    let (symbols, after) =
        text.split_at(text.iter().take_while(|byte| matches!(byte, b'A'..=b'Z' | b'2'..=b'7')).count());
    let (end, over) = (symbols.len(), symbols.len() % 8);
    let fault = match after {
        [] => (over > 0).then_some(end - over),
        [b'=', padding @ ..] if over >= 2 && padding.len() < 8 => match padding.get(..7 - over) {
            None => Some(text.len()),
            Some(padding) => {
                padding.iter().position(|byte| *byte != b'=').or([3, 6].contains(&over).then_some(0)).map(|at| end + at)
            }
        },
        _ => Some(end),
    };
    if let Some(at) = fault {
        return Err(format!("illegal base32 data at input byte {at}"));
    }
    let mut lenient = data_encoding::BASE32_NOPAD.specification();
    lenient.check_trailing_bits = false;
    lenient.encoding().map_err(|error| error.to_string())?.decode(symbols).map_err(|error| error.to_string())
}
