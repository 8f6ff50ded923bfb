//! Paths to a field, in the part of kubectl's JSONPath that names one value.

use std::fmt;

use smol_str::SmolStr;

use crate::yaml::Node;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct FieldPath(pub Vec<Segment>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Segment {
    Key(SmolStr),
    /// A negative one counts from the end.
    Index(i64),
    /// The list item in which `field` has this text.
    Filter {
        field: Vec<SmolStr>,
        text: SmolStr,
    },
}

impl Segment {
    pub fn key(&self) -> Option<&str> {
        match self {
            Self::Key(key) => Some(key),
            _ => None,
        }
    }

    /// Each child of a map or list, with the segment that names it.
    pub fn children(node: &Node) -> impl Iterator<Item = (Self, &Node)> {
        let entries = node.as_map().into_iter().flat_map(|map| map.entries());
        let items = node.as_list().unwrap_or_default().iter().zip(0..).map(|(item, index)| (Self::Index(index), item));
        entries.map(|entry| (Self::Key(entry.key.scalar_text().unwrap_or_default()), &entry.value)).chain(items)
    }

    /// The children of `node` that this segment names. Only a filter can name several.
    pub fn select<'n>(&self, node: &'n Node) -> Vec<&'n Node> {
        let items = node.as_list().unwrap_or_default();
        let at =
            |index: i64| items.get(usize::try_from(if index < 0 { index + items.len() as i64 } else { index }).ok()?);
        match self {
            Self::Key(key) => entry_named(node, key).or_else(|| at(key.parse().ok()?)).into_iter().collect(),
            Self::Index(index) => at(*index).into_iter().collect(),
            Self::Filter { field, text } => {
                let value_in = |item| field.iter().try_fold(item, |node, key| entry_named(node, key))?.scalar_text();
                items.iter().filter(|item| value_in(item).as_ref() == Some(text)).collect()
            }
        }
    }
}

/// Like [`Node::get`], but also finds a key such as `8080` or `on`, which YAML does not read as a string.
fn entry_named<'n>(node: &'n Node, key: &str) -> Option<&'n Node> {
    let map = node.as_map()?;
    let spelled = || {
        let mut others = map.entries().iter().filter(|entry| entry.key.as_str().is_none());
        others.find(|entry| entry.key.scalar_text().is_some_and(|text| text == key))
    };
    map.entry(key).or_else(spelled).map(|entry| &entry.value)
}

impl FieldPath {
    /// The error says what is wrong, in a few words.
    pub fn parse(authored: &str) -> Result<Self, &'static str> {
        let text = authored.trim();
        let text = text.strip_prefix('{').and_then(|inner| inner.strip_suffix('}')).map_or(text, str::trim);
        let text = text.strip_prefix('$').filter(|rest| rest.starts_with(['.', '['])).unwrap_or(text);
        let mut rest = text.strip_prefix('.').unwrap_or(text);
        let mut segments = Vec::new();
        loop {
            let (segment, after) = match rest.strip_prefix('[') {
                Some(inside) => bracketed(inside)?,
                None => plain_key(rest)?,
            };
            segments.push(segment);
            rest = match after.strip_prefix('.') {
                Some(next) => next,
                None if after.is_empty() => return Ok(Self(segments)),
                None if after.starts_with('[') => after,
                None => return Err("a `.` is missing after `]`"),
            };
        }
    }

    /// The path to the node that `positions` lead to from `root`, each a position among a node's children.
    pub fn of_positions(root: &Node, positions: &[usize]) -> Self {
        let mut node = root;
        let step = |&position: &usize| {
            if let Some(map) = node.as_map() {
                let entry = map.entries().get(position)?;
                node = &entry.value;
                return Some(Segment::Key(entry.key.scalar_text().unwrap_or_default()));
            }
            node = node.as_list()?.get(position)?;
            Some(Segment::Index(position as i64))
        };
        Self(positions.iter().map_while(step).collect())
    }

    /// The node at this path below `root`; of several, the first.
    pub fn get<'n>(&self, root: &'n Node) -> Option<&'n Node> {
        self.0.iter().try_fold(root, |node, segment| segment.select(node).first().copied())
    }

    pub fn get_mut<'n>(&self, root: &'n mut Node) -> Option<&'n mut Node> {
        self.0.iter().try_fold(root, |node, segment| {
            let found = *segment.select(node).first()?;
            let position = node.children().position(|child| std::ptr::eq(child, found))?;
            node.child_mut(position)
        })
    }

    pub fn key_at(&self, position: usize) -> Option<&str> {
        self.0.get(position)?.key()
    }

    pub fn last_key(&self) -> Option<&str> {
        self.0.last()?.key()
    }

    /// Whether the path is exactly these keys.
    pub fn is(&self, keys: &[&str]) -> bool {
        self.0.len() == keys.len() && self.starts_with(keys)
    }

    pub fn starts_with(&self, keys: &[&str]) -> bool {
        keys.iter().enumerate().all(|(position, key)| self.key_at(position) == Some(key))
    }

    /// Whether one of the two fields may lie inside the other.
    pub fn may_overlap(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|pair| !matches!(pair, (Segment::Key(a), Segment::Key(b)) if a != b))
    }

    pub fn prefix(&self, length: usize) -> Self {
        Self(self.0.iter().take(length).cloned().collect())
    }
}

