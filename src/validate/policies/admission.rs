//! An environment's bindings, and what they say of an object.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use smol_str::SmolStr;

use super::known::Known;
use super::matching::{Applies, applies};
use super::policy::{Policy, Violation};
use super::request::{Request, labels_of, with_marks};
use crate::cel::Value;
use crate::diagnostic::{Code, Diagnostic, Origin, Severity};
use crate::resource::names::{ADMISSION_GROUP, ADMISSION_POLICY, ADMISSION_POLICY_BINDING};
use crate::resource::{Identity, Resource, group_of, merge};
use crate::validate::finder::{Finder, schema_in};
use crate::validate::kinds::selects;
use crate::validate::place::Place;
use crate::validate::stored::{Style, View};
use crate::yaml::{Exposure, Node};

#[derive(Default)]
pub(in crate::validate) struct Admission {
    bindings: Vec<Binding>,
    namespaces: BTreeMap<SmolStr, Input>,
    has_limit_range: bool,
    /// About expressions that cannot be compiled.
    pub warnings: Vec<Diagnostic>,
}

struct Binding {
    origin: Origin,
    policy_name: SmolStr,
    policy: Arc<Policy>,
    resources: Node,
    severity: Severity,
    /// `None` if the policy takes none.
    params: Option<Params>,
}

struct Params {
    /// Those that the binding names or selects, in any namespace.
    candidates: Vec<(Identity, Input)>,
    /// `None` for the namespace of each object.
    namespace: Option<SmolStr>,
    is_namespaced: bool,
    are_required: bool,
}

/// An object that expressions read, with its values once they are needed: whole, then with every secret unknown.
struct Input(Node, [OnceLock<Value>; 2]);

impl Admission {
    pub fn new(finder: &Finder) -> Self {
        let (known, mut admission) = (Known::new(finder), Self::default());
        let bindings = known.all(ADMISSION_GROUP, ADMISSION_POLICY_BINDING);
        if bindings.is_empty() {
            return admission;
        }
        let mut policies = BTreeMap::new();
        for (identity, policy) in known.all(ADMISSION_GROUP, ADMISSION_POLICY) {
            let spec = policy.get("spec").filter(|spec| spec.get("matchConstraints").is_some());
            if let Some(spec) = spec.filter(|_| policy.deepest_exposure() != Exposure::RuntimeOnly) {
                policies.insert(identity.name, Arc::new(Policy::compile(spec, &mut admission.warnings)));
            } else {
                admission.warnings.push(not_plain(policy.origin));
            }
        }
        for binding in bindings.values() {
            if binding.deepest_exposure() == Exposure::RuntimeOnly {
                admission.warnings.push(not_plain(binding.origin));
            } else {
                admission.bindings.extend(Binding::new(binding, &policies, &known, finder));
            }
        }
        // The cluster's copy of a Namespace may have labels that the project's lacks.
        let recorded: BTreeMap<_, _> = known.recorded("", "Namespace").collect();
        for (identity, own) in known.all("", "Namespace") {
            let mut whole = recorded.get(&identity).map_or_else(|| own.clone(), |recorded| Node::clone(recorded));
            merge(&mut whole, &own);
            whole.exposure = own.exposure;
            admission.namespaces.insert(identity.name, Input(whole, Default::default()));
        }
        admission.has_limit_range = !known.all("", "LimitRange").is_empty();
        admission
    }

    pub fn is_empty(&self) -> bool {
        self.bindings.is_empty()
    }

