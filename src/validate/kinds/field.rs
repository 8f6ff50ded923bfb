//! A field of a manifest as rules see it: present, absent, or known only to the cluster.
//!
//! Every test is false for an unknown field, its opposite too, and no check reports one. So a rule that is written as
//! "if this test holds, check that" never refuses what it cannot know.

use std::cell::RefCell;
use std::ops::RangeInclusive;

use smallvec::SmallVec;

use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::resource::forms::Form;
use crate::resource::quantity::Quantity;
use crate::validate::place::Place;
use crate::yaml::{Exposure, Node, Value};

/// Finding the path of a field takes a walk over the manifest.
const MOST_PROBLEMS: usize = 100;

/// What the rules depend on, beside the manifest.
#[derive(Clone, Copy)]
pub(in crate::validate) struct Server {
    /// The minor release of the cluster.
    pub release: u32,
    /// Whether the object is sure to be sent by server-side apply.
    pub applies_server_side: bool,
}

pub(super) struct Report<'a> {
    manifest: &'a Node,
    server: Server,
    problems: RefCell<Vec<Diagnostic>>,
}

impl<'a> Report<'a> {
    pub fn new(manifest: &'a Node, server: Server) -> Self {
        Self { manifest, server, problems: RefCell::default() }
    }

    pub fn root(&'a self) -> Field<'a> {
        Field { node: self.manifest, state: State::Present, report: self }
    }

    pub fn into_problems(self) -> Vec<Diagnostic> {
        self.problems.into_inner()
    }
}

#[derive(Clone, Copy)]
pub(super) struct Field<'a> {
    /// For an absent field, the nearest value above it.
    node: &'a Node,
    state: State,
    report: &'a Report<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Present,
    /// With the first name that `node` lacks. Null is absent too.
    Absent(&'static str),
    Unknown,
}

/// Reading.
impl<'a> Field<'a> {
    pub fn release(self) -> u32 {
        self.report.server.release
    }

    fn child(self, node: &'a Node) -> Self {
        let state = if node.exposure == Exposure::RuntimeOnly { State::Unknown } else { State::Present };
        Self { node, state, ..self }
    }

    pub fn get(self, name: &'static str) -> Self {
        match self.known().map(|node| node.get(name).map(|child| self.child(child))) {
            None => self,
            Some(Some(child)) if child.is_unknown() || !child.node.is_null() => child,
            Some(_) => Self { state: State::Absent(name), ..self },
        }
    }

    pub fn known(self) -> Option<&'a Node> {
        matches!(self.state, State::Present).then_some(self.node)
    }

    pub fn is_unknown(self) -> bool {
        matches!(self.state, State::Unknown)
    }

    /// Whether it is there, and is not empty text, an empty list or a null item.
    pub fn is_set(self) -> bool {
        self.known().is_some_and(|node| match &node.value {
            Value::Str(text) => !text.is_empty(),
            Value::List(items) => !items.is_empty(),
            Value::Null => false,
            _ => true,
        })
    }

    pub fn is_unset(self) -> bool {
        !self.is_unknown() && !self.is_set()
    }

    /// Whether it has no items or entries.
    pub fn is_empty(self) -> bool {
        !self.is_unknown() && self.known().is_none_or(|node| node.children().next().is_none())
    }

    /// For a field in which the server cannot tell zero from nothing.
    pub fn nonzero(self) -> Self {
        if self.int() == Some(0) { Self { state: State::Absent(""), ..self } } else { self }
    }

