//! A field spec: a path, and the kinds that have it.

use std::sync::Arc;

use smol_str::SmolStr;

use crate::diagnostic::Origin;
use crate::kustomize::config::Fields;
use crate::kustomize::id::Gvk;
use crate::kustomize::place::{Place, at_mut};
use crate::kustomize::problem::{Outcome, invalid, wrong_type};
use crate::yaml::{Map, Node, Value};

#[derive(Clone, Debug)]
pub(in crate::kustomize) struct FieldSpec {
    pub gvk: Gvk,
    pub path: SmolStr,
    pub creates: bool,
    pub origin: Origin,
    steps: Arc<[Step]>,
}

#[derive(Debug)]
struct Step {
    key: SmolStr,
    /// Written `key[]`: it is never created, and null there becomes an empty list.
    is_list: bool,
}

/// Splits at each `separator` that no backslash escapes. One at the start is dropped.
pub(in crate::kustomize) fn split_path(path: &str, separator: char) -> Vec<String> {
    let mut parts: Vec<String> = Vec::new();
    for part in path.strip_prefix(separator).unwrap_or(path).split(separator) {
        match parts.last_mut().filter(|last| last.ends_with('\\')) {
            Some(last) => {
                last.pop();
                last.push(separator);
                last.push_str(part);
            }
            None => parts.push(part.to_owned()),
        }
    }
    parts
}

/// Where a search stands: a place, and how many steps lead there.
type Stop = (Place, usize);

impl FieldSpec {
    pub fn new(gvk: Gvk, path: &str, creates: bool, origin: Origin) -> Self {
        let step =
            |part: &str| Step { key: part.strip_suffix("[]").unwrap_or(part).into(), is_list: part.ends_with("[]") };
        let steps = split_path(path, '/').iter().map(|part| step(part)).collect();
        Self { gvk, path: path.into(), creates, origin, steps }
    }

    pub fn read(fields: &mut Fields) -> Self {
        Self::new(Gvk::read(fields), &fields.text("path"), fields.flag("create"), fields.node.origin)
    }

    /// The same path for another kind.
    pub fn for_kind(&self, gvk: Gvk) -> Self {
        Self { gvk, ..self.clone() }
    }

    /// The places that the path leads to, through every item of a list on the way. It does not look at the kind.
    ///
    /// If the spec says so and there is a `blank`, a missing or null field is given that.
    pub fn places(&self, root: &mut Node, blank: Option<&Node>) -> Outcome<Vec<Place>> {
        let blank = blank.filter(|_| self.creates);
        let (mut stops, mut places) = (Vec::new(), Vec::new());
        self.search(root, &mut Place::new(), 0, blank.is_some(), &mut stops)?;
        for (mut place, depth) in stops {
            if depth == self.steps.len() || self.create(at_mut(root, &place), &mut place, depth, blank) {
                places.push(place);
            }
        }
        Ok(places)
    }

    /// Stops at the end of the path, or at a map whose next field must first be made.
    fn search(
        &self,
        node: &Node,
        place: &mut Place,
        depth: usize,
        creates: bool,
        stops: &mut Vec<Stop>,
    ) -> Outcome<()> {
        let Some(step) = self.steps.get(depth) else {
            stops.push((place.clone(), depth));
            return Ok(());
        };
        let mut descend = |position: usize, child: &Node, depth: usize, stops: &mut Vec<Stop>| {
            place.push(position as u32);
            let outcome = self.search(child, place, depth, creates, stops);
            place.pop();
            outcome
        };
        match &node.value {
            Value::Null => Ok(()),
            Value::List(items) => items.iter().enumerate().try_for_each(|(at, item)| descend(at, item, depth, stops)),
            Value::Map(_) if step.key.is_empty() => {
                Err(invalid(self.origin, format!("the path `{}` has an empty part", self.path), "write it as `a/b/c`"))
            }
            Value::Map(map) => match map.position(&step.key).map(|at| (at, &map.entries()[at].value)) {
                Some((at, value)) if !value.is_null() || !(creates || step.is_list) => {
                    descend(at, value, depth + 1, stops)
                }
                None if !creates || step.is_list => Ok(()),
                _ => {
                    stops.push((place.clone(), depth));
                    Ok(())
                }
            },
            _ => Err(wrong_type(node, "a map or a list", &self.path, self.origin)),
        }
    }

    /// Makes the fields from step `depth` on, and says whether that reached the end of the path.
    fn create(&self, mut node: &mut Node, place: &mut Place, depth: usize, blank: Option<&Node>) -> bool {
        for (at, step) in self.steps.iter().enumerate().skip(depth) {
            let is_last = at + 1 == self.steps.len();
            let map = node.make_map();
            let position = match (map.position(&step.key), blank) {
                (Some(position), _) => position,
                (None, Some(blank)) if !step.is_list => {
                    map.push(Node::new(step.key.clone(), blank.origin), Node::new(Value::Null, blank.origin));
                    map.len() - 1
                }
                (None, _) => return false,
            };
            place.push(position as u32);
            node = map.value_mut(position);
            *node = match blank {
                Some(blank) if is_last && !step.is_list => blank.clone(),
                Some(_) if !step.is_list => node.with_value(Map::default()),
                _ => node.with_value(Vec::new()),
            };
            if step.is_list {
                return is_last;
            }
        }
        true
    }
}
