//! Keeps secret what a template derives from a secret, in its result and in its errors.
//!
//! A template can transform a value in any way, so nothing here relies on recognising one.

use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use crate::diagnostic::Diagnostic;
use crate::resource::secret::for_each_child;
use crate::yaml::{Exposure, Node};

/// The texts that went into a template that had a secret among them.
#[derive(Default)]
pub(super) struct Secrets {
    secret: FxHashSet<SmolStr>,
    open: FxHashSet<SmolStr>,
}

impl Secrets {
    pub fn among(base: &Node, values: &[Node]) -> Option<Self> {
        let inputs = || values.iter().chain([base]);
        inputs().any(|input| input.deepest_exposure() != Exposure::Open).then(|| {
            let mut secrets = Self::default();
            inputs().for_each(|input| secrets.learn(input, false));
            secrets
        })
    }

    fn learn(&mut self, node: &Node, inside_secret: bool) {
        let is_secret = inside_secret || node.exposure != Exposure::Open;
        if is_secret { &mut self.secret } else { &mut self.open }.extend(node.scalar_text());
        // A map that went in whole keeps its own mark, so its keys need none.
        self.open.extend(
            node.as_map().into_iter().flat_map(|map| map.entries()).filter_map(|entry| entry.key.scalar_text()),
        );
        node.children().for_each(|child| self.learn(child, is_secret));
    }

    /// Marks as secret all that is not known to be an open input or a literal of the template.
    pub fn mark(&self, node: &mut Node, template: &str) {
        let is_open =
            |text: SmolStr| !self.secret.contains(&text) && (self.open.contains(&text) || template.contains(&*text));
        let mut keys = node.as_map().into_iter().flat_map(|map| map.keys());
        let keys_are_open = keys.all(|key| self.open.contains(key) || template.contains(key));
        drop(keys);
        if !keys_are_open || !node.scalar_text().is_none_or(is_open) {
            node.exposure = node.exposure.max(Exposure::Secret);
        }
        for_each_child(node, |child| self.mark(child, template));
    }
}

/// Tells each problem in the words of the masked run, if that failed in the same place, else without details.
pub(super) fn without_secrets(problems: Vec<Diagnostic>, masked: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let retell = |problem: Diagnostic| {
        let same = masked.iter().find(|other| other.origin() == problem.origin() && other.code() == problem.code());
        same.cloned().unwrap_or_else(|| {
            Diagnostic::error(
                problem.0.code,
                problem.origin(),
                "the template fails here; the details could show a secret",
            )
            .with_hint("try it with a harmless literal in place of the secret to see them")
        })
    };
    problems.into_iter().map(retell).collect()
}
