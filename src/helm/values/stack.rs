//! Values as they are built up, layer by layer, with every write checked against the locks.

use super::audit::{Action, AuditEntry};
use super::pattern::{Pattern, Reach};
use crate::diagnostic::{Diagnostic, Origin, Severity, closest, listed};
use crate::helm::spec::OnBlocked;
use crate::helm::{Chart, Policy};
use crate::resource::{FieldPath, Segment, merge, secret};
use crate::yaml::{Exposure, Located, Map, Node};

/// Who is writing.
#[derive(Clone, Copy)]
pub(super) struct Writer<'p> {
    pub layer: &'static str,
    /// A policy's own writes pass every lock.
    pub policy: Option<&'p Policy>,
}

pub(super) struct Stack<'a> {
    chart: &'a Chart,
    policies: &'a [&'a Policy],
    /// All layers above the chart's defaults, nulls included: what helm is given.
    pub supplied: Node,
    /// The defaults with `supplied` merged in.
    pub merged: Node,
    /// Only the release's own layers.
    pub own: Node,
    pub audit: Vec<AuditEntry>,
    pub problems: Vec<Diagnostic>,
}

impl<'a> Stack<'a> {
    pub fn new(chart: &'a Chart, policies: &'a [&'a Policy]) -> Self {
        let empty = Node::from(Map::default());
        let merged = chart.defaults().clone();
        Self { chart, policies, supplied: empty.clone(), merged, own: empty, audit: Vec::new(), problems: Vec::new() }
    }

    pub fn record(&mut self, path: &[Segment], action: Action, writer: Writer, origin: Origin) {
        let policy = writer.policy.map(|policy| policy.name.clone());
        self.audit.push(AuditEntry {
            key: FieldPath(path.to_vec()).to_string(),
            action,
            layer: writer.layer,
            policy,
            origin,
        });
    }

    /// Merges a map of values.
    pub fn add_layer(&mut self, layer: &Node, writer: Writer) {
        self.write(&mut Vec::new(), layer, layer.origin, writer);
    }

    /// Merges `value` at `path`. An index edits a copy of the list, which then replaces it.
    pub fn assign(&mut self, path: &Located<FieldPath>, value: &Node, writer: Writer) {
        match self.rooted_at_a_key(path, value) {
            Ok((mut keys, value)) => self.write(&mut keys, &value, path.origin, writer),
            Err(cause) => {
                let problem =
                    Diagnostic::error("invalid-path", path.origin, format!("cannot set `{}`: {cause}", path.value));
                self.problems.push(
                    problem
                        .with_hint(r"check the path against the chart's values; a dot inside a key is written `\.`")
                        .without_excerpt(),
                );
            }
        }
    }

    fn rooted_at_a_key(&self, path: &FieldPath, value: &Node) -> Result<(Vec<Segment>, Node), String> {
        let mut current = Some(&self.merged);
        for (depth, segment) in path.0.iter().enumerate() {
            let node = current.filter(|node| !node.is_null());
            let length = node.and_then(Node::as_list).map_or(0, <[Node]>::len);
            match (segment, node) {
                (Segment::Key(_), Some(node)) if node.as_map().is_none() => {
                    return Err(format!("`{}` is a {}", path.prefix(depth), node.type_name()));
                }
                (Segment::Index(_), Some(node)) if node.as_list().is_none() => {
                    return Err(format!("`{}` is a {}", path.prefix(depth), node.type_name()));
                }
                (Segment::Index(index), _) if *index as usize > length => {
                    return Err(format!("`{}` has {length} items", path.prefix(depth)));
                }
                _ => current = node.and_then(|node| segment.select(node).pop()),
            }
        }
        let keys = path.0.iter().take_while(|segment| segment.key().is_some()).count();
        if keys == path.0.len() {
            return Ok((path.0.clone(), value.clone()));
        }
        let mut list = path.prefix(keys).get(&self.merged).cloned().unwrap_or_default();
        slot(&mut list, &path.0[keys..]).into_iter().for_each(|item| merge(item, value));
        list.origin = value.origin;
        Ok((path.0[..keys].to_vec(), list))
    }

    fn write(&mut self, path: &mut Vec<Segment>, value: &Node, origin: Origin, writer: Writer) {
        let current = FieldPath(path.clone()).get(&self.merged).cloned();
        if writer.policy.is_none() && self.is_blocked(path, current.as_ref(), value, origin, writer) {
            return;
        }
        // The keys of a map that came out of a Secret are as secret as its values, so it is one write.
        let is_one_write =
            value.exposure != Exposure::Open && !path.is_empty() && self.locks(path, writer).next().is_none();
        if let Some(map) = value.as_map().filter(|map| path.is_empty() || !(map.is_empty() || is_one_write)) {
            for entry in map.entries() {
                path.push(Segment::Key(entry.key.scalar_text().unwrap_or_default()));
                self.write(path, &entry.value, entry.key.origin.or(origin), writer);
                path.pop();
            }
            return;
        }
        let was_supplied = FieldPath(path.clone()).get(&self.supplied).is_some();
        let action = match writer.layer {
            "computed" => Action::Computed,
            _ if was_supplied => Action::Replaced,
            _ => Action::Applied,
        };
        self.record(path, action, writer, origin);
        if current.is_none() && writer.layer != "computed" {
            self.problems.extend(self.misspelling(path, origin));
        }
        let mut value = value.clone();
        value.origin = value.origin.or(origin);
        merge(keyed_slot(&mut self.supplied, path, origin), &value);
        if writer.policy.is_none() {
            merge(keyed_slot(&mut self.own, path, origin), &value);
        }
        self.refresh(path);
    }

    /// A map over a null brings the defaults back, as in helm, so `merged` is derived and never edited.
    fn refresh(&mut self, path: &[Segment]) {
        let is_map = |tree: &Node, depth: usize| {
            FieldPath(path[..depth].to_vec()).get(tree).is_some_and(|node| node.as_map().is_some())
        };
        let depth = (1..path.len()).find(|depth| !is_map(&self.merged, *depth)).unwrap_or(path.len());
        let changed = FieldPath(path[..depth].to_vec());
        let mut value = changed.get(self.chart.defaults()).cloned().unwrap_or_default();
        if let Some(supplied) = changed.get(&self.supplied) {
            merge(&mut value, supplied);
        }
        let origin = value.origin;
        *keyed_slot(&mut self.merged, &changed.0, origin) = value;
    }

    /// The locks that bear on `path`. A policy that requires a key from `runtime` does not also lock it there.
    fn locks(
        &self,
        path: &[Segment],
        writer: Writer,
    ) -> impl Iterator<Item = (&'a Policy, &'a Located<Pattern>, Reach)> {
        let is_required = move |policy: &Policy| {
            writer.layer == "runtime" && policy.required.iter().any(|key| path.starts_with(&key.0))
        };
        let binding = self.policies.iter().copied().filter(move |policy| !is_required(policy));
        let locks =
            binding.flat_map(move |policy| policy.locks.iter().map(move |lock| (policy, lock, lock.reach(path))));
        locks.filter(|(_, _, reach)| *reach != Reach::Apart)
    }

    /// Reports the write if it would change anything under a lock. A map's entries are judged one by one.
    fn is_blocked(
        &mut self,
        path: &[Segment],
        current: Option<&Node>,
        value: &Node,
        origin: Origin,
        writer: Writer,
    ) -> bool {
        let merges = value.as_map().is_some() && current.is_none_or(|current| current.as_list().is_none());
        let mut violations = Vec::new();
        for (policy, lock, reach) in self.locks(path, writer) {
            let fields = match reach {
                Reach::Within if would_change(current, value) => vec![FieldPath(path.to_vec())],
                Reach::Above if !merges => changed_under_lock(lock, path, current, value),
                _ => continue,
            };
            violations.extend((!fields.is_empty()).then_some((policy, lock, fields)));
        }
        for (policy, lock, fields) in &violations {
            let (severity, outcome) = match policy.on_blocked {
                OnBlocked::Warn => (Severity::Warning, "is ignored"),
                OnBlocked::Fail => (Severity::Error, "is refused"),
            };
            let message = format!(
                "`{}` {outcome}: the policy `{}` locks {}",
                FieldPath(path.to_vec()),
                policy.name,
                listed(fields.iter().map(|field| format!("`{field}`")))
            );
            let problem =
                Diagnostic::new(severity, "blocked-override", origin, message).with_note(lock.origin, "the lock");
            self.problems
                .push(problem.with_hint("remove it, or ask the policy's owner to change the value").without_excerpt());
        }
        if let Some((policy, ..)) = violations.first() {
            self.record(path, Action::Blocked, Writer { policy: Some(policy), ..writer }, origin);
        }
        !violations.is_empty()
    }

    /// A warning for a key that the chart neither declares nor mentions, beside one that is nearly the same.
    fn misspelling(&self, path: &[Segment], origin: Origin) -> Option<Diagnostic> {
        let known_depth =
            (0..path.len()).rfind(|depth| FieldPath(path[..*depth].to_vec()).get(self.chart.defaults()).is_some())?;
        let siblings = FieldPath(path[..known_depth].to_vec()).get(self.chart.defaults())?.as_map()?;
        let key = path[known_depth].key()?;
        let without_digits = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "");
        let near = closest(key, siblings.keys())
            .filter(|near| without_digits(near) != without_digits(key) && !self.chart.mentions(key))?;
        let mut meant = FieldPath(path.to_vec());
        meant.0[known_depth] = Segment::Key(near.into());
        let message = format!("the chart `{}` has no value `{}`", self.chart.name, FieldPath(path.to_vec()));
        Some(
            Diagnostic::warning("unknown-value", origin, message)
                .with_hint(format!("did you mean `{meant}`?"))
                .without_excerpt(),
        )
    }
}

