//! Certificates. Charts often make one that they never use, so its key is made when a field is first read.

use std::cell::{OnceCell, RefCell};
use std::net::IpAddr;

use chacha20::ChaCha20Rng;
use jiff::{SignedDuration, Timestamp};
use ring::digest::{SHA256, digest};
use rsa::rand_core::Rng;
use x509_cert::der::{Decode, Tag};
use x509_cert::ext::pkix::SubjectKeyIdentifier;
use x509_cert::spki::SubjectPublicKeyInfoRef;

use super::keys::{self, Key};
use super::{der, failed};
use crate::gotemplate::sprig::{dates, encodings};
use crate::gotemplate::value::{Field, Kind, Object, Record, Str, Type, Value};
use crate::gotemplate::{Result, Run};

pub(super) static CERTIFICATE: Type = Type::new("sprig.certificate", Kind::Struct);

pub(super) enum Signer {
    Itself,
    /// A `sprig.certificate`.
    Other(Value),
}

struct Certificate {
    /// In DER, as are `names`.
    subject: Vec<u8>,
    names: Vec<Vec<u8>>,
    validity: [Timestamp; 2],
    is_authority: bool,
    is_real: bool,
    signer: Signer,
    key: RefCell<Option<Key>>,
    random: RefCell<ChaCha20Rng>,
    fields: OnceCell<Result<[Field; 2]>>,
}

fn fields(certificate: impl Into<Value>, key: impl Into<Value>) -> [Field; 2] {
    [Field::new("Cert", certificate), Field::new("Key", key)]
}

fn parse(text: &[u8]) -> Result<x509_cert::Certificate> {
    let block = pem::parse(text).map_err(|_| "unable to decode certificate")?;
    x509_cert::Certificate::from_der(block.contents())
        .map_err(|error| format!("error parsing certificate: {error}").into())
}

pub(super) fn custom(_: &mut Run, a: &[Value]) -> Result<Value> {
    let certificate = encodings::decode_base64(a[0].str()).map_err(|_| "unable to decode base64 certificate")?;
    let key = encodings::decode_base64(a[1].str()).map_err(|_| "unable to decode base64 private key")?;
    parse(&certificate)?;
    Key::from_pem(&key)?;
    Ok(Value::object(Record { of: &CERTIFICATE, fields: fields(certificate, key).into() }))
}

/// `a` starts with the name and the days.
pub(super) fn authority(run: &mut Run, a: &[Value], key: Option<&Value>) -> Result<Value> {
    Ok(Value::object(Certificate { is_authority: true, ..Certificate::new(run, a[0].str(), a[1].integer(), key)? }))
}

/// `a` starts with the name, the addresses, the DNS names and the days.
pub(super) fn leaf(run: &mut Run, a: &[Value], signer: Signer, key: Option<&Value>) -> Result<Value> {
    let mut names = Vec::new();
    for name in a[2].items().unwrap_or_default().iter() {
        names.push(match name {
            Value::Str(name) if name.is_ascii() => der::implicit(2, name)?,
            _ => return Err("error processing alternate dns name: it is not ASCII text".into()),
        });
    }
    for address in a[1].items().unwrap_or_default().iter() {
        names.push(match address.str().lossy().parse().map(|address: IpAddr| address.to_canonical()) {
            Ok(IpAddr::V4(address)) => der::implicit(7, &address.octets())?,
            Ok(IpAddr::V6(address)) => der::implicit(7, &address.octets())?,
            Err(_) => return Err(format!("error parsing ip: {}", address.str()).into()),
        });
    }
    Ok(Value::object(Certificate { names, signer, ..Certificate::new(run, a[0].str(), a[3].integer(), key)? }))
}

fn extension(identifier: &str, is_critical: bool, value: &[u8]) -> Result<Vec<u8>> {
    let critical = if is_critical { der::encode(&true)? } else { Vec::new() };
    der::sequence(&[der::identifier(identifier)?, critical, der::tagged(Tag::OctetString, value)?])
}

fn distinguished_name(common_name: &Str) -> Result<Vec<u8>> {
    if common_name.is_empty() {
        return der::sequence(&[]);
    }
    let is_printable = common_name.iter().all(|byte| byte.is_ascii_alphanumeric() || b" '()+,-./:=?".contains(byte));
    let text = der::tagged(if is_printable { Tag::PrintableString } else { Tag::Utf8String }, common_name)?;
    der::sequence(&[der::tagged(Tag::Set, &der::sequence(&[der::identifier("2.5.4.3")?, text])?)?])
}

fn moment(at: Timestamp) -> Result<Vec<u8>> {
    let text = at.strftime("%Y%m%d%H%M%SZ").to_string();
    match text.as_bytes() {
        [b'1', b'9', b'5'..=b'9', ..] | [b'2', b'0', b'0'..=b'4', ..] => {
            der::tagged(Tag::UtcTime, &text.as_bytes()[2..])
        }
        whole => der::tagged(Tag::GeneralizedTime, whole),
    }
}

