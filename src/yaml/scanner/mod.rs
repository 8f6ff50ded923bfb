//! Splits text into tokens in one pass, and turns indentation into tokens that open and close blocks.
//!
//! kubectl, kustomize, Helm and ytt all read YAML with go-yaml, which takes text that YAML 1.2 forbids:
//! `[apply, -f, -]`, `[C:, D:]`, `"it\'s"`, `"x"#comment`, and tabs that indent inside brackets. Parsers of YAML 1.2
//! stop at these, so the scanner is our own. It also takes what only YAML 1.2 or JSON allows, such as `[a?b]`.

mod cursor;
mod names;
mod scalars;
mod token;

use std::collections::VecDeque;

use self::cursor::{Cursor, is_blank, is_flow_indicator};
pub(super) use self::token::{Style, Token};
use super::faults::{self, Syntax};
use super::stream::Comment;
use crate::diagnostic::{Diagnostic, FileName, Origin};

/// YAML's limit, in characters, on the distance from the start of a key to its `:`.
const LONGEST_KEY: u32 = 1024;

/// A value outside brackets that is a key if a `:` follows on its line.
#[derive(Clone, Copy)]
struct PossibleKey<'a> {
    start: Cursor<'a>,
    /// The position of its first token in the queue.
    position: usize,
    /// It is in the column of the enclosing block, where nothing but a key can stand.
    is_required: bool,
}

pub(super) struct Scanner<'a> {
    /// One token of lookahead.
    pub next: Token<'a>,
    next_origin: Origin,
    /// The line of the token before `next`.
    pub previous_line: u32,
    cursor: Cursor<'a>,
    /// The tokens after `next`. They wait here while a `Key` may still have to go before them.
    queue: VecDeque<(Token<'a>, Origin)>,
    possible_key: Option<PossibleKey<'a>>,
    /// Whether a key or a dash of a block may start here.
    may_start_entry: bool,
    /// Whether the last token ends a value, so that a `:` in brackets needs no space after it, as in JSON.
    is_after_value: bool,
    is_in_document: bool,
    /// The line on which the last token ends.
    last_line: u32,
    /// The columns of the open block lists and maps.
    blocks: Vec<u32>,
    /// The positions of the open brackets.
    brackets: Vec<Cursor<'a>>,
    comments: Option<Vec<Comment>>,
}

impl<'a> Scanner<'a> {
    pub fn new(file: FileName, text: &'a str, keeps_comments: bool) -> Self {
        let cursor = Cursor::new(file, text);
        Self {
            next: Token::StreamStart,
            next_origin: cursor.origin(),
            previous_line: 0,
            cursor,
            queue: VecDeque::new(),
            possible_key: None,
            may_start_entry: true,
            is_after_value: false,
            is_in_document: false,
            last_line: 0,
            blocks: Vec::new(),
            brackets: Vec::new(),
            comments: keeps_comments.then(Vec::new),
        }
    }

