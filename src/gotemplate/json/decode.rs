//! Reads JSON. Every number is a `float64`, and bytes that are not UTF-8 become U+FFFD.

use crate::gotemplate::value::{Kind, Map, Str, Value, types};
use crate::gotemplate::{Budget, Error, Result, runes};

pub(crate) fn decode(text: &[u8], budget: &Budget) -> Result<Value> {
    let mut decoder = Decoder { rest: text, budget };
    let value = decoder.value(0)?;
    if decoder.peek().is_some() { Err(decoder.unexpected("after top-level value")) } else { Ok(value) }
}

/// The value at the start of `text`, and its length.
pub(crate) fn decode_prefix(text: &[u8], budget: &Budget) -> Result<(Value, usize)> {
    let mut decoder = Decoder { rest: text, budget };
    decoder.value(0).map(|value| (value, text.len() - decoder.rest.len()))
}

/// What Go says when it has read `found` and wants the type `wanted`.
pub(crate) fn type_mismatch(found: &Value, wanted: &str) -> String {
    let found = match found.of().kind {
        Kind::Bool => "bool",
        Kind::String => "string",
        Kind::Slice => "array",
        Kind::Map => "object",
        _ => "number",
    };
    format!("json: cannot unmarshal {found} into Go value of type {wanted}")
}

struct Decoder<'a> {
    rest: &'a [u8],
    budget: &'a Budget,
}

