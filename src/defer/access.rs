//! The ServiceAccount of a deferred resource, and the least that it must be allowed.

use std::collections::{BTreeMap, BTreeSet};

use smol_str::SmolStr;

use super::{Need, object, pin};
use crate::diagnostic::{Checked, Code, Diagnostic};
use crate::resource::names::{IMPERSONATION, RBAC_GROUP};
use crate::resource::runtime_resource::Workload;
use crate::resource::{Kind, Kinds, Resource, Selector, valid_name};
use crate::yaml::Node;

/// Server-side apply needs `create` for a new object; unlike a POST, it is checked against `resourceNames`.
const WRITE: &[&str] = &["get", "watch", "create", "patch"];
const RESTART: &[&str] = &["patch"];
const READ_ONE: &[&str] = &["get", "watch"];
const READ_ALL: &[&str] = &["list", "watch"];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    /// The namespace of the deferred resource.
    Home,
    Namespace(SmolStr),
    Cluster,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rule {
    group: SmolStr,
    plural: SmolStr,
    verbs: &'static [&'static str],
}

pub(super) struct Access<'a> {
    target: &'a Resource,
    kinds: &'a Kinds,
    /// The names that each rule covers; none means all.
    rules: BTreeMap<Place, BTreeMap<Rule, BTreeSet<SmolStr>>>,
    problems: Vec<Diagnostic>,
}

impl<'a> Access<'a> {
    pub fn new(target: &'a Resource, kinds: &'a Kinds) -> Self {
        Self { target, kinds, rules: BTreeMap::new(), problems: Vec::new() }
    }

    fn home(&self) -> Option<&'a str> {
        self.target.identity.namespace.as_deref()
    }

    fn allow(&mut self, place: Place, kind: &Kind, verbs: &'static [&'static str], name: Option<&str>) {
        let rule = Rule { group: kind.group().into(), plural: kind.plural.clone(), verbs };
        self.rules.entry(place).or_default().entry(rule).or_default().extend(name.map(SmolStr::from));
    }

    pub fn write(&mut self, kind: &Kind, name: &str) {
        self.allow(Place::Home, kind, WRITE, Some(name));
    }

    pub fn write_secret(&mut self, name: &str) {
        self.write(&Kind::assumed("v1", "Secret"), name);
    }

    pub fn restart(&mut self, workload: &Workload) {
        self.allow(Place::Home, &workload.kind.served(), RESTART, Some(&workload.name));
    }

    /// A Secret that several accounts add keys to, in this namespace or another.
    pub fn share_secret(&mut self, namespace: Option<&str>, name: &str) {
        let place = namespace.map_or(Place::Home, |namespace| Place::Namespace(namespace.into()));
        self.allow(place, &Kind::assumed("v1", "Secret"), WRITE, Some(name));
    }

    /// Allows the selector in its narrowest form, and returns that form.
    pub fn read_pinned(&mut self, need: Need) -> Selector {
        let Some(kind) = self.kind_of(need) else { return need.selector.clone() };
        let selector = pin::pinned(need, &kind, self.home());
        self.read(&selector, &kind);
        selector
    }

    /// Allows a selector inside a template, which the controller will see as it was typed.
    pub fn read_as_authored(&mut self, need: Need) {
        let Some(kind) = self.kind_of(need) else { return };
        let namespace = pin::pinned(need, &kind, self.home()).namespace;
        if let (None, Some(namespace)) = (&need.selector.namespace, &namespace) {
            let message = format!(
                "in the cluster this selector would look beside {}, not in `{namespace}`",
                self.target.identity
            );
            let problem = Diagnostic::error(Code::CannotDefer, need.selector.origin, message);
            self.problems.push(problem.with_hint(format!("add `namespace: {namespace}` to it")));
        }
        self.read(&Selector { namespace, ..need.selector.clone() }, &kind);
    }

    fn kind_of(&mut self, need: Need) -> Option<Kind> {
        pin::kind_of(need, self.target, self.kinds).map_err(|problem| self.problems.push(problem)).ok()
    }

    fn read(&mut self, selector: &Selector, kind: &Kind) {
        let place = match &selector.namespace {
            _ if !kind.namespaced => Place::Cluster,
            Some(namespace) => Place::Namespace(namespace.clone()),
            None => Place::Home,
        };
        if place != Place::Home && self.home().is_none() {
            let message = format!(
                "{} has no namespace, so its ServiceAccount cannot be given access to {selector}",
                self.target.identity
            );
            let problem = Diagnostic::error(Code::CannotDefer, self.target.origin(), message);
            self.problems.push(problem.with_hint("set its `metadata.namespace`"));
        }
        if selector.name.is_none() && kind.kind == "Secret" && kind.group().is_empty() {
            let message = format!("finding the {selector} needs `list` on all Secrets of its namespace");
            let warning = Diagnostic::warning(Code::BroadAccess, selector.origin, message);
            self.problems
                .push(warning.with_hint("select it by `name`; outside a template, a snapshot that shows it does too"));
        }
        self.allow(place, kind, if selector.name.is_some() { READ_ONE } else { READ_ALL }, selector.name.as_deref());
    }

    pub fn into_objects(self, account: &str, warnings: &mut Vec<Diagnostic>) -> Checked<Vec<Node>> {
        if self.problems.iter().any(Diagnostic::is_error) {
            return Err(self.problems);
        }
        let home = self.home();
        let mut service_account = object("v1", "ServiceAccount", home, account);
        service_account.set_at(&["metadata", "annotations", IMPERSONATION], "true".into());
        service_account.set_at(&["automountServiceAccountToken"], false.into());
        let mut objects = vec![service_account];
        for (place, rules) in &self.rules {
            objects.extend(role_and_binding(place, rules, home, account));
        }
        warnings.extend(self.problems);
        Ok(objects)
    }
}

fn role_and_binding(
    place: &Place,
    rules: &BTreeMap<Rule, BTreeSet<SmolStr>>,
    home: Option<&str>,
    account: &str,
) -> [Node; 2] {
    // Accounts of one name in several namespaces may all read from a shared one.
    let qualified_name = || valid_name(&format!("{account}.{}", home.unwrap_or_default()));
    let (kind, namespace, name) = match place {
        Place::Home => ("Role", home, account.to_owned()),
        Place::Namespace(namespace) => ("Role", Some(namespace.as_str()), qualified_name()),
        Place::Cluster => ("ClusterRole", None, qualified_name()),
    };
    let api_version = format!("{RBAC_GROUP}/v1");
    let rules = rules.iter().map(|(rule, names)| {
        let mut node = Node::map([
            ("apiGroups", Node::list([rule.group.clone()])),
            ("resources", Node::list([rule.plural.clone()])),
        ]);
        if !names.is_empty() {
            node.set_at(&["resourceNames"], Node::list(names.iter().cloned()));
        }
        node.set_at(&["verbs"], Node::list(rule.verbs.iter().copied()));
        node
    });
    let mut role = object(&api_version, kind, namespace, &name);
    role.set_at(&["rules"], Node::list(rules));

    let subject = [("kind", Some("ServiceAccount")), ("name", Some(account)), ("namespace", home)];
    let subject = Node::map(subject.into_iter().filter_map(|(key, value)| Some((key, value?.into()))));
    let mut binding = object(&api_version, &format!("{kind}Binding"), namespace, &name);
    binding.set_at(
        &["roleRef"],
        Node::map([("apiGroup", RBAC_GROUP.into()), ("kind", kind.into()), ("name", name.into())]),
    );
    binding.set_at(&["subjects"], Node::list([subject]));
    [role, binding]
}