/// The keys and indexes of a JSON pointer. What precedes the first slash is ignored.
pub(crate) fn pointer_steps(pointer: &str) -> Vec<String> {
    pointer.split('/').skip(1).map(|step| step.replace("~1", "/").replace("~0", "~")).collect()
}

fn plain_key(text: &str) -> Result<(Segment, &str), &'static str> {
    let mut key = String::new();
    let mut characters = text.chars();
    let mut rest = text;
    while let Some(character) = characters.next() {
        match character {
            '.' | '[' => break,
            '\\' => key.push(characters.next().ok_or("it ends in a backslash")?),
            other => key.push(other),
        }
        rest = characters.as_str();
    }
    if key.is_empty() { Err("it has an empty key") } else { Ok((Segment::Key(key.into()), rest)) }
}

/// Parses what follows a `[`.
fn bracketed(text: &str) -> Result<(Segment, &str), &'static str> {
    const UNCLOSED: &str = "a `[` is not closed";
    const FILTER: &str = "a filter must look like `[?(@.type==\"Ready\")]`";
    if let Some((key, rest)) = quoted(text) {
        return Ok((Segment::Key(key), rest.strip_prefix(']').ok_or(UNCLOSED)?));
    }
    if let Some(filter) = text.strip_prefix("?(") {
        let (field, rest) = split_at_equals(filter).ok_or(FILTER)?;
        let field = field.trim().strip_prefix('@').filter(|field| !field.contains("?(")).ok_or(FILTER)?;
        let field = FieldPath::parse(field)?.0.iter().map(|step| step.key().map(SmolStr::from)).collect::<Option<_>>();
        let bare = || rest.find(')').map(|end| (rest[..end].trim().into(), &rest[end..]));
        let (text, rest) = quoted(rest.trim_start()).or_else(bare).ok_or(FILTER)?;
        return Ok((
            Segment::Filter { field: field.ok_or(FILTER)?, text },
            rest.trim_start().strip_prefix(")]").ok_or(FILTER)?,
        ));
    }
    let (index, rest) = text.split_once(']').ok_or(UNCLOSED)?;
    // `[name=web]`, the form that `diff` prints.
    if let Some(name) = index.strip_prefix("name=") {
        return Ok((Segment::Filter { field: vec!["name".into()], text: name.into() }, rest));
    }
    let index = index.trim().parse::<i32>().map_err(|_| "brackets must hold one index, a quoted key or a filter")?;
    Ok((Segment::Index(index.into()), rest))
}

