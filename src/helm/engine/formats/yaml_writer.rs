//! `toYaml` and `toYamlPretty`. A chart can hash or embed the text, so every byte is go-yaml's.

use std::borrow::Cow;
use std::fmt::Write;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::Library;
use super::yaml_keys;
use super::yaml_scalars::{Style, is_break, is_printable, style};
use crate::go::float;
use crate::go::yaml::base64_lines;
use crate::gotemplate::sprig::Time;
use crate::gotemplate::value::{Entry, Kind, Object, Value};
use crate::gotemplate::{Budget, Result, json, runes};

/// A long scalar is folded at the first space after this column.
const WIDTH: usize = 80;
/// A longer key is written after a `?`.
const MAX_KEY_BYTES: usize = 128;

/// Without its last line end.
pub(in crate::helm::engine) fn write(value: &Value, library: Library, budget: &Budget) -> Result<String> {
    let mut writer =
        Writer { out: String::new(), library, budget, column: 0, is_after_space: true, is_in_margin: true };
    writer.value(value, None, false, 0)?;
    writer.start_line(0);
    if writer.out.ends_with('\n') {
        writer.out.pop();
    }
    Ok(writer.out)
}

struct Writer<'a> {
    out: String,
    library: Library,
    budget: &'a Budget,
    /// In characters.
    column: usize,
    is_after_space: bool,
    /// Whether the line has only indentation and dashes so far.
    is_in_margin: bool,
}

/// What go-yaml 2 reads back from the JSON of a string.
fn through_json(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let text = str::from_utf8(bytes).map_or_else(|_| runes::each(bytes).collect::<String>().into(), Cow::from);
    if text.is_ascii() && !text.contains('\x7F') {
        return Ok(text);
    }
    if text.contains(|rune| matches!(rune, '\x7F'..='\u{84}' | '\u{86}'..='\u{9F}' | '\u{FFFE}' | '\u{FFFF}')) {
        return Err("yaml: control characters are not allowed".into());
    }
    // JSON leaves U+0085 as it is, and YAML folds it as a line break.
    let (mut folded, mut rest) = (String::new(), &*text);
    while let Some((line, after)) = rest.split_once('\u{85}') {
        rest = after.trim_start_matches([' ', '\u{85}']);
        let further = after[..after.len() - rest.len()].matches('\u{85}').count();
        folded.extend([line.trim_end_matches(' '), if further == 0 { " " } else { "" }, &"\n".repeat(further)]);
    }
    Ok((folded + rest).into())
}