    /// Returns the next token and moves past it.
    pub fn take(&mut self) -> Result<Token<'a>, Diagnostic> {
        while self.queue.is_empty() {
            self.scan()?;
            while self.possible_key.is_some() {
                self.scan()?;
            }
        }
        let (token, origin) = self.queue.pop_front().unwrap_or((Token::StreamEnd, self.next_origin));
        self.previous_line = std::mem::replace(&mut self.next_origin, origin).line;
        Ok(std::mem::replace(&mut self.next, token))
    }

    /// Moves past the next token and returns where it was.
    pub fn skip(&mut self) -> Result<Origin, Diagnostic> {
        let origin = self.origin();
        self.take().map(|_| origin)
    }

    /// Where the next token starts.
    pub fn origin(&self) -> Origin {
        self.next_origin
    }

    /// An error at the next token.
    pub fn unexpected(&self, message: &str, hint: &str) -> Diagnostic {
        faults::syntax(self.cursor.text, self.origin(), message, hint)
    }

    pub fn into_comments(self) -> Vec<Comment> {
        self.comments.unwrap_or_default()
    }

    /// Queues the next token of the text, or else only settles that the possible key is none.
    fn scan(&mut self) -> Result<(), Diagnostic> {
        self.skip_to_token()?;
        let start = self.cursor;
        if let Some(PossibleKey { start: key, .. }) = self.possible_key
            && (key.line < start.line || start.column - key.column > LONGEST_KEY)
        {
            return self.drop_possible_key();
        }
        let is_in_flow = !self.brackets.is_empty();
        if !is_in_flow {
            self.close_blocks(start.column);
        }
        let is_alone = is_blank(start.peek(1));
        let mut origin = start.origin();
        let token = match start.peek(0) {
            _ if start.is_at_end() || start.is_at_document_marker() => self.document_boundary()?,
            b'%' if start.column == 1 => self.document_boundary()?,
            b']' | b'}' => self.closing_bracket()?,
            b',' if is_in_flow => self.indicator(Token::Comma),
            b'-' if is_alone && is_in_flow => return Err(start.fault(Syntax::MisplacedDash)),
            b'-' if is_alone => self.block_indicator(Token::Dash, Token::BlockListStart, Syntax::MisplacedDash)?,
            b'?' if is_alone && is_in_flow => self.indicator(Token::Key),
            b'?' if is_alone => self.block_indicator(Token::Key, Token::BlockMapStart, Syntax::MisplacedCharacter)?,
            b':' if is_in_flow && (is_alone || self.is_after_value || is_flow_indicator(start.peek(1))) => {
                self.indicator(Token::Colon)
            }
            b':' if is_alone => self.block_colon()?,
            header @ (b'|' | b'>') if !is_in_flow => {
                self.drop_possible_key()?;
                let parent = self.block_column();
                let text;
                (text, origin) = scalars::block(&mut self.cursor, parent)?;
                self.may_start_entry = true;
                Token::Scalar(text.into(), if header == b'|' { Style::Literal } else { Style::Folded })
            }
            _ => self.value_start(is_in_flow)?,
        };
        self.is_after_value =
            matches!(token, Token::Scalar(_, Style::Quoted) | Token::Alias(_) | Token::FlowListEnd | Token::FlowMapEnd);
        self.is_in_document = !matches!(token, Token::DocumentStart | Token::DocumentEnd);
        // A block scalar has taken the line break after it.
        let is_block = matches!(token, Token::Scalar(_, Style::Literal | Style::Folded));
        self.last_line = if is_block { start.line } else { self.cursor.line };
        self.queue.push_back((token, origin));
        Ok(())
    }

    /// Moves past white space and comments.
    fn skip_to_token(&mut self) -> Result<(), Diagnostic> {
        loop {
            let mut ahead = self.cursor;
            if ahead.column == 1 && ahead.eat_byte_order_mark() {
                // Files that each start with one may have been joined into a stream.
                if self.is_in_document && !ahead.is_at_document_marker() {
                    return Err(self.cursor.fault(Syntax::ByteOrderMark));
                }
                self.cursor = ahead;
            }
            self.cursor.take_while(|byte| byte == b' ');
            let after_spaces = self.cursor;
            let has_tab = !self.cursor.take_spaces().is_empty();
            let starts_line = self.last_line < self.cursor.line;
            if self.cursor.peek(0) == b'#' {
                let (origin, line) = (self.cursor.origin(), self.cursor.take_line()?);
                if let Some(comments) = &mut self.comments {
                    comments.push(Comment { origin, text: line[1..].to_owned(), trailing: !starts_line });
                }
            }
            if self.cursor.eat_break() {
                self.may_start_entry |= self.brackets.is_empty();
                continue;
            }
            let is_indentation = starts_line && self.brackets.is_empty() && after_spaces.column <= self.block_column();
            if has_tab && is_indentation && !self.cursor.is_at_end() {
                return Err(after_spaces.fault(Syntax::Tab));
            }
            return Ok(());
        }
    }

    /// The end of the text, a `---`, a `...` or a directive.
    fn document_boundary(&mut self) -> Result<Token<'a>, Diagnostic> {
        if let Some(bracket) = self.brackets.last() {
            return Err(bracket.fault(Syntax::UnpairedBracket));
        }
        self.drop_possible_key()?;
        self.close_blocks(0);
        self.may_start_entry = false;
        match self.cursor.peek(0) {
            b'%' => names::directive(&mut self.cursor),
            b'-' => {
                self.cursor.advance("---".len());
                Ok(Token::DocumentStart)
            }
            b'.' => {
                self.cursor.advance("...".len());
                self.expect_next(b"#", Syntax::TextAfterDocumentEnd).map(|()| Token::DocumentEnd)
            }
            _ => Ok(Token::StreamEnd),
        }
    }

    /// A value or its anchor or tag: whatever a key can start with.
    fn value_start(&mut self, is_in_flow: bool) -> Result<Token<'a>, Diagnostic> {
        let (start, parent) = (self.cursor, self.block_column());
        if std::mem::take(&mut self.may_start_entry) {
            // It would be an invisible part of the key.
            if start.rest().starts_with('\u{FEFF}') {
                return Err(start.fault(Syntax::ByteOrderMark));
            }
            let is_required = start.column == parent;
            self.possible_key = Some(PossibleKey { start, position: self.queue.len(), is_required });
        }
        Ok(match start.peek(0) {
            bracket @ (b'[' | b'{') => {
                self.brackets.push(start);
                self.indicator(if bracket == b'[' { Token::FlowListStart } else { Token::FlowMapStart })
            }
            b'*' => Token::Alias(names::anchor_name(&mut self.cursor)?),
            b'&' => Token::Anchor(names::anchor_name(&mut self.cursor)?),
            b'!' => names::tag(&mut self.cursor, is_in_flow)?,
            b'\'' | b'"' => {
                let text = scalars::quoted(&mut self.cursor)?;
                self.expect_next(if is_in_flow { b"#:,]}" } else { b"#:" }, Syntax::TextAfterQuote)?;
                Token::Scalar(text, Style::Quoted)
            }
            b'@' | b'%' | b'`' => return Err(start.fault(Syntax::ReservedCharacter)),
            b',' | b'|' | b'>' => return Err(start.fault(Syntax::MisplacedCharacter)),
            _ => Token::Scalar(scalars::plain(&mut self.cursor, parent, is_in_flow)?, Style::Plain),
        })
    }

    fn closing_bracket(&mut self) -> Result<Token<'a>, Diagnostic> {
        let opening = self.brackets.pop().unwrap_or(self.cursor);
        match (opening.peek(0), self.cursor.peek(0)) {
            (b'[', b']') => Ok(self.indicator(Token::FlowListEnd)),
            (b'{', b'}') => Ok(self.indicator(Token::FlowMapEnd)),
            _ => Err(opening.fault(Syntax::UnpairedBracket)),
        }
    }

    fn block_colon(&mut self) -> Result<Token<'a>, Diagnostic> {
        let Some(key) = self.possible_key.take() else {
            return self.block_indicator(Token::Colon, Token::BlockMapStart, Syntax::MisplacedColon);
        };
        self.queue.insert(key.position, (Token::Key, key.start.origin()));
        self.open_block(Token::BlockMapStart, key.start.origin(), key.position);
        Ok(self.indicator(Token::Colon))
    }

    /// A `-`, a `?`, or the `:` that answers a `?`. It starts a block if it is indented further than the open one.
    fn block_indicator(
        &mut self,
        token: Token<'a>,
        block: Token<'a>,
        misplaced: Syntax,
    ) -> Result<Token<'a>, Diagnostic> {
        if !self.may_start_entry {
            return Err(self.cursor.fault(misplaced));
        }
        self.open_block(block, self.cursor.origin(), self.queue.len());
        Ok(self.indicator(token))
    }

    fn indicator(&mut self, token: Token<'a>) -> Token<'a> {
        self.cursor.advance(1);
        token
    }

    /// Fails unless the line ends here, or goes on with one of `allowed`.
    fn expect_next(&self, allowed: &[u8], fault: Syntax) -> Result<(), Diagnostic> {
        let mut ahead = self.cursor;
        ahead.take_spaces();
        if ahead.is_at_line_end() || allowed.contains(&ahead.peek(0)) { Ok(()) } else { Err(ahead.fault(fault)) }
    }

    fn drop_possible_key(&mut self) -> Result<(), Diagnostic> {
        match self.possible_key.take() {
            Some(key) if key.is_required => Err(key.start.fault(Syntax::MissingColon)),
            _ => Ok(()),
        }
    }

    /// 0 outside all blocks.
    fn block_column(&self) -> u32 {
        self.blocks.last().copied().unwrap_or(0)
    }

    fn open_block(&mut self, token: Token<'a>, origin: Origin, position: usize) {
        if origin.column > self.block_column() {
            self.blocks.push(origin.column);
            self.queue.insert(position, (token, origin));
        }
    }

    /// Closes those that are indented further than `column`.
    fn close_blocks(&mut self, column: u32) {
        while self.blocks.pop_if(|open| *open > column).is_some() {
            self.queue.push_back((Token::BlockEnd, self.cursor.origin()));
        }
    }
}
