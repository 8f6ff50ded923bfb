//! The values of expressions.

use std::cmp::Ordering;
use std::net::IpAddr;
use std::sync::Arc;

use jiff::Timestamp;
use smol_str::SmolStr;

use crate::go::semver::Version;
use crate::go::url::Url;
use crate::resource::cidr::Cidr;
use crate::resource::forms::Form;
use crate::resource::quantity::Quantity;

#[derive(Clone, Debug)]
pub(crate) enum Value {
    Null,
    Bool(bool),
    Int(i64),
    UInt(u64),
    Double(f64),
    Str(SmolStr),
    Bytes(Arc<[u8]>),
    List(Arc<List>),
    Map(Arc<Map>),
    /// In nanoseconds.
    Duration(i64),
    Timestamp(Timestamp),
    Optional(Option<Arc<Value>>),
    Type(&'static str),
    Quantity(Arc<Quantity>),
    Ip(IpAddr),
    Cidr(Cidr),
    Url(Arc<Url>),
    Semver(Arc<Version>),
    Format(Form),
    /// There is a value, but only the cluster knows it.
    Unknown,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct List {
    pub items: Vec<Value>,
    pub list_type: ListType,
    /// The cluster may have further items after these.
    pub is_partial: bool,
    depth: usize,
}

/// A CRD's `x-kubernetes-list-type`, which changes what `==` and `+` do.
#[derive(Clone, Debug, Default)]
pub(crate) enum ListType {
    #[default]
    Atomic,
    Set,
    /// With the fields that tell its items apart.
    Map(Vec<SmolStr>),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Map {
    /// Sorted by key.
    entries: Vec<(Value, Value)>,
    /// Its keys are the fields of a schema, which an expression writes with escapes.
    pub is_object: bool,
    /// The cluster may have any further key.
    pub is_partial: bool,
    /// Keys that the cluster may have.
    pub possible_keys: Vec<SmolStr>,
    depth: usize,
}

impl Value {
    pub const NONE: Self = Self::Optional(None);

    pub fn some(value: Self) -> Self {
        Self::Optional(Some(Arc::new(value)))
    }

    pub fn list(items: impl IntoIterator<Item = impl Into<Self>>) -> Self {
        List::new(items.into_iter().map(Into::into).collect()).into()
    }

    pub fn map<'k>(entries: impl IntoIterator<Item = (&'k str, Self)>) -> Self {
        Map::new(entries.into_iter().map(|(key, value)| (key.into(), value)).collect()).into()
    }

    /// The value under `key`, if this is a map that has it.
    pub fn field(&self, key: &str) -> Option<&Self> {
        match self {
            Self::Map(map) => map.field(key),
            _ => None,
        }
    }

    /// The items, if this is a list.
    pub fn items(&self) -> &[Self] {
        match self {
            Self::List(list) => &list.items,
            _ => &[],
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Str(text) => Some(text),
            _ => None,
        }
    }

    /// The same list or map, to which the cluster may add.
    pub fn partial(mut self) -> Self {
        match &mut self {
            Self::List(list) => Arc::make_mut(list).is_partial = true,
            Self::Map(map) => Arc::make_mut(map).is_partial = true,
            _ => {}
        }
        self
    }

    /// How many levels it has below it.
    pub(super) fn depth(&self) -> usize {
        match self {
            Self::List(list) => list.depth,
            Self::Map(map) => map.depth,
            Self::Optional(Some(inner)) => inner.depth() + 1,
            _ => 0,
        }
    }

    pub(super) fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "null_type",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::UInt(_) => "uint",
            Self::Double(_) => "double",
            Self::Str(_) => "string",
            Self::Bytes(_) => "bytes",
            Self::List(_) => "list",
            Self::Map(_) => "map",
            Self::Duration(_) => "google.protobuf.Duration",
            Self::Timestamp(_) => "google.protobuf.Timestamp",
            Self::Optional(_) => "optional_type",
            Self::Type(_) => "type",
            Self::Quantity(_) => "kubernetes.Quantity",
            Self::Ip(_) => "net.IP",
            Self::Cidr(_) => "net.CIDR",
            Self::Url(_) => "kubernetes.URL",
            Self::Semver(_) => "kubernetes.Semver",
            Self::Format(_) => "kubernetes.NamedFormat",
            Self::Unknown => "unknown",
        }
    }

    /// `None` for a value that cannot be the key of a map. Equal numbers are one key, whatever their types.
    pub(super) fn as_key(&self) -> Option<Key<'_>> {
        match self {
            Self::Bool(flag) => Some(Key::Bool(*flag)),
            Self::Int(number) => Some(Key::Number(i128::from(*number))),
            Self::UInt(number) => Some(Key::Number(i128::from(*number))),
            Self::Double(number) if number.fract() == 0.0 => Some(Key::Number(*number as i128)),
            Self::Str(text) => Some(Key::Text(text)),
            _ => None,
        }
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Key<'a> {
    Bool(bool),
    Number(i128),
    Text(&'a str),
}