impl Writer<'_> {
    fn push(&mut self, text: &str) {
        self.out.push_str(text);
        self.column += if text.is_ascii() { text.len() } else { text.chars().count() };
        (self.is_after_space, self.is_in_margin) = (false, false);
    }

    fn push_char(&mut self, rune: char) {
        self.push(rune.encode_utf8(&mut [0; 4]));
    }

    fn push_break(&mut self, rune: char) {
        self.out.push(rune);
        (self.column, self.is_in_margin) = (0, true);
    }

    /// After a space, unless there is one.
    fn word(&mut self, text: &str) {
        if !self.is_after_space {
            self.push(" ");
        }
        self.push(text);
    }

    /// A mark after which a collection may start on the same line.
    fn mark(&mut self, indent: usize, mark: &str) {
        self.start_line(indent);
        self.push(mark);
        self.is_in_margin = true;
    }

    fn start_line(&mut self, indent: usize) {
        if !self.is_in_margin || self.column > indent {
            self.push_break('\n');
        }
        self.out.extend(std::iter::repeat_n(' ', indent - self.column));
        (self.column, self.is_after_space, self.is_in_margin) = (indent, true, true);
    }

    /// `parent` is the indentation of the collection around it.
    fn value(&mut self, value: &Value, parent: Option<usize>, follows_key: bool, depth: usize) -> Result<()> {
        self.budget.visit(depth, self.out.len())?;
        let (indent, is_v2) = (parent.map_or(0, |parent| parent + 2), self.library == Library::V2);
        match value {
            Value::Str(text) => self.bytes(text, indent.max(2))?,
            _ if value.is_nil() || (is_v2 && value.of().is_nil) => self.word("null"),
            Value::Bool(truth) => self.word(if *truth { "true" } else { "false" }),
            Value::Int(number, of) if let Some(text) = of.text.filter(|_| !is_v2 && of.kind == Kind::Int64) => {
                self.word(&text(*number))
            }
            Value::Int(..) => self.word(itoa::Buffer::new().format(value.wide().unwrap_or(0))),
            Value::Float(number) => self.float(*number)?,
            Value::Bytes(bytes) if is_v2 => self.bytes(BASE64_STANDARD.encode(&**bytes).as_bytes(), indent.max(2))?,
            Value::Map(map) => self.map(yaml_keys::sorted(&map.entries(), self.library), indent, depth)?,
            Value::Object(object) => match object.marshalled() {
                Some(text) if !is_v2 && value.downcast::<Time>().is_ok() => self.word(&text),
                Some(text) => self.bytes(text.as_bytes(), indent.max(2))?,
                None if is_v2 => self.map(yaml_keys::sorted(&object.json_entries()?, self.library), indent, depth)?,
                None => self.map(lower_case_fields(&**object)?.iter().collect(), indent, depth)?,
            },
            _ => {
                let items = value.items().ok_or("cannot marshal a complex number")?;
                if items.is_empty() {
                    self.word("[]");
                }
                let indent = if is_v2 && follows_key { indent - 2 } else { indent };
                for item in items.iter() {
                    self.mark(indent, "-");
                    self.value(item, Some(indent), false, depth + 1)?;
                }
            }
        }
        Ok(())
    }

    fn float(&mut self, number: f64) -> Result<()> {
        let text = match self.library {
            // A whole float comes back from JSON as an integer, if it fits one.
            Library::V2 => {
                let whole = json::number(number)?
                    .parse()
                    .ok()
                    .filter(|whole| (i128::from(i64::MIN)..=u64::MAX.into()).contains(whole));
                whole.map_or_else(|| float::general(number), |whole: i128| whole.to_string())
            }
            Library::V3 if number.is_nan() => ".nan".to_owned(),
            Library::V3 if number.is_infinite() => if number > 0.0 { ".inf" } else { "-.inf" }.to_owned(),
            Library::V3 => float::general(number),
        };
        self.word(&text);
        Ok(())
    }

    fn map(&mut self, entries: Vec<&Entry>, indent: usize, depth: usize) -> Result<()> {
        if entries.is_empty() {
            self.word("{}");
        }
        for (key, value) in entries {
            let text = if self.library == Library::V2 { through_json(key)? } else { key.lossy() };
            let is_simple = text.len() <= MAX_KEY_BYTES && !text.contains(is_break);
            if is_simple {
                self.start_line(indent);
                self.string(&text, indent + 2, false);
                self.push(":");
            } else {
                self.mark(indent, "?");
                self.bytes(key, indent + 2)?;
                self.mark(indent, ":");
            }
            self.value(value, Some(indent), is_simple, depth + 1)?;
        }
        Ok(())
    }

    fn bytes(&mut self, bytes: &[u8], indent: usize) -> Result<()> {
        self.budget.afford(bytes.len(), indent)?;
        if self.library == Library::V2 {
            self.string(&through_json(bytes)?, indent, true);
        } else if let Ok(text) = str::from_utf8(bytes) {
            self.string(text, indent, false);
        } else {
            let lines = base64_lines(bytes);
            self.word("!!binary");
            if lines.ends_with('\n') { self.literal(&lines, indent) } else { self.word(&lines) }
        }
        Ok(())
    }

    fn string(&mut self, text: &str, indent: usize, folds: bool) {
        match style(text, self.library) {
            Style::Plain if !folds || self.column + text.len() < WIDTH => self.word(text),
            Style::Plain => self.flowing(text, "", indent, folds),
            Style::SingleQuoted => self.flowing(text, "'", indent, folds),
            Style::DoubleQuoted => self.double_quoted(text, indent, folds),
            Style::Literal => self.literal(text, indent),
        }
    }

    fn flowing(&mut self, text: &str, quote: &str, indent: usize, folds: bool) {
        self.word(quote);
        for (at, rune) in text.char_indices() {
            let is_lone = || {
                at > 0 && !text[..at].ends_with(' ') && text.as_bytes().get(at + 1).is_some_and(|next| *next != b' ')
            };
            match rune {
                ' ' if folds && self.column > WIDTH && is_lone() => self.start_line(indent),
                _ if is_break(rune) => self.push_break(rune),
                _ => {
                    if self.column == 0 && at > 0 {
                        self.start_line(indent);
                    }
                    if rune == '\'' {
                        self.push(quote);
                    }
                    self.push_char(rune);
                }
            }
        }
        self.push(quote);
    }

    fn double_quoted(&mut self, text: &str, indent: usize, folds: bool) {
        // go-yaml looks for a byte order mark at the start, whichever character it is writing.
        let escapes_all = text.starts_with('\u{FEFF}');
        self.word("\"");
        for (at, rune) in text.char_indices() {
            if escapes_all || !is_printable(rune) || is_break(rune) || matches!(rune, '"' | '\\') {
                self.escape(rune);
            } else if rune == ' '
                && folds
                && self.column > WIDTH
                && at > 0
                && at + 1 < text.len()
                && !text[..at].ends_with(' ')
            {
                self.start_line(indent);
                self.push(if text[at + 1..].starts_with(' ') { "\\" } else { "" });
            } else {
                self.push_char(rune);
            }
        }
        self.push("\"");
    }

    fn escape(&mut self, rune: char) {
        let mut named =
            "\0\x07\x08\t\n\x0B\x0C\r\x1B\"\\\u{85}\u{A0}\u{2028}\u{2029}".chars().zip("0abtnvfre\"\\N_LP".chars());
        let start = self.out.len();
        let _ = match (named.find(|(named, _)| *named == rune), u32::from(rune)) {
            (Some((_, letter)), _) => write!(self.out, "\\{letter}"),
            (_, code @ ..=0xFF) => write!(self.out, "\\x{code:02X}"),
            (_, code @ ..=0xFFFF) => write!(self.out, "\\u{code:04X}"),
            (_, code) => write!(self.out, "\\U{code:08X}"),
        };
        self.column += self.out.len() - start;
    }

    fn literal(&mut self, text: &str, indent: usize) {
        self.word(if text.starts_with(|first| first == ' ' || is_break(first)) { "|2" } else { "|" });
        self.push(match text.strip_suffix(is_break) {
            None => "-",
            Some(rest) if rest.is_empty() || rest.ends_with(is_break) => "+",
            Some(_) => "",
        });
        self.push_break('\n');
        for line in text.split_inclusive(is_break) {
            let content = line.trim_end_matches(is_break);
            if !content.is_empty() {
                self.start_line(indent);
                self.push(content);
            }
            line[content.len()..].chars().for_each(|rune| self.push_break(rune));
        }
    }
}

fn lower_case_fields(object: &dyn Object) -> Result<Vec<Entry>> {
    let exported = object.fields()?.iter().filter(|field| field.is_exported());
    Ok(exported.map(|field| (field.name.to_ascii_lowercase().into(), field.value.clone())).collect())
}
