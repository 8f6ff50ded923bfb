//! Writes a tree as block-style YAML. No line is ever folded.

use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use rustc_hash::FxHashMap;

use super::binary;
use super::dialect::Dialect;
use super::node::{Entry, Map, Node, Value};
use super::quoting::{self, BREAKS, SEPARATORS, Style};

const INDENT: usize = 2;
const BASE64_LINE: usize = 70;
/// A key of more bytes than this is written after a `?`.
const LONGEST_INLINE_KEY: usize = 128;
/// From this many bytes on, it pays to copy the text of a map that comes again, as many do in a cached CRD.
const LARGE_DOCUMENT: usize = 16 << 10;

/// Appends one document, without `---` and ending in a line break.
pub(crate) fn emit(out: &mut String, node: &Node, dialect: Dialect) {
    let mut writer = Writer { start: out.len(), out, dialect, written: FxHashMap::default() };
    let indent = if is_block_collection(node) { 0 } else { INDENT };
    writer.node(node, indent);
}

pub(crate) fn to_string(node: &Node, dialect: Dialect) -> String {
    let mut out = String::new();
    emit(&mut out, node, dialect);
    out
}

fn is_block_collection(node: &Node) -> bool {
    match &node.value {
        Value::List(items) => !items.is_empty(),
        Value::Map(map) => !map.is_empty(),
        _ => false,
    }
}

struct Writer<'a> {
    out: &'a mut String,
    /// Where this document starts in `out`.
    start: usize,
    dialect: Dialect,
    /// Where each shared map was written, by its address and indentation.
    written: FxHashMap<(*const Map, usize), Range<usize>>,
}

