//! Plain and quoted scalars, and `|` blocks.

use std::borrow::Cow;

use super::cursor::Cursor;
use crate::diagnostic::Origin;
use crate::yaml::node::Node;
use crate::yaml::notation::Style;

/// YAML's own limit is 1,024 characters.
const LONGEST_KEY: usize = 500;

pub(super) struct Scalar<'a> {
    text: Cow<'a, str>,
    is_plain: bool,
    origin: Origin,
    /// Bytes from its start to the next thing on its line.
    width: usize,
}

impl Scalar<'_> {
    pub fn into_node(self) -> Node {
        match self.is_plain {
            true => Node::plain(&self.text, self.origin),
            false => Node::new(&*self.text, self.origin).styled(Style::Quoted),
        }
    }

    pub fn into_key(self) -> Option<Node> {
        (self.width <= LONGEST_KEY && self.text != "<<").then(|| self.into_node())
    }
}

impl<'a> Cursor<'a> {
    /// The part of a scalar that is on this line.
    pub fn scalar(&mut self, is_in_flow: bool) -> Option<Scalar<'a>> {
        let (origin, rest) = (self.origin(), self.rest());
        let (text, length) = match rest.as_bytes() {
            [b'\'', ..] => single_quoted(rest)?,
            [b'"', ..] => double_quoted(rest)?,
            [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..] => return None,
            [b'-', second, ..] if second.is_ascii_alphanumeric() || *second == b'-' => plain(rest, is_in_flow)?,
            [first, ..] if !is_indicator(*first) => plain(rest, is_in_flow)?,
            _ => return None,
        };
        self.advance(length);
        Some(Scalar { text, is_plain: !rest.starts_with(['\'', '"']), origin, width: rest.len() - self.rest().len() })
    }

    /// Goes on to the next content. Plain text continues on the lines that are indented more than `parent`.
    pub fn finish_scalar(&mut self, mut scalar: Scalar<'a>, parent: usize) -> Option<Node> {
        while scalar.is_plain && self.peek() == b'\n' {
            let mut breaks = 0;
            while self.peek() == b'\n' && self.next_line() {
                breaks += 1;
            }
            if self.is_at_end() || self.indentation() <= parent || self.peek() == b'#' {
                self.skip_to_content();
                return Some(scalar.into_node());
            }
            let (line, length) = plain(self.rest(), false).filter(|(line, _)| !line.is_empty())?;
            self.advance(length);
            let separator = if breaks == 1 { " ".to_owned() } else { "\n".repeat(breaks - 1) };
            scalar.text.to_mut().extend([&*separator, &line]);
        }
        self.finish_line().map(|()| scalar.into_node())
    }

    /// A `|` or `|-` block that starts with a line of text.
    pub fn literal(&mut self, parent: usize) -> Option<Node> {
        let header = self.take_line();
        if !matches!(header, "|" | "|-") || !self.next_line() || self.peek() == b'\n' || self.indentation() <= parent {
            return None;
        }
        let (origin, indentation) = (self.origin(), self.indentation());
        let (mut text, mut kept) = (String::with_capacity(self.rest().len().min(1024)), 0);
        while self.indentation() >= indentation || self.peek() == b'\n' {
            let spaces = self.indentation().saturating_sub(indentation);
            text.extend(std::iter::repeat_n(' ', spaces));
            let line = self.take_line();
            text.push_str(line);
            let is_blank = spaces == 0 && line.is_empty();
            if !self.next_line() {
                // Readers differ on a last line without a line feed.
                is_blank.then_some(())?;
                break;
            }
            text.push('\n');
            kept = if is_blank { kept } else { text.len() };
        }
        self.skip_to_content();
        let mut node = Node::new(&text[..kept - usize::from(header == "|-")], origin);
        node.mark_literal();
        Some(node)
    }
}

fn is_indicator(byte: u8) -> bool {
    matches!(
        byte,
        b'\n'
            | b'-'
            | b'?'
            | b':'
            | b','
            | b'['
            | b']'
            | b'{'
            | b'}'
            | b'#'
            | b'&'
            | b'*'
            | b'!'
            | b'|'
            | b'>'
            | b'%'
            | b'@'
            | b'`'
    )
}

/// Each of these gives the text, and the bytes that it took.
fn plain(rest: &str, is_in_flow: bool) -> Option<(Cow<'_, str>, usize)> {
    let (bytes, mut end) = (rest.as_bytes(), 0);
    loop {
        match &bytes[end..] {
            [] | [b'\n', ..] | [b':'] | [b':', b' ' | b'\n', ..] | [b' ', b'#', ..] => break,
            [b',' | b']' | b'}', ..] if is_in_flow => break,
            [b'[' | b'{' | b'?', ..] | [b':' | b'-', b',' | b']' | b'}', ..] if is_in_flow => return None,
            _ => end += 1,
        }
    }
    Some((rest[..end].trim_end_matches(' ').into(), end))
}

fn single_quoted(rest: &str) -> Option<(Cow<'_, str>, usize)> {
    let (bytes, mut end) = (rest.as_bytes(), 1);
    loop {
        end += memchr::memchr2(b'\'', b'\n', &bytes[end..])?;
        match &bytes[end..] {
            [b'\'', b'\'', ..] => end += 2,
            [b'\'', ..] => break,
            _ => return None,
        }
    }
    let inside = &rest[1..end];
    Some((if inside.contains('\'') { inside.replace("''", "'").into() } else { inside.into() }, end + 1))
}

fn double_quoted(rest: &str) -> Option<(Cow<'_, str>, usize)> {
    let (mut text, mut start) = (Cow::Borrowed(""), 1);
    loop {
        let end = start + memchr::memchr3(b'"', b'\\', b'\n', &rest.as_bytes()[start..])?;
        text += &rest[start..end];
        text += match &rest.as_bytes()[end..] {
            [b'"', ..] => return Some((text, end + 1)),
            [b'\\', b'n', ..] => "\n",
            [b'\\', b't', ..] => "\t",
            [b'\\', b'"', ..] => "\"",
            [b'\\', b'\\', ..] => "\\",
            _ => return None,
        };
        start = end + 2;
    }
}
