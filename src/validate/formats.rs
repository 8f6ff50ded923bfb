//! The `format`s of a schema that the API server insists on.

use super::place::Place;
use crate::diagnostic::{Code, Diagnostic};
use crate::resource::forms::Form;
use crate::resource::quantity::Quantity;
use crate::yaml::Value;

pub(super) const TEXT_FORMATS: [(&str, Form); 8] = [
    ("byte", Form::Base64),
    ("cidr", Form::Cidr),
    ("date", Form::Date),
    ("date-time", Form::DateTime),
    ("ipv4", Form::Ipv4),
    ("ipv6", Form::Ipv6),
    ("uri", Form::Uri),
    ("uuid", Form::Uuid),
];

#[derive(Clone, Copy)]
pub(super) enum Format {
    Int32,
    Int64,
    Quantity,
    /// Not checked, since the server also reads words like `2 weeks`.
    Duration,
    Text(Form),
}

impl Format {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "int32" => Some(Self::Int32),
            "int64" => Some(Self::Int64),
            "duration" => Some(Self::Duration),
            _ => Self::of_text(name),
        }
    }

    pub fn of_text(name: &str) -> Option<Self> {
        TEXT_FORMATS.into_iter().find(|(known, _)| *known == name).map(|(_, form)| Self::Text(form))
    }

    pub fn check(self, place: &Place) -> Option<Diagnostic> {
        let beyond = |bits: i32| {
            let limit = 2f64.powi(bits - 1);
            match place.node.value {
                Value::Int(number) => bits == 32 && i32::try_from(number).is_err(),
                Value::Float(number) => !(-limit..limit).contains(&number),
                Value::UInt(_) => true,
                _ => false,
            }
        };
        match self {
            Self::Int32 => beyond(32).then(|| place.invalid("an integer of 32 bits")),
            Self::Int64 => beyond(64).then(|| place.invalid("an integer of 64 bits")),
            Self::Duration => None,
            Self::Quantity => Quantity::parse(place.node.as_str()?.trim()).is_none().then(|| {
                place.invalid("a quantity").with_hint("write a number and a suffix, like `250m`, `1.5Gi` or `500M`")
            }),
            Self::Text(form) if form.admits(place.node.as_str()?) => None,
            // Text that should have been encoded is most likely a password, marked or not.
            Self::Text(form @ Form::Base64) => Some(
                place.problem(Code::InvalidValue, "must be base64, but is other text").with_hint(form.description().1),
            ),
            Self::Text(form) => Some(place.not_in_form(form)),
        }
    }
}