/// At the first `==` that no backslash escapes.
fn split_at_equals(filter: &str) -> Option<(&str, &str)> {
    let is_escaped = |at: usize| filter[..at].bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 1;
    let (at, _) = filter.match_indices('=').find(|(at, _)| filter[*at..].starts_with("==") && !is_escaped(*at))?;
    Some((&filter[..at], &filter[at + "==".len()..]))
}

/// What a backslash escapes inside quotes; kubectl wants dots escaped even there.
/// Before anything else it stands for itself.
const ESCAPED_IN_QUOTES: [char; 6] = ['.', '\\', '\'', '"', '=', '('];

fn quoted(text: &str) -> Option<(SmolStr, &str)> {
    let quote = text.chars().next().filter(|first| matches!(first, '\'' | '"'))?;
    let (mut inside, mut characters) = (String::new(), text[1..].chars());
    loop {
        match characters.next()? {
            '\\' if characters.as_str().starts_with(ESCAPED_IN_QUOTES) => inside.extend(characters.next()),
            end if end == quote => return Some((inside.into(), characters.as_str())),
            other => inside.push(other),
        }
    }
}

fn write_escaped(f: &mut fmt::Formatter<'_>, text: &str, special: &[char]) -> fmt::Result {
    text.chars().try_for_each(|c| if c == '\\' || special.contains(&c) { write!(f, "\\{c}") } else { write!(f, "{c}") })
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, segment) in self.0.iter().enumerate() {
            match segment {
                Segment::Key(key) if needs_quotes(key, position == 0) => {
                    f.write_str("['")?;
                    write_escaped(f, key, &['\''])?;
                    f.write_str("']")?;
                }
                Segment::Key(key) => {
                    f.write_str(if position == 0 { "" } else { "." })?;
                    write_escaped(f, key, &['.', '['])?;
                }
                Segment::Index(index) => write!(f, "[{index}]")?,
                Segment::Filter { field, text } => {
                    let field = Self(field.iter().cloned().map(Segment::Key).collect()).to_string();
                    write!(f, "[?(@.{}==\"", field.replace('=', "\\=").replace('(', "\\("))?;
                    write_escaped(f, text, &['"'])?;
                    f.write_str("\")]")?;
                }
            }
        }
        Ok(())
    }
}

/// Parsing strips white space, `{ }` and `$` from around a path.
fn needs_quotes(key: &str, is_first: bool) -> bool {
    key.is_empty() || key.trim().len() < key.len() || (is_first && (key == "$" || key.starts_with('{')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_path_agree() {
        for (authored, canonical) in [
            (".a.b", "a.b"),
            ("{.a.b}", "a.b"),
            ("a[name=web].b", r#"a[?(@.name=="web")].b"#),
            ("$.a[0].b", "a[0].b"),
            ("a['b.c']", r"a.b\.c"),
            (r#"a.["b\.c"][-1]"#, r"a.b\.c[-1]"),
            ("a[?(@.type == 'Ready')].b", r#"a[?(@.type=="Ready")].b"#),
            (r#"a[?(@.x=='say "a"')]"#, r#"a[?(@.x=="say \"a\"")]"#),
            (r#"a["it's "]"#, r"a['it\'s ']"),
            (r"a['b\d']", r"a.b\\d"),
            ("a[?(@.x.port==80)]", r#"a[?(@.x.port=="80")]"#),
        ] {
            let path = FieldPath::parse(authored).unwrap();
            assert_eq!(path.to_string(), canonical);
            assert_eq!(FieldPath::parse(canonical), Ok(path));
        }
    }

    #[test]
    fn malformed_paths_are_refused() {
        for authored in ["", "a..b", "a.", "a[", "a[*]", "a[0]b", "a\\", "a[?(@.x)]", "a['b"] {
            assert!(FieldPath::parse(authored).is_err(), "{authored}");
        }
    }
}
