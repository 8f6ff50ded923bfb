//! From a generator of an ApplicationSet to its sets of parameters.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::params::Params;
use super::template::Templates;
use crate::catalog::{Catalog, ObjectId};
use crate::diagnostic::{Code, Diagnostic, Origin, suggest};
use crate::generate::adopted::{Expandable, Made, Stop};
use crate::generate::argocd::merge::is_empty;
use crate::generate::argocd::{ArgoCd, items};
use crate::resource::parse_embedded;
use crate::validate::selects;
use crate::yaml::{self, Dialect, Exposure, Node};

/// The last four need a live service.
pub(super) const KINDS: [&str; 9] =
    ["list", "git", "clusters", "matrix", "merge", "scmProvider", "pullRequest", "clusterDecisionResource", "plugin"];
/// Of one generator. A matrix of matrices could otherwise fill the memory.
const MOST_PARAMS: usize = 20_000;

pub(super) struct Context<'c, 'a> {
    pub argo: &'c ArgoCd<'a>,
    pub catalog: &'c Catalog,
    /// The set.
    pub id: ObjectId,
    pub templates: &'c Templates<'c>,
    pub made: RefCell<&'c mut Made>,
}

pub(super) fn invalid(origin: Origin, message: impl Into<String>, hint: &str) -> Stop {
    Diagnostic::error(Code::InvalidApplication, origin, message).with_hint(hint).into()
}

impl Context<'_, '_> {
    /// `outer` are the parameters of the first generator of a matrix, with which the second is filled in.
    pub fn params_of(&self, generator: &Node, outer: &Params) -> Expandable<Vec<Params>> {
        let kinds: Vec<_> =
            KINDS.iter().filter_map(|kind| Some((*kind, generator.get(kind).filter(|it| !it.is_null())?))).collect();
        if generator.as_map().is_some_and(|map| map.is_empty()) {
            // Argo CD accepts it, and an operator may fill it in.
            return Err(Stop::Unsupported("one of its generators is empty".into()));
        }
        if kinds.is_empty() {
            let written =
                generator.as_map().and_then(|map| map.keys().find(|key| *key != "selector")).unwrap_or_default();
            return Err(invalid(generator.origin, "this is no generator that Argo CD has", &suggest(written, KINDS)));
        }
        let mut all = Vec::new();
        for (kind, spec) in kinds {
            let spec = &if outer.is_empty() { spec.clone() } else { self.filled(spec, outer)? };
            all.extend(match kind {
                "list" => self.list(spec)?,
                "git" => self.git(spec)?,
                "clusters" => self.clusters(spec)?,
                "matrix" => self.matrix(spec)?,
                "merge" => self.merge(spec)?,
                _ => return Err(Stop::Unsupported(format!("its `{kind}` generator needs a live service"))),
            });
        }
        let Some(selector) = generator.get("selector").filter(|selector| !selector.is_null()) else { return Ok(all) };
        let matched: Vec<_> = all.iter().map(|params| matches(selector, &params.flat())).collect::<Result<_, _>>()?;
        Ok(all.into_iter().zip(matched).filter_map(|(params, is_kept)| is_kept.then_some(params)).collect())
    }

    fn filled(&self, spec: &Node, outer: &Params) -> Result<Node, Diagnostic> {
        let mut rest = spec.clone();
        let values = rest.make_map().remove("values");
        let mut filled = self.templates.fill_tree(&rest, outer)?;
        for (key, value) in values.as_ref().and_then(Node::as_map).into_iter().flat_map(|map| map.iter()) {
            filled.set_at(&["values", key], self.templates.fill_if_known(value, outer)?);
        }
        Ok(filled)
    }

    /// Adds the generator's `values`, which are templates over its other parameters.
    pub fn with_values(&self, spec: &Node, mut params: Params) -> Expandable<Params> {
        let mut values = Node::map([]);
        for (key, template) in spec.get("values").and_then(Node::as_map).into_iter().flat_map(|map| map.iter()) {
            let text = template.with_value(template.scalar_text().unwrap_or_default());
            values.set_at(&[key], self.templates.fill(&text, &params)?);
        }
        if values.children().next().is_some() {
            let own = Params::new(Node::map([("values", values)]));
            params
                .values
                .make_map()
                .remove("values")
                .filter(|_| !self.templates.is_go)
                .into_iter()
                .for_each(|kept| params.set("values", kept));
            params.overlay(&self.in_syntax(Params { text_maps: vec![&["values"]], ..own }));
        }
        Ok(params)
    }

    /// Nested parameters as the set's syntax has them.
    pub fn in_syntax(&self, params: Params) -> Params {
        if self.templates.is_go { params } else { Params::new(params.flat()) }
    }

