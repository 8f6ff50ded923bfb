//! Go's `encoding/json`. A chart can print its errors, so they have Go's words.

mod decode;
mod encode;

pub(crate) use decode::{decode, decode_prefix, type_mismatch};
pub(crate) use encode::{Style, encode, number};
