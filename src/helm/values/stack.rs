//! Values as they are built up, layer by layer, with every write checked against the locks.

use super::locks::Locks;
use super::unknown;
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::helm::chart::with_text_keys;
use crate::helm::{Chart, Policy};
use crate::resource::{AuditAction as Action, AuditEntry};
use crate::resource::{FieldPath, Segment, merge, secret};
use crate::yaml::{Exposure, Located, Map, Node, Value};

/// Who is writing.
#[derive(Clone, Copy)]
pub(super) struct Writer<'p> {
    pub layer: &'static str,
    /// A policy's own writes pass every lock.
    pub policy: Option<&'p Policy>,
}

pub(super) struct Stack<'a> {
    chart: &'a Chart,
    policies: &'a [Policy],
    /// All layers above the chart's defaults, nulls included: what helm is given.
    pub supplied: Node,
    /// The defaults with `supplied` merged in.
    pub merged: Node,
    /// Only the release's own layers.
    pub own: Node,
    /// Of those, what was written for this release alone, so that replacing it is a mistake.
    specific: Node,
    /// Whether a blocked write is an error, whatever its policy says.
    pub refuses_blocked: bool,
    /// Whether a template wrote the release, and so may give the same values to many charts.
    pub is_templated: bool,
    /// What the policies will impose, as far as it is known beforehand.
    pub imposed: Vec<(FieldPath, Node)>,
    pub integers: Vec<FieldPath>,
    pub audit: Vec<AuditEntry>,
    pub problems: Vec<Diagnostic>,
}

impl<'a> Stack<'a> {
    pub fn new(chart: &'a Chart, policies: &'a [Policy]) -> Self {
        let empty = Node::from(Map::default());
        let merged = chart.defaults().clone();
        Self {
            chart,
            policies,
            supplied: empty.clone(),
            merged,
            own: empty.clone(),
            specific: empty,
            refuses_blocked: false,
            is_templated: false,
            imposed: Vec::new(),
            integers: Vec::new(),
            audit: Vec::new(),
            problems: Vec::new(),
        }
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
        self.write(&mut Vec::new(), &with_text_keys(layer), layer.origin, writer);
    }

    /// Makes it a warning if a layer other than a file replaces one of these values.
    pub fn expect_to_keep(&mut self, layer: &Node) {
        merge(&mut self.specific, &with_text_keys(layer));
    }

    /// Warns if writing `value` at `path` throws away what the release wrote there.
    pub fn report_discarded(&mut self, path: &[Segment], value: &Node, writer: Writer, origin: Origin) {
        let key = FieldPath(path.to_vec());
        let earlier = key.get(if writer.policy.is_some() { &self.own } else { &self.specific });
        let is_merged = |earlier: &Node| earlier.as_map().is_some() && value.as_map().is_some();
        let Some(earlier) = earlier.filter(|earlier| *earlier != value && !is_merged(earlier)) else { return };
        let (by, hint) = match writer.policy {
            Some(policy) if writer.layer != "computed" => {
                (format!("the policy `{}` imposes it", policy.name), "remove it")
            }
            Some(policy) => {
                (format!("the policy `{}` computes it", policy.name), "remove it, or change what it is computed from")
            }
            None => (format!("`{}` sets it too", writer.layer), "keep one of the two; the later layer wins"),
        };
        let warning =
            Diagnostic::warning(Code::UnusedKey, earlier.origin, format!("this value for `{key}` is discarded: {by}"));
        self.problems.push(warning.with_note(origin, "the one that is used").with_hint(hint).without_excerpt());
    }

    /// The merged values with the chart's default at `path`, if the release set something there.
    pub fn without_own(&self, path: &FieldPath) -> Option<Node> {
        path.get(&self.own)?;
        let mut values = self.merged.clone();
        *path.get_mut(&mut values)? = path.get(self.chart.defaults()).cloned().unwrap_or_default();
        Some(values)
    }

