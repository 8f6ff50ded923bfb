//! Scans plain, quoted and block scalars.
//!
//! `parent` is the column of the innermost block list or map, or 0 if there is none.

use std::borrow::Cow;
use std::iter::repeat_n;

use super::cursor::{Cursor, is_blank, is_flow_indicator};
use crate::diagnostic::{Diagnostic, Origin};
use crate::yaml::faults::Syntax;

/// Leaves the cursor just after the last character of the scalar.
pub(super) fn plain<'a>(cursor: &mut Cursor<'a>, parent: u32, is_in_flow: bool) -> Result<Cow<'a, str>, Diagnostic> {
    let mut text = Cow::Borrowed(cursor.take_printable(plain_length(cursor, is_in_flow))?);
    loop {
        let mut ahead = *cursor;
        ahead.take_spaces();
        let (mut breaks, mut indented_to) = (0, 0);
        while ahead.eat_break() {
            ahead.take_while(|byte| byte == b' ');
            (breaks, indented_to) = (breaks + 1, ahead.column);
            ahead.take_spaces();
        }
        let may_continue = breaks > 0 && (is_in_flow || indented_to > parent) && !ahead.is_at_document_marker();
        let length = if may_continue && ahead.peek(0) != b'#' { plain_length(&ahead, is_in_flow) } else { 0 };
        if length == 0 {
            return Ok(text);
        }
        *cursor = ahead;
        fold(text.to_mut(), breaks);
        text.to_mut().push_str(cursor.take_printable(length)?);
    }
}

/// The bytes of a plain scalar that are on this line. In brackets too, only white space after a `:` ends it there.
fn plain_length(cursor: &Cursor, is_in_flow: bool) -> usize {
    let (mut at, mut length) = (0, 0);
    loop {
        match cursor.peek(at) {
            b'\n' | b'\r' => return length,
            b':' if is_blank(cursor.peek(at + 1)) => return length,
            b'#' if at > length => return length,
            byte if is_in_flow && is_flow_indicator(byte) => return length,
            b' ' | b'\t' => {}
            _ => length = at + 1,
        }
        at += 1;
    }
}

/// One line break reads as a space. Of several, the first is dropped.
fn fold(text: &mut String, breaks: usize) {
    if breaks == 1 {
        text.push(' ');
    } else {
        text.extend(repeat_n('\n', breaks - 1));
    }
}

/// From the opening quote, single or double, to just after the closing one.
pub(super) fn quoted<'a>(cursor: &mut Cursor<'a>) -> Result<Cow<'a, str>, Diagnostic> {
    let (opening, quote) = (*cursor, cursor.peek(0));
    cursor.advance(1);
    let mut text = Cow::Borrowed("");
    loop {
        let run = cursor
            .take_while(|byte| byte != quote && (byte != b'\\' || quote == b'\'') && (byte >= b' ' || byte == b'\t'));
        text += if cursor.is_at_line_end() { run.trim_end_matches([' ', '\t']) } else { run };
        match (cursor.peek(0), cursor.peek(1)) {
            (b'\'', b'\'') => text += &cursor.advance(2)[1..],
            (b'\'' | b'"', _) => {
                cursor.advance(1);
                return Ok(text);
            }
            (b'\\', b'\n' | b'\r') => {
                cursor.advance(1);
                let breaks = breaks_in_quotes(cursor, &opening)?;
                text.to_mut().extend(repeat_n('\n', breaks - 1));
            }
            (b'\\', _) => text.to_mut().push(escape(cursor).ok_or_else(|| opening.fault(Syntax::InvalidEscape))?),
            (b'\n' | b'\r', _) => fold(text.to_mut(), breaks_in_quotes(cursor, &opening)?),
            _ => return Err(cursor.fault(Syntax::ControlCharacter)),
        }
    }
}

/// From the end of a line, moves to the next text and counts the line breaks.
fn breaks_in_quotes(cursor: &mut Cursor, opening: &Cursor) -> Result<usize, Diagnostic> {
    let mut breaks = 0;
    while cursor.eat_break() {
        breaks += 1;
        cursor.take_spaces();
    }
    if cursor.is_at_end() || cursor.is_at_document_marker() {
        return Err(opening.fault(Syntax::UnclosedQuote));
    }
    Ok(breaks)
}

