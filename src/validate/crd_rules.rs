//! Runs the CEL rules of a custom resource's schema.

use std::cell::OnceCell;

use smol_str::SmolStr;

use super::crd_rule::CrdRule;
use super::expression::is_refusal;
use super::library::Library;
use super::place::Place;
use super::shape::Shape;
use super::stored::{Style, View};
use crate::cel::{self, Budget, ListType, Outcome, Stop, Value};
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::yaml::{Exposure, Node};

pub(super) fn exist(library: &Library, root: &str) -> bool {
    library.components.get(root).is_some_and(Shape::has_crd_rules)
}

/// With no `old`, these are the refusals of creating the object. With one, they are the warnings of transition rules.
/// A rule that is not checked gives a warning with [`Code::UncheckedRule`].
pub(super) fn check(library: &Library, root: &str, manifest: &Node, old: Option<&Node>) -> Vec<Diagnostic> {
    let Some(shape) = library.components.get(root).filter(|shape| shape.has_crd_rules()) else { return Vec::new() };
    let view = View {
        schema: Some((library, root)),
        style: Style::Typed,
        hides: Exposure::RuntimeOnly,
        has_limit_range: false,
    };
    let mut run = Run {
        library,
        view,
        manifest,
        old,
        without_secrets: OnceCell::new(),
        path: Vec::new(),
        budget: Budget::new(Budget::STEPS),
        problems: Vec::new(),
    };
    run.visit(shape, &view.of(manifest), old.map(|old| view.of(old)).as_ref());
    run.problems
}

enum Step {
    Key(SmolStr),
    Index(usize),
}

struct Run<'a> {
    library: &'a Library,
    view: View<'a>,
    manifest: &'a Node,
    old: Option<&'a Node>,
    /// The object that messages are made from.
    without_secrets: OnceCell<Value>,
    path: Vec<Step>,
    budget: Budget,
    problems: Vec<Diagnostic>,
}

impl<'a> Run<'a> {
    fn visit(&mut self, shape: &'a Shape, value: &Value, old: Option<&Value>) {
        let Some((_, rules)) = self.library.resolve(shape).filter(|_| !matches!(value, Value::Null | Value::Unknown))
        else {
            return;
        };
        let old = old.filter(|old| !matches!(old, Value::Null));
        for rule in &rules.crd_rules {
            match rule {
                Ok(rule) => self.run(rule, value, old),
                Err(warning) => self.problems.push(warning.clone()),
            }
        }
        let has_rules = |shape: &&Shape| shape.has_crd_rules();
        let is_old_unknown = matches!(old, Some(Value::Unknown));
        match value {
            Value::Map(map) => {
                for (key, child) in map.entries() {
                    let Value::Str(key) = key else { continue };
                    if let Some(shape) = rules.shape_of(key).filter(has_rules) {
                        let old = if is_old_unknown { old } else { old.and_then(|old| old.field(key)) };
                        self.descend(Step::Key(key.clone()), shape, child, old);
                    }
                }
            }
            Value::List(list) => {
                let Some(shape) = rules.items.as_ref().filter(has_rules) else { return };
                for (index, item) in list.items.iter().enumerate() {
                    let old = match &list.list_type {
                        ListType::Map(keys) if !is_old_unknown => old.and_then(|old| self.counterpart(keys, item, old)),
                        _ => old.filter(|_| is_old_unknown),
                    };
                    self.descend(Step::Index(index), shape, item, old);
                }
            }
            _ => {}
        }
    }

    fn descend(&mut self, step: Step, shape: &'a Shape, value: &Value, old: Option<&Value>) {
        self.path.push(step);
        self.visit(shape, value, old);
        self.path.pop();
    }

    /// The old item with the same keys.
    fn counterpart<'v>(&mut self, keys: &[SmolStr], item: &Value, old: &'v Value) -> Option<&'v Value> {
        let key_of = |item: &Value| match item {
            Value::Unknown => Value::Unknown,
            _ => Value::list(keys.iter().map(|key| item.field(key).cloned().unwrap_or(Value::Null))),
        };
        let wanted = key_of(item);
        old.items().iter().find_map(|earlier| match cel::equal(&key_of(earlier), &wanted, &mut self.budget) {
            Ok(is_same) => is_same.then_some(earlier),
            Err(_) => Some(&Value::Unknown),
        })
    }

    fn run(&mut self, rule: &CrdRule, value: &Value, old: Option<&Value>) {
        let is_update = self.old.is_some();
        let old: Outcome = match old {
            _ if is_update && !rule.is_transition => return,
            _ if rule.has_optional_old => Ok(old.cloned().into()),
            None if rule.is_transition => return,
            _ => old.cloned().ok_or(Stop::Unknown),
        };
        let condition = &rule.assertion.condition;
        let outcome = condition.program.test(&[Ok(value.clone()), old.clone()], &mut self.budget);
        if outcome == Err(Stop::TooCostly) {
            self.problems.push(condition.too_costly());
        }
        if !is_refusal(&outcome) {
            return;
        }
        let variables = || {
            let whole = self
                .without_secrets
                .get_or_init(|| View { hides: Exposure::Credential, ..self.view }.of(self.manifest));
            let own = self.path.iter().try_fold(whole, |value, step| match step {
                Step::Key(key) => value.field(key),
                Step::Index(index) => value.items().get(*index),
            });
            // A value that is a secret now may have been one before.
            let is_open = |node: &Node| node.deepest_exposure() == Exposure::Open;
            let may_show_old = self.old.is_some_and(is_open) && is_open(self.manifest);
            vec![own.cloned().ok_or(Stop::Unknown), if may_show_old { old } else { Err(Stop::Unknown) }]
        };
        let message = rule.assertion.message(&outcome, variables, &mut self.budget);
        let steps = self.path.iter().map(|step| match step {
            Step::Key(key) => key.to_string(),
            Step::Index(index) => index.to_string(),
        });
        let steps: Vec<_> = steps.chain(rule.field_path.iter().cloned()).collect();
        let problem = Place::root(self.manifest).follow(&steps, |place| match is_update {
            true => place
                .whole_problem(Code::ForbiddenChange, &format!("changes in a way that its CRD forbids: {message}"))
                .with_severity(Severity::Warning)
                .with_hint("undo the change, or delete the object in the cluster so that it is made again"),
            false => place
                .whole_problem(Code::BrokenRule, &format!("breaks a rule of its CRD: {message}"))
                .with_hint("change the resource so that the rule holds"),
        });
        self.problems.push(problem.with_note(condition.origin, "the rule"));
    }
}