    /// Merges `value` at `path`. An index edits a copy of the list, which then replaces it.
    pub fn assign(&mut self, path: &Located<FieldPath>, value: &Node, writer: Writer) {
        let value = with_text_keys(value);
        self.note_integers(&mut path.0.clone(), &value);
        match self.rooted_at_a_key(path, &value) {
            Ok((mut keys, value)) => {
                // An edit of one item keeps the rest of its list.
                if let Some(list) = FieldPath(keys.clone()).get_mut(&mut self.specific).filter(|_| keys != path.0) {
                    list.clone_from(&value);
                }
                self.write(&mut keys, &value, path.origin, writer);
            }
            Err(cause) => {
                let problem =
                    Diagnostic::error(Code::InvalidPath, path.origin, format!("cannot set `{}`: {cause}", path.value));
                self.problems.push(
                    problem
                        .with_hint(r"check the path against the chart's values; a dot inside a key is written `\.`")
                        .without_excerpt(),
                );
            }
        }
    }

    /// Like [`Self::assign`]. A subchart's `global` would lose to that of a chart above it, so that is set too.
    pub fn assign_over_globals(&mut self, path: &Located<FieldPath>, value: &Node, writer: Writer) {
        self.assign(path, value, writer);
        for copy in self.chart.global_copies(&path.0).into_iter().map(FieldPath) {
            if copy.0.len() < path.0.len() && copy.get(&self.merged).is_some() {
                self.assign(&Located { value: copy, origin: path.origin }, value, writer);
            }
        }
    }

    /// Merges a default back in, at a path of keys. It is nobody's write, so it is neither checked nor recorded.
    pub fn restore(&mut self, path: &[Segment], value: &Node) {
        self.store(path, value, value.origin);
    }

    fn store(&mut self, path: &[Segment], value: &Node, origin: Origin) {
        let (root, after) = self.outcome(path, value);
        *keyed_slot(&mut self.merged, &root.0, origin) = after;
        merge(keyed_slot(&mut self.supplied, path, origin), value);
    }

    /// Whether a policy will give `path` this very value.
    pub fn is_imposed_as(&self, path: &[Segment], value: &Node) -> bool {
        let last = self.imposed.iter().rev().find_map(|(key, whole)| Some((path.strip_prefix(&key.0[..])?, whole)));
        last.is_some_and(|(below, whole)| FieldPath(below.to_vec()).get(whole) == Some(value))
    }

    fn note_integers(&mut self, path: &mut Vec<Segment>, value: &Node) {
        if matches!(value.value, Value::Int(_)) {
            self.integers.push(FieldPath(path.clone()));
        }
        for (segment, child) in Segment::children(value) {
            path.push(segment);
            self.note_integers(path, child);
            path.pop();
        }
    }

