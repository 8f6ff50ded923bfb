//! Argo CD's build environment: the `$ARGOCD_APP_*` variables that some options may hold.

use std::cell::{Cell, RefCell};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::diagnostic::{Code, Diagnostic, closest};
use crate::yaml::Node;

/// In place of the commit that the files being rendered will have.
const NO_COMMIT: &str = "0000000000000000000000000000000000000000";
const REVISION: &str = "ARGOCD_APP_REVISION";

/// As Go's `os.Expand` reads them: braces, one of the shell's special characters, or a word.
static REFERENCE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"\$(?:\{([^}]*)\}|\{|([*#$@!?0-9-])|([A-Za-z0-9_]+))").ok());

pub(super) struct Variables {
    values: Vec<(String, String)>,
    knows_revision: bool,
    /// Whether the stand-in for the revision was used.
    pub is_made_up: Cell<bool>,
    pub warnings: RefCell<Vec<Diagnostic>>,
}

impl Variables {
    /// `known` are by their names without the common prefix.
    pub fn new(known: &[(&str, &str)], revision: Option<&str>) -> Self {
        let commit = revision.unwrap_or(NO_COMMIT);
        let revisions = [("", usize::MAX), ("_SHORT", 7), ("_SHORT_8", 8)]
            .map(|(suffix, length)| (format!("{REVISION}{suffix}"), commit.chars().take(length).collect()));
        let known = known.iter().map(|(name, value)| (format!("ARGOCD_APP_{name}"), (*value).to_owned()));
        let (is_made_up, warnings) = Default::default();
        Self { values: known.chain(revisions).collect(), knows_revision: revision.is_some(), is_made_up, warnings }
    }

    /// The text of `field`. A name that is not known gives nothing, as in Argo CD.
    pub fn expand(&self, field: &Node) -> String {
        self.expand_text(&field.scalar_text().unwrap_or_default(), field)
    }

    /// `text` is part of `field`.
    pub fn expand_text(&self, text: &str, field: &Node) -> String {
        let value_of = |found: &Captures| {
            let name = found.iter().skip(1).flatten().next().map_or("", |name| name.as_str());
            if let Some((_, value)) = self.values.iter().find(|(known, _)| known == name) {
                self.is_made_up.set(self.is_made_up.get() || (!self.knows_revision && name.starts_with(REVISION)));
                return value.clone();
            }
            if name == "$" {
                return name.to_owned();
            }
            self.warnings.borrow_mut().push(self.unknown(name, field));
            String::new()
        };
        REFERENCE.as_ref().map_or(text.into(), |reference| reference.replace_all(text, value_of)).into_owned()
    }

    /// The name is not repeated, since it may be part of a password.
    fn unknown(&self, name: &str, field: &Node) -> Diagnostic {
        let hint = match closest(name, self.values.iter().map(|(known, _)| known.as_str())) {
            Some(near) => format!("did you mean `${near}`?"),
            None => "write `$$` for a dollar sign".to_owned(),
        };
        let message = "Argo CD takes part of this for a variable that it does not have, and removes it";
        let warning = Diagnostic::warning(Code::UnsetVariable, field.origin, message).with_hint(hint);
        if field.exposure == crate::yaml::Exposure::Open { warning } else { warning.without_excerpt() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_are_read_as_go_reads_them() {
        let variables = Variables::new(&[("NAME", "web")], Some("0123456789"));
        let expand = |text: &str| variables.expand(&text.into());
        assert_eq!(expand("$ARGOCD_APP_NAME-${ARGOCD_APP_REVISION_SHORT}$$ $ $"), "web-0123456$ $ $");
        assert!(variables.warnings.borrow().is_empty() && !variables.is_made_up.get());
        assert_eq!(expand("$2a$10$abc.${}x${y"), "a0.xy");
        assert_eq!(variables.warnings.borrow().len(), 5);
    }
}