    /// `old` gives the baseline's copy, if there is one. What is not checked gives a warning with
    /// [`Code::UncheckedRule`], and a change that is refused one with [`Code::ForbiddenChange`].
    pub fn check(
        &self,
        finder: &Finder,
        resource: &Resource,
        manifest: &Node,
        old: &dyn Fn() -> Option<Node>,
    ) -> Vec<Diagnostic> {
        let (identity, mut problems) = (&resource.identity, Vec::new());
        // No policy can keep policies from being repaired.
        if [ADMISSION_POLICY, ADMISSION_POLICY_BINDING].iter().any(|kind| identity.is(ADMISSION_GROUP, kind)) {
            return problems;
        }
        let kind = (finder.sources.kinds)().get(&identity.group, &identity.kind);
        let home = identity.namespace.as_ref().filter(|_| kind.is_none_or(|kind| kind.namespaced));
        let home = home.and_then(|name| self.namespaces.get(name));
        let subject = Subject {
            admission: self,
            finder,
            request: Request::new(identity, manifest, kind, home.map(|home| &home.0)),
            object: Input(manifest.clone(), Default::default()),
            old: OnceCell::new(),
            home,
        };
        let old = || subject.old.get_or_init(|| old().map(|old| Input(old, Default::default()))).as_ref();
        for binding in &self.bindings {
            let created = subject.violations(binding, "CREATE", &|| None, &mut problems);
            let updated = subject.violations(binding, "UPDATE", &old, &mut problems);
            let is_among = |all: &[Violation], one: &Violation| all.iter().any(|other| other.position == one.position);
            for violation in &created {
                // What exists already is never created, unless the cluster is rebuilt.
                let only_bars_creation = !is_among(&updated, violation) && old().is_some();
                let (severity, what) = match only_bars_creation {
                    true => (Severity::Warning, "could not be created again under"),
                    false => (binding.severity, "breaks"),
                };
                problems.push(binding.problem(severity, Code::AdmissionPolicy, what, violation, manifest));
            }
            for violation in updated.iter().filter(|violation| !is_among(&created, violation)) {
                let what = "cannot be updated like this under";
                problems.push(binding.problem(Severity::Warning, Code::ForbiddenChange, what, violation, manifest));
            }
        }
        problems
    }
}

fn not_plain(origin: Origin) -> Diagnostic {
    let message = "a policy or binding is not checked, since a selector, an Overlay or the cluster supplies part of it";
    Diagnostic::warning(Code::UncheckedRule, origin, message)
        .with_hint("write its values out, or let only the cluster check it")
}

impl Binding {
    /// `None` for one that only audits. As in the server, one without its policy does nothing.
    fn new(node: &Node, policies: &BTreeMap<SmolStr, Arc<Policy>>, known: &Known, finder: &Finder) -> Option<Self> {
        let spec = node.get("spec")?;
        let (policy_name, policy) = policies.get_key_value(spec.str_at(&["policyName"])?)?;
        let acts = |action| {
            spec.get("validationActions").is_some_and(|all| all.children().any(|one| one.as_str() == Some(action)))
        };
        let severity = if acts("Deny") { Severity::Error } else { acts("Warn").then_some(Severity::Warning)? };
        let reference = spec.get("paramRef").filter(|reference| !reference.is_null());
        let params = policy.param_kind.as_ref().zip(reference).map(|((api_version, kind), reference)| {
            let is_meant =
                |(identity, node): &(Identity, Node)| match reference.get("selector").filter(|own| !own.is_null()) {
                    _ if node.str_at(&["apiVersion"]) != Some(api_version) => false,
                    Some(selector) => selects(selector, &labels_of(node)) == Some(true),
                    None => reference.str_at(&["name"]) == Some(&identity.name),
                };
            let candidates = known.all(group_of(api_version), kind).into_iter().filter(is_meant);
            Params {
                candidates: candidates.map(|(identity, node)| (identity, Input(node, Default::default()))).collect(),
                namespace: reference.str_at(&["namespace"]).filter(|name| !name.is_empty()).map(SmolStr::from),
                is_namespaced: (finder.sources.kinds)()
                    .get(group_of(api_version), kind)
                    .is_none_or(|own| own.namespaced),
                are_required: reference.str_at(&["parameterNotFoundAction"]) != Some("Allow"),
            }
        });
        let resources = spec.get("matchResources").cloned().unwrap_or_default();
        Some(Self {
            origin: node.origin,
            policy_name: policy_name.clone(),
            policy: policy.clone(),
            resources,
            severity,
            params,
        })
    }

    fn problem(
        &self,
        severity: Severity,
        code: Code,
        what: &str,
        violation: &Violation,
        manifest: &Node,
    ) -> Diagnostic {
        let message = format!("{what} the policy `{}`: {}", self.policy_name, violation.message);
        let origin = Place::root(manifest).follow(&violation.path, |place| place.best_origin());
        Diagnostic::new(severity, code, origin, message)
            .with_note(violation.origin, "the rule")
            .with_note(self.origin, "its binding")
            .with_hint("change the resource so that the rule holds")
    }