fn would_change(current: Option<&Node>, value: &Node) -> bool {
    let mut after = current.cloned().unwrap_or_default();
    merge(&mut after, value);
    current != Some(&after)
}

/// The locked fields that differ when `value` replaces `current` outright.
fn changed_under_lock(lock: &Pattern, path: &[Segment], current: Option<&Node>, value: &Node) -> Vec<FieldPath> {
    fn collect<'n>(lock: &Pattern, path: &mut Vec<Segment>, node: &'n Node, found: &mut Vec<(FieldPath, &'n Node)>) {
        match lock.reach(path) {
            Reach::Apart => {}
            Reach::Within => found.push((FieldPath(path.clone()), node)),
            Reach::Above => Segment::children(node).for_each(|(segment, child)| {
                path.push(segment);
                collect(lock, path, child, found);
                path.pop();
            }),
        }
    }
    let (mut before, mut after) = (Vec::new(), Vec::new());
    current.into_iter().for_each(|current| collect(lock, &mut path.to_vec(), current, &mut before));
    collect(lock, &mut path.to_vec(), value, &mut after);
    let lost = before.iter().filter(|field| !after.contains(field));
    let added = after.iter().filter(|(path, _)| before.iter().all(|(known, _)| known != path));
    lost.chain(added).map(|(path, _)| path.clone()).collect()
}

