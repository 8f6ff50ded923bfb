//! Random text and numbers. The host makes every choice.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::gotemplate::Param::{Int, Str};
use crate::gotemplate::value::Value;
use crate::gotemplate::{EffectKind, Function, Result, Run, function, runes};

const ALPHANUMERIC: &[u8] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

pub(super) static FUNCTIONS: &[Function] = &[
    function("randAlphaNum", &[Int], |run, a| text(run, ALPHANUMERIC, a)),
    function("randAlpha", &[Int], |run, a| text(run, &ALPHANUMERIC[10..], a)),
    function("randNumeric", &[Int], |run, a| text(run, &ALPHANUMERIC[..10], a)),
    function("randAscii", &[Int], |run, a| text(run, &(b' '..=b'~').collect::<Vec<_>>(), a)),
    function("randBytes", &[Int], encoded_bytes),
    function("randInt", &[Int, Int], integer),
    function("shuffle", &[Str], shuffle),
    function("uuidv4", &[], uuid),
];

fn text(run: &mut Run, alphabet: &[u8], a: &[Value]) -> Result<Value> {
    let Ok(length @ 1..) = usize::try_from(a[0].integer()) else { return Ok("".into()) };
    run.budget.step(length)?;
    let call = run.effect(EffectKind::Chance)?;
    if let Some(token) = run.host.token(call, length) {
        return Ok(token.into());
    }
    let character = |_| alphabet[run.host.below(call, alphabet.len() as u64) as usize % alphabet.len()];
    Ok((0..length).map(character).collect::<Vec<_>>().into())
}

/// Fills `bytes` in one call of the host.
pub(super) fn fill<T: AsMut<[u8]>>(run: &mut Run, mut bytes: T) -> Result<T> {
    let call = run.effect(EffectKind::Chance)?;
    bytes.as_mut().fill_with(|| run.host.below(call, 256) as u8);
    Ok(bytes)
}

fn encoded_bytes(run: &mut Run, a: &[Value]) -> Result<Value> {
    let count = usize::try_from(a[0].integer()).map_err(|_| "the count is negative")?;
    run.budget.step(count)?;
    Ok(BASE64_STANDARD.encode(fill(run, vec![0; count])?).into())
}

fn integer(run: &mut Run, a: &[Value]) -> Result<Value> {
    let choices @ 1.. = a[1].integer().wrapping_sub(a[0].integer()) else {
        return Err("invalid argument to Intn".into());
    };
    let call = run.effect(EffectKind::Chance)?;
    Ok(Value::int(a[0].integer().wrapping_add(run.host.below(call, choices as u64) as i64)))
}

fn shuffle(run: &mut Run, a: &[Value]) -> Result<Value> {
    run.budget.step(a[0].str().len())?;
    let (mut characters, call) = (runes::each(a[0].str()).collect::<Vec<_>>(), run.effect(EffectKind::Chance)?);
    for last in (1..characters.len()).rev() {
        characters.swap(last, last.min(run.host.below(call, last as u64 + 1) as usize));
    }
    Ok(String::from_iter(characters).into())
}

fn uuid(run: &mut Run, _: &[Value]) -> Result<Value> {
    let call = run.effect(EffectKind::Chance)?;
    if let Some(token) = run.host.token(call, 36) {
        return Ok(token.into());
    }
    let mut bytes: [u8; 16] = std::array::from_fn(|_| run.host.below(call, 256) as u8);
    (bytes[6], bytes[8]) = (bytes[6] & 0x0F | 0x40, bytes[8] & 0x3F | 0x80);
    Ok([0..4, 4..6, 6..8, 8..10, 10..16].map(|group| hex::encode(&bytes[group])).join("-").into())
}
