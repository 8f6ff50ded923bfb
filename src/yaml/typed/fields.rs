//! Field types that need what serde's data model lacks: origins, exposure, or a number's spelling.
//!
//! Each asks serde for a newtype with a reserved name; the deserializer then passes the node in a thread-local.

use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{Deserialize, Deserializer, Error, Unexpected, Visitor};

use crate::diagnostic::Origin;
use crate::yaml::json::from_json;
use crate::yaml::node::Node;

pub(super) const WANTS_NODE: &str = "$parbake::Node";

thread_local! {
    static HANDED_OVER: Cell<Option<Node>> = const { Cell::new(None) };
}

pub(super) fn hand_over(node: Node) {
    HANDED_OVER.set(Some(node));
}

/// A type that is built from the node that was handed over, if any, and the deserializer of that node.
trait FromHandOver<'de>: Sized {
    fn build<D: Deserializer<'de>>(node: Option<Node>, deserializer: D) -> Result<Self, D::Error>;

    fn request<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_newtype_struct(WANTS_NODE, Receiver(PhantomData))
    }
}

struct Receiver<T>(PhantomData<T>);

impl<'de, T: FromHandOver<'de>> Visitor<'de> for Receiver<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, deserializer: D) -> Result<T, D::Error> {
        T::build(HANDED_OVER.take(), deserializer)
    }
}

impl<'de> FromHandOver<'de> for Node {
    fn build<D: Deserializer<'de>>(node: Option<Node>, deserializer: D) -> Result<Self, D::Error> {
        node.map_or_else(|| Deserialize::deserialize(deserializer).map(|json| from_json(&json)), Ok)
    }
}

/// A field of this type receives its subtree, with origins and exposure.
impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::request(deserializer)
    }
}

/// A value and the place where it was authored.
#[derive(Clone, Debug, Default)]
pub(crate) struct Located<T> {
    pub value: T,
    pub origin: Origin,
}

impl<T> Deref for Located<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<'de, T: Deserialize<'de>> FromHandOver<'de> for Located<T> {
    fn build<D: Deserializer<'de>>(node: Option<Node>, deserializer: D) -> Result<Self, D::Error> {
        Ok(Self { value: T::deserialize(deserializer)?, origin: node.map_or(Origin::NONE, |node| node.origin) })
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Located<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::request(deserializer)
    }
}

/// A string, or a number or boolean as it was typed: `1.30` stays `1.30`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Text(pub String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let node = Node::deserialize(deserializer)?;
        let wrong_type = || D::Error::invalid_type(Unexpected::Other(node.type_name()), &"a string, number or boolean");
        node.scalar_text().map(|text| Self(text.into())).ok_or_else(wrong_type)
    }
}

impl JsonSchema for Text {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Text".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["string", "number", "boolean"]})
    }
}

impl<T: JsonSchema> JsonSchema for Located<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        format!("Located{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }
}
