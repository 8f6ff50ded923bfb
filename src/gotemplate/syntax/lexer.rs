//! Cuts a template into text and the tokens of each action.

use memchr::memmem::{self, Finder};

use super::Span;
use crate::gotemplate::runes;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A function's name or a keyword.
    Word,
    Field,
    Variable,
    Dot,
    Number,
    Character,
    String,
    Declare,
    Assign,
    Pipe,
    Comma,
    Open,
    Close,
    /// `}}`
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub kind: Kind,
    pub span: Span,
    pub follows_space: bool,
}

/// A message and where it applies.
pub(super) type Fault = (String, Span);

pub(super) struct Lexer<'a> {
    text: &'a [u8],
    at: usize,
    opening: Finder<'static>,
    /// Whether `at` is just past a `{{`.
    is_in_action: bool,
}

pub(super) enum Piece {
    Text(Span),
    Action,
    End,
}

fn is_space(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, at: 0, opening: Finder::new(b"{{"), is_in_action: false }
    }

    /// The next piece. For an action, `tokens` are its tokens, of which the last is [`Kind::End`].
    pub fn next(&mut self, tokens: &mut Vec<Token>) -> Result<Piece, Fault> {
        loop {
            if std::mem::take(&mut self.is_in_action) {
                if self.rest().starts_with(b"/*") {
                    self.comment()?;
                    continue;
                }
                return self.action(tokens).map(|()| Piece::Action);
            }
            if self.rest().is_empty() {
                return Ok(Piece::End);
            }
            let text = self.text_before_action();
            if text.start < text.end {
                return Ok(Piece::Text(text));
            }
        }
    }

    fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    fn skip(&mut self, wanted: impl Fn(&u8) -> bool) {
        self.at += self.rest().iter().take_while(|byte| wanted(byte)).count();
    }

    fn eat(&mut self, any_of: &[u8]) -> bool {
        let is_there = self.rest().first().is_some_and(|byte| any_of.contains(byte));
        self.at += usize::from(is_there);
        is_there
    }

    fn fault(&self, start: usize, message: impl Into<String>) -> Fault {
        (message.into(), Span::new(start, self.at))
    }

    fn text_before_action(&mut self) -> Span {
        let start = self.at;
        let Some(length) = self.opening.find(self.rest()) else {
            self.at = self.text.len();
            return Span::new(start, self.at);
        };
        let mut end = start + length;
        (self.at, self.is_in_action) = (end + 2, true);
        if matches!(self.rest(), [b'-', next, ..] if is_space(next)) {
            self.at += 2;
            end -= self.text[start..end].iter().rev().take_while(|byte| is_space(byte)).count();
        }
        Span::new(start, end)
    }

    /// Takes `}}` or ` -}}`, and with the latter the white space after it.
    fn eat_closing(&mut self) -> bool {
        match self.rest() {
            [b'}', b'}', ..] => self.at += 2,
            [space, b'-', b'}', b'}', ..] if is_space(space) => {
                self.at += 4;
                self.skip(is_space);
            }
            _ => return false,
        }
        true
    }

    fn comment(&mut self) -> Result<(), Fault> {
        let start = self.at;
        self.at += 4 + memmem::find(&self.rest()[2..], b"*/").ok_or_else(|| self.fault(start, "unclosed comment"))?;
        if self.eat_closing() { Ok(()) } else { Err(self.fault(start, "comment ends before closing delimiter")) }
    }

    fn action(&mut self, tokens: &mut Vec<Token>) -> Result<(), Fault> {
        tokens.clear();
        let (opening, mut follows_space) = (self.at, false);
        loop {
            let start = self.at;
            if self.eat_closing() {
                tokens.push(Token { kind: Kind::End, span: Span::new(start, start), follows_space });
                return Ok(());
            }
            let byte = *self.rest().first().ok_or_else(|| self.fault(opening, "unclosed action"))?;
            if is_space(&byte) {
                (self.at, follows_space) = (start + 1, true);
            } else {
                let kind = self.token(byte)?;
                tokens.push(Token { kind, span: Span::new(start, self.at), follows_space });
                follows_space = false;
            }
        }
    }

    fn token(&mut self, first: u8) -> Result<Kind, Fault> {
        let start = self.at;
        self.at += 1;
        Ok(match first {
            b'=' => Kind::Assign,
            b':' if self.eat(b"=") => Kind::Declare,
            b':' => return Err(self.fault(start, "expected :=")),
            b'|' => Kind::Pipe,
            b',' => Kind::Comma,
            b'(' => Kind::Open,
            b')' => Kind::Close,
            b'"' => self.quoted(b'"', "unterminated quoted string").map(|()| Kind::String)?,
            b'\'' => self.quoted(b'\'', "unterminated character constant").map(|()| Kind::Character)?,
            b'`' => {
                let length = memchr::memchr(b'`', self.rest());
                self.at += 1 + length.ok_or_else(|| self.fault(start, "unterminated raw quoted string"))?;
                Kind::String
            }
            b'$' => self.name(start).map(|()| Kind::Variable)?,
            b'.' if !self.rest().first().is_some_and(u8::is_ascii_digit) => {
                self.name(start)?;
                if self.at == start + 1 { Kind::Dot } else { Kind::Field }
            }
            b'.' | b'+' | b'-' | b'0'..=b'9' => {
                self.at = start;
                self.number();
                if matches!(self.rest(), [b'+' | b'-', ..]) {
                    self.number();
                }
                Kind::Number
            }
            _ => {
                self.at = start;
                self.name(start)?;
                Kind::Word
            }
        })
    }

    fn quoted(&mut self, quote: u8, unterminated: &str) -> Result<(), Fault> {
        let start = self.at - 1;
        loop {
            self.at += match self.rest() {
                [] | [b'\n', ..] | [b'\\'] | [b'\\', b'\n', ..] => return Err(self.fault(start, unterminated)),
                [b'\\', ..] => 2,
                [byte, ..] if *byte == quote => {
                    self.at += 1;
                    return Ok(());
                }
                _ => 1,
            };
        }
    }

    fn name(&mut self, start: usize) -> Result<(), Fault> {
        loop {
            self.skip(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
            match self.rest() {
                []
                | [b' ' | b'\t' | b'\r' | b'\n' | b'.' | b',' | b'|' | b':' | b'(' | b')', ..]
                | [b'}', b'}', ..] => {
                    return Ok(());
                }
                rest => match runes::first(rest) {
                    (rune, width) if runes::is_letter(rune) || runes::is_digit(rune) => self.at += width,
                    (rune, _) => {
                        return Err(self.fault(start, format!("bad character U+{:04X} {rune:?}", u32::from(rune))));
                    }
                },
            }
        }
    }

    /// Takes all that could be a number. The parser judges it.
    fn number(&mut self) {
        self.eat(b"+-");
        let is_hexadecimal = matches!(self.rest(), [b'0', b'x' | b'X', ..]);
        let exponent: &[u8] = if is_hexadecimal { b"pP" } else { b"eE" };
        let mut has_point = false;
        loop {
            match self.rest().first() {
                Some(b'.') if !has_point => has_point = true,
                Some(byte) if exponent.contains(byte) && matches!(self.rest(), [_, b'+' | b'-', ..]) => self.at += 1,
                Some(byte) if byte.is_ascii_alphanumeric() || *byte == b'_' => {}
                _ => return,
            }
            self.at += 1;
        }
    }
}
