//! Prints one value under one verb. In a collection the verb applies to each element.

use std::sync::LazyLock;

use super::{Flags, number, quote};
use crate::gotemplate::value::{Kind, Object, Value};
use crate::gotemplate::{Budget, Result, runes};

pub(super) struct Printer<'a> {
    pub out: &'a mut Vec<u8>,
    pub budget: &'a Budget,
    pub flags: Flags,
}

impl Printer<'_> {
    pub fn push(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    fn pad_with(&mut self, text: &[u8], may_use_zeros: bool) {
        let Flags { width, minus, zero, .. } = self.flags;
        let missing = if width == 0 { 0 } else { width.saturating_sub(runes::each(text).count()) };
        let (before, after) = if minus { (0, missing) } else { (missing, 0) };
        self.out.extend(std::iter::repeat_n(if zero && may_use_zeros { b'0' } else { b' ' }, before));
        self.out.extend_from_slice(text);
        self.out.extend(std::iter::repeat_n(b' ', after));
    }

    fn pad(&mut self, text: &[u8]) {
        self.pad_with(text, true);
    }

    pub fn value(&mut self, value: &Value, verb: char, depth: usize) -> Result<()> {
        self.budget.visit(depth, self.out.len())?;
        let takes_text = !self.flags.go_syntax && matches!(verb, 'v' | 's' | 'q' | 'x' | 'X');
        let fits = match value {
            _ if verb == 'T' => self.string(value.type_name().as_bytes(), 's'),
            Value::Str(text) => self.string(text, verb),
            Value::Missing | Value::Nil => self.nil(verb, depth),
            Value::Bool(truth) => matches!(verb, 'v' | 't').then(|| self.pad(if *truth { b"true" } else { b"false" })),
            Value::Int(number, of) if let Some(text) = of.text.filter(|_| takes_text) => {
                self.string(text(*number).as_bytes(), verb)
            }
            Value::Int(_, of) => self.integer(value.wide().unwrap_or(0), of.is_unsigned(), verb),
            Value::Float(float) => {
                number::float(*float, verb, self.flags).map(|text| self.pad_with(text.as_bytes(), false))
            }
            Value::Complex(real, imaginary) => self.complex(*real, *imaginary, verb),
            Value::Bytes(bytes) if matches!(verb, 's' | 'q' | 'x' | 'X') => self.string(bytes, verb),
            Value::Object(object) if let Some(text) = object.text().filter(|_| takes_text) => {
                self.string(text.as_bytes(), verb)
            }
            Value::Bytes(bytes) if verb == 'v' && self.flags == Flags::default() => Some(self.bytes(bytes, depth)?),
            _ if verb == 'w' => None,
            Value::Object(object) => Some(self.fields(&**object, verb, depth)?),
            Value::Bytes(_) | Value::List(_) | Value::Map(_) => Some(self.collection(value, verb, depth)?),
        };
        if fits.is_none() {
            self.push(&format!("%!{verb}({}", value.type_name()));
            if !value.is_nil() {
                self.push("=");
                self.value(value, 'v', depth)?;
            }
            self.push(")");
        }
        Ok(())
    }

    fn nil(&mut self, verb: char, depth: usize) -> Option<()> {
        match depth {
            0 => (verb == 'v').then(|| self.pad(b"<nil>")),
            _ => {
                self.push(if self.flags.go_syntax { "interface {}(nil)" } else { "<nil>" });
                Some(())
            }
        }
    }

    fn complex(&mut self, real: f64, imaginary: f64, verb: char) -> Option<()> {
        let real = number::float(real, verb, self.flags)?;
        let imaginary = number::float(imaginary, verb, Flags { plus: true, ..self.flags })?;
        self.push("(");
        self.pad_with(real.as_bytes(), false);
        self.pad_with(imaginary.as_bytes(), false);
        self.push("i)");
        Some(())
    }

    fn integer(&mut self, whole: i128, is_unsigned: bool, verb: char) -> Option<()> {
        let valid = u32::try_from(whole).ok().and_then(char::from_u32);
        let rune = || valid.unwrap_or(char::REPLACEMENT_CHARACTER).to_string();
        let text = match verb {
            'c' => {
                self.pad(rune().as_bytes());
                return Some(());
            }
            'q' => {
                let mut quoted = Vec::new();
                quote::quote_with(&mut quoted, rune().as_bytes(), b'\'', self.flags.plus);
                self.pad(&quoted);
                return Some(());
            }
            'U' => {
                let code = format!("{:04X}", whole as u64);
                let zeros = "0".repeat(self.flags.precision.unwrap_or(0).saturating_sub(code.len()));
                let shown = valid.filter(|rune| self.flags.sharp && runes::is_printable(*rune));
                format!("U+{zeros}{code}{}", shown.map(|rune| format!(" '{rune}'")).unwrap_or_default())
            }
            'v' if self.flags.go_syntax && is_unsigned => {
                number::integer(whole, 'x', Flags { sharp: true, ..self.flags })?
            }
            _ => number::integer(whole, verb, self.flags)?,
        };
        self.pad_with(text.as_bytes(), false);
        Some(())
    }

    fn string(&mut self, text: &[u8], verb: char) -> Option<()> {
        let flags = self.flags;
        let kept = |count| runes::spelled(text).take(count).map(|(_, spelling)| spelling.len()).sum();
        let cut = flags.precision.map_or(text, |count| &text[..kept(count)]);
        let mut spelled = Vec::new();
        match verb {
            'v' if flags.go_syntax => quote::quote(&mut spelled, cut),
            'v' | 's' => {
                self.pad(cut);
                return Some(());
            }
            'q' if flags.sharp && quote::fits_backquotes(cut) => spelled = [b"`", cut, b"`"].concat(),
            'q' => quote::quote_with(&mut spelled, cut, b'"', flags.plus),
            'x' | 'X' => {
                for (at, byte) in text.iter().take(flags.precision.unwrap_or(usize::MAX)).enumerate() {
                    let space = if flags.space && at > 0 { " " } else { "" };
                    let prefix = if flags.sharp && (flags.space || at == 0) { "0x" } else { "" };
                    spelled.extend(format!("{space}{prefix}{byte:02x}").bytes());
                }
                if verb == 'X' {
                    spelled.make_ascii_uppercase();
                }
            }
            _ => return None,
        }
        self.pad(&spelled);
        Some(())
    }

    fn separate(&mut self, position: usize) {
        if position > 0 {
            self.push(if self.flags.go_syntax { ", " } else { " " });
        }
    }

    /// As [`Self::collection`] would, but fast: a chart that prints its whole context prints all of its files so.
    fn bytes(&mut self, bytes: &[u8], depth: usize) -> Result<()> {
        /// Each number with a space after it, and how many of the four bytes that takes.
        static WORDS: LazyLock<[([u8; 4], usize); 256]> = LazyLock::new(|| {
            std::array::from_fn(|number| {
                let (mut word, digits) = ([b' '; 4], number.to_string());
                word[..digits.len()].copy_from_slice(digits.as_bytes());
                (word, digits.len() + 1)
            })
        });
        let words = &*WORDS;
        self.push("[");
        for chunk in bytes.chunks(16) {
            self.budget.visit(depth + 1, self.out.len())?;
            let (mut text, mut length) = ([0; 64], 0);
            for (word, taken) in chunk.iter().map(|byte| words[usize::from(*byte)]) {
                text[length..length + 4].copy_from_slice(&word);
                length += taken;
            }
            self.out.extend_from_slice(&text[..length]);
        }
        self.out.pop_if(|last| *last == b' ');
        self.push("]");
        Ok(())
    }

    fn collection(&mut self, value: &Value, verb: char, depth: usize) -> Result<()> {
        if self.flags.go_syntax {
            self.push(if depth == 0 && matches!(value, Value::Bytes(_)) { "[]byte" } else { value.type_name() });
            if value.of().is_nil {
                self.push("(nil)");
                return Ok(());
            }
            self.push("{");
        } else {
            self.push(if value.of().kind == Kind::Map { "map[" } else { "[" });
        }
        if let Value::Map(map) = value {
            for (position, (key, value)) in map.entries().iter().enumerate() {
                self.separate(position);
                self.value(&key.clone().into(), verb, depth + 1)?;
                self.push(":");
                self.value(value, verb, depth + 1)?;
            }
        }
        for (position, item) in value.items().unwrap_or_default().iter().enumerate() {
            self.separate(position);
            self.value(item, verb, depth + 1)?;
        }
        self.push(if self.flags.go_syntax { "}" } else { "]" });
        Ok(())
    }

    /// Below the top, Go prints a pointer as its address. That is chance, so this prints what it points to.
    fn fields(&mut self, object: &dyn Object, verb: char, depth: usize) -> Result<()> {
        if object.of().kind == Kind::Ptr {
            self.push("&");
        }
        if self.flags.go_syntax {
            self.push(object.of().name.trim_start_matches('*'));
        }
        self.push("{");
        for (position, field) in object.fields()?.iter().enumerate() {
            self.separate(position);
            if self.flags.field_names || self.flags.go_syntax {
                self.push(field.name);
                self.push(":");
            }
            self.value(&field.value, verb, depth + 1)?;
        }
        self.push("}");
        Ok(())
    }
}
