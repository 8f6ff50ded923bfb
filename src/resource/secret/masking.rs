//! Keeps secret what a template or chart derives from a secret, in its result and in its errors.
//!
//! Code can transform a value in any way, so nothing here tries to recognise one. The code runs a second time with
//! stand-ins for the secrets: what differs is secret, and only that run's messages are shown.

use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::marks::restrict;
use crate::diagnostic::{Code, Diagnostic};
use crate::yaml::{Exposure, Node, Value};

/// The second is for code that rejects the first: it is long, alphanumeric, and base64 (of the first, three times).
pub(crate) const STAND_INS: [&str; 2] = ["(hidden)", "KGhpZGRlbikoaGlkZGVuKShoaWRkZW4p"];

/// Replaces each secret by a stand-in of its type, and leaves no mark.
pub(crate) fn mask(node: &mut Node, stand_in: &str) {
    fn visit(node: &mut Node, stand_in: &str, inside_secret: bool) {
        let is_secret = inside_secret || node.exposure != Exposure::Open;
        if is_secret && node.scalar_text().is_some() {
            *node = if node.as_str().is_some() { node.with_value(stand_in) } else { node.with_value(0) };
        }
        node.exposure = Exposure::Open;
        node.for_each_child(|child| visit(child, stand_in, is_secret));
    }
    visit(node, stand_in, false);
}

/// A copy with the usual stand-in for each secret.
pub(crate) fn masked(node: &Node) -> Node {
    let mut copy = node.clone();
    mask(&mut copy, STAND_INS[0]);
    copy
}

/// Marks each part of `node` that came out differently from masked inputs.
pub(crate) fn mark_differences(node: &mut Node, from_masked: &Node, exposure: Exposure) {
    if node == from_masked {
        return;
    }
    let has_same_shape = match (&node.value, &from_masked.value) {
        (Value::List(own), Value::List(other)) => own.len() == other.len(),
        (Value::Map(own), Value::Map(other)) => {
            own.entries().iter().map(|entry| &entry.key).eq(other.entries().iter().map(|entry| &entry.key))
        }
        _ => false,
    };
    if !has_same_shape {
        return restrict(node, exposure);
    }
    let mut counterparts = from_masked.children();
    node.for_each_child(|child| {
        if let Some(counterpart) = counterparts.next() {
            mark_differences(child, counterpart, exposure);
        }
    });
}

/// Lifts the mark from each string that came out the same from masked inputs, and so owes nothing to a secret.
pub(crate) fn reopen_unchanged(node: &mut Node, from_masked: &Node) {
    if matches!(node.exposure, Exposure::Credential | Exposure::Secret)
        && from_masked.exposure == Exposure::Open
        && node.as_str().is_some()
        && node == from_masked
    {
        node.exposure = Exposure::Open;
    }
    let mut counterparts = from_masked.children();
    node.for_each_child(|child| {
        if let Some(counterpart) = counterparts.next() {
            reopen_unchanged(child, counterpart);
        }
    });
}

/// The texts that went into a template that had a secret among them. It serves where no masked run succeeds.
#[derive(Default)]
pub(crate) struct TemplateInputs {
    secret: FxHashSet<SmolStr>,
    open: FxHashSet<SmolStr>,
    /// What a value that is derived from them gets.
    exposure: Exposure,
}

impl TemplateInputs {
    /// `None` if none of the inputs holds a secret.
    pub fn with_secrets<'n>(inputs: impl Iterator<Item = &'n Node> + Clone) -> Option<Self> {
        let exposure = inputs.clone().map(Node::deepest_exposure).max()?.min(Exposure::Secret);
        (exposure != Exposure::Open).then(|| {
            let mut texts = Self { exposure, ..Self::default() };
            inputs.for_each(|input| texts.learn(input, false));
            texts
        })
    }

    fn learn(&mut self, node: &Node, inside_secret: bool) {
        let is_secret = inside_secret || node.exposure != Exposure::Open;
        if is_secret { &mut self.secret } else { &mut self.open }.extend(node.scalar_text());
        // A secret map that is passed on whole keeps its own mark, so its keys need none.
        self.open.extend(
            node.as_map().into_iter().flat_map(|map| map.entries()).filter_map(|entry| entry.key.scalar_text()),
        );
        node.children().for_each(|child| self.learn(child, is_secret));
    }

    /// Marks all of a result that is neither an open input nor a literal of the template.
    pub fn mark(&self, node: &mut Node, template: &str) {
        let is_open =
            |text: SmolStr| !self.secret.contains(&text) && (self.open.contains(&text) || template.contains(&*text));
        let keys_are_open =
            node.as_map().is_none_or(|map| map.keys().all(|key| self.open.contains(key) || template.contains(key)));
        if !keys_are_open || !node.scalar_text().is_none_or(is_open) {
            node.exposure = node.exposure.max(self.exposure);
        }
        node.for_each_child(|child| self.mark(child, template));
    }
}

/// Tells each problem in the words of a masked run that failed in the same place, else without details.
/// `run_masked` takes a stand-in, and gives the problems of a run with it.
pub(crate) fn without_secrets(
    problems: Vec<Diagnostic>,
    run_masked: impl Fn(&'static str) -> Vec<Diagnostic>,
) -> Vec<Diagnostic> {
    let (mut stand_ins, mut masked) = (STAND_INS.into_iter(), Vec::<Diagnostic>::new());
    let retell = |problem: Diagnostic| loop {
        // A limit's message quotes no value, and another run would only reach it again.
        if problem.is(Code::TemplateLimit) {
            return problem;
        }
        let is_same = |other: &Diagnostic| other.origin() == problem.origin() && other.is(problem.0.code);
        if let Some(position) = masked.iter().position(is_same) {
            return masked.remove(position);
        }
        match stand_ins.next() {
            Some(stand_in) => masked = run_masked(stand_in),
            None => return withheld(problem),
        }
    };
    problems.into_iter().map(retell).collect()
}

fn withheld(problem: Diagnostic) -> Diagnostic {
    Diagnostic::error(problem.0.code, problem.origin(), "the template fails here; the details could show a secret")
        .with_hint("try it with a harmless literal in place of the secret to see them")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostic::Origin;
    use crate::resource::secret::restricted_fields;

    fn parsed(text: &str) -> Node {
        crate::yaml::parse_file("a.yaml", text.as_bytes()).unwrap().remove(0)
    }

    #[test]
    fn only_what_differs_from_the_masked_run_is_marked() {
        let mut real = parsed("{same: a, text: b, list: [1, 2], keys: {c: 1}}");
        mark_differences(&mut real, &parsed("{same: a, text: x, list: [1], keys: {x: 1}}"), Exposure::Credential);
        let marked: Vec<_> = restricted_fields(&real).iter().map(ToString::to_string).collect();
        assert_eq!(marked, ["text", "list", "keys"]);
    }

    #[test]
    fn a_problem_is_retold_by_whichever_stand_in_reaches_it() {
        let at = |line, text: &str| {
            Diagnostic::error(crate::diagnostic::Code::TemplateFailed, Origin::new("a".into(), line, 0), text)
        };
        let run = |stand_in: &str| vec![if stand_in == STAND_INS[0] { at(1, "too short") } else { at(2, "typo") }];
        let retold = without_secrets(vec![at(2, "typo near a password"), at(3, "a password")], run);
        assert_eq!(retold[0].message(), "typo");
        assert!(retold[1].message().contains("could show a secret"));
    }
}
