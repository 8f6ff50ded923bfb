//! The fields in which two versions of a resource differ.

use std::collections::BTreeSet;

use smol_str::SmolStr;

use crate::resource::{FieldPath, KnownSecrets, Segment};
use crate::yaml::{Exposure, Node};

pub(super) const HIDDEN: &str = "(hidden)";

/// Holds no secret.
pub(super) struct FieldChange {
    /// A list item is given by its name, as in `containers[name=web].image`.
    pub path: String,
    pub before: Option<Node>,
    pub after: Option<Node>,
}

/// Compares objects without letting a secret of either side through.
pub(super) struct Redactor(pub KnownSecrets);

impl Redactor {
    fn is_secret(&self, node: &Node) -> bool {
        self.0.covers(node)
    }

    fn shown(&self, node: &Node) -> Node {
        fn hide(redactor: &Redactor, node: &mut Node) {
            match redactor.is_secret(node) {
                true => *node = HIDDEN.into(),
                false => node.for_each_child(|child| hide(redactor, child)),
            }
        }
        let mut copy = node.clone();
        hide(self, &mut copy);
        copy
    }

    pub fn addition(&self, object: &Node) -> FieldChange {
        FieldChange { path: String::new(), before: None, after: Some(self.shown(object)) }
    }

    pub fn changes(&self, before: &Node, after: &Node) -> Vec<FieldChange> {
        let mut changes = Vec::new();
        self.compare("", Some(before), Some(after), &mut changes);
        changes
    }

    fn compare(&self, path: &str, before: Option<&Node>, after: Option<&Node>, changes: &mut Vec<FieldChange>) {
        if before == after {
            return;
        }
        // What is secret on one side is hidden on both: the other may be the same value, authored differently.
        let is_secret = before.into_iter().chain(after).any(|node| self.is_secret(node));
        let Some((old, new)) =
            before.zip(after).filter(|_| !is_secret).and_then(|(before, after)| self.members(before, after))
        else {
            let holds_secret = before.zip(after).is_some_and(|(before, after)| {
                [before, after].iter().any(|node| node.deepest_exposure() != Exposure::Open)
            });
            let shown = |node: &Node| if is_secret || holds_secret { HIDDEN.into() } else { self.shown(node) };
            return changes.push(FieldChange {
                path: path.trim_start_matches('.').to_owned(),
                before: before.map(shown),
                after: after.map(shown),
            });
        };
        let (old_members, new_members) =
            (Lookup::from_iter(old.iter().cloned()), Lookup::from_iter(new.iter().cloned()));
        for (step, node) in &old {
            self.compare(&format!("{path}{step}"), Some(node), new_members.get(step).copied(), changes);
        }
        for (step, node) in new.iter().filter(|(step, _)| !old_members.contains_key(step)) {
            self.compare(&format!("{path}{step}"), None, Some(node), changes);
        }
        // The order of a list can matter, as with init containers.
        let order = |members: &Members, others: &Lookup| {
            Node::list(
                members
                    .iter()
                    .filter(|(step, _)| others.contains_key(step))
                    .map(|(step, _)| step.trim_start_matches("[name=").trim_end_matches(']')),
            )
        };
        let orders = before.and_then(Node::as_list).map(|_| (order(&old, &new_members), order(&new, &old_members)));
        if let Some((before, after)) = orders.filter(|(before, after)| before != after) {
            changes.push(FieldChange {
                path: format!("{} (order)", path.trim_start_matches('.')),
                before: Some(before),
                after: Some(after),
            });
        }
    }

    /// The children of both, each with the step that leads to it, if they can be compared one by one.
    fn members<'n>(&self, before: &'n Node, after: &'n Node) -> Option<(Members<'n>, Members<'n>)> {
        let by_segment = |node: &'n Node| -> Members<'n> {
            let step = |segment: Segment| {
                format!("{}{}", if segment.key().is_some() { "." } else { "" }, FieldPath(vec![segment]))
            };
            Segment::children(node).map(|(segment, child)| (step(segment).into(), child)).collect()
        };
        let by_name = |node: &'n Node| -> Option<Members<'n>> {
            let name_of = |item: &'n Node| item.get("name").filter(|name| !self.is_secret(name))?.as_str();
            let named: Members = node
                .as_list()?
                .iter()
                .map(|item| Some((format!("[name={}]", name_of(item)?).into(), item)))
                .collect::<Option<_>>()?;
            (named.iter().map(|(step, _)| step).collect::<BTreeSet<_>>().len() == named.len()).then_some(named)
        };
        let are_alike = match (before.as_list(), after.as_list()) {
            (Some(old), Some(new)) => old.len() == new.len(),
            _ => before.as_map().is_some() && after.as_map().is_some(),
        };
        by_name(before).zip(by_name(after)).or_else(|| are_alike.then(|| (by_segment(before), by_segment(after))))
    }
}

type Members<'n> = Vec<(SmolStr, &'n Node)>;
type Lookup<'n> = rustc_hash::FxHashMap<SmolStr, &'n Node>;
