//! The scanner's tokens with one of lookahead, their origins, and the comments between them.

use granit_parser::{Marker, ScanError, Scanner, Span, StrInput, TokenType};

use super::faults;
use super::repair::Repair;
use crate::diagnostic::{Diagnostic, FileName, Origin};
use crate::limits::NESTING;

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
    file: FileName,
    pub text: &'a str,
    pub next: TokenType<'a>,
    span: Span,
    /// The line of the token before `next`.
    pub previous_line: u32,
    comments: Vec<Comment>,
    /// Set along with an error that an edit of the text would remove.
    pub repair: Option<Repair>,
}

impl<'a> Tokens<'a> {
    /// Starts at the token that opens the stream.
    pub fn new(file: FileName, text: &'a str, comments: bool) -> Self {
        let options = granit_parser::options! {
            emit_comments: comments,
            max_buffered_comment_events: usize::MAX,
            block_scalar_eof_without_line_feed: true,
            block_scalar_indent_at_least_one: true,
            flow_nesting_limit: NESTING.get(),
            block_nesting_limit: NESTING.get(),
        };
        let scanner = Scanner::with_options(StrInput::new(text), options);
        let span = Span::empty(scanner.mark());
        Self {
            scanner,
            file,
            text,
            next: TokenType::stream_start(),
            span,
            previous_line: 0,
            comments: Vec::new(),
            repair: None,
        }
    }

    /// Returns the next token and moves past it.
    pub fn take(&mut self) -> Result<TokenType<'a>, Diagnostic> {
        loop {
            let (span, token) = match self.scanner.next() {
                Some(Ok(token)) => token.into_parts(),
                Some(Err(error)) => return Err(self.failure(&error)),
                None => (self.span, TokenType::stream_end()),
            };
            match &token {
                TokenType::Comment { comment, .. } => {
                    self.keep_comment(span.start, comment.text());
                    continue;
                }
                TokenType::Value { .. } => self.check_colon()?,
                _ => {}
            }
            self.previous_line = self.origin().line;
            self.span = span;
            return Ok(std::mem::replace(&mut self.next, token));
        }
    }

    fn failure(&mut self, error: &ScanError) -> Diagnostic {
        self.repair = error.marker().byte_offset().and_then(|at| Repair::for_error(self.text, at, error.kind()));
        faults::scan(self.text, self.origin_of(*error.marker()), error.kind())
    }

    /// Stops at a `:` after the next token that Kubernetes reads as part of that token.
    fn check_colon(&mut self) -> Result<(), Diagnostic> {
        if matches!(&self.next, TokenType::Scalar { style, .. } if style.is_plain()) {
            self.repair = self.span.byte_range().and_then(|word| Repair::for_final_colon(self.text, word));
        }
        match self.repair {
            Some(_) => Err(self.unexpected("an unquoted value in brackets ends in `:`", faults::QUOTE)),
            None => Ok(()),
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
        // A comment on the line of a `|` or `>` arrives after its block, and ytt does not see it.
        let after_block =
            matches!(&self.next, TokenType::Scalar { style, .. } if style.is_literal() || style.is_folded());
        if after_block && start.index() < self.span.end.index() {
            return;
        }
        let before = start.byte_offset().and_then(|offset| self.text.get(..offset)).unwrap_or_default();
        let before = before.trim_end_matches([' ', '\t']);
        let trailing = before.ends_with(|last| !matches!(last, '\n' | '\r'));
        self.comments.push(Comment { origin: self.origin_of(start), text: text.to_owned(), trailing });
    }

    pub fn into_comments(mut self) -> Vec<Comment> {
        self.comments.sort_by_key(|comment| comment.origin.line);
        self.comments
    }
}
