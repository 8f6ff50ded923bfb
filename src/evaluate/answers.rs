//! Answers the selectors of one object, and sums up what is missing.

use std::fmt::Display;

use super::evaluation::Evaluation;
use super::outcome::{Outcome, State};
use super::step::{Lookup, Step};
use crate::catalog::ObjectId;
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::limits::{EXPANSION, NESTING};
use crate::project::Unresolved;
use crate::resolve::{self, Answer, Subject};
use crate::resource::{Selector, Slot};
use crate::yaml::{Exposure, Node};

pub(super) struct Question<'a> {
    pub asker: ObjectId,
    /// What `Waiting for values` calls it.
    pub name: &'a dyn Display,
    pub selector: &'a Selector,
    pub slot: Slot,
    pub lookup: &'a Lookup,
}

pub(super) struct Answers<'a> {
    evaluation: &'a Evaluation<'a>,
    /// In the order asked; `None` for what is not known here.
    pub values: Vec<Option<Node>>,
    missing: Vec<(String, Diagnostic)>,
    diagnostics: Vec<Diagnostic>,
    /// What it could not read because of an error that is reported elsewhere.
    blocked_by: Option<String>,
    /// How many more nodes it may select.
    budget: usize,
}

impl<'a> Answers<'a> {
    pub fn new(evaluation: &'a Evaluation<'a>, step: &Step) -> Self {
        let (values, missing, blocked_by) = Default::default();
        Self { evaluation, values, missing, diagnostics: step.problems.clone(), blocked_by, budget: EXPANSION.get() }
    }

    pub fn ask(&mut self, question: Question) {
        let value = match self.answer(&question) {
            Ok(Answer::Known(value)) if !fits(&value, 0, &mut self.budget) => {
                let (limit, unit) = if self.budget == 0 { (&EXPANSION, "values") } else { (&NESTING, "levels") };
                let message = format!("what this resource selects is over the limit of {} {unit}", limit.get());
                let hint = limit.hint("look for selectors that copy each other's results into ever larger values");
                self.diagnostics
                    .push(Diagnostic::error(Code::Limit, question.selector.origin, message).with_hint(hint));
                None
            }
            Ok(Answer::Known(value)) => Some(value),
            Ok(Answer::RuntimeOnly) => None,
            Ok(Answer::Missing(reason)) => {
                self.missing.push((question.name.to_string(), reason));
                None
            }
            Err(problem) => {
                self.diagnostics.push(problem);
                None
            }
        };
        self.values.push(value);
    }

    fn answer(&mut self, question: &Question) -> Result<Answer, Diagnostic> {
        let (catalog, selector) = (self.evaluation.context.catalog, question.selector);
        let defers = self.evaluation.context.unresolved == Unresolved::Defer;
        let answer = match question.lookup.found.matches[..] {
            [_, _, ..] => {
                let matches: Vec<_> = question.lookup.found.matches.iter().map(|id| catalog.resource(*id)).collect();
                return Err(resolve::several_matches(selector, &matches));
            }
            _ if selector.runtime => Answer::RuntimeOnly,
            [] if self.evaluation.context.has_gaps => {
                self.blocked(format!("The {selector} may be in a file that failed"))
            }
            [] if defers => Answer::RuntimeOnly,
            [] => {
                let home = catalog.namespace_of(question.asker);
                Answer::Missing(resolve::no_match(selector, home, &catalog.similar(selector), catalog.kind_names()))
            }
            [only] => self.read(question, only)?,
        };
        Ok(if defers && matches!(answer, Answer::Missing(_)) { Answer::RuntimeOnly } else { answer })
    }