fn escape(cursor: &mut Cursor) -> Option<char> {
    let character = match cursor.peek(1) {
        b'x' => return char::from_u32(hex_escape(cursor, 2)?),
        b'U' => return char::from_u32(hex_escape(cursor, 8)?),
        b'u' => {
            let first = hex_escape(cursor, 4)?;
            if !(0xD800..0xDC00).contains(&first) || !cursor.rest().starts_with("\\u") {
                return char::from_u32(first);
            }
            // JSON writes a character above U+FFFF as two UTF-16 units.
            let units = [u16::try_from(first).ok()?, u16::try_from(hex_escape(cursor, 4)?).ok()?];
            return char::decode_utf16(units).next()?.ok();
        }
        itself @ (b' ' | b'\t' | b'"' | b'\'' | b'/' | b'\\') => itself.into(),
        b'0' => '\0',
        b'a' => '\x07',
        b'b' => '\x08',
        b'e' => '\x1B',
        b'f' => '\x0C',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        b'v' => '\x0B',
        b'_' => '\u{A0}',
        b'L' => '\u{2028}',
        b'N' => '\u{85}',
        b'P' => '\u{2029}',
        _ => return None,
    };
    cursor.advance(2);
    Some(character)
}

/// Moves past a backslash, a letter and that many hexadecimal digits.
fn hex_escape(cursor: &mut Cursor, digits: usize) -> Option<u32> {
    let number = cursor.rest().get(2..2 + digits)?.chars().try_fold(0, |sum, c| Some(sum * 16 + c.to_digit(16)?))?;
    cursor.advance(2 + digits);
    Some(number)
}

/// What a block scalar does with the line breaks at its end.
#[derive(Clone, Copy)]
enum Chomping {
    Strip,
    KeepOne,
    KeepAll,
}

/// A `|` or `>` block, and where its first line that is not blank starts. Leaves the cursor at the start of a line.
pub(super) fn block(cursor: &mut Cursor, parent: u32) -> Result<(String, Origin), Diagnostic> {
    let (mut origin, is_folded) = (cursor.origin(), cursor.peek(0) == b'>');
    let (chomping, indentation) = block_header(cursor)?;
    let column = match indentation {
        Some(indentation) => parent.max(1) + indentation,
        None => detected_column(*cursor).max(parent.max(1) + 1),
    };
    let (mut text, mut breaks, mut previous_folds) = (String::new(), 0, false);
    while !cursor.is_at_end() {
        let mut ahead = *cursor;
        ahead.advance(ahead.rest().bytes().take(column as usize - 1).take_while(|byte| *byte == b' ').count());
        if !ahead.is_at_line_end() {
            if ahead.column < column {
                break;
            }
            if text.is_empty() {
                origin = ahead.origin();
            }
            // A line that is indented further keeps the line breaks around it.
            let folds = is_folded && !is_blank(ahead.peek(0));
            if folds && previous_folds {
                fold(&mut text, breaks);
            } else {
                text.extend(repeat_n('\n', breaks));
            }
            text.push_str(ahead.take_line()?);
            (breaks, previous_folds) = (0, folds);
        }
        breaks += usize::from(ahead.eat_break());
        *cursor = ahead;
    }
    let kept = match chomping {
        Chomping::KeepAll => breaks,
        Chomping::KeepOne if !text.is_empty() => breaks.min(1),
        Chomping::KeepOne | Chomping::Strip => 0,
    };
    text.extend(repeat_n('\n', kept));
    Ok((text, origin))
}

/// Moves past the line of the `|` or `>`. A comment on it is dropped, as ytt drops it.
fn block_header(cursor: &mut Cursor) -> Result<(Chomping, Option<u32>), Diagnostic> {
    let start = *cursor;
    let (mut chomping, mut indentation) = (None, None);
    loop {
        cursor.advance(1);
        match cursor.peek(0) {
            b'-' if chomping.is_none() => chomping = Some(Chomping::Strip),
            b'+' if chomping.is_none() => chomping = Some(Chomping::KeepAll),
            digit @ b'1'..=b'9' if indentation.is_none() => indentation = Some(u32::from(digit - b'0')),
            _ => break,
        }
    }
    cursor.take_spaces();
    if !cursor.is_at_line_end() && cursor.peek(0) != b'#' {
        return Err(start.fault(Syntax::TextAfterBlockHeader));
    }
    cursor.take_line()?;
    cursor.eat_break();
    Ok((chomping.unwrap_or(Chomping::KeepOne), indentation))
}

/// The deepest indentation of the lines up to the first that is not blank.
fn detected_column(mut cursor: Cursor) -> u32 {
    let mut column = 0;
    loop {
        cursor.take_while(|byte| byte == b' ');
        column = column.max(cursor.column);
        if !cursor.eat_break() {
            return column;
        }
    }
}
