//! The annotations that mean something, and their evaluated arguments.

use starlark::values::{Trace, Value};

use super::fault::{Fault, Outcome};
use super::runtime::{is_callable, type_name};
use crate::diagnostic::{Code, Diagnostic, Origin, suggest};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Match,
    MatchChildDefaults,
    Merge,
    Remove,
    Replace,
    Insert,
    Append,
    Assert,
    /// Never written: sets a map item or document whether or not it exists.
    Outright,
    /// Never written: merges a map item whether or not it exists.
    Optional,
    Values,
    Schema,
    LibraryRef,
    Nullable,
    Type,
    Default,
    Description,
    Title,
    Examples,
    Deprecated,
    Validation,
    Validate,
    KeyOverride,
    TextTemplated,
}

pub(super) const NAMES: &[(&str, Kind)] = &[
    ("overlay/match", Kind::Match),
    ("overlay/match-child-defaults", Kind::MatchChildDefaults),
    ("overlay/merge", Kind::Merge),
    ("overlay/remove", Kind::Remove),
    ("overlay/replace", Kind::Replace),
    ("overlay/insert", Kind::Insert),
    ("overlay/append", Kind::Append),
    ("overlay/assert", Kind::Assert),
    ("data/values", Kind::Values),
    ("data/values-schema", Kind::Schema),
    ("library/ref", Kind::LibraryRef),
    ("schema/nullable", Kind::Nullable),
    ("schema/type", Kind::Type),
    ("schema/default", Kind::Default),
    ("schema/desc", Kind::Description),
    ("schema/title", Kind::Title),
    ("schema/examples", Kind::Examples),
    ("schema/deprecated", Kind::Deprecated),
    ("schema/validation", Kind::Validation),
    ("assert/validate", Kind::Validate),
    ("yaml/map-key-override", Kind::KeyOverride),
    ("yaml/text-templated-strings", Kind::TextTemplated),
];

impl Kind {
    pub fn named(name: &str) -> Option<Self> {
        NAMES.iter().find(|(known, _)| *known == name).map(|(_, kind)| *kind)
    }

    pub fn name(self) -> &'static str {
        NAMES.iter().find(|(_, kind)| *kind == self).map_or("overlay/replace", |(name, _)| name)
    }

    pub fn is_overlay_action(self) -> bool {
        matches!(self, Self::Merge | Self::Remove | Self::Replace | Self::Insert | Self::Append | Self::Assert)
    }

    pub fn is_overlay(self) -> bool {
        self.is_overlay_action()
            || matches!(self, Self::Match | Self::MatchChildDefaults | Self::Outright | Self::Optional)
    }
}

/// One use of an annotation. Its arguments stay with the session, so that trees hold no Starlark values.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mark {
    pub kind: Kind,
    pub origin: Origin,
    /// Where the session keeps the arguments, if there are any.
    pub arguments: Option<usize>,
}

impl Mark {
    pub fn bare(kind: Kind, origin: Origin) -> Self {
        Self { kind, origin, arguments: None }
    }

    pub fn misuse(self, problem: impl std::fmt::Display, hint: impl Into<String>) -> Fault {
        let message = format!("@{} {problem}", self.kind.name());
        Diagnostic::error(Code::InvalidAnnotation, self.origin, message).with_hint(hint).into()
    }
}

#[derive(Debug, Default, Trace)]
pub(super) struct Arguments<'v> {
    pub positional: Vec<Value<'v>>,
    pub named: Vec<(String, Value<'v>)>,
}

/// A mark with its arguments.
#[derive(Clone, Copy)]
pub(super) struct Annotation<'v> {
    pub mark: Mark,
    pub positional: &'v [Value<'v>],
    pub named: &'v [(String, Value<'v>)],
}

impl<'v> Annotation<'v> {
    /// The arguments with these names. Any other name is an error.
    pub fn keywords<const N: usize>(self, names: [&str; N]) -> Outcome<[Option<Value<'v>>; N]> {
        let mut values = [None; N];
        for (name, value) in self.named {
            let Some(index) = names.iter().position(|known| known == name) else {
                let hint = if N == 0 { "it takes no named arguments".to_owned() } else { suggest(name, names) };
                return Err(self.mark.misuse(format!("has no argument `{name}`"), hint));
            };
            values[index] = Some(*value);
        }
        Ok(values)
    }

    /// The only argument, which has no name.
    pub fn single(self) -> Outcome<Value<'v>> {
        self.keywords([])?;
        match self.positional {
            [value] => Ok(*value),
            all => {
                Err(self.mark.misuse(format!("takes one argument, not {}", all.len()), "put one value after its name"))
            }
        }
    }

    pub fn single_text(self) -> Outcome<&'v str> {
        let value = self.single()?;
        value.unpack_str().ok_or_else(|| self.wrong_type("its argument", "a string", value))
    }

    pub fn flag(self, name: &str, value: Option<Value<'v>>) -> Outcome<bool> {
        let Some(value) = value else { return Ok(false) };
        value.unpack_bool().ok_or_else(|| self.wrong_type(&format!("`{name}`"), "True or False", value))
    }

    pub fn function(self, name: &str, value: Option<Value<'v>>) -> Outcome<Option<Value<'v>>> {
        match value {
            Some(value) if !is_callable(value) => Err(self.wrong_type(&format!("`{name}`"), "a function", value)),
            _ => Ok(value),
        }
    }

    pub fn wrong_type(self, what: &str, wanted: &str, found: Value<'v>) -> Fault {
        self.mark
            .misuse(format!("cannot take a value of type {} for {what}", type_name(found)), format!("give it {wanted}"))
    }
}
