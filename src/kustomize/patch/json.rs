//! JSON patches (RFC 6902), with the liberties that kustomize takes: `replace` creates a key, and an index may be negative.

use crate::diagnostic::{Origin, closest};
use crate::kustomize::problem::{Outcome, failed, ignored, invalid};
use crate::kustomize::report::Report;
use crate::kustomize::scalars::{self, text};
use crate::resource::pointer_steps;
use crate::yaml::{Node, Style, Value};

const FIELDS: [&str; 4] = ["op", "path", "from", "value"];

/// Each is a map, and is checked when it is applied.
#[derive(Clone)]
pub(in crate::kustomize) struct Operations(Vec<Node>);

impl Operations {
    pub fn new(mut list: Node, report: &mut Report) -> Outcome<Self> {
        let misfit = list.as_list().map_or(Some(&list), |items| items.iter().find(|item| item.as_map().is_none()));
        if let Some(misfit) = misfit.filter(|_| !list.is_null()) {
            return Err(invalid(
                misfit.origin,
                "a JSON patch is a list of operations",
                "write each as `- {op: add, path: /a, value: b}`",
            ));
        }
        keys_to_text(&mut list);
        scalars::for_each_node(&mut list, &mut |node| *node = node.clone().styled(Style::Usual));
        scalars::through_json(&mut list)?;
        for operation in list.children() {
            let entries = operation.as_map().into_iter().flat_map(|map| map.entries());
            for entry in entries.filter(|entry| !FIELDS.contains(&&*text(&entry.key))) {
                let hint = "an operation has `op`, `path`, `from` and `value`; indent what belongs to the value";
                report
                    .warnings
                    .push(ignored(entry.key.origin, "this is not a field of an operation", hint).without_excerpt());
            }
        }
        Ok(Self(list.children().cloned().collect()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn apply(&self, root: &mut Node, report: &mut Report) -> Outcome<()> {
        self.0.iter().try_for_each(|operation| apply(operation, root, report))
    }
}

fn keys_to_text(root: &mut Node) {
    scalars::for_each_node(root, &mut |node| {
        for entry in node.as_map_mut().into_iter().flat_map(|map| map.entries_mut()) {
            entry.key = entry.key.with_value(text(&entry.key.value.clone().into()));
        }
    });
}

fn apply(operation: &Node, root: &mut Node, report: &mut Report) -> Outcome<()> {
    let pointer = |field: &str| match operation.get(field).and_then(|node| Some((node.as_str()?, node.origin))) {
        Some((text, origin)) => Ok(Pointer { text, origin }),
        None => {
            Err(failed(operation.origin, format!("this operation has no `{field}`"), format!("add `{field}: /a/b`")))
        }
    };
    let value = || operation.get("value").cloned().unwrap_or_else(|| Node::new(Value::Null, operation.origin));
    let (name, path) = (operation.str_at(&["op"]).unwrap_or_default(), pointer("path")?);
    let new = match name {
        "remove" => return path.remove(root).map(drop),
        "test" => {
            let found = if path.text.is_empty() { root.clone() } else { path.get(root)? };
            let message = || format!("the test of `{}` fails", path.text);
            return if found == value() {
                Ok(())
            } else {
                Err(failed(path.origin, message(), "compare `value` with the object"))
            };
        }
        "add" | "replace" => value(),
        "move" => pointer("from")?.remove(root)?,
        "copy" => pointer("from")?.get(root)?,
        _ => {
            return Err(failed(
                operation.origin,
                "`op` is missing or unknown",
                "write add, remove, replace, move, copy or test",
            ));
        }
    };
    report.count_copy(&new, path.text.matches('/').count(), operation.origin)?;
    if name == "replace" && path.text.is_empty() && new.as_map().is_some() {
        *root = new;
        return Ok(());
    }
    path.put(root, new, name == "replace")
}

struct Pointer<'a> {
    text: &'a str,
    origin: Origin,
}

impl Pointer<'_> {
    fn missing(&self, parent: &Node, token: &str) -> crate::diagnostic::Diagnostic {
        let hint = match &parent.value {
            Value::List(items) => {
                format!("the list has {} items, counted from 0; `-` adds one at the end", items.len())
            }
            Value::Map(map) if let Some(near) = closest(token, map.keys()).filter(|near| *near != token) => {
                format!("did you mean `{near}`?")
            }
            _ => "add the missing part first; a `/` in a key is written `~1`".to_owned(),
        };
        failed(self.origin, format!("the path `{}` ends at `{token}`, which the object lacks", self.text), hint)
    }

    /// The map or list that holds the last token, and that token.
    fn parent<'n>(&self, root: &'n mut Node) -> Outcome<(&'n mut Node, String)> {
        let mut tokens = pointer_steps(self.text);
        let last =
            tokens.pop().ok_or_else(|| failed(self.origin, "this path has no `/`", "write it as `/spec/replicas`"))?;
        let mut node = root;
        for token in &tokens {
            let position =
                position(node, token, 0).filter(|at| node.children().nth(*at).is_some_and(Node::is_collection));
            let position = position.ok_or_else(|| self.missing(node, token))?;
            node = crate::kustomize::place::at_mut(node, &[position as u32]);
        }
        Ok((node, last))
    }

    /// A key that is absent is null.
    fn get(&self, root: &mut Node) -> Outcome<Node> {
        let (parent, token) = self.parent(root)?;
        match position(parent, &token, 0) {
            Some(at) => Ok(crate::kustomize::place::extract(parent, &[at as u32])),
            None if parent.as_map().is_some() => Ok(Node::new(Value::Null, self.origin)),
            None => Err(self.missing(parent, &token)),
        }
    }

    fn remove(&self, root: &mut Node) -> Outcome<Node> {
        let (parent, token) = self.parent(root)?;
        let at = position(parent, &token, 0).ok_or_else(|| self.missing(parent, &token))?;
        Ok(match parent.as_list_mut() {
            Some(items) => items.remove(at),
            None => parent.make_map().entries_mut().remove(at).value,
        })
    }

    fn put(&self, root: &mut Node, new: Node, replaces: bool) -> Outcome<()> {
        let (parent, token) = self.parent(root)?;
        let at = position(parent, &token, usize::from(!replaces));
        match (parent.as_list_mut(), at) {
            (Some(items), Some(at)) if replaces => items[at] = new,
            (Some(items), Some(at)) => items.insert(at, new),
            (Some(items), None) if token == "-" && !replaces => items.push(new),
            (Some(_), None) => return Err(self.missing(parent, &token)),
            (None, _) => parent.make_map().insert(Node::new(token, self.origin), new),
        }
        Ok(())
    }
}

/// `spare` is how many positions past the end of a list count.
fn position(parent: &Node, token: &str, spare: usize) -> Option<usize> {
    let Some(items) = parent.as_list() else { return parent.as_map()?.position(token) };
    let (index, length) = (token.parse::<isize>().ok()?, items.len() + spare);
    let at = if index < 0 { length.checked_add_signed(index)? } else { index.unsigned_abs() };
    (at < length).then_some(at)
}
