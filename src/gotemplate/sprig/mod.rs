//! The functions of Sprig 3.3, one file for each family. Those that read the environment or the network are left out.
//!
//! A function and its `must` twin are one entry where both fail alike.

mod cases;
mod chance;
mod crypto;
mod dates;
mod decimals;
mod defaults;
mod dicts;
mod encodings;
mod lists;
mod numbers;
mod paths;
mod regexes;
mod strings;
mod versions;

pub(crate) use dates::Time;

use super::Function;

pub(crate) static FAMILIES: &[&[Function]] = &[
    cases::FUNCTIONS,
    chance::FUNCTIONS,
    crypto::FUNCTIONS,
    dates::FUNCTIONS,
    decimals::FUNCTIONS,
    defaults::FUNCTIONS,
    dicts::FUNCTIONS,
    encodings::FUNCTIONS,
    lists::FUNCTIONS,
    numbers::FUNCTIONS,
    paths::FUNCTIONS,
    regexes::FUNCTIONS,
    strings::FUNCTIONS,
    versions::FUNCTIONS,
];
