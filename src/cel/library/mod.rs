//! The functions that an expression can call.

mod addresses;
mod conversions;
mod formatting;
mod function;
mod lists;
mod quantities;
mod strings;
mod times;
mod versions;

pub(super) use function::Function;
