//! Semantic versions.

use std::cmp::Ordering;

use crate::go::semver::{self, Range, Version};
use crate::gotemplate::Param::{self, Str};
use crate::gotemplate::value::{Field, Kind, Object, Type, Value, types};
use crate::gotemplate::{Function, Result, function};

pub(super) static FUNCTIONS: &[Function] = &[
    function("semver", &[Str], |_, a| Ok(VersionObject::value(&POINTER, parse(&a[0])?, a[0].str().to_string()))),
    function("semverCompare", &[Str, Str], |_, a| {
        let range = Range::parse(&a[0].str().lossy()).ok_or_else(|| format!("improper constraint: {}", a[0].str()))?;
        Ok(range.contains(&parse(&a[1])?).into())
    }),
];

static POINTER: Type = Type::new("*semver.Version", Kind::Ptr).with_methods(&METHODS);
/// What the methods that make a new version return.
static STRUCT: Type = Type::new("semver.Version", Kind::Struct).with_methods(METHODS.split_at(11).0);
static OTHER: [Param; 1] = [Param::Of(&POINTER)];

/// The first eleven need no pointer.
static METHODS: [Function; 18] = [
    function("Major", &[], |_, a| number(a, 0)),
    function("Minor", &[], |_, a| number(a, 1)),
    function("Patch", &[], |_, a| number(a, 2)),
    function("Prerelease", &[], |_, a| Ok(version(&a[0])?.prerelease.as_str().into())),
    function("Metadata", &[], |_, a| Ok(version(&a[0])?.metadata.as_str().into())),
    function("String", &[], |_, a| Ok(version(&a[0])?.to_string().into())),
    function("IncMajor", &[], |_, a| increased(a, 0)),
    function("IncMinor", &[], |_, a| increased(a, 1)),
    function("IncPatch", &[], |_, a| increased(a, 2)),
    function("SetPrerelease", &[Str], |_, a| {
        changed(a, Version { prerelease: suffix(&a[1], semver::is_prerelease)?, ..version(&a[0])?.clone() })
    }),
    function("SetMetadata", &[Str], |_, a| {
        changed(a, Version { metadata: suffix(&a[1], semver::is_metadata)?, ..version(&a[0])?.clone() })
    }),
    function("Original", &[], |_, a| Ok(a[0].downcast::<VersionObject>()?.original.as_str().into())),
    function("Compare", &OTHER, |_, a| Ok(Value::int(order(a)? as i64))),
    function("Equal", &OTHER, |_, a| Ok(order(a)?.is_eq().into())),
    function("LessThan", &OTHER, |_, a| Ok(order(a)?.is_lt().into())),
    function("LessThanEqual", &OTHER, |_, a| Ok(order(a)?.is_le().into())),
    function("GreaterThan", &OTHER, |_, a| Ok(order(a)?.is_gt().into())),
    function("GreaterThanEqual", &OTHER, |_, a| Ok(order(a)?.is_ge().into())),
];

struct VersionObject {
    of: &'static Type,
    version: Version,
    original: String,
    fields: Vec<Field>,
}

impl VersionObject {
    fn value(of: &'static Type, version: Version, original: String) -> Value {
        let numbers = ["major", "minor", "patch"].into_iter().zip(version.numbers.map(unsigned));
        let texts = [("pre", &version.prerelease), ("metadata", &version.metadata), ("original", &original)];
        let fields = numbers.chain(texts.map(|(name, text)| (name, text.as_str().into())));
        Value::object(Self {
            of,
            fields: fields.map(|(name, value)| Field::new(name, value)).collect(),
            version,
            original,
        })
    }
}

impl Object for VersionObject {
    fn of(&self) -> &'static Type {
        self.of
    }

    fn fields(&self) -> Result<&[Field]> {
        Ok(&self.fields)
    }

    fn text(&self) -> Option<String> {
        Some(self.version.to_string())
    }

    fn marshalled(&self) -> Option<String> {
        self.text()
    }
}

fn parse(text: &Value) -> Result<Version> {
    Version::parse(&text.str().lossy()).ok_or_else(|| format!("invalid semantic version {:?}", text.str()).into())
}

fn version(value: &Value) -> Result<&Version> {
    value.downcast::<VersionObject>().map(|object| &object.version)
}

fn unsigned(number: u64) -> Value {
    Value::Int(number as i64, &types::UINT64)
}

fn number(a: &[Value], position: usize) -> Result<Value> {
    Ok(unsigned(version(&a[0])?.numbers[position]))
}

fn order(a: &[Value]) -> Result<Ordering> {
    Ok(version(&a[0])?.compare(version(&a[1])?))
}

fn suffix(text: &Value, is_valid: fn(&str) -> bool) -> Result<String> {
    Some(text.str().to_string())
        .filter(|text| text.is_empty() || is_valid(text))
        .ok_or_else(|| "invalid suffix for a version".into())
}

fn changed(a: &[Value], version: Version) -> Result<Value> {
    let original =
        format!("{}{version}", if a[0].downcast::<VersionObject>()?.original.starts_with('v') { "v" } else { "" });
    Ok(VersionObject::value(&STRUCT, version, original))
}

/// The next patch of a prerelease is its release.
fn increased(a: &[Value], position: usize) -> Result<Value> {
    let Version { mut numbers, prerelease, .. } = version(&a[0])?.clone();
    numbers[position] = numbers[position].wrapping_add((position < 2 || prerelease.is_empty()).into());
    numbers[position + 1..].fill(0);
    changed(a, Version { numbers, ..Version::default() })
}