    fn rooted_at_a_key(&self, path: &FieldPath, value: &Node) -> Result<(Vec<Segment>, Node), String> {
        let mut current = Some(&self.merged);
        for (depth, segment) in path.0.iter().enumerate() {
            let node = current.filter(|node| !node.is_null());
            let length = node.and_then(Node::as_list).map_or(0, <[Node]>::len);
            match (segment, node) {
                (Segment::Key(_), Some(node)) if node.as_map().is_none() => {
                    return Err(format!("`{}` is {}", path.prefix(depth), node.type_with_article()));
                }
                (Segment::Index(_), Some(node)) if node.as_list().is_none() => {
                    return Err(format!("`{}` is {}", path.prefix(depth), node.type_with_article()));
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
        let binding = if writer.policy.is_none() { self.policies } else { &[] };
        let locks = Locks { chart: self.chart, policies: binding, is_runtime: writer.layer == "runtime" };
        // The keys of a map that came out of a Secret are as secret as its values, so it is one write.
        let is_one_write = value.exposure != Exposure::Open && !locks.bear_on(path);
        let entries = value.as_map().filter(|map| path.is_empty() || !(map.is_empty() || is_one_write));
        let current = FieldPath(path.clone()).get(&self.merged);
        let is_new = current.is_none();
        // A map's entries are checked one by one, unless it is locked as a whole or takes a list's place.
        let is_checked = entries.is_none() || current.and_then(Node::as_list).is_some() || locks.cover(path);
        if is_checked && !binding.is_empty() && !self.is_imposed_as(path, value) {
            let (root, after) = self.outcome(path, value);
            let violations = locks.violations(path, &self.merged, &root, &after);
            if let Some(first) = violations.first() {
                self.record(path, Action::Blocked, Writer { policy: Some(first.policy), ..writer }, origin);
                let reports = violations.iter().map(|violation| violation.report(path, origin, self.refuses_blocked));
                return self.problems.extend(reports);
            }
        }
        if let Some(map) = entries {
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
        if is_new && writer.layer != "computed" {
            let is_shared = self.is_templated || matches!(writer.layer, "valuesFiles" | "valueFiles" | "valuesFrom");
            let policies = (writer.policy.is_none() && !is_shared).then_some(self.policies);
            self.problems.extend(unknown::unknown_key(self.chart, policies, &self.supplied, path, origin));
        }
        let mut value = value.clone();
        value.origin = value.origin.or(origin);
        if writer.policy.is_none() && writer.layer != "valuesFiles" {
            self.report_discarded(path, &value, writer, origin);
            merge(keyed_slot(&mut self.specific, path, origin), &value);
        }
        self.store(path, &value, origin);
        if writer.policy.is_none() {
            merge(keyed_slot(&mut self.own, path, origin), &value);
        }
    }

    /// The part of `merged` that a write would change, and what it would become. That may lie above `path`: as in
    /// helm, a map over a null brings all the defaults there back.
    fn outcome(&self, path: &[Segment], value: &Node) -> (FieldPath, Node) {
        let whole = FieldPath(path.to_vec());
        let is_map = |depth: usize| whole.prefix(depth).get(&self.merged).is_some_and(|node| node.as_map().is_some());
        let root = whole.prefix((1..path.len()).find(|depth| !is_map(*depth)).unwrap_or(path.len()));
        let mut supplied = root.get(&self.supplied).cloned().unwrap_or_default();
        merge(keyed_slot(&mut supplied, &path[root.0.len()..], value.origin), value);
        let mut after = root.get(self.chart.defaults()).cloned().unwrap_or_default();
        merge(&mut after, &supplied);
        (root, after)
    }

    /// Whether `path` is switched off, by `enabled: false` in a map above it or with the subchart that `policy` binds.
    ///
    /// A switch that the chart does not declare may mean nothing to it. So it does not count at the top, where it would
    /// turn off the whole policy, nor for a key that the release sets itself, where it would bypass the computed value.
    pub fn is_disabled(&self, policy: Option<&Policy>, path: &FieldPath, is_computed: bool) -> bool {
        let placement = policy.map(|policy| &policy.placement);
        let top = placement.map_or(0, |placement| placement.scope.len());
        let is_wrapped = placement.is_some_and(|placement| {
            FieldPath(path.0[top..].to_vec()).get(&placement.defaults) != path.get(self.chart.defaults())
        });
        let is_set = is_computed && (is_wrapped || path.get(&self.own).is_some());
        self.is_switched_off(policy, path, |depth| depth > top && !is_set)
    }

    /// Like [`Self::is_disabled`], but only by a switch that the chart or a policy declares.
    pub fn is_disabled_by_chart(&self, policy: &Policy, path: &FieldPath) -> bool {
        self.is_switched_off(Some(policy), path, |_| false)
    }

    /// A switch itself can always be set. `counts_undeclared` is asked with the depth of a switch's map.
    fn is_switched_off(
        &self,
        policy: Option<&Policy>,
        path: &FieldPath,
        counts_undeclared: impl Fn(usize) -> bool,
    ) -> bool {
        let placement = policy.map(|policy| &policy.placement);
        let (top, declared) =
            placement.map_or((0, self.chart.defaults()), |found| (found.scope.len(), &found.defaults));
        let is_off = |depth: usize| {
            let switch = |values: &Node, from: usize| {
                FieldPath(path.0[from..depth].to_vec()).get(values)?.get("enabled")?.as_bool()
            };
            let is_undeclared = switch(declared, top).is_none()
                && (switch(&self.own, 0).is_some() || switch(self.chart.defaults(), 0).is_some());
            switch(&self.merged, 0) == Some(false) && (!is_undeclared || counts_undeclared(depth))
        };
        placement.is_some_and(|placement| placement.is_switched_off(&self.merged))
            || (top..path.0.len()).filter(|depth| path.key_at(*depth) != Some("enabled")).any(is_off)
    }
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
        let position = map.position(key).unwrap_or_else(|| {
            map.push(Node::new(key, origin), Node::default());
            map.len() - 1
        });
        let child = map.value_mut(position);
        secret::restrict(child, inherited);
        child
    })
}
