//! The syntax of `--set` and its kin: `a.b[0].c=1,d={x,y}`.

use crate::gotemplate::value::{Map, Value};
use crate::gotemplate::{Budget, Limits, json};
use crate::yaml::Node;

const MAX_INDEX: usize = 65_536;
const MAX_STEPS: usize = 100;

/// How the text after `=` is read.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub(crate) enum Syntax<'a> {
    Typed,
    Text,
    /// It names a file, which this reads.
    File(&'a dyn Fn(&str) -> Result<Value, String>),
    Json,
    /// All the rest is the value, and a backslash is itself.
    Literal,
}

enum Step {
    Key(String),
    Index(usize),
}

pub(crate) fn apply(text: &str, syntax: Syntax, values: &Map, budget: &Budget) -> Result<(), String> {
    let mut reader = Reader { rest: text, syntax, budget };
    while !reader.rest.is_empty() {
        let Some(path) = reader.path()? else { break };
        assign(Some(values.clone().into()), &path, reader.value()?)?;
    }
    Ok(())
}

/// What `text` makes of no values, if it is valid. It has no origins.
pub(crate) fn assigned(text: &str, syntax: Syntax) -> Option<Node> {
    fn to_node(value: &Value) -> Node {
        match value {
            Value::Bool(truth) => (*truth).into(),
            Value::Int(number, _) => (*number).into(),
            Value::Str(text) => (*text.lossy()).into(),
            Value::List(_) => Node::list(value.items().unwrap_or_default().iter().map(to_node)),
            Value::Map(map) => {
                let mut node = Node::map([]);
                map.snapshot().iter().for_each(|(key, value)| node.set_at(&[&key.lossy()], to_node(value)));
                node
            }
            _ => Node::default(),
        }
    }
    let values = Map::new();
    apply(text, syntax, &values, &Budget::new(Limits::default())).ok()?;
    Some(to_node(&values.into()))
}

/// `old` with `value` at `path`.
fn assign(old: Option<Value>, path: &[Step], value: Value) -> Result<Value, String> {
    match (path, old) {
        ([], _) => Ok(value),
        ([Step::Key(key), rest @ ..], old @ (None | Some(Value::Map(_)))) => {
            let map = old.map_or_else(Map::new, |old| old.map());
            if !key.is_empty() {
                map.set(key.as_str().into(), assign(map.get(&key.as_str().into()), rest, value)?);
            }
            Ok(map.into())
        }
        ([Step::Index(index), rest @ ..], old @ (None | Some(Value::List(_)))) => {
            let mut items = old.as_ref().and_then(Value::items).unwrap_or_default().into_owned();
            items.resize(items.len().max(index + 1), Value::Nil);
            // In a list, a map takes the place of whatever else was there.
            let is_kept =
                |item: &Value| !item.is_nil() && (matches!(item, Value::Map(_)) || !matches!(rest, [Step::Key(_), ..]));
            items[*index] = assign(Some(items[*index].clone()).filter(is_kept), rest, value)?;
            Ok(items.into())
        }
        ([Step::Key(key), ..], _) => Err(format!("what should hold the key `{key}` is not a map")),
        ([Step::Index(index), ..], _) => Err(format!("what should hold the item {index} is not a list")),
    }
}

struct Reader<'a> {
    rest: &'a str,
    syntax: Syntax<'a>,
    budget: &'a Budget,
}

impl Reader<'_> {
    /// The text before the first of `stops` that is not escaped, and that stop.
    fn until(&mut self, stops: &str) -> (String, Option<char>) {
        let (mut text, mut characters) = (String::new(), self.rest.chars());
        let stop = loop {
            match characters.next() {
                Some('\\') if !matches!(self.syntax, Syntax::Literal) => text.extend(characters.next()),
                Some(next) if !stops.contains(next) => text.push(next),
                stop => break stop,
            }
        };
        self.rest = characters.as_str();
        (text, stop)
    }

    fn eat(&mut self, mark: char) -> bool {
        self.rest.strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    /// Reads up to the `=`. None if the text ends after a `.` or `]`.
    fn path(&mut self) -> Result<Option<Vec<Step>>, String> {
        let mut path = Vec::new();
        while path.len() < MAX_STEPS {
            let (key, mut stop) = self.until(if matches!(self.syntax, Syntax::Literal) { "=[." } else { "=[.," });
            if stop == Some(',') || (stop.is_none() && !key.is_empty()) {
                return Err(format!("the key `{key}` has no value"));
            }
            path.push(Step::Key(key));
            while stop == Some('[') && path.len() < MAX_STEPS {
                let (index, closing) = self.until("]");
                let index = index.parse().ok().filter(|index| closing.is_some() && *index <= MAX_INDEX);
                path.push(Step::Index(index.ok_or(format!("an index is a number from 0 to {MAX_INDEX}"))?));
                let between;
                (between, stop) = self.until("=[.");
                if !between.is_empty() {
                    return Err("an index is followed by `=`, `.` or `[`".to_owned());
                }
            }
            if matches!(stop, None | Some('=')) {
                return Ok(stop.map(|_| path));
            }
        }
        Err(format!("a key has more than {MAX_STEPS} parts"))
    }

    /// Reads a value and the comma after it.
    fn value(&mut self) -> Result<Value, String> {
        match self.syntax {
            Syntax::Literal => Ok(std::mem::take(&mut self.rest).into()),
            Syntax::Json => self.json(),
            _ if self.rest.is_empty() => Ok("".into()),
            _ if self.rest.starts_with('{') => self.list(),
            _ => {
                let (text, _) = self.until(",");
                self.scalar(text)
            }
        }
    }

    fn json(&mut self) -> Result<Value, String> {
        self.rest = self.rest.trim_start();
        if self.rest.is_empty() || self.eat(',') {
            return Ok(Value::Nil);
        }
        let (value, length) =
            json::decode_prefix(self.rest.as_bytes(), self.budget).map_err(|error| error.0.message)?;
        self.rest = self.rest[length..].trim_start();
        self.eat(',');
        Ok(value)
    }

    fn list(&mut self) -> Result<Value, String> {
        let mut items = Vec::new();
        self.eat('{');
        loop {
            let (text, stop) = self.until(",}");
            items.push(self.scalar(text)?);
            if stop.ok_or("a list must end with `}`")? == '}' {
                self.eat(',');
                return Ok(items.into());
            }
        }
    }

    fn scalar(&self, text: String) -> Result<Value, String> {
        Ok(match (self.syntax, &*text.to_ascii_lowercase()) {
            (Syntax::File(read), _) => read(&text)?,
            (Syntax::Typed, "true") => true.into(),
            (Syntax::Typed, "false") => false.into(),
            (Syntax::Typed, "null") => Value::Nil,
            (Syntax::Typed, number) if number == "0" || !number.starts_with('0') => {
                number.parse().map_or_else(|_| text.into(), Value::int64)
            }
            _ => text.into(),
        })
    }
}