/// The place at `path`, made if need be. An index is at most one past the end.
fn slot<'n>(root: &'n mut Node, path: &[Segment]) -> Option<&'n mut Node> {
    path.iter().try_fold(root, |node, segment| {
        let Segment::Index(index) = segment else { return Some(node.make_map().slot(segment.key()?)) };
        if node.as_list().is_none() {
            *node = node.with_value(Vec::new());
        }
        let items = node.as_list_mut()?;
        items.resize_with(items.len().max(*index as usize + 1), Node::default);
        items.get_mut(*index as usize)
    })
}

/// Like [`slot`] for a path of keys; what it makes is given `origin`, so that schema errors can point there.
fn keyed_slot<'n>(root: &'n mut Node, path: &[Segment], origin: Origin) -> &'n mut Node {
    path.iter().filter_map(Segment::key).fold(root, |node, key| {
        let inherited = node.exposure;
        node.origin = node.origin.or(origin);
        let map = node.make_map();
        let spelled = || {
            map.entries()
                .iter()
                .position(|entry| entry.key.as_str().is_none() && entry.key.scalar_text().as_deref() == Some(key))
        };
        let position = map.position(key).or_else(spelled).unwrap_or_else(|| {
            map.push(Node::new(key, origin), Node::default());
            map.len() - 1
        });
        let child = map.value_mut(position);
        secret::restrict(child, inherited);
        child
    })
}
