//! Draws a changed field as `-` and `+` lines, so that two values which differ never look the same.

use std::collections::BTreeMap;

use similar::{Algorithm, DiffTag};

use super::fields::{FieldChange, HIDDEN};
use super::long_lines;
use crate::diagnostic::listed;
use crate::printable;
use crate::yaml::{self, Dialect, Node, Value};

const CONTEXT_LINES: usize = 2;
/// When more characters than this differ, it is text in another script, and their numbers would help no one.
const MOST_NAMED_CHARACTERS: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LongLines {
    Whole,
    /// Their unchanged stretches are left out.
    Shortened,
}

impl FieldChange {
    /// The path, then `-` and `+` lines with a little context.
    pub fn lines(&self, long_lines: LongLines) -> Vec<String> {
        let sides = || self.before.iter().chain(&self.after);
        let is_text = sides().all(|node| node.as_str().is_some())
            && sides().any(|node| node.as_str().is_some_and(|text| text.contains('\n')));
        let text = |side: &Option<Node>| match side {
            Some(node) if is_text => node.as_str().unwrap_or_default().to_owned(),
            Some(node) => yaml::to_string(node, Dialect::Manifest),
            None => String::new(),
        };
        let (before, after) = (text(&self.before), text(&self.after));
        let mut lines = Vec::from_iter((!self.path.is_empty()).then(|| self.heading()));
        if before == after {
            lines.extend(['-', '+'].map(|mark| format!("{mark}   {HIDDEN}")));
        }
        lines.extend(compared(&before, &after, long_lines));
        lines
    }

    fn heading(&self) -> String {
        let types = self.before.as_ref().map(type_name).zip(self.after.as_ref().map(type_name));
        match types.filter(|(old, new)| old != new) {
            Some((old, new)) => format!("  {} (from {old} to {new})", visible(&self.path)),
            None => format!("  {}", visible(&self.path)),
        }
    }
}

fn type_name(node: &Node) -> &'static str {
    match node.value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Int(_) | Value::UInt(_) | Value::Float(_) => "number",
        Value::Str(_) => "string",
        Value::List(_) => "list",
        Value::Map(_) => "map",
    }
}

fn compared(before: &str, after: &str, long_lines: LongLines) -> Vec<String> {
    let [old, new] = [before, after].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let endings_differ = !old.is_empty() && !new.is_empty() && before.ends_with('\n') != after.ends_with('\n');
    let operations = similar::capture_diff_slices(Algorithm::Myers, &old, &new);
    let mut lines = Vec::new();
    for (position, group) in similar::group_diff_ops(operations, CONTEXT_LINES).iter().enumerate() {
        lines.extend((position > 0).then(|| "    ...".to_owned()));
        for operation in group {
            let raw = [&old[operation.old_range()], &new[operation.new_range()]];
            let mut shown = raw.map(|side| side.iter().map(|line| visible_line(line)).collect::<Vec<_>>());
            if long_lines == LongLines::Shortened {
                long_lines::shorten(&mut shown);
            }
            if operation.tag() == DiffTag::Equal {
                lines.extend(shown[0].iter().map(|line| format!("    {line}")));
                continue;
            }
            for ((mark, shown), raw) in ['-', '+'].into_iter().zip(&shown).zip(raw) {
                lines.extend(shown.iter().map(|line| format!("{mark}   {line}")));
                if endings_differ && raw.last().is_some_and(|line| !line.ends_with('\n')) {
                    lines.push("\\   no line break at the end".to_owned());
                }
            }
            if operation.tag() == DiffTag::Replace {
                lines.extend(unusual_characters(raw));
            }
        }
    }
    lines
}

/// As [`visible`], and spaces at the end are escaped too.
fn visible_line(line: &str) -> String {
    let line = line.strip_suffix('\n').unwrap_or(line);
    let text = line.trim_end_matches(' ');
    visible(text) + &"\\u{20}".repeat(line.len() - text.len())
}

/// One printable line, in which a letter that passes for a Latin one among Latin ones is escaped.
pub(super) fn visible(text: &str) -> String {
    let text = printable::line(text);
    if text.is_ascii() {
        return text;
    }
    // Greek, Cyrillic and Armenian; full-width ASCII letters; mathematical letters.
    let resembles_latin = |c: char| {
        c.is_alphabetic() && matches!(c, '\u{370}'..='\u{58f}' | '\u{ff21}'..='\u{ff5a}' | '\u{1d400}'..='\u{1d7ff}')
    };
    let mut shown = String::with_capacity(text.len());
    for word in text.split_inclusive(|c: char| !c.is_alphabetic()) {
        let is_mixed = word.contains(|c: char| c.is_ascii_alphabetic());
        for c in word.chars() {
            if is_mixed && resembles_latin(c) { shown.extend(c.escape_unicode()) } else { shown.push(c) }
        }
    }
    shown
}

/// Names the characters other than printable ASCII that one side has more of, since many of them look alike.
fn unusual_characters([removed, added]: [&[&str]; 2]) -> Option<String> {
    let mut surplus = BTreeMap::<char, isize>::new();
    for (lines, weight) in [(removed, -1), (added, 1)] {
        let unusual = lines.iter().flat_map(|line| line.chars()).filter(|c| !matches!(c, ' '..='~' | '\n'));
        unusual.for_each(|c| *surplus.entry(c).or_default() += weight);
    }
    surplus.retain(|_, count| *count != 0);
    let named = surplus.iter().map(|(c, count)| {
        let verb = if *count > 0 { "adds" } else { "removes" };
        format!("{verb} U+{:04X} ({})", u32::from(*c), printable::line(&c.to_string()))
    });
    (1..=MOST_NAMED_CHARACTERS).contains(&surplus.len()).then(|| format!("\\   {}", listed(named)))
}
