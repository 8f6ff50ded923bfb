//! One entry of a schema's `x-kubernetes-validations`.

use super::expression::Assertion;
use super::place::key_text;
use crate::diagnostic::Diagnostic;
use crate::resource::{FieldPath, Segment};
use crate::yaml::Node;

pub(super) const VALIDATIONS: &str = "x-kubernetes-validations";

pub(super) struct CrdRule {
    pub assertion: Assertion,
    /// Whether it reads `oldSelf`.
    pub is_transition: bool,
    /// It also runs where there is no old value.
    pub has_optional_old: bool,
    /// The field below the rule's own that its failure is reported at.
    pub field_path: Vec<String>,
}

impl CrdRule {
    /// Those of one level of a schema. The server also runs those under `allOf`.
    pub fn all_of(schema: &Node) -> Vec<Result<Self, Diagnostic>> {
        let levels = std::iter::once(schema).chain(schema.get("allOf").into_iter().flat_map(Node::children));
        levels.filter_map(|level| level.get(VALIDATIONS)).flat_map(Node::children).map(Self::compile).collect()
    }

    fn compile(rule: &Node) -> Result<Self, Diagnostic> {
        let assertion = Assertion::compile(rule, "rule", &["self", "oldSelf"])?;
        let path = rule.str_at(&["fieldPath"]).and_then(|path| FieldPath::parse(path.trim_start_matches('.')).ok());
        let key = |segment| if let Segment::Key(key) = segment { Some(key.to_string()) } else { None };
        Ok(Self {
            is_transition: assertion.condition.program.uses(1),
            has_optional_old: rule.get("optionalOldSelf").and_then(Node::as_bool) == Some(true),
            field_path: path.unwrap_or_default().0.into_iter().map_while(key).collect(),
            assertion,
        })
    }
}

/// Whether a schema has rules at any level.
pub(super) fn has_any(schema: &Node) -> bool {
    let entries = schema.as_map().map(|map| map.entries()).unwrap_or_default();
    entries.iter().any(|entry| key_text(&entry.key) == VALIDATIONS) || schema.children().any(has_any)
}