    fn list(&self, spec: &Node) -> Expandable<Vec<Params>> {
        let mut all = Vec::new();
        let as_params = |element: &Node| match element.as_map() {
            Some(_) => Ok(Params::new(element.clone())),
            None => Err(invalid(element.origin, "an element must be a map", "write it like `- name: web`")),
        };
        for element in items(spec, "elements") {
            let fields = element.as_map().into_iter().flat_map(|map| map.iter());
            let mut leaves = fields.flat_map(|(key, value)| match (key, value.as_map()) {
                ("values", Some(_)) => value.children().collect(),
                _ => vec![value],
            });
            if let Some(other) = leaves.find(|leaf| !self.templates.is_go && leaf.as_str().is_none()) {
                let hint = "put it in quotes, or set `goTemplate: true`";
                return Err(invalid(other.origin, "without Go templates, Argo CD takes only text in an element", hint));
            }
            all.push(self.in_syntax(as_params(element)?));
        }
        if let Some(text) = spec.get("elementsYaml").filter(|text| !is_empty(text)) {
            // A credential in the text is found again by its key, so the rest need not be hidden.
            let mut text = text.clone();
            text.exposure = if text.exposure == Exposure::Credential { Exposure::Open } else { text.exposure };
            for document in parse_embedded(&text)?.iter().take(1).filter(|document| !document.is_null()) {
                let elements = document.as_list().ok_or_else(|| {
                    invalid(text.origin, "`elementsYaml` must give a list", "start each element with `-`")
                })?;
                all.extend(elements.iter().map(as_params).collect::<Result<Vec<_>, _>>()?);
            }
        }
        Ok(all)
    }

    fn matrix(&self, spec: &Node) -> Expandable<Vec<Params>> {
        let [first, second] = items(spec, "generators") else {
            return Err(invalid(
                spec.origin,
                "a matrix has exactly two generators",
                "for more, make one of them a matrix",
            ));
        };
        let mut all = Vec::new();
        for outer in self.params_of(first, &Params::default())? {
            for mut params in self.params_of(second, &outer)? {
                if self.templates.is_go {
                    params.overlay(&outer);
                    all.push(params);
                    continue;
                }
                let (mut own, theirs) = (outer.flat(), params.flat());
                for (key, value) in theirs.as_map().into_iter().flat_map(|map| map.iter()) {
                    if own.get(key).is_some_and(|known| known != value) {
                        let hint = "rename one; a Git generator's are renamed by `pathParamPrefix`";
                        return Err(invalid(
                            second.origin,
                            format!("both generators of this matrix set `{key}`, differently"),
                            hint,
                        ));
                    }
                    own.set_at(&[key], value.clone());
                }
                all.push(Params::new(own));
            }
            if all.len() > MOST_PARAMS {
                let problem = Diagnostic::error(
                    Code::Limit,
                    spec.origin,
                    format!("this matrix gives more than {MOST_PARAMS} combinations"),
                );
                return Err(problem.with_hint("split the ApplicationSet").into());
            }
        }
        Ok(all)
    }

    fn merge(&self, spec: &Node) -> Expandable<Vec<Params>> {
        let (generators, keys) = (items(spec, "generators"), items(spec, "mergeKeys"));
        if generators.len() < 2 || keys.is_empty() {
            return Err(invalid(
                spec.origin,
                "a merge needs `mergeKeys` and at least two generators",
                "add what is missing",
            ));
        }
        let key_of = |params: &Params| {
            let values =
                keys.iter().map(|key| params.values.get(key.as_str().unwrap_or_default()).cloned().unwrap_or_default());
            yaml::to_string(&Node::list(values), Dialect::Manifest)
        };
        let (mut all, mut positions) = (Vec::new(), FxHashMap::default());
        for (number, generator) in generators.iter().enumerate() {
            let mut seen = FxHashMap::default();
            for params in self.params_of(generator, &Params::default())? {
                let key = key_of(&params);
                if seen.insert(key.clone(), ()).is_some() {
                    let hint = "make `mergeKeys` tell them apart; with Go templates a key cannot be a dotted path";
                    return Err(invalid(
                        generator.origin,
                        "this generator gives two sets of parameters the same merge keys",
                        hint,
                    ));
                }
                match positions.get(&key) {
                    _ if number == 0 => {
                        positions.insert(key, all.len());
                        all.push(params);
                    }
                    Some(position) => Params::overlay(&mut all[*position], &params),
                    None => {}
                }
            }
        }
        Ok(all)
    }
}

pub(super) fn matches(selector: &Node, labels: &Node) -> Expandable<bool> {
    let hint = "an expression has a `key`, and an `operator` of In, NotIn, Exists or DoesNotExist";
    selects(selector, labels).ok_or_else(|| invalid(selector.origin, "this is no label selector", hint))
}
