//! Cuts a value down to some paths, in a shape on which each of them still gives the same answer.

use crate::resource::{Encoding, Segment};
use crate::yaml::{self, Dialect, Entry, Map, Node, Value};

/// What is left of a path at some depth.
pub(super) type PathTail<'p> = &'p [Segment];

/// `None` if no path leads anywhere in `node`.
pub(super) fn cut(node: &Node, paths: &[PathTail]) -> Option<Node> {
    match &node.value {
        _ if paths.is_empty() => None,
        _ if paths.iter().any(|path| path.is_empty()) => Some(node.clone()),
        Value::Map(map) => cut_map(node, map, paths),
        Value::List(items) => cut_list(node, items, paths),
        Value::Str(_) => cut_text(node, paths),
        _ => None,
    }
}

/// The paths that go on into each child of `node`, by its position.
fn by_child<'p>(node: &Node, paths: &[PathTail<'p>]) -> Vec<Vec<PathTail<'p>>> {
    let mut rests = vec![Vec::new(); node.children().count()];
    for (first, rest) in paths.iter().filter_map(|path| path.split_first()) {
        for chosen in first.select(node) {
            let position = node.children().position(|child| std::ptr::eq(child, chosen));
            if let Some(position) = position {
                rests[position].push(rest);
            }
        }
    }
    rests
}

fn cut_map(node: &Node, map: &Map, paths: &[PathTail]) -> Option<Node> {
    let children = map.entries().iter().zip(by_child(node, paths));
    let kept: Vec<_> = children
        .filter_map(|(entry, rests)| Some(Entry { key: entry.key.clone(), value: cut(&entry.value, &rests)? }))
        .collect();
    (!kept.is_empty()).then(|| Map::from(kept).into())
}

/// Unselected items before a selected index become null, so that the index still fits. Other unselected items go.
fn cut_list(node: &Node, items: &[Node], paths: &[PathTail]) -> Option<Node> {
    let (mut tests, mut indexes) = (Vec::new(), Vec::new());
    for first in paths.iter().filter_map(|path| path.first()) {
        match first {
            Segment::Filter { field, .. } => {
                tests.push([first.clone()].into_iter().chain(field.iter().cloned().map(Segment::Key)).collect())
            }
            Segment::Index(index) => indexes.push(*index),
            Segment::Key(key) => indexes.extend(key.parse::<i64>()),
        }
    }
    let paths: Vec<PathTail> = paths.iter().copied().chain(tests.iter().map(Vec::as_slice)).collect();
    let mut kept: Vec<_> = items.iter().zip(by_child(node, &paths)).map(|(item, rests)| cut(item, &rests)).collect();
    let last = kept.iter().rposition(Option::is_some)?;
    if indexes.is_empty() {
        kept.retain(Option::is_some);
    } else if indexes.iter().all(|index| *index >= 0) {
        kept.truncate(last + 1);
    }
    Some(Node::list(kept.into_iter().map(Option::unwrap_or_default)))
}

/// Text stays whole if it is not YAML, which the render then reports, or if writing it again would change a value.
fn cut_text(text: &Node, paths: &[PathTail]) -> Option<Node> {
    let parsed = match Encoding::Yaml.apply(text.clone()) {
        Ok(parsed) if parsed.as_str().is_some() => return None,
        Ok(parsed) => parsed,
        Err(_) => return Some(text.clone()),
    };
    let kept = cut(&parsed, paths)?;
    let written = Node::from(yaml::to_string(&kept, Dialect::Manifest));
    let is_faithful = Encoding::Yaml.apply(written.clone()).is_ok_and(|read| is_spelled_alike(&read, &kept));
    Some(if is_faithful { written } else { text.clone() })
}

/// Compares scalars as they are written, since as numbers the versions `1.10` and `1.1` are equal.
fn is_spelled_alike(a: &Node, b: &Node) -> bool {
    let are_alike = |((a_key, a), (b_key, b))| a_key == b_key && is_spelled_alike(a, b);
    a == b && a.scalar_text() == b.scalar_text() && Segment::children(a).zip(Segment::children(b)).all(are_alike)
}