    /// `None` for empty text too.
    pub fn text(self) -> Option<&'a str> {
        self.known()?.as_str().filter(|text| !text.is_empty())
    }

    pub fn text_or(self, default: &'a str) -> Option<&'a str> {
        if self.is_unset() { Some(default) } else { self.text() }
    }

    pub fn is(self, text: &str) -> bool {
        self.text() == Some(text)
    }

    pub fn int(self) -> Option<i64> {
        match self.known()?.value {
            Value::Int(number) => Some(number),
            Value::Float(number) if number.fract() == 0.0 => Some(number as i64),
            _ => None,
        }
    }

    pub fn int_or(self, default: i64) -> Option<i64> {
        if self.is_unset() { Some(default) } else { self.int() }
    }

    pub fn flag(self) -> Option<bool> {
        self.known()?.as_bool()
    }

    pub fn is_true(self) -> bool {
        self.flag() == Some(true)
    }

    /// Whether it is false or absent.
    pub fn is_off(self) -> bool {
        self.flag() == Some(false) || self.is_unset()
    }

    pub fn quantity(self) -> Option<Quantity> {
        Quantity::of(self.known()?)
    }

    pub fn items(self) -> impl Iterator<Item = Self> + Clone {
        self.known().and_then(Node::as_list).unwrap_or_default().iter().map(move |item| self.child(item))
    }

    pub fn count(self) -> usize {
        self.known().and_then(Node::as_list).map_or(0, <[Node]>::len)
    }

    /// Those with null values too.
    pub fn entries(self) -> impl Iterator<Item = (&'a str, Self)> + Clone {
        let entries = self.known().and_then(Node::as_map).map(|map| map.entries()).unwrap_or_default();
        entries.iter().filter_map(move |entry| Some((entry.key.as_str()?, self.child(&entry.value))))
    }

    /// The entries that are known and not null.
    pub fn fields(self) -> impl Iterator<Item = (&'a str, Self)> + Clone {
        self.entries().filter(|(_, field)| field.known().is_some_and(|node| !node.is_null()))
    }

    pub fn entry(self, key: &str) -> Option<Self> {
        self.known()?.get(key).map(|value| self.child(value))
    }

    /// Whether it is certain that no item has this `name`.
    pub fn lacks_item(self, name: &str) -> bool {
        !self.is_unknown() && self.items().map(|item| item.get("name")).all(|own| !own.is_unknown() && !own.is(name))
    }
}

/// Checking.
impl<'a> Field<'a> {
    #[cold]
    pub fn report(self, problem: impl FnOnce(&Place) -> Diagnostic) {
        let mut problems = self.report.problems.borrow_mut();
        if !self.is_unknown() && problems.len() < MOST_PROBLEMS {
            problems.push(Place::root(self.report.manifest).find(self.node, problem));
        }
    }

    /// `cause` follows the field's path, and must not quote a value.
    pub fn fail(self, cause: &str, hint: &str) {
        self.report(|place| match self.state {
            State::Absent(name) if !name.is_empty() => {
                place.key_problem(Code::InvalidValue, &format!("has no `{name}`, which {cause}")).with_hint(hint)
            }
            _ => place.whole_problem(Code::InvalidValue, cause).with_hint(hint),
        });
    }

    /// Says what it must be, and what it is if that may be shown.
    pub fn invalid(self, expected: &str, hint: &str) {
        match self.state {
            State::Absent(name) if !name.is_empty() => self.fail(&format!("must be {expected}"), hint),
            _ => self.report(|place| place.invalid(expected).with_hint(hint)),
        }
    }

    pub fn require(self) -> Self {
        self.require_when("")
    }

    /// `reason` is like "with `type: Localhost`".
    pub fn require_when(self, reason: &str) -> Self {
        match self.state {
            State::Absent(name) if !name.is_empty() => self.report(|place| {
                let problem = place.missing_field(name);
                if reason.is_empty() {
                    problem
                } else {
                    problem.with_hint(format!("add `{name}`; it is needed {reason}"))
                }
            }),
            _ if self.is_unset() => self.report(|place| place.empty_field()),
            _ => {}
        }
        self
    }

    /// For a field that may be absent, but in which empty text is not the same.
    pub fn not_empty(self) -> Self {
        if self.known().is_some() { self.require() } else { self }
    }

    /// `reason` is like "with `type: Recreate`".
    pub fn forbid(self, reason: &str) {
        if self.is_set() {
            let cause = format!("is not allowed {reason}");
            self.report(|place| place.whole_problem(Code::InvalidValue, &cause).with_hint("remove it"));
        }
    }

    pub fn form(self, form: Form) -> Self {
        if self.text().is_some_and(|text| !form.admits(text)) {
            self.report(|place| place.not_in_form(form));
        }
        self
    }

    /// Checks the key that it is under.
    pub fn key_form(self, key: &str, form: Form) {
        if !form.admits(key) {
            self.report(|place| place.invalid_key(form));
        }
    }

