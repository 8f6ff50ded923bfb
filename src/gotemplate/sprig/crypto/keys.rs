//! Private keys, in the PEM forms that Go writes. A key follows from its seed alone.

use chacha20::ChaCha20Rng;
use p256::ecdsa::signature::Signer;
use p256::elliptic_curve::Generate;
use ring::signature::{Ed25519KeyPair, KeyPair};
use rsa::pkcs1::{DecodeRsaPrivateKey, EncodeRsaPrivateKey};
use rsa::pkcs8::{DecodePrivateKey, EncodePublicKey, PrivateKeyInfoRef};
use rsa::rand_core::{Rng, SeedableRng};
use x509_cert::der::Tag;

use super::primes::random_prime;
use super::{SLOW_STEPS, der, failed};
use crate::gotemplate::sprig::chance;
use crate::gotemplate::value::Value;
use crate::gotemplate::{Result, Run};

const ED25519: &str = "1.3.101.112";

pub(super) enum Key {
    Rsa(Box<rsa::PrivateKey>),
    P256(p256::SecretKey),
    P384(p384::SecretKey),
    Ed25519([u8; 32]),
}

pub(super) fn seeded(run: &mut Run) -> Result<ChaCha20Rng> {
    run.budget.step(SLOW_STEPS)?;
    chance::fill(run, [0; 32]).map(ChaCha20Rng::from_seed)
}

pub(super) fn generate(run: &mut Run, a: &[Value]) -> Result<Value> {
    let key = match &**a[0].str() {
        b"" | b"rsa" | b"dsa" if !run.host.is_real() => Key::cheap(&mut seeded(run)?),
        b"" | b"rsa" => Key::rsa(&mut seeded(run)?, 4096)?,
        b"ecdsa" => Key::P256(p256::SecretKey::generate_from_rng(&mut seeded(run)?)),
        b"ed25519" => {
            let mut seed = [0; 32];
            seeded(run)?.fill_bytes(&mut seed);
            Key::Ed25519(seed)
        }
        b"dsa" => return dsa_key(&mut seeded(run)?).map(Value::from),
        other => return Ok([b"Unknown type ", other].concat().into()),
    };
    key.to_pem().map(Value::from)
}

/// Go signs no certificate with such a key, so it is only ever text.
fn dsa_key(random: &mut ChaCha20Rng) -> Result<String> {
    let Ok(group) = dsa::Components::try_generate_from_rng_with_key_size(random, dsa::KeySize::DSA_2048_256);
    let Ok(key) = dsa::SigningKey::try_generate_from_rng_with_components(random, group.clone());
    let numbers: [&dsa::BoxedUint; 6] =
        [&dsa::BoxedUint::zero(), group.p(), group.q(), group.g(), key.verifying_key().y(), key.x()];
    let elements: Result<Vec<_>> = numbers.iter().map(|number| der::integer(&number.to_be_bytes())).collect();
    Ok(der::to_pem("DSA PRIVATE KEY", &der::sequence(&elements?)?))
}

fn edwards(seed: &[u8; 32]) -> Result<Ed25519KeyPair> {
    Ed25519KeyPair::from_seed_unchecked(seed).map_err(failed)
}

impl Key {
    pub fn rsa(random: &mut ChaCha20Rng, bits: u32) -> Result<Self> {
        loop {
            let (p, q) = (random_prime(random, bits / 2)?, random_prime(random, bits / 2)?);
            // The exponent has no inverse for one prime in 65,536.
            if let Ok(key) = rsa::PrivateKey::from_p_q(p, q, 65_537u64.into()) {
                return Ok(Self::Rsa(key.into()));
            }
        }
    }

    /// Stands in for a key that is slow to make. Its kind follows the seed, so that all of its text is seen to vary.
    pub fn cheap(random: &mut ChaCha20Rng) -> Self {
        match random.get_seed() {
            seed if seed[0] % 2 == 0 => Self::Ed25519(seed),
            _ => Self::P256(p256::SecretKey::generate_from_rng(random)),
        }
    }

