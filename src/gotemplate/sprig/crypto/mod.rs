//! Hashes, passwords, keys and certificates.

mod certificates;
mod der;
mod keys;
mod passwords;
mod primes;
mod sieve;

use ring::digest::{self, Algorithm};

use self::certificates::{CERTIFICATE, Signer};
use crate::gotemplate::Param::{Int, Of, Slice, Str};
use crate::gotemplate::value::{Value, types};
use crate::gotemplate::{Function, Result, function};

/// What making a key or stretching a password counts as.
const SLOW_STEPS: usize = 100_000;

pub(super) static FUNCTIONS: &[Function] = &[
    function("sha1sum", &[Str], |_, a| hash(&digest::SHA1_FOR_LEGACY_USE_ONLY, a)),
    function("sha256sum", &[Str], |_, a| hash(&digest::SHA256, a)),
    function("sha512sum", &[Str], |_, a| hash(&digest::SHA512, a)),
    function("adler32sum", &[Str], |_, a| Ok(adler2::adler32_slice(a[0].str()).to_string().into())),
    function("bcrypt", &[Str], |run, a| passwords::bcrypt(run, a[0].str()).map(Value::from)),
    function("htpasswd", &[Str, Str], passwords::htpasswd),
    function("derivePassword", &[Of(&types::UINT32), Str, Str, Str, Str], passwords::derive),
    function("encryptAES", &[Str, Str], passwords::encrypt),
    function("decryptAES", &[Str, Str], passwords::decrypt),
    function("genPrivateKey", &[Str], keys::generate),
    function("buildCustomCert", &[Str, Str], certificates::custom),
    function("genCA", &[Str, Int], |run, a| certificates::authority(run, a, None)),
    function("genCAWithKey", &[Str, Int, Str], |run, a| certificates::authority(run, a, Some(&a[2]))),
    function("genSelfSignedCert", &[Str, Slice, Slice, Int], |run, a| certificates::leaf(run, a, Signer::Itself, None)),
    function("genSelfSignedCertWithKey", &[Str, Slice, Slice, Int, Str], |run, a| {
        certificates::leaf(run, a, Signer::Itself, Some(&a[4]))
    }),
    function("genSignedCert", &[Str, Slice, Slice, Int, Of(&CERTIFICATE)], |run, a| {
        certificates::leaf(run, a, Signer::Other(a[4].clone()), None)
    }),
    function("genSignedCertWithKey", &[Str, Slice, Slice, Int, Of(&CERTIFICATE), Str], |run, a| {
        certificates::leaf(run, a, Signer::Other(a[4].clone()), Some(&a[5]))
    }),
];

fn hash(algorithm: &'static Algorithm, a: &[Value]) -> Result<Value> {
    Ok(hex::encode(digest::digest(algorithm, a[0].str())).into())
}

fn failed(error: impl std::fmt::Display) -> crate::gotemplate::Error {
    error.to_string().into()
}
