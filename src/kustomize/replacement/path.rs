//! The dotted paths of replacements and vars, such as `spec.containers.[name=web].args.0`.

use crate::diagnostic::Origin;
use crate::kustomize::config::Text;
use crate::kustomize::fields::split_path;
use crate::kustomize::place::{Place, below};
use crate::kustomize::problem::{Outcome, failed, wrong_type};
use crate::kustomize::scalars::{is_quoted, text};
use crate::kustomize::select::Pattern;
use crate::yaml::{Map, Node, Style};

#[derive(Clone)]
pub(in crate::kustomize) struct FieldPath {
    pub parts: Vec<String>,
    pub written: Text,
}

#[derive(Default)]
pub(in crate::kustomize) struct Found {
    pub places: Vec<Place>,
    /// Where the path goes on into a scalar, with the number of parts that lead there.
    pub scalars: Vec<(Place, usize)>,
}

fn is_bracketed(part: &str) -> bool {
    part.starts_with('[') && part.ends_with(']')
}

impl FieldPath {
    /// An empty one is `metadata.name`. Brackets keep the dots in them.
    pub fn new(written: &Text) -> Self {
        let written = written.clone().or(&Text::new("metadata.name", written.origin));
        let (mut parts, mut pieces) = (Vec::new(), split_path(&written, '.').into_iter());
        while let Some(mut part) = pieces.next() {
            if part.starts_with('[') && !part.ends_with(']') {
                while let Some(piece) = (!part.ends_with(']')).then(|| pieces.next()).flatten() {
                    part = format!("{part}.{piece}");
                }
                if !part.contains('=') {
                    part = part.trim_matches(['[', ']']).to_owned();
                }
            }
            parts.push(part);
        }
        Self { parts, written }
    }

    pub fn of_parts(parts: Vec<String>, written: &Text) -> Self {
        Self { parts, written: written.clone() }
    }

    /// Also reads `a[0]`, as vars write it.
    pub fn with_subscripts(written: &Text) -> Self {
        let split = |part: String| match part.strip_suffix(']').and_then(|rest| rest.rsplit_once('[')) {
            Some((key, index)) if index.parse::<usize>().is_ok() => vec![key.to_owned(), index.to_owned()],
            _ => vec![part],
        };
        Self::of_parts(Self::new(written).parts.into_iter().flat_map(split).collect(), written)
    }

    pub fn rest(&self, from: usize) -> Self {
        Self::of_parts(self.parts[from..].to_vec(), &self.written)
    }

    fn origin(&self) -> Origin {
        self.written.origin
    }