/// The name, key identifier and key of a certificate that signs.
struct Issuer {
    name: Vec<u8>,
    key_identifier: Option<Vec<u8>>,
    key: Key,
}

impl Issuer {
    fn new(certificate: &dyn Object) -> Result<Self> {
        let [certificate, key] = certificate.fields()? else { return Err("unable to decode certificate".into()) };
        let (certificate, key) = (parse(certificate.value.str())?, Key::from_pem(key.value.str())?);
        let signed = certificate.tbs_certificate();
        if der::encode(signed.subject_public_key_info())? != key.public()? {
            return Err("the signing key does not belong to its certificate".into());
        }
        let identifier = signed.get_extension::<SubjectKeyIdentifier>().map_err(failed)?;
        Ok(Self {
            name: der::encode(signed.subject())?,
            key_identifier: identifier.map(|(_, found)| found.0.as_bytes().to_vec()),
            key,
        })
    }
}

impl Certificate {
    fn new(run: &mut Run, name: &Str, days: i64, key: Option<&Value>) -> Result<Self> {
        let key = key.map(|key| Key::from_pem(key.str())).transpose()?;
        let (random, start) = (keys::seeded(run)?, dates::now(run)?);
        let end =
            start.checked_add(SignedDuration::from_nanos(days.wrapping_mul(86_400_000_000_000))).map_err(failed)?;
        Ok(Self {
            subject: distinguished_name(name)?,
            names: Vec::new(),
            validity: [start, end],
            is_authority: false,
            is_real: run.host.is_real(),
            signer: Signer::Itself,
            key: key.into(),
            random: random.into(),
            fields: OnceCell::new(),
        })
    }

    fn extensions(&self, public_key: &[u8], issuer: Option<&Issuer>) -> Result<Vec<u8>> {
        // Signatures and key encipherment; an authority also signs certificates.
        let usage = der::tagged(Tag::BitString, if self.is_authority { &[2, 0xA4] } else { &[5, 0xA0] })?;
        let server_and_client =
            der::sequence(&[der::identifier("1.3.6.1.5.5.7.3.1")?, der::identifier("1.3.6.1.5.5.7.3.2")?])?;
        let constraints = der::sequence(&[if self.is_authority { der::encode(&true)? } else { Vec::new() }])?;
        let mut all = vec![
            extension("2.5.29.15", true, &usage)?,
            extension("2.5.29.37", false, &server_and_client)?,
            extension("2.5.29.19", true, &constraints)?,
        ];
        if self.is_authority {
            let hash = digest(
                &SHA256,
                SubjectPublicKeyInfoRef::from_der(public_key).map_err(failed)?.subject_public_key.raw_bytes(),
            );
            all.push(extension("2.5.29.14", false, &der::tagged(Tag::OctetString, &hash.as_ref()[..20])?)?);
        }
        if let Some(identifier) =
            issuer.filter(|issuer| issuer.name != self.subject).and_then(|issuer| issuer.key_identifier.as_ref())
        {
            all.push(extension("2.5.29.35", false, &der::sequence(&[der::implicit(0, identifier)?])?)?);
        }
        if !self.names.is_empty() {
            all.push(extension("2.5.29.17", self.subject == der::sequence(&[])?, &der::sequence(&self.names)?)?);
        }
        der::explicit(3, &der::sequence(&all)?)
    }

    fn issue(&self) -> Result<[Field; 2]> {
        let (random, mut serial) = (&mut *self.random.borrow_mut(), [0; 16]);
        random.fill_bytes(&mut serial);
        let key = match self.key.take() {
            Some(key) => key,
            None if self.is_real => Key::rsa(random, 2048)?,
            None => Key::cheap(random),
        };
        let issuer =
            if let Signer::Other(Value::Object(other)) = &self.signer { Some(Issuer::new(&**other)?) } else { None };
        let (issuer_name, signing_key) =
            issuer.as_ref().map_or((&self.subject, &key), |issuer| (&issuer.name, &issuer.key));
        let signed = der::sequence(&[
            der::explicit(0, &der::integer(&[2])?)?,
            der::integer(&serial)?,
            signing_key.signature_algorithm()?,
            issuer_name.clone(),
            der::sequence(&[moment(self.validity[0])?, moment(self.validity[1])?])?,
            self.subject.clone(),
            key.public()?,
            self.extensions(&key.public()?, issuer.as_ref())?,
        ])?;
        let signature = der::bits(&signing_key.sign(&signed)?)?;
        let certificate = der::sequence(&[signed, signing_key.signature_algorithm()?, signature])?;
        Ok(fields(der::to_pem("CERTIFICATE", &certificate), key.to_pem()?))
    }
}

impl Object for Certificate {
    fn of(&self) -> &'static Type {
        &CERTIFICATE
    }

    fn fields(&self) -> Result<&[Field]> {
        self.fields.get_or_init(|| self.issue()).as_ref().map(|fields| &fields[..]).map_err(Clone::clone)
    }
}
