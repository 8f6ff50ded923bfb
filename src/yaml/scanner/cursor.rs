//! A position in the text, with its line and column.

use crate::diagnostic::{Diagnostic, FileName, Origin};
use crate::yaml::faults::{self, Syntax};

/// It is cheap to copy, which is how the scanner looks ahead.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    file: FileName,
    pub text: &'a str,
    at: usize,
    pub line: u32,
    /// In characters, from 1.
    pub column: u32,
}

impl<'a> Cursor<'a> {
    pub fn new(file: FileName, text: &'a str) -> Self {
        Self { file, text, at: 0, line: 1, column: 1 }
    }

    pub fn origin(&self) -> Origin {
        Origin::new(self.file, self.line, self.column)
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// The end of the text reads as a line feed.
    pub fn peek(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.at + ahead).copied().unwrap_or(b'\n')
    }

    pub fn is_at_end(&self) -> bool {
        self.at == self.text.len()
    }

    pub fn is_at_line_end(&self) -> bool {
        is_break(self.peek(0))
    }

    /// Whether a `---` or `...` is next.
    pub fn is_at_document_marker(&self) -> bool {
        self.column == 1 && (self.rest().starts_with("---") || self.rest().starts_with("...")) && is_blank(self.peek(3))
    }

    /// Moves along the line, and returns what it passed.
    pub fn advance(&mut self, bytes: usize) -> &'a str {
        let passed = &self.rest()[..bytes];
        self.at += bytes;
        self.column = self.column.saturating_add(u32::try_from(passed.chars().count()).unwrap_or(u32::MAX));
        passed
    }

    /// Stops at the end of the line at the latest. `accepts` must treat all bytes outside ASCII alike.
    pub fn take_while(&mut self, accepts: impl Fn(u8) -> bool) -> &'a str {
        self.advance(self.rest().bytes().take_while(|byte| accepts(*byte) && !is_break(*byte)).count())
    }

    /// Moves past spaces and tabs.
    pub fn take_spaces(&mut self) -> &'a str {
        self.take_while(is_blank)
    }

    /// Moves to the end of the line. It fails as [`Self::take_printable`] does.
    pub fn take_line(&mut self) -> Result<&'a str, Diagnostic> {
        let rest = self.rest().as_bytes();
        self.take_printable(memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()))
    }

    /// Moves past a line break, if one is next.
    pub fn eat_break(&mut self) -> bool {
        self.at += match self.rest().as_bytes() {
            [b'\r', b'\n', ..] => 2,
            [b'\r' | b'\n', ..] => 1,
            _ => return false,
        };
        (self.line, self.column) = (self.line.saturating_add(1), 1);
        true
    }

    /// Moves past a byte order mark, if one is next. It takes up no column.
    pub fn eat_byte_order_mark(&mut self) -> bool {
        let is_there = self.rest().starts_with('\u{FEFF}');
        if is_there {
            self.at += '\u{FEFF}'.len_utf8();
        }
        is_there
    }

    pub fn fault(&self, fault: Syntax) -> Diagnostic {
        faults::scan(self.text, self.origin(), fault)
    }

    /// Like [`Self::advance`], but fails at a control character.
    pub fn take_printable(&mut self, bytes: usize) -> Result<&'a str, Diagnostic> {
        let is_refused =
            |c: char| (c.is_control() && !matches!(c, '\t' | '\u{85}')) || matches!(c, '\u{FFFE}' | '\u{FFFF}');
        let Some(offset) = self.rest()[..bytes].find(is_refused) else { return Ok(self.advance(bytes)) };
        self.advance(offset);
        Err(self.fault(Syntax::ControlCharacter))
    }
}

fn is_break(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// A space, a tab or a line break.
pub(super) fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r')
}

pub(super) fn is_flow_indicator(byte: u8) -> bool {
    matches!(byte, b',' | b'[' | b']' | b'{' | b'}')
}
