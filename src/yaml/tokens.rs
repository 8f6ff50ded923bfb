//! The scanner's tokens with one of lookahead, their origins, and the comments between them.

use granit_parser::{Marker, Scanner, Span, StrInput, TokenType};
use ustr::Ustr;

use super::faults;
use super::parse::MAX_DEPTH;
use crate::diagnostic::{Diagnostic, Origin};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Comment {
    pub origin: Origin,
    /// What follows the `#`.
    pub text: String,
    /// Whether something precedes it on its line.
    pub trailing: bool,
}

pub(super) struct Tokens<'a> {
    scanner: Scanner<'a, StrInput<'a>>,
    file: Ustr,
    pub text: &'a str,
    pub next: TokenType<'a>,
    span: Span,
    comments: Vec<Comment>,
}

impl<'a> Tokens<'a> {
    /// Starts at the token that opens the stream.
    pub fn new(file: Ustr, text: &'a str, comments: bool) -> Self {
        let options = granit_parser::options! {
            emit_comments: comments,
            max_buffered_comment_events: usize::MAX,
            block_scalar_eof_without_line_feed: true,
            block_scalar_indent_at_least_one: true,
            flow_nesting_limit: MAX_DEPTH,
            block_nesting_limit: MAX_DEPTH,
        };
        let scanner = Scanner::with_options(StrInput::new(text), options);
        let span = Span::empty(scanner.mark());
        Self { scanner, file, text, next: TokenType::stream_start(), span, comments: Vec::new() }
    }

    /// Returns the next token and moves past it.
    pub fn take(&mut self) -> Result<TokenType<'a>, Diagnostic> {
        loop {
            let (span, token) = match self.scanner.next() {
                Some(Ok(token)) => token.into_parts(),
                Some(Err(error)) => return Err(faults::scan(self.text, self.origin_of(*error.marker()), error.kind())),
                None => (self.span, TokenType::stream_end()),
            };
            if let TokenType::Comment { comment, .. } = &token {
                self.keep_comment(span.start, comment.text());
            } else {
                self.span = span;
                return Ok(std::mem::replace(&mut self.next, token));
            }
        }
    }

    /// Moves past the next token and returns where it was.
    pub fn skip(&mut self) -> Result<Origin, Diagnostic> {
        let origin = self.origin();
        self.take().map(|_| origin)
    }

    /// Where the next token starts.
    pub fn origin(&self) -> Origin {
        self.origin_of(self.span.start)
    }

    fn origin_of(&self, marker: Marker) -> Origin {
        let narrow = |count: usize| u32::try_from(count).unwrap_or(0);
        Origin::new(self.file, narrow(marker.line()), narrow(marker.col() + 1))
    }

    /// An error at the next token.
    pub fn unexpected(&self, message: &str, hint: &str) -> Diagnostic {
        faults::syntax(self.text, self.origin(), message, hint)
    }

    fn keep_comment(&mut self, start: Marker, text: &str) {
        let before = start.byte_offset().and_then(|offset| self.text.get(..offset)).unwrap_or_default();
        let trailing = before.trim_end_matches([' ', '\t']).ends_with(|last| !matches!(last, '\n' | '\r'));
        self.comments.push(Comment { origin: self.origin_of(start), text: text.to_owned(), trailing });
    }

    pub fn into_comments(mut self) -> Vec<Comment> {
        self.comments.sort_by_key(|comment| comment.origin.line);
        self.comments
    }
}