impl Writer<'_> {
    /// Writes a value from where the line stands, through its last line break. Further lines start at `indent`.
    fn node(&mut self, node: &Node, indent: usize) {
        match &node.value {
            Value::Map(map) if !map.is_empty() => {
                match self.out.len() - self.start > LARGE_DOCUMENT && Arc::strong_count(map) > 1 {
                    true => self.shared_map(map, indent),
                    false => self.map(map, indent),
                }
            }
            Value::List(items) if !items.is_empty() => {
                for (position, item) in items.iter().enumerate() {
                    self.pad(if position == 0 { 0 } else { indent });
                    self.after_indicator("- ", item, indent);
                }
            }
            Value::Str(text) if !text.is_ascii() && binary::is_binary(text) => self.binary(text, indent),
            Value::Str(text) => match quoting::style(text, self.dialect) {
                Style::Literal => self.literal(text, indent),
                style => {
                    self.string(text, style, indent);
                    self.out.push('\n');
                }
            },
            value => {
                self.inline(value);
                self.out.push('\n');
            }
        }
    }

    fn map(&mut self, map: &Map, indent: usize) {
        for (position, entry) in map.entries().iter().enumerate() {
            self.pad(if position == 0 { 0 } else { indent });
            self.entry(entry, indent);
        }
    }

    fn shared_map(&mut self, map: &Map, indent: usize) {
        let (key, start) = ((std::ptr::from_ref(map), indent), self.out.len());
        if let Some(earlier) = self.written.get(&key) {
            return self.out.extend_from_within(earlier.clone());
        }
        self.map(map, indent);
        self.written.insert(key, start..self.out.len());
    }

    fn after_indicator(&mut self, indicator: &str, node: &Node, indent: usize) {
        self.out.push_str(indicator);
        self.node(node, indent + INDENT);
    }

    fn entry(&mut self, Entry { key, value }: &Entry, indent: usize) {
        if !self.inline_key(key) {
            self.after_indicator("? ", key, indent);
            self.pad(indent);
            return self.after_indicator(": ", value, indent);
        }
        if !is_block_collection(value) {
            return self.after_indicator(": ", value, indent);
        }
        let indent = if value.as_map().is_some() { indent + INDENT } else { indent };
        self.out.push_str(":\n");
        self.pad(indent);
        self.node(value, indent);
    }

    /// Writes a key that fits before its colon, and says whether it did.
    fn inline_key(&mut self, key: &Node) -> bool {
        match &key.value {
            Value::Str(text) => {
                let style = quoting::style(text, self.dialect);
                let is_multiline = style != Style::Plain && (text.contains(BREAKS) || text.contains(['\r', '\u{85}']));
                if is_multiline || text.len() > LONGEST_INLINE_KEY {
                    return false;
                }
                self.string(text, style, 0);
            }
            _ if is_block_collection(key) => return false,
            value => self.inline(value),
        }
        true
    }

    fn pad(&mut self, width: usize) {
        const SPACES: &str = "                                                                ";
        match SPACES.get(..width) {
            Some(spaces) => self.out.push_str(spaces),
            None => self.out.extend(std::iter::repeat_n(' ', width)),
        }
    }

    /// Writes a value that is neither a string nor has children.
    fn inline(&mut self, value: &Value) {
        match value {
            Value::Bool(flag) => self.out.push_str(if *flag { "true" } else { "false" }),
            Value::Int(number) => self.out.push_str(itoa::Buffer::new().format(*number)),
            Value::UInt(number) => self.out.push_str(itoa::Buffer::new().format(*number)),
            Value::Float(number) => self.float(*number),
            Value::List(_) => self.out.push_str("[]"),
            Value::Map(_) => self.out.push_str("{}"),
            Value::Null | Value::Str(_) => self.out.push_str("null"),
        }
    }

    fn float(&mut self, number: f64) {
        if !number.is_finite() {
            let infinity = if number > 0.0 { ".inf" } else { "-.inf" };
            return self.out.push_str(if number.is_nan() { ".nan" } else { infinity });
        }
        let scientific = smol_str::format_smolstr!("{number:e}");
        let (mantissa, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
        let exponent: i32 = exponent.parse().unwrap_or(0);
        // YAML 1.1 sees a float only where there is a point, and a sign in the exponent.
        let manifest = self.dialect == Dialect::Manifest;
        let point = |missing: bool| if manifest && missing { ".0" } else { "" };
        let _ = if (-4..if manifest { 21 } else { 6 }).contains(&exponent) {
            write!(self.out, "{number}{}", point(number.fract() == 0.0))
        } else {
            write!(self.out, "{mantissa}{}e{exponent:+03}", point(!mantissa.contains('.')))
        };
    }

    fn binary(&mut self, text: &str, indent: usize) {
        let encoded = BASE64_STANDARD.encode(binary::to_bytes(text));
        if encoded.len() < BASE64_LINE {
            return self.out.extend(["!!binary ", &encoded, "\n"]);
        }
        self.out.push_str("!!binary |\n");
        for line in encoded.as_bytes().chunks(BASE64_LINE) {
            self.pad(indent);
            self.out.extend(line.iter().copied().map(char::from).chain(['\n']));
        }
    }

    fn string(&mut self, text: &str, style: Style, indent: usize) {
        match style {
            Style::Plain => self.out.push_str(text),
            Style::Single => self.single_quoted(text, indent),
            Style::Double | Style::Literal => self.double_quoted(text),
        }
    }

    fn single_quoted(&mut self, text: &str, indent: usize) {
        self.out.push('\'');
        let mut after_break = false;
        for character in text.chars() {
            let is_break = SEPARATORS.contains(&character);
            if after_break && !is_break {
                self.pad(indent);
            }
            if character == '\'' {
                self.out.push('\'');
            }
            self.out.push(character);
            after_break = is_break;
        }
        self.out.push('\'');
    }

    fn double_quoted(&mut self, text: &str) {
        // ytt escapes the whole of a string that starts with a byte order mark.
        let escape_all = self.dialect == Dialect::Ytt && text.starts_with('\u{FEFF}');
        self.out.push('"');
        let mut written = 0;
        for (at, character) in text.char_indices() {
            let reserved = matches!(character, '"' | '\\' | '\u{2028}' | '\u{2029}');
            if escape_all || reserved || !quoting::is_printable(character, self.dialect) {
                self.out.push_str(&text[written..at]);
                self.escape(character);
                written = at + character.len_utf8();
            }
        }
        self.out.push_str(&text[written..]);
        self.out.push('"');
    }

    fn escape(&mut self, character: char) {
        let letter = match character {
            '"' | '\\' => character,
            '\0' => '0',
            '\x07' => 'a',
            '\x08' => 'b',
            '\t' => 't',
            '\n' => 'n',
            '\x0B' => 'v',
            '\x0C' => 'f',
            '\r' => 'r',
            '\x1B' => 'e',
            '\u{85}' => 'N',
            '\u{A0}' => '_',
            '\u{2028}' => 'L',
            '\u{2029}' => 'P',
            _ => {
                let _ = match u32::from(character) {
                    code @ ..=0xFF => write!(self.out, "\\x{code:02X}"),
                    code @ ..=0xFFFF => write!(self.out, "\\u{code:04X}"),
                    code => write!(self.out, "\\U{code:08X}"),
                };
                return;
            }
        };
        self.out.extend(['\\', letter]);
    }

    fn literal(&mut self, text: &str, indent: usize) {
        let body = text.strip_suffix(BREAKS);
        // Readers take the indentation from the first line unless the header gives it.
        self.out.push_str(if text.starts_with(' ') || text.starts_with(BREAKS) { "|2" } else { "|" });
        self.out.push_str(match body {
            None => "-\n",
            Some(body) if body.is_empty() || body.ends_with(BREAKS) => "+\n",
            Some(_) => "\n",
        });
        if text.is_ascii() {
            text.split_inclusive('\n').for_each(|line| self.literal_line(line, indent));
        } else {
            text.split_inclusive(BREAKS).for_each(|line| self.literal_line(line, indent));
        }
        if body.is_none() {
            self.out.push('\n');
        }
    }

    fn literal_line(&mut self, line: &str, indent: usize) {
        if !line.starts_with(BREAKS) {
            self.pad(indent);
        }
        self.out.push_str(line);
    }
}
