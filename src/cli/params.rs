//! Reads `--param NAME=VALUE`. The value may be a password, so no error quotes it, as clap's own would.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use clap::builder::TypedValueParser;
use clap::error::ErrorKind;
use clap::{Arg, Command};

#[derive(Clone)]
pub(super) struct ParamParser;

impl TypedValueParser for ParamParser {
    type Value = (String, String);

    fn parse_ref(&self, command: &Command, _: Option<&Arg>, text: &OsStr) -> Result<Self::Value, clap::Error> {
        match text.to_str().and_then(|text| text.split_once('=')) {
            Some((name, value)) if !name.is_empty() => Ok((name.to_owned(), value.to_owned())),
            _ => Err(command
                .clone()
                .error(ErrorKind::ValueValidation, "invalid value for '--param': expected NAME=VALUE")),
        }
    }
}

/// Whether the arguments go `--param a=1 b=2`, where `b=2` would be taken for the project directory.
pub(super) fn has_param_without_flag(words: &[OsString]) -> bool {
    let is_name = |name: &str| !name.starts_with('-') && name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
    let is_param = |word: &OsString| {
        word.to_string_lossy().split_once('=').is_some_and(|(name, _)| is_name(name)) && !Path::new(word).exists()
    };
    words.windows(3).any(|three| three[0] == "--param" && is_param(&three[2]))
}
