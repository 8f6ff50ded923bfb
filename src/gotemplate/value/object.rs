//! Go's structs, and pointers to them.

use std::any::Any;
use std::rc::Rc;

use super::{Type, Value};
use crate::gotemplate::Result;

pub(crate) trait Object: Any {
    fn of(&self) -> &'static Type;

    /// In the order of their declaration.
    fn fields(&self) -> Result<&[Field]> {
        Ok(&[])
    }

    /// What its `String` method returns.
    fn text(&self) -> Option<String> {
        None
    }

    /// The same, where only a pointer to it has that method: an action prints it so, but no function does.
    fn text_in_action(&self) -> Option<String> {
        self.text()
    }

    /// The string that stands for it in JSON, YAML and TOML.
    fn marshalled(&self) -> Option<String> {
        None
    }
}

#[derive(Clone)]
pub(crate) struct Field {
    /// One that starts in lower case is printed, but cannot be read or marshalled.
    pub name: &'static str,
    /// Its key in JSON. Empty for an embedded struct, whose fields count as the outer one's.
    pub key: &'static str,
    pub omit_empty: bool,
    pub value: Value,
}

impl Field {
    pub fn new(name: &'static str, value: impl Into<Value>) -> Self {
        Self { name, key: name, omit_empty: false, value: value.into() }
    }

    pub fn keyed(self, key: &'static str) -> Self {
        Self { key, ..self }
    }

    /// It is left out of JSON when it is empty.
    pub fn optional(self, key: &'static str) -> Self {
        Self { key, omit_empty: true, ..self }
    }

    pub fn is_exported(&self) -> bool {
        self.name.starts_with(|first: char| first.is_ascii_uppercase())
    }
}

impl dyn Object {
    pub fn field(&self, name: &[u8]) -> Result<Option<Value>> {
        for field in self.fields()?.iter().filter(|field| field.is_exported()) {
            match &field.value {
                value if field.name.as_bytes() == name => return Ok(Some(value.clone())),
                Value::Object(embedded) if field.key.is_empty() => {
                    if let Some(value) = embedded.field(name)? {
                        return Ok(Some(value));
                    }
                }
                _ => {}
            }
        }
        Ok(None)
    }

    /// The entries of its JSON object.
    pub fn json_entries(&self) -> Result<Vec<super::Entry>> {
        let mut entries = Vec::new();
        for field in self.fields()?.iter().filter(|field| field.is_exported()) {
            match &field.value {
                Value::Object(embedded) if field.key.is_empty() => entries.extend(embedded.json_entries()?),
                value if field.omit_empty && !value.is_true() => {}
                value => entries.push((field.key.into(), value.clone())),
            }
        }
        Ok(entries)
    }
}

/// A struct that is only its fields.
pub(crate) struct Record {
    pub of: &'static Type,
    pub fields: Vec<Field>,
}

impl Object for Record {
    fn of(&self) -> &'static Type {
        self.of
    }

    fn fields(&self) -> Result<&[Field]> {
        Ok(&self.fields)
    }
}

impl Value {
    pub fn object(object: impl Object) -> Self {
        Self::Object(Rc::new(object))
    }

    pub fn downcast<T: Object>(&self) -> Result<&T> {
        let found = if let Self::Object(object) = self { (&**object as &dyn Any).downcast_ref() } else { None };
        found.ok_or_else(|| format!("wrong type for value: {}", self.of().name).into())
    }
}