    fn read(&mut self, question: &Question, id: ObjectId) -> Result<Answer, Diagnostic> {
        let object = self.evaluation.context.catalog.object(id);
        let identity = &object.resource.identity;
        let rendered = question.lookup.is_ordered.then(|| self.evaluation.outcome(id)).flatten();
        let manifest = match rendered.map(|outcome| &outcome.state) {
            None | Some(State::Values(_)) => &object.resource.node,
            Some(State::Ready(manifest) | State::Consumed(manifest)) => manifest,
            Some(State::Deferred(pending)) => &pending.view,
            Some(State::Failed) => return Ok(self.blocked(format!("It reads {identity}, which failed"))),
            Some(State::Busy) => {
                let reason =
                    Diagnostic::waiting(Code::NoValue, question.selector.origin, format!("{identity} is Busy itself"));
                return Ok(Answer::Missing(reason.with_hint("give that resource what it waits for")));
            }
        };
        let answer = resolve::read(
            question.selector,
            question.slot,
            &Subject { identity, manifest, observed: object.observed.as_ref() },
        )?;
        if let (Answer::Missing(reason), None, Some(_)) = (&answer, &identity.namespace, object.unit) {
            let catalog = self.evaluation.context.catalog;
            let facts = catalog
                .named(&identity.kind, &identity.name, None)
                .into_iter()
                .filter(|fact| catalog.object(*fact).unit.is_none());
            if let Some(fact) = facts.map(|fact| catalog.resource(fact)).next() {
                let reason =
                    reason.clone().with_note(fact.origin(), format!("{} is taken for another object", fact.identity));
                return Ok(Answer::Missing(
                    reason.with_hint("if they are one, give the bundle's its `metadata.namespace`"),
                ));
            }
        }
        if matches!(answer, Answer::RuntimeOnly) && object.is_generator {
            let message =
                format!("this field of {identity} is runtime-only, and a {} never reaches the cluster", identity.kind);
            return Err(Diagnostic::error(Code::CannotDefer, question.selector.origin, message)
                .with_hint("select the value from an object that it makes"));
        }
        let is_secret = matches!(&answer, Answer::Known(value) if value.deepest_exposure() == Exposure::Secret);
        if is_secret && identity.is_secret() && object.unit.is_some() {
            let message = format!("{identity} is authored in a bundle, so values selected from it are written inline");
            let warning = Diagnostic::warning(Code::InlineSecret, object.resource.origin(), message);
            self.diagnostics
                .push(warning.with_hint("to keep them out of Git, encrypt it with SOPS or create it in the cluster"));
        }
        Ok(answer)
    }

    fn blocked(&mut self, reason: String) -> Answer {
        self.blocked_by.get_or_insert(reason);
        Answer::RuntimeOnly
    }

    /// The values and warnings, or else the outcome of an object that cannot have them.
    pub fn finish(mut self) -> Result<(Vec<Option<Node>>, Vec<Diagnostic>), Outcome> {
        let waiting = waiting_for(self.missing);
        let message = waiting.as_ref().map(|waiting| waiting.message().to_owned());
        self.diagnostics.extend(waiting);
        match message {
            _ if self.blocked_by.is_some() || self.diagnostics.iter().any(Diagnostic::is_error) => {
                Err(Outcome::failed(self.diagnostics, &self.blocked_by.unwrap_or_default()))
            }
            Some(message) => Err(Outcome::new(State::Busy, message, self.diagnostics)),
            None => Ok((self.values, self.diagnostics)),
        }
    }
}

/// One diagnostic for all that an object waits for, with each value's reason as a note.
fn waiting_for(mut missing: Vec<(String, Diagnostic)>) -> Option<Diagnostic> {
    let origin = missing.first()?.1.origin();
    missing.sort_by(|a, b| a.0.cmp(&b.0));
    let names: Vec<_> = missing.iter().map(|(name, _)| name.as_str()).collect();
    let mut waiting =
        Diagnostic::waiting(Code::WaitingForValues, origin, format!("Waiting for values: [{}]", names.join(", ")));
    let mut hints: Vec<&str> = Vec::new();
    for (name, reason) in &missing {
        let place = if reason.origin() == origin { Origin::NONE } else { reason.origin() };
        waiting = waiting.with_note(place, format!("{name}: {}", reason.message()));
        waiting.0.notes.extend(reason.0.notes.iter().cloned());
        hints.extend(reason.hint().filter(|hint| !hints.contains(hint)));
    }
    Some(waiting.with_hint(hints.join("\n")))
}

fn fits(node: &Node, depth: usize, budget: &mut usize) -> bool {
    *budget = budget.saturating_sub(1);
    *budget > 0 && depth < NESTING.get() && node.children().all(|child| fits(child, depth + 1, budget))
}
