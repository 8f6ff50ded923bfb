//! Checks data values against their types, and fills in the defaults that they lack.

use super::{Shape, Type, child_path, subject};
use crate::diagnostic::{Code, Diagnostic, suggest};
use crate::yaml::{Map, Node};
use crate::ytt::fault::{MOST_PROBLEMS, Outcome};
use crate::ytt::tree::Tree;

impl Type<'_> {
    pub fn conform(&self, values: &mut Tree) -> Outcome<()> {
        let mut problems = Vec::new();
        self.visit(values, "", &mut problems);
        if problems.is_empty() { Ok(()) } else { Err(problems.into()) }
    }

    fn visit(&self, tree: &mut Tree, path: &str, problems: &mut Vec<Diagnostic>) {
        let wanted = match &self.shape {
            Shape::Any => return,
            Shape::Scalar(name) => name,
            Shape::List(_) => "list",
            Shape::Map(..) => "map",
        };
        match (wanted, tree.node.type_name()) {
            (_, "null") if self.nullable => return,
            ("float", "integer") => return,
            (wanted, found) if wanted != found => return problems.push(self.wrong_type(&tree.node, path, wanted)),
            _ => {}
        }
        for index in 0..tree.len() {
            let path = child_path(path, tree.key(index), index);
            match self.shape.child(tree.key(index)) {
                Some(child) => tree.edit(index, |item| child.visit(item, &path, problems)),
                None if problems.len() >= MOST_PROBLEMS => {}
                None => problems.extend(tree.key(index).map(|key| self.undeclared(key, &path))),
            }
        }
        if let Shape::Map(defaults, _) = &self.shape {
            for (key, default) in defaults.children() {
                if key.is_some_and(|key| tree.position(key).is_none()) {
                    tree.push(key.cloned(), default);
                }
            }
        }
    }

    fn wrong_type(&self, found: &Node, path: &str, wanted: &str) -> Diagnostic {
        let hint = match (wanted, found.type_name()) {
            (_, "null") => "give it a value, or declare it with @schema/nullable".to_owned(),
            ("string", "integer" | "float" | "boolean") => "put it in quotes".to_owned(),
            _ => format!("give it a value of type {wanted}"),
        };
        let message = format!("{} is of type {}, but the schema says {wanted}", subject(path), found.type_name());
        Diagnostic::error(Code::WrongValueType, found.origin.or(self.origin), message)
            .with_note(self.origin, "it is declared here")
            .with_hint(hint)
    }

    fn undeclared(&self, key: &Node, path: &str) -> Diagnostic {
        let known = if let Shape::Map(defaults, _) = &self.shape { defaults.node.as_map() } else { None };
        Diagnostic::error(
            Code::UnknownValue,
            key.origin.or(self.origin),
            format!("{} is not in the schema", subject(path)),
        )
        .with_note(self.origin, "its map is declared here")
        .with_hint(suggest(key.as_str().unwrap_or_default(), known.into_iter().flat_map(Map::keys)))
    }
}
