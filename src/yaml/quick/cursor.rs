//! A position in text whose only white space is spaces and line feeds, and the comments passed on the way.

use crate::diagnostic::{FileName, Origin};
use crate::yaml::pasted;
use crate::yaml::stream::Comment;

/// Outside ASCII a column is found by counting from the start of its line. A longer line must be all ASCII.
const LONGEST_COUNTED_LINE: usize = 2048;

pub(super) struct Cursor<'a> {
    file: FileName,
    text: &'a str,
    is_ascii: bool,
    at: usize,
    line: u32,
    line_start: usize,
    /// Whether it stands at a `---` or the end of the text.
    is_between_documents: bool,
    comments: Option<Vec<Comment>>,
}

impl<'a> Cursor<'a> {
    /// `None` if the text has a character that YAML has special rules for.
    pub fn new(file: FileName, text: &'a str, keeps_comments: bool) -> Option<Self> {
        // Without an early exit, this becomes vector instructions.
        let has_control =
            text.bytes().fold(false, |found, byte| found | ((byte < b' ' && byte != b'\n') | (byte == 0x7F)));
        let is_ascii = text.is_ascii();
        let is_ordinary =
            |line: &str| line.is_ascii() || (line.len() <= LONGEST_COUNTED_LINE && !line.contains(is_special));
        (!has_control && (is_ascii || text.lines().all(is_ordinary))).then(|| Self {
            file,
            text,
            is_ascii,
            at: 0,
            line: 1,
            line_start: 0,
            is_between_documents: false,
            comments: keeps_comments.then(Vec::new),
        })
    }

    pub fn into_comments(self) -> Vec<Comment> {
        self.comments.unwrap_or_default()
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// The end of the text reads as a line feed.
    fn byte(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.at + ahead).copied().unwrap_or(b'\n')
    }

    pub fn peek(&self) -> u8 {
        self.byte(0)
    }

    fn is_blank(&self, ahead: usize) -> bool {
        matches!(self.byte(ahead), b' ' | b'\n')
    }

    pub fn origin(&self) -> Origin {
        let line = &self.text[self.line_start..self.at];
        let before = if self.is_ascii || line.len() > LONGEST_COUNTED_LINE { line.len() } else { line.chars().count() };
        Origin::new(self.file, self.line, before as u32 + 1)
    }

    pub fn indentation(&self) -> usize {
        self.at - self.line_start
    }

    /// The column of the content here; `None` at the end of a document, which sorts before any column.
    pub fn column(&self) -> Option<usize> {
        (!self.is_between_documents).then_some(self.indentation())
    }

    pub fn is_at_end(&self) -> bool {
        self.at == self.text.len()
    }

    pub fn is_at_dash(&self) -> bool {
        self.peek() == b'-' && self.is_blank(1)
    }

    pub fn is_at_colon(&self) -> bool {
        self.peek() == b':' && self.is_blank(1)
    }

    /// Whether at most a comment is left of the line.
    pub fn is_at_line_end(&self) -> bool {
        self.peek() == b'\n' || (self.peek() == b'#' && self.text[..self.at].ends_with(' '))
    }

    /// Moves along the line, and past the spaces that follow.
    pub fn advance(&mut self, bytes: usize) {
        self.at += bytes;
        while self.peek() == b' ' {
            self.at += 1;
        }
    }

    /// Moves past one character, and returns where it was.
    pub fn skip_indicator(&mut self) -> Origin {
        let origin = self.origin();
        self.advance(1);
        origin
    }

    pub fn eat_document_start(&mut self) -> bool {
        let is_there = self.is_between_documents;
        if is_there {
            self.advance("---".len());
        }
        is_there
    }

    /// Goes to the end of the line, and returns what it passed.
    pub fn take_line(&mut self) -> &'a str {
        let end = memchr::memchr(b'\n', self.rest().as_bytes()).map_or(self.text.len(), |length| self.at + length);
        &self.text[std::mem::replace(&mut self.at, end)..end]
    }

    /// From the end of a line, goes past the indentation of the next. `false` if the text ends without a line feed.
    pub fn next_line(&mut self) -> bool {
        if self.is_at_end() {
            return false;
        }
        (self.line, self.line_start) = (self.line + 1, self.at + 1);
        self.advance(1);
        true
    }

    /// Goes on to the next content, unless there is more on this line.
    pub fn finish_line(&mut self) -> Option<()> {
        self.is_at_line_end().then(|| self.skip_to_content())
    }

    pub fn skip_to_content(&mut self) {
        self.advance(0);
        loop {
            if self.peek() == b'#' {
                self.comment();
            }
            if self.peek() != b'\n' || !self.next_line() {
                break;
            }
        }
        let is_marker = self.at == self.line_start && self.rest().starts_with("---") && self.is_blank(3);
        self.is_between_documents = is_marker || self.is_at_end();
    }

    fn comment(&mut self) {
        let (origin, trailing) = (self.origin(), self.text[self.line_start..self.at].contains(|c| c != ' '));
        let text = &self.take_line()[1..];
        if let Some(comments) = &mut self.comments {
            comments.push(Comment { origin, text: text.to_owned(), trailing });
        }
    }
}

fn is_special(c: char) -> bool {
    matches!(c, '\u{80}'..='\u{9F}' | '\u{2028}' | '\u{2029}' | '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}')
        || pasted::is_false_space(c)
}