    fn unchecked(&self, cause: &str) -> Diagnostic {
        let message = format!("the policy `{}` is not checked {cause}", self.policy_name);
        Diagnostic::warning(Code::UncheckedRule, self.origin, message)
            .with_hint("put that in a bundle or under `resources`, or run `parbake snapshot`")
    }
}

struct Subject<'a, 'f> {
    admission: &'a Admission,
    finder: &'a Finder<'f>,
    request: Request<'a>,
    object: Input,
    old: OnceCell<Option<Input>>,
    home: Option<&'a Input>,
}

impl Subject<'_, '_> {
    fn value(&self, input: &Input, hides_secrets: bool) -> Value {
        let Input(node, values) = input;
        let make = || {
            let found = self
                .finder
                .find(node.str_at(&["apiVersion"]).unwrap_or_default(), node.str_at(&["kind"]).unwrap_or_default());
            let schema = schema_in(&found);
            let hides = if hides_secrets { Exposure::Credential } else { Exposure::RuntimeOnly };
            let schema = schema.map(|schema| (schema.library(), schema.root.as_str()));
            View { schema, style: Style::Plain, hides, has_limit_range: self.admission.has_limit_range }.of(node)
        };
        values[usize::from(hides_secrets)].get_or_init(make).clone()
    }

    fn violations<'i>(
        &self,
        binding: &Binding,
        operation: &str,
        old: &dyn Fn() -> Option<&'i Input>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Vec<Violation> {
        let request = &self.request;
        match [&binding.policy.constraints, &binding.resources]
            .map(|one| applies(one, request, operation))
            .into_iter()
            .min()
        {
            Some(Applies::Yes) => {}
            Some(Applies::IfNamespaceMatches) => {
                let namespace = request.namespace.unwrap_or_default();
                warnings
                    .push(binding.unchecked(&format!("in `{namespace}`, since that Namespace's labels are not known")));
                return Vec::new();
            }
            _ => return Vec::new(),
        }
        let old = old();
        if operation == "UPDATE" && old.is_none() {
            return Vec::new();
        }
        let mut all = Vec::new();
        for params in self.params(binding, warnings) {
            let inputs = |hides_secrets: bool| {
                let value = |input| self.value(input, hides_secrets);
                // A value that is a secret now may have been one before.
                let hides_old = hides_secrets && self.object.0.deepest_exposure() != Exposure::Open;
                let old = old.map_or(Value::Null, |old| if hides_old { Value::Unknown } else { value(old) });
                let home = self.home.map_or_else(|| request.unseen_namespace(), |home| with_marks(&value(home)));
                [value(&self.object), old, request.value(operation), params.map_or(Value::Null, value), home]
            };
            let mut found = binding.policy.violations(inputs(false), &|| inputs(true), warnings);
            if !found.is_empty() {
                // The tool that applies the object adds labels and annotations, which may be what the policy wants.
                let [object, old, request, params, home] = inputs(false);
                let marked = [with_marks(&object), with_marks(&old), request, params, home];
                let again = binding.policy.violations(marked, &|| inputs(true), warnings);
                found.retain(|one| again.iter().any(|other| other.position == one.position));
            }
            all.extend(found);
        }
        all
    }

    /// The policy runs once with each.
    fn params<'b>(&self, binding: &'b Binding, warnings: &mut Vec<Diagnostic>) -> Vec<Option<&'b Input>> {
        let Some(params) = &binding.params else { return vec![None] };
        let namespace = params.namespace.as_deref().or(self.request.namespace);
        let is_there = |identity: &Identity| !params.is_namespaced || identity.namespace.as_deref() == namespace;
        let found = params.candidates.iter().filter(|(identity, _)| is_there(identity));
        let found: Vec<_> = found.map(|(_, input)| Some(input)).collect();
        if found.is_empty() && params.are_required {
            let place =
                namespace.filter(|_| params.is_namespaced).map(|name| format!(" in `{name}`")).unwrap_or_default();
            warnings.push(binding.unchecked(&format!("with its params{place}, since they are not known")));
        }
        found
    }
}
