//! Scans anchors, aliases, tags and directives.

use std::borrow::Cow;

use super::cursor::{Cursor, is_blank, is_flow_indicator};
use super::token::Token;
use crate::diagnostic::Diagnostic;
use crate::yaml::faults::Syntax;

/// The name after a `&` or `*`.
pub(super) fn anchor_name<'a>(cursor: &mut Cursor<'a>) -> Result<&'a str, Diagnostic> {
    let start = *cursor;
    cursor.advance(1);
    let word = { *cursor }.take_while(|byte| !is_blank(byte) && !is_flow_indicator(byte));
    // In `*name: value` the alias is a key.
    let name =
        word.strip_suffix(':').filter(|name| start.peek(0) == b'*' && name.bytes().all(is_word_byte)).unwrap_or(word);
    if name.is_empty() {
        return Err(start.fault(Syntax::NamelessAnchor));
    }
    cursor.take_printable(name.len())
}

pub(super) fn tag<'a>(cursor: &mut Cursor<'a>, is_in_flow: bool) -> Result<Token<'a>, Diagnostic> {
    let start = *cursor;
    let token = tag_parts(cursor, is_in_flow).map(|(handle, suffix)| Token::Tag { handle, suffix });
    let is_ended = is_blank(cursor.peek(0)) || (is_in_flow && matches!(cursor.peek(0), b',' | b']' | b'}'));
    token.filter(|_| is_ended).ok_or_else(|| start.fault(Syntax::InvalidTag))
}

fn tag_parts<'a>(cursor: &mut Cursor<'a>, is_in_flow: bool) -> Option<(&'a str, Cow<'a, str>)> {
    if cursor.peek(1) == b'<' {
        cursor.advance(2);
        let name = uri(cursor, false).filter(|name| !name.is_empty() && cursor.peek(0) == b'>')?;
        cursor.advance(1);
        return Some(("", name));
    }
    let handle = handle(cursor);
    let suffix = uri(cursor, is_in_flow)?;
    (handle == "!" || !suffix.is_empty()).then_some((handle, suffix))
}

/// From a `!`, takes `!!` or `!word!`, or else just that `!`.
fn handle<'a>(cursor: &mut Cursor<'a>) -> &'a str {
    let word = cursor.rest().bytes().skip(1).take_while(|byte| is_word_byte(*byte)).count();
    cursor.advance(if cursor.peek(word + 1) == b'!' { word + 2 } else { 1 })
}

/// `None` if a `%` escape is broken.
fn uri<'a>(cursor: &mut Cursor<'a>, is_in_flow: bool) -> Option<Cow<'a, str>> {
    let is_uri_byte = |byte| is_word_byte(byte) || b"#;/?:@&=+$,.!~*'()[]%".contains(&byte);
    let written = cursor.take_while(|byte| is_uri_byte(byte) && !(is_in_flow && is_flow_indicator(byte)));
    let Some((first, escaped)) = written.split_once('%') else { return Some(written.into()) };
    let mut bytes = first.as_bytes().to_vec();
    for piece in escaped.split('%') {
        let (digits, rest) = piece.split_at_checked(2)?;
        bytes.extend(hex::decode(digits).ok()?);
        bytes.extend(rest.bytes());
    }
    String::from_utf8(bytes).ok().map(Cow::Owned)
}

/// A line that starts with `%`, up to its comment.
pub(super) fn directive<'a>(cursor: &mut Cursor<'a>) -> Result<Token<'a>, Diagnostic> {
    let start = *cursor;
    let name = cursor.take_while(|byte| !is_blank(byte));
    cursor.take_spaces();
    let token = match name {
        "%YAML" => {
            let version = cursor.take_while(|byte| byte.is_ascii_digit() || byte == b'.');
            version.contains('.').then_some(Token::VersionDirective)
        }
        "%TAG" if cursor.peek(0) == b'!' => {
            let handle = handle(cursor);
            let is_separated = !cursor.take_spaces().is_empty();
            let prefix = uri(cursor, false).filter(|prefix| is_separated && !prefix.is_empty());
            prefix.map(|prefix| Token::TagDirective { handle, prefix })
        }
        _ => None,
    };
    cursor.take_spaces();
    let is_ended = cursor.is_at_line_end() || cursor.peek(0) == b'#';
    token.filter(|_| is_ended).ok_or_else(|| start.fault(Syntax::InvalidDirective))
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_')
}
