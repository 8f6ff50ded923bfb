//! Puts DER elements together, and wraps them as PEM.

use x509_cert::der::asn1::{AnyRef, BitStringRef, ObjectIdentifier, UintRef};
use x509_cert::der::{Encode, Tag, TagNumber};

use super::failed;
use crate::gotemplate::Result;

pub(super) fn encode(value: &impl Encode) -> Result<Vec<u8>> {
    value.to_der().map_err(failed)
}

pub(super) fn tagged(tag: Tag, content: &[u8]) -> Result<Vec<u8>> {
    encode(&AnyRef::new(tag, content).map_err(failed)?)
}

pub(super) fn sequence(elements: &[Vec<u8>]) -> Result<Vec<u8>> {
    tagged(Tag::Sequence, &elements.concat())
}

/// `[number]` around a whole element.
pub(super) fn explicit(number: u32, element: &[u8]) -> Result<Vec<u8>> {
    tagged(Tag::ContextSpecific { constructed: true, number: TagNumber(number) }, element)
}

/// `[number]` in place of a string's own tag.
pub(super) fn implicit(number: u32, content: &[u8]) -> Result<Vec<u8>> {
    tagged(Tag::ContextSpecific { constructed: false, number: TagNumber(number) }, content)
}

pub(super) fn integer(big_endian: &[u8]) -> Result<Vec<u8>> {
    encode(&UintRef::new(big_endian).map_err(failed)?)
}

pub(super) fn bits(bytes: &[u8]) -> Result<Vec<u8>> {
    encode(&BitStringRef::from_bytes(bytes).map_err(failed)?)
}

pub(super) fn identifier(dotted: &str) -> Result<Vec<u8>> {
    encode(&ObjectIdentifier::new(dotted).map_err(failed)?)
}

pub(super) fn to_pem(label: &str, der: &[u8]) -> String {
    pem::encode_config(&pem::Pem::new(label, der), pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF))
}