    pub fn from_pem(text: &[u8]) -> Result<Self> {
        let block = pem::parse(text).map_err(|_| "parsing private key: no PEM data in input")?;
        let (der, rsa) = (block.contents(), |key| Self::Rsa(Box::new(key)));
        let key = match block.tag() {
            "RSA PRIVATE KEY" => rsa::PrivateKey::from_pkcs1_der(der).map(rsa).ok(),
            "EC PRIVATE KEY" => p256::SecretKey::from_sec1_der(der)
                .map(Self::P256)
                .or_else(|_| p384::SecretKey::from_sec1_der(der).map(Self::P384))
                .ok(),
            "PRIVATE KEY" => (rsa::PrivateKey::from_pkcs8_der(der).map(rsa).ok())
                .or_else(|| p256::SecretKey::from_pkcs8_der(der).map(Self::P256).ok())
                .or_else(|| p384::SecretKey::from_pkcs8_der(der).map(Self::P384).ok())
                .or_else(|| {
                    let info = PrivateKeyInfoRef::try_from(der)
                        .ok()
                        .filter(|info| info.algorithm.oid.to_string() == ED25519)?;
                    info.private_key.as_bytes().last_chunk().copied().map(Self::Ed25519)
                }),
            _ => None,
        };
        key.ok_or_else(|| "parsing private key: it is not an RSA, P-256, P-384 or Ed25519 key".into())
    }

    pub fn to_pem(&self) -> Result<String> {
        Ok(match self {
            Self::Rsa(key) => der::to_pem("RSA PRIVATE KEY", key.to_pkcs1_der().map_err(failed)?.as_bytes()),
            Self::P256(key) => der::to_pem("EC PRIVATE KEY", &key.to_sec1_der().map_err(failed)?),
            Self::P384(key) => der::to_pem("EC PRIVATE KEY", &key.to_sec1_der().map_err(failed)?),
            Self::Ed25519(seed) => {
                let wrapped = der::tagged(Tag::OctetString, &der::tagged(Tag::OctetString, seed)?)?;
                der::to_pem(
                    "PRIVATE KEY",
                    &der::sequence(&[der::integer(&[0])?, self.signature_algorithm()?, wrapped])?,
                )
            }
        })
    }

    /// As a certificate holds it.
    pub fn public(&self) -> Result<Vec<u8>> {
        let document = match self {
            Self::Rsa(key) => key.as_public_key().to_public_key_der(),
            Self::P256(key) => key.public_key().to_public_key_der(),
            Self::P384(key) => key.public_key().to_public_key_der(),
            Self::Ed25519(seed) => {
                return der::sequence(&[self.signature_algorithm()?, der::bits(edwards(seed)?.public_key().as_ref())?]);
            }
        };
        Ok(document.map_err(failed)?.into_vec())
    }

    pub fn signature_algorithm(&self) -> Result<Vec<u8>> {
        match self {
            Self::Rsa(_) => der::sequence(&[der::identifier("1.2.840.113549.1.1.11")?, der::tagged(Tag::Null, &[])?]),
            Self::P256(_) => der::sequence(&[der::identifier("1.2.840.10045.4.3.2")?]),
            Self::P384(_) => der::sequence(&[der::identifier("1.2.840.10045.4.3.3")?]),
            Self::Ed25519(_) => der::sequence(&[der::identifier(ED25519)?]),
        }
    }

    pub fn sign(&self, message: &[u8]) -> Result<Vec<u8>> {
        Ok(match self {
            Self::Rsa(key) => key.pkcs1v15_sign::<rsa::sha2::Sha256>(message).map_err(failed)?,
            Self::P256(key) => Signer::<p256::ecdsa::DerSignature>::sign(&p256::ecdsa::SigningKey::from(key), message)
                .as_bytes()
                .to_vec(),
            Self::P384(key) => Signer::<p384::ecdsa::DerSignature>::sign(&p384::ecdsa::SigningKey::from(key), message)
                .as_bytes()
                .to_vec(),
            Self::Ed25519(seed) => edwards(seed)?.sign(message).as_ref().to_vec(),
        })
    }
}