impl List {
    pub fn new(items: Vec<Value>) -> Self {
        let depth = 1 + items.iter().map(Value::depth).max().unwrap_or(0);
        Self { items, depth, ..Self::default() }
    }

    pub(super) fn is_known(&self) -> bool {
        !self.is_partial && !self.items.iter().any(|item| matches!(item, Value::Unknown))
    }
}

impl Map {
    /// Of two entries with one key, the later counts.
    pub fn new(mut entries: Vec<(Value, Value)>) -> Self {
        entries.reverse();
        entries.sort_by(|(one, _), (other, _)| one.as_key().cmp(&other.as_key()));
        entries.dedup_by(|(one, _), (other, _)| one.as_key() == other.as_key());
        let depth = 1 + entries.iter().map(|(_, value)| value.depth()).max().unwrap_or(0);
        Self { entries, depth, ..Self::default() }
    }

    pub fn entries(&self) -> &[(Value, Value)] {
        &self.entries
    }

    pub fn field(&self, name: &str) -> Option<&Value> {
        self.get(&Key::Text(name))
    }

    pub fn may_have_field(&self, name: &str) -> bool {
        self.may_have(&Key::Text(name))
    }

    /// A copy with more `possible_keys`, in which `fields` are added or replaced.
    pub fn edited<'k>(&self, possible_keys: &[&str], fields: impl IntoIterator<Item = (&'k str, Value)>) -> Self {
        let added = fields.into_iter().map(|(key, value)| (key.into(), value));
        let mut map = Self::new(self.entries.iter().cloned().chain(added).collect());
        let possible = self.possible_keys.iter().cloned().chain(possible_keys.iter().map(SmolStr::new));
        map.possible_keys = possible.filter(|key| map.field(key).is_none()).collect();
        Self { is_object: self.is_object, is_partial: self.is_partial, ..map }
    }

    pub fn without(&self, name: &str) -> Self {
        let mut map = self.clone();
        map.entries.retain(|(key, _)| key.as_str() != Some(name));
        map
    }

    pub(super) fn get(&self, key: &Key) -> Option<&Value> {
        let order = |(own, _): &(Value, Value)| own.as_key().map_or(Ordering::Less, |own| own.cmp(key));
        self.entries.binary_search_by(order).ok().map(|position| &self.entries[position].1)
    }

    /// Whether the cluster may have this key, although it is not among the entries.
    pub(super) fn may_have(&self, key: &Key) -> bool {
        self.is_partial || matches!(key, Key::Text(name) if self.possible_keys.iter().any(|own| own == name))
    }

    pub(super) fn has_all_keys(&self) -> bool {
        !self.is_partial && self.possible_keys.is_empty()
    }
}

impl From<List> for Value {
    fn from(list: List) -> Self {
        Self::List(Arc::new(list))
    }
}

impl From<Map> for Value {
    fn from(map: Map) -> Self {
        Self::Map(Arc::new(map))
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Int(number)
    }
}

impl From<usize> for Value {
    fn from(size: usize) -> Self {
        Self::Int(size as i64)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Str(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Str(text.into())
    }
}

impl From<Option<Value>> for Value {
    fn from(value: Option<Value>) -> Self {
        Self::Optional(value.map(Arc::new))
    }
}