    pub fn range(self, range: RangeInclusive<i64>) {
        if self.int().is_some_and(|number| !range.contains(&number)) {
            let expected = match range.into_inner() {
                (least, i64::MAX) => format!("at least {least}"),
                (least, most) if least == most => least.to_string(),
                (least, most) => format!("from {least} to {most}"),
            };
            self.invalid(&expected, "change the value where it is set");
        }
    }

    pub fn at_least(self, least: i64) {
        self.range(least..=i64::MAX);
    }

    pub fn port(self) {
        self.range(1..=65535);
    }

    pub fn port_or_name(self) {
        self.form(Form::PortName).port();
    }

    /// Checks a count or a percentage, and gives its number.
    pub fn count_or_percent(self, may_exceed_all: bool) -> Option<i64> {
        self.at_least(0);
        let Some(text) = self.known()?.as_str() else { return self.int() };
        let digits = text.strip_suffix('%').filter(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()));
        let percent = digits.filter(|digits| !digits.is_empty()).map(|digits| digits.parse().unwrap_or(i64::MAX));
        match percent {
            None => self.invalid("a number, or a percentage like `25%`", "write a number without quotes"),
            Some(101..) if !may_exceed_all => self.invalid("at most 100%", "change the value where it is set"),
            Some(_) => {}
        }
        percent
    }

    /// For a choice that the schema does not list.
    pub fn one_of(self, options: &[&str]) {
        if self.text().is_some_and(|text| !options.contains(&text)) {
            self.report(|place| place.not_among(&options.iter().map(|option| (*option).into()).collect::<Vec<_>>()));
        }
    }

    /// Of the fields that pass `is_choice`, at most one may be there.
    pub fn at_most_one(self, is_choice: impl Fn(&str) -> bool) {
        let mut chosen = self.fields().filter(|(name, _)| is_choice(name));
        if let (Some(_), Some((_, second))) = (chosen.next(), chosen.next()) {
            let cause = "excludes an earlier field beside it";
            second.report(|place| place.key_problem(Code::InvalidValue, cause).with_hint("keep one of the two"));
        }
    }

    pub fn exactly_one(self, names: &[&'static str]) {
        self.at_most_one(|name| names.contains(&name));
        if self.known().is_some() && names.iter().all(|name| self.get(name).is_unset()) {
            let cause = format!("needs one of `{}`", names.join("`, `"));
            self.report(|place| place.key_problem(Code::MissingField, &cause).with_hint("add one"));
        }
    }

    /// The text of this field must differ between the items of the list.
    pub fn distinct(self, name: &'static str) {
        if self.count() > 1 {
            let fields = self.items().map(|item| item.get(name));
            distinct(fields.filter_map(|field| Some((field.text()?, field))));
        }
    }

    /// For the keys of a list that only server-side apply insists on.
    pub fn distinct_when_applied<K: Ord>(self, what: &str, key: impl Fn(Self) -> Option<K>) {
        if self.count() < 2 {
            return;
        }
        let severity = if self.report.server.applies_server_side { Severity::Error } else { Severity::Warning };
        let cause = || format!("has the same {what} as an earlier item, which server-side apply refuses");
        for item in repeated(self.items().filter_map(|item| Some((key(item)?, item)))) {
            item.report(|place| {
                let problem = place.problem(Code::DuplicateItem, &cause()).with_severity(severity);
                problem
                    .with_hint("remove one; Flux always applies server-side, and Argo CD with `ServerSideApply=true`")
            });
        }
    }
}

/// Reports each field whose key an earlier one has.
pub(super) fn distinct<'a, K: Ord>(keyed: impl Iterator<Item = (K, Field<'a>)>) {
    for field in repeated(keyed) {
        field.fail("repeats that of an earlier item", "remove one of the two, or make them differ");
    }
}

fn repeated<'a, K: Ord>(keyed: impl Iterator<Item = (K, Field<'a>)>) -> Vec<Field<'a>> {
    let mut keyed: SmallVec<[_; 8]> = keyed.collect();
    keyed.sort_by(|(one, _), (other, _)| one.cmp(other));
    keyed.windows(2).filter(|pair| pair[0].0 == pair[1].0).map(|pair| pair[1].1).collect()
}
