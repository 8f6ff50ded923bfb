//! The modules that `load("@ytt:<name>", "<name>")` gives.

mod assert;
mod encodings;
mod library;
mod math;
mod network;
mod templating;

use starlark::values::{Heap, Value};

pub(super) use assert::Check;

use super::runtime::Class;

static MODULES: [&Class; 18] = [
    &templating::DATA,
    &templating::OVERLAY,
    &templating::TEMPLATE,
    &templating::STRUCT,
    &templating::MODULE,
    &templating::VERSION,
    &assert::ASSERT,
    &library::LIBRARY,
    &encodings::BASE64,
    &encodings::JSON,
    &encodings::YAML,
    &encodings::TOML,
    &encodings::MD5,
    &encodings::SHA256,
    &encodings::REGEXP,
    &network::URL,
    &network::IP,
    &math::MATH,
];

pub(super) fn names() -> impl Iterator<Item = &'static str> + Clone {
    MODULES.iter().map(|module| module.name)
}

/// A module's state is the `instance` of the file that loads it.
pub(super) fn load<'v>(name: &str, instance: Value<'v>, heap: Heap<'v>) -> Option<Value<'v>> {
    MODULES.iter().find(|module| module.name == name).map(|module| module.instance(instance, heap))
}