impl Decoder<'_> {
    /// The next byte that is not white space.
    fn peek(&mut self) -> Option<u8> {
        while let [b' ' | b'\t' | b'\r' | b'\n', rest @ ..] = self.rest {
            self.rest = rest;
        }
        self.rest.first().copied()
    }

    fn eat(&mut self, any_of: &[u8]) -> bool {
        let found = self.rest.split_first().filter(|(first, _)| any_of.contains(first));
        found.map(|(_, rest)| self.rest = rest).is_some()
    }

    fn eat_token(&mut self, token: u8) -> bool {
        self.peek() == Some(token) && self.eat(&[token])
    }

    fn unexpected(&self, context: &str) -> Error {
        if self.rest.is_empty() { "unexpected end of JSON input".into() } else { self.invalid(context) }
    }

    /// Inside a literal, Go takes the end for a space.
    fn invalid(&self, context: &str) -> Error {
        let shown = match self.rest.first().copied().unwrap_or(b' ') {
            b'\'' => "\\'".into(),
            b'"' => "\"".into(),
            byte => {
                let mut quoted = Vec::new();
                crate::gotemplate::fmt::quote(&mut quoted, char::from(byte).to_string().as_bytes());
                Str::from(&quoted[1..quoted.len() - 1])
            }
        };
        format!("invalid character '{shown}' {context}").into()
    }

    fn value(&mut self, depth: usize) -> Result<Value> {
        self.budget.visit(depth, 0)?;
        self.budget.allocate(2 * size_of::<Value>())?;
        match self.peek() {
            Some(b'{') => self.object(depth),
            Some(b'[') => self.array(depth),
            Some(b'"') => self.string().map(Value::Str),
            Some(b'-' | b'0'..=b'9') => self.number(),
            Some(b't') => self.word("true", true.into()),
            Some(b'f') => self.word("false", false.into()),
            Some(b'n') => self.word("null", Value::Nil),
            _ => Err(self.unexpected("looking for beginning of value")),
        }
    }

    fn word(&mut self, word: &str, value: Value) -> Result<Value> {
        match word.bytes().find(|letter| !self.eat(&[*letter])) {
            Some(letter) => Err(self.invalid(&format!("in literal {word} (expecting '{}')", char::from(letter)))),
            None => Ok(value),
        }
    }

    fn object(&mut self, depth: usize) -> Result<Value> {
        let mut entries = Vec::new();
        self.eat(b"{");
        while !self.eat_token(b'}') {
            if !entries.is_empty() && !self.eat_token(b',') {
                return Err(self.unexpected("after object key:value pair"));
            }
            if self.peek() != Some(b'"') {
                return Err(self.unexpected("looking for beginning of object key string"));
            }
            let key = self.string()?;
            if !self.eat_token(b':') {
                return Err(self.unexpected("after object key"));
            }
            entries.push((key, self.value(depth + 1)?));
        }
        Ok(Map::from_entries(&types::MAP, entries).into())
    }

    fn array(&mut self, depth: usize) -> Result<Value> {
        let mut items = Vec::new();
        self.eat(b"[");
        while !self.eat_token(b']') {
            if !items.is_empty() && !self.eat_token(b',') {
                return Err(self.unexpected("after array element"));
            }
            items.push(self.value(depth + 1)?);
        }
        Ok(items.into())
    }

    fn digits(&mut self, context: &str) -> Result<()> {
        let count = self.rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.rest = &self.rest[count..];
        if count == 0 { Err(self.invalid(context)) } else { Ok(()) }
    }

    fn number(&mut self) -> Result<Value> {
        let start = self.rest;
        self.eat(b"-");
        if !self.eat(b"0") {
            self.digits("in numeric literal")?;
        }
        if self.eat(b".") {
            self.digits("after decimal point in numeric literal")?;
        }
        if self.eat(b"eE") {
            self.eat(b"+-");
            self.digits("in exponent of numeric literal")?;
        }
        let text = String::from_utf8_lossy(&start[..start.len() - self.rest.len()]);
        let number = text.parse().ok().filter(|number: &f64| number.is_finite());
        number
            .map(Value::Float)
            .ok_or_else(|| format!("json: cannot unmarshal number {text} into Go value of type float64").into())
    }

    fn string(&mut self) -> Result<Str> {
        let mut out = Vec::new();
        self.eat(b"\"");
        loop {
            let plain = self
                .rest
                .iter()
                .take_while(|byte| matches!(byte, b' '..=0x7F) && !matches!(byte, b'"' | b'\\'))
                .count();
            let text;
            (text, self.rest) = self.rest.split_at(plain);
            self.budget.allocate(plain)?;
            if self.eat(b"\"") {
                return Ok(if out.is_empty() { text.into() } else { [&out, text].concat().into() });
            }
            out.extend_from_slice(text);
            if self.eat(b"\\") {
                self.escape(&mut out)?;
            } else if let (rune @ '\u{80}'.., width @ 1..) = runes::first(self.rest) {
                runes::push(&mut out, rune);
                self.rest = &self.rest[width..];
            } else {
                return Err(self.unexpected("in string literal"));
            }
        }
    }

    fn escape(&mut self, out: &mut Vec<u8>) -> Result<()> {
        if !self.eat(b"u") {
            let at = b"\"\\/bfnrt".iter().position(|letter| self.eat(&[*letter]));
            out.push(b"\"\\/\x08\x0C\n\r\t"[at.ok_or_else(|| self.invalid("in string escape code"))?]);
            return Ok(());
        }
        let (mut code, before) = (self.code_unit()?, self.rest);
        if (0xD800..0xDC00).contains(&code) && self.eat(b"\\") {
            match self.eat(b"u").then(|| self.code_unit()).transpose()? {
                Some(low @ 0xDC00..0xE000) => code = 0x1_0000 + ((code - 0xD800) << 10) + (low - 0xDC00),
                _ => self.rest = before,
            }
        }
        runes::push(out, char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER));
        Ok(())
    }

    fn code_unit(&mut self) -> Result<u32> {
        (0..4).try_fold(0, |code, _| {
            let digit = self.rest.first().and_then(|digit| char::from(*digit).to_digit(16));
            let digit = digit.ok_or_else(|| self.invalid("in \\u hexadecimal character escape"))?;
            self.rest = &self.rest[1..];
            Ok(code * 16 + digit)
        })
    }
}
