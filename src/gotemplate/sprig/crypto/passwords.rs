//! Hashing and deriving passwords, and encrypting with one.

use aes::Aes256;
use aes::cipher::block_padding::{NoPadding, Pkcs7};
use aes::cipher::{BlockModeDecrypt, BlockModeEncrypt, KeyIvInit};
use base64::prelude::{BASE64_STANDARD, Engine};
use ring::hmac;

use super::{SLOW_STEPS, failed};
use crate::gotemplate::sprig::{chance, encodings};
use crate::gotemplate::value::Value;
use crate::gotemplate::{Result, Run};

pub(super) fn bcrypt(run: &mut Run, password: &[u8]) -> Result<String> {
    const COST: u32 = 10;
    if password.len() > 72 {
        return Ok("failed to encrypt string with bcrypt: bcrypt: password length exceeds 72 bytes".to_owned());
    }
    run.budget.step(SLOW_STEPS)?;
    let salt = chance::fill(run, [0; 16])?;
    // The cost is part of the hash, so a cheap one must be seen to vary too.
    let cost = if run.host.is_real() { COST } else { 4 + u32::from(salt[0] % 2) };
    let hash = bcrypt::hash_with_salt(password, cost, salt).map_err(failed)?;
    Ok(hash.format_for_version(bcrypt::Version::TwoA))
}

pub(super) fn htpasswd(run: &mut Run, a: &[Value]) -> Result<Value> {
    let user: &[u8] = a[0].str();
    if user.contains(&b':') {
        return Ok([b"invalid username: ", user].concat().into());
    }
    Ok([user, b":", bcrypt(run, a[1].str())?.as_bytes()].concat().into())
}

/// The shapes of each kind of password in the Master Password algorithm.
fn shapes(kind: &[u8]) -> Option<&'static str> {
    Some(match kind {
        b"maximum" => "anoxxxxxxxxxxxxxxxxx axxxxxxxxxxxxxxxxxno",
        b"long" => concat!(
            "CvcvnoCvcvCvcv CvcvCvcvnoCvcv CvcvCvcvCvcvno CvccnoCvcvCvcv CvccCvcvnoCvcv CvccCvcvCvcvno CvcvnoCvccCvcv ",
            "CvcvCvccnoCvcv CvcvCvccCvcvno CvcvnoCvcvCvcc CvcvCvcvnoCvcc CvcvCvcvCvccno CvccnoCvccCvcv CvccCvccnoCvcv ",
            "CvccCvccCvcvno CvcvnoCvccCvcc CvcvCvccnoCvcc CvcvCvccCvccno CvccnoCvcvCvcc CvccCvcvnoCvcc CvccCvcvCvccno"
        ),
        b"medium" => "CvcnoCvc CvcCvcno",
        b"short" => "Cvcn",
        b"basic" => "aaanaaan aannaaan aaannaaa",
        b"pin" => "nnnn",
        _ => return None,
    })
}

fn characters(class: u8) -> &'static [u8] {
    const ALL: &[u8] = b"AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz0123456789!@#$%^&*()";
    match class {
        b'v' => &ALL[5..10],
        b'C' => &ALL[10..31],
        b'c' => &ALL[31..52],
        b'a' => &ALL[..52],
        b'n' => &ALL[52..62],
        b'o' => b"@&%?,=[]_:-+*$#!'^~;()/.",
        _ => ALL,
    }
}

/// `a` is the counter, the kind, the password, the user and the site.
pub(super) fn derive(run: &mut Run, a: &[Value]) -> Result<Value> {
    let Some(shapes) = shapes(a[1].str()) else {
        return Ok([b"cannot find password template ", &**a[1].str()].concat().into());
    };
    run.budget.step(4 * SLOW_STEPS)?;
    let scoped = |name: &[u8]| [&b"com.lyndir.masterpassword"[..], &(name.len() as u32).to_be_bytes(), name].concat();
    let mut key = [0; 64];
    scrypt::scrypt(a[2].str(), &scoped(a[3].str()), &scrypt::Params::new(15, 8, 2).map_err(failed)?, &mut key)
        .map_err(failed)?;
    let site = [scoped(a[4].str()), (a[0].integer() as u32).to_be_bytes().into()].concat();
    let seed = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), &site);
    let shape = shapes.split(' ').cycle().nth(seed.as_ref()[0].into()).unwrap_or_default();
    let choose = |(class, choice): (u8, &u8)| characters(class)[usize::from(*choice) % characters(class).len()];
    Ok(shape.bytes().zip(&seed.as_ref()[1..]).map(choose).collect::<Vec<_>>().into())
}

/// The password itself, cut or padded.
fn aes_key(password: &[u8]) -> [u8; 32] {
    std::array::from_fn(|at| password.get(at).copied().unwrap_or(0))
}

pub(super) fn encrypt(run: &mut Run, a: &[Value]) -> Result<Value> {
    if a[1].str().is_empty() {
        return Ok("".into());
    }
    let vector = chance::fill(run, [0; 16])?;
    let secret = cbc::Encryptor::<Aes256>::new(&aes_key(a[0].str()).into(), &vector.into())
        .encrypt_padded_vec::<Pkcs7>(a[1].str());
    Ok(BASE64_STANDARD.encode([&vector[..], &secret].concat()).into())
}

/// Sprig trusts the last byte for the length of the padding.
pub(super) fn decrypt(_: &mut Run, a: &[Value]) -> Result<Value> {
    if a[1].str().is_empty() {
        return Ok("".into());
    }
    let bytes = encodings::decode_base64(a[1].str())?;
    let plain = bytes.split_first_chunk::<16>().and_then(|(vector, secret)| {
        let decryptor = cbc::Decryptor::<Aes256>::new(&aes_key(a[0].str()).into(), vector.into());
        let mut plain = decryptor.decrypt_padded_vec::<NoPadding>(secret).ok()?;
        plain.truncate(plain.len().checked_sub((*plain.last()?).into())?);
        Some(plain)
    });
    plain.map(Value::from).ok_or_else(|| "the text was not encrypted with this password".into())
}