/// A value in which each path leads to null. It is made from the paths alone, so it holds no value of the cluster.
pub(super) fn outline(paths: &[PathTail]) -> Node {
    /// Bounds the list that a selector's index can make.
    const LONGEST_LIST: usize = 1024;
    let mut root = Node::default();
    for path in paths {
        let mut node = Some(&mut root);
        for segment in *path {
            node = node.and_then(|node| match segment {
                Segment::Key(key) => Some(node.make_map().slot(key)),
                Segment::Index(index) => {
                    let (position, items) =
                        (usize::try_from(*index).ok().filter(|at| *at < LONGEST_LIST)?, list_in(node)?);
                    items.resize(items.len().max(position + 1), Node::default());
                    items.get_mut(position)
                }
                Segment::Filter { field, text } => {
                    let (keys, items): (Vec<_>, _) = (field.iter().map(|key| key.as_str()).collect(), list_in(node)?);
                    let position =
                        items.iter().position(|item| item.str_at(&keys) == Some(text)).unwrap_or_else(|| {
                            let mut item = Node::default();
                            item.set_at(&keys, text.clone().into());
                            items.push(item);
                            items.len() - 1
                        });
                    items.get_mut(position)
                }
            });
        }
    }
    root
}

fn list_in(node: &mut Node) -> Option<&mut Vec<Node>> {
    if node.is_null() {
        *node = Vec::new().into();
    }
    node.as_list_mut()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::resource::FieldPath;

    fn with_paths(paths: &[&str], make: impl Fn(&[PathTail]) -> Node) -> String {
        let paths: Vec<_> = paths.iter().map(|path| FieldPath::parse(path).unwrap()).collect();
        yaml::to_json(&make(&paths.iter().map(|path| path.0.as_slice()).collect::<Vec<_>>())).to_string()
    }

    fn kept(object: &str, paths: &[&str]) -> String {
        let object = &yaml::parse_file("object.yaml", object.as_bytes()).unwrap()[0];
        with_paths(paths, |paths| cut(object, paths).unwrap_or_default())
    }

    #[test]
    fn maps_keep_their_order_and_lose_what_is_not_selected() {
        assert_eq!(kept("{a: 1, b: {c: 2, d: 3}, e: 4}", &["e", "b.d", "b.x"]), r#"{"b":{"d":3},"e":4}"#);
        assert_eq!(kept("{b: {c: 2, d: 3}}", &["b.d", "b"]), r#"{"b":{"c":2,"d":3}}"#);
        assert_eq!(kept("{b: {c: 2}}", &["b.x", "b.c.y"]), "null");
    }

    #[test]
    fn indexes_keep_their_place() {
        let list = "l: [{a: 0}, {a: 1, b: 1}, {a: 2}, {a: 3}]";
        assert_eq!(kept(list, &["l[1].a"]), r#"{"l":[null,{"a":1}]}"#);
        assert_eq!(kept(list, &["l.1.b"]), r#"{"l":[null,{"b":1}]}"#);
        assert_eq!(kept(list, &["l[-2].a"]), r#"{"l":[null,null,{"a":2},null]}"#);
        assert_eq!(kept(list, &["l[0]", "l[?(@.a==2)]"]), r#"{"l":[{"a":0},null,{"a":2}]}"#);
    }

    #[test]
    fn filters_keep_every_match_with_the_field_they_test() {
        let list = "l: [{t: A, s: 1, x: 0}, {t: B, s: 2, x: 0}, {t: A}]";
        assert_eq!(kept(list, &["l[?(@.t==B)].s"]), r#"{"l":[{"t":"B","s":2}]}"#);
        assert_eq!(kept(list, &["l[?(@.t==A)].s"]), r#"{"l":[{"t":"A","s":1},{"t":"A"}]}"#);
    }

    #[test]
    fn text_is_cut_unless_that_would_change_a_value() {
        assert_eq!(kept(r#"v: '{"db": {"host": "h", "pw": "p"}}'"#, &["v.db.host"]), r#"{"v":"db:\n  host: h\n"}"#);
        assert_eq!(kept("v: '{tag: 1.10, x: 1}'", &["v.tag"]), r#"{"v":"{tag: 1.10, x: 1}"}"#);
        assert_eq!(kept("v: '{broken'", &["v.a"]), r#"{"v":"{broken"}"#);
        assert_eq!(kept("v: plain", &["v.a"]), "null");
    }

    #[test]
    fn an_outline_has_each_path_and_no_value() {
        let paths = ["a.b", "a.l[1].c", "p[?(@.name==web)].x", "p[?(@.name==web)].y", "q[-1].z"];
        let expected = r#"{"a":{"b":null,"l":[null,{"c":null}]},"p":[{"name":"web","x":null,"y":null}],"q":null}"#;
        assert_eq!(with_paths(&paths, outline), expected);
    }
}