    fn items<'n>(&self, node: &'n Node) -> Outcome<&'n [Node]> {
        let none = node.is_null().then_some(&[][..]);
        node.as_list().or(none).ok_or_else(|| wrong_type(node, "a list", &self.written, self.origin()))
    }

    fn position(&self, node: &Node, key: &str) -> Outcome<Option<usize>> {
        match node.as_map() {
            Some(map) => Ok(map.position(key)),
            None if node.is_null() => Ok(None),
            None => Err(wrong_type(node, "a map", &self.written, self.origin())),
        }
    }

    fn condition<'p>(&self, part: &'p str) -> Outcome<(&'p str, &'p str)> {
        let hint = "choose an item with `[name=web]`; brackets around a key are only for one that has a dot";
        part[1..part.len() - 1]
            .split_once('=')
            .ok_or_else(|| failed(self.origin(), format!("`{part}` has no `=`"), hint))
    }

    /// The one place that the first `length` parts lead to. A condition takes the first item that equals it.
    pub fn get(&self, root: &Node, length: usize) -> Outcome<Option<Place>> {
        let (mut node, mut place) = (root, Place::new());
        for part in self.parts.iter().take(length).map(|part| part.trim()).filter(|part| !part.is_empty()) {
            let position = match part.parse::<isize>() {
                Ok(index @ 0..) => self.items(node).map(|_| Some(index.unsigned_abs()))?,
                Err(_) if part == "-" => self.items(node)?.len().checked_sub(1),
                Err(_) if is_bracketed(part) => {
                    let (key, value) = self.condition(part)?;
                    let is_it = |item: &Node| {
                        if key.is_empty() { Some(item) } else { item.get(key) }.is_some_and(|own| text(own) == value)
                    };
                    self.items(node)?.iter().position(is_it)
                }
                Err(_) if part != "*" => self.position(node, part)?,
                _ => {
                    return Err(failed(
                        self.origin(),
                        format!("`{part}` cannot be read from"),
                        "name one item, or `-` for the last",
                    ));
                }
            };
            let Some((position, child)) = position.and_then(|at| Some((at, node.children().nth(at)?))) else {
                return Ok(None);
            };
            place.push(position as u32);
            node = child;
        }
        Ok(Some(place))
    }

    /// Every place that the path leads to. A condition is a regular expression here, which may match any part of a value.
    ///
    /// With a `blank`, what is missing is created.
    pub fn find(&self, root: &mut Node, blank: Option<&Node>) -> Outcome<Found> {
        let mut found = Found::default();
        self.search(root, &Place::new(), 0, blank, &mut found).map(|()| found)
    }

    fn search(
        &self,
        node: &mut Node,
        place: &Place,
        depth: usize,
        blank: Option<&Node>,
        found: &mut Found,
    ) -> Outcome<()> {
        let Some(part) = self.parts.get(depth) else {
            found.places.push(place.clone());
            return Ok(());
        };
        if !node.is_collection() {
            found.scalars.push((place.clone(), depth));
            return Ok(());
        }
        let descend = |node: &mut Node, position: usize, found: &mut Found| {
            let child = crate::kustomize::place::at_mut(node, &[position as u32]);
            self.search(child, &below(place, position), depth + 1, blank, found)
        };
        let next = blank.map(|blank| match self.parts.get(depth + 1) {
            None => blank.clone(),
            Some(next) if is_bracketed(next) || next.parse::<usize>().is_ok() => Node::new(Vec::new(), self.origin()),
            Some(_) => Node::new(Map::default(), self.origin()),
        });
        if part == "*" {
            return (0..self.items(node)?.len()).try_for_each(|position| descend(node, position, found));
        }
        if let Ok(index) = part.parse::<usize>() {
            let length = self.items(node)?.len();
            match next {
                _ if index < length => {}
                Some(next) if index == length => {
                    node.as_list_mut().into_iter().for_each(|items| items.push(next.clone()))
                }
                _ => {
                    let message = format!("`{}` asks for item {index} of a list of {length}", self.written);
                    return Err(failed(self.origin(), message, "items are counted from 0"));
                }
            }
            return descend(node, index, found);
        }
        if is_bracketed(part) {
            let (key, value) = self.condition(part)?;
            let (pattern, mut positions) = (Pattern::new("", value, "", self.origin())?, Vec::new());
            for (position, item) in self.items(node)?.iter().enumerate() {
                // The value is matched as YAML, so with its quotes.
                let written = |own: &Node| if is_quoted(own) { format!("\"{}\"", text(own)).into() } else { text(own) };
                let own = if key.is_empty() { Some(item) } else { item.get(key) };
                positions.extend(own.is_some_and(|own| pattern.occurs_in(&written(own))).then_some(position));
            }
            if let Some(items) = node.as_list_mut().filter(|_| positions.is_empty() && blank.is_some()) {
                let value = Node::new(value, self.origin()).styled(Style::Untyped);
                positions.push(items.len());
                items.push(if key.is_empty() {
                    value
                } else {
                    Node::new(Node::map([(key, value)]).value, self.origin())
                });
            }
            return positions.into_iter().try_for_each(|position| descend(node, position, found));
        }
        match (self.position(node, part)?, next) {
            (Some(position), _) => descend(node, position, found),
            (None, Some(next)) => {
                let map = node.make_map();
                map.push(Node::new(part.as_str(), self.origin()), next);
                let position = map.len() - 1;
                descend(node, position, found)
            }
            (None, None) => Ok(()),
        }
    }
}
