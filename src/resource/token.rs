//! Tokens: alphanumeric stand-ins for runtime-only values, which survive a chart and are replaced in the cluster.

use std::collections::BTreeSet;
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::runtime_resource::Format;
use super::{FieldPath, Identity, Resource, Selector, secret, short_digest};
use crate::diagnostic::Origin;
use crate::yaml::{Exposure, Node};

/// A policy's `url_escape` puts this after each token, and so leaves the escaping to the controller.
const ESCAPE_MARK: &str = "PbkUrlZ";

#[derive(Clone, Debug)]
pub(crate) struct Token {
    pub text: String,
    pub source: TokenSource,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub(crate) enum TokenSource {
    /// Made once by the controller, and kept under `key` in the release's Secret.
    Generated {
        key: String,
        length: usize,
        format: Option<Format>,
    },
    Selected {
        selector: Selector,
        home: Option<String>,
        found: Option<Box<Resource>>,
    },
}

/// The release that made a resource.
#[derive(Debug)]
pub(crate) struct Provenance {
    pub release: Identity,
    /// Those that appear in that resource.
    pub tokens: Vec<Token>,
    /// `None` unless the chart's run was traced.
    pub sources: Option<FieldSources>,
}

/// For each field, the paths of the chart's values that its template line read.
pub(crate) type FieldSources = Vec<(FieldPath, Vec<Arc<str>>)>;

impl TokenSource {
    /// `path` is the value's among the chart's values, or the field that it lands in.
    pub fn generated(path: &str, length: usize, format: Option<Format>) -> Self {
        let key: String = path.chars().take(200).filter(|c| c.is_ascii_alphanumeric() || "-_.".contains(*c)).collect();
        Self::Generated { key: if key == path { key } else { format!("{key}-{}", short_digest(path)) }, length, format }
    }
}

impl Token {
    /// The same `seed` always gives the same token. Mixed case and a digest at both ends make a chart's
    /// `lower`, `upper` or `trunc` show; `extra` makes it longer.
    pub fn new(seed: &str, source: TokenSource, origin: Origin, extra: usize) -> Self {
        let length = match &source {
            TokenSource::Generated { length, .. } => (*length).max(20),
            TokenSource::Selected { .. } => 32,
        };
        let digest = hex::encode(Sha256::digest(format!("{seed} {length} {extra}")));
        let body: String = digest.chars().cycle().take(length + extra - "Pbk".len() - "Z".len()).collect();
        Self { text: format!("Pbk{body}Z"), source, origin }
    }

    /// Its text after `url_escape` was applied so many times.
    pub fn escaped(&self, times: usize) -> String {
        self.text.clone() + &ESCAPE_MARK.repeat(times)
    }

    /// How often it is escaped, for each form that it has in a manifest.
    pub fn escapes_in(&self, manifest: &Node, identity: &Identity) -> BTreeSet<usize> {
        let mut found = BTreeSet::new();
        visit_texts(&mut manifest.clone(), identity, &mut |text, _| {
            let marks = |after: &str| (after.len() - after.trim_start_matches(ESCAPE_MARK).len()) / ESCAPE_MARK.len();
            found.extend(text.split(&self.text).skip(1).map(marks));
            None
        });
        found
    }

    /// A value that reaches us through another resource may have come from a Secret.
    pub fn is_secret(&self) -> bool {
        match &self.source {
            TokenSource::Generated { .. } => true,
            TokenSource::Selected { selector, found, .. } => {
                selector.kind == "Secret" || (found.is_some() && !selector.runtime)
            }
        }
    }
}

/// Visits each string of a manifest as text, which in a Secret's `data` means decoded. `visit` may replace it.
pub(crate) fn visit_texts(
    manifest: &mut Node,
    identity: &Identity,
    visit: &mut dyn FnMut(&str, &mut Exposure) -> Option<String>,
) {
    fn walk(node: &mut Node, is_encoded: bool, visit: &mut dyn FnMut(&str, &mut Exposure) -> Option<String>) {
        let Some(stored) = node.as_str() else {
            return node.for_each_child(|child| walk(child, is_encoded, visit));
        };
        let decoded = is_encoded.then(|| secret::decode_text(stored)).flatten();
        let mut exposure = node.exposure;
        let replacement = visit(decoded.as_deref().unwrap_or(stored), &mut exposure);
        node.exposure = exposure;
        if let Some(text) = replacement {
            *node = node.with_value(if decoded.is_some() { secret::encode(&text) } else { text });
        }
    }
    for entry in manifest.as_map_mut().into_iter().flat_map(|map| map.entries_mut()) {
        walk(&mut entry.value, identity.is_secret() && entry.key.as_str() == Some("data"), visit);
    }
}

/// Makes each string that holds a token runtime-only, and returns the tokens that were found.
pub(crate) fn mark_tokens(manifest: &mut Node, identity: &Identity, tokens: &[Token]) -> Vec<Token> {
    let mut is_found = vec![false; tokens.len()];
    if !tokens.is_empty() {
        visit_texts(manifest, identity, &mut |text, exposure| {
            for (_, found) in tokens.iter().zip(&mut is_found).filter(|(token, _)| text.contains(&token.text)) {
                (*found, *exposure) = (true, Exposure::RuntimeOnly);
            }
            None
        });
    }
    tokens.iter().zip(is_found).filter(|(_, found)| *found).map(|(token, _)| token.clone()).collect()
}

/// Undoes `url_escape` for generated values, which escaping would not change.
pub(crate) fn unescape_generated(values: &mut Node, tokens: &[Token]) {
    for token in tokens.iter().filter(|token| matches!(token.source, TokenSource::Generated { .. })) {
        visit_texts(values, &Identity::default(), &mut |text, _| {
            let (before, after) = text.split_once(&token.text)?;
            let rest = after.split(&token.text).map(|part| part.trim_start_matches(ESCAPE_MARK));
            Some([before].into_iter().chain(rest).collect::<Vec<_>>().join(&token.text))
        });
    }
}
