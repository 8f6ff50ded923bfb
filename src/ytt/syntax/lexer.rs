//! Splits code into tokens that know their authored line.

use std::fmt;

use super::{OPERATE, Parsed, Source, literal, syntax_error};
use crate::diagnostic::FileName;

/// Longer ones come first.
const PUNCTUATION: &[&str] = &[
    "<<=", ">>=", "//=", "==", "!=", "<=", ">=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<", ">>", "//",
    "**", "(", ")", ",", ".", ":", "=", "[", "]", "{", "}", ";", "+", "-", "*", "/", "%", "&", "|", "^", "~", "<", ">",
];

const KEYWORDS: &[&str] = &[
    "and", "break", "continue", "def", "elif", "else", "end", "for", "if", "in", "lambda", "load", "not", "or", "pass",
    "return", "while", "as", "class", "del", "except", "finally", "from", "global", "import", "is", "nonlocal",
    "raise", "try", "with", "yield",
];

pub(super) struct Token<'s> {
    pub kind: Kind<'s>,
    pub line: u32,
}

pub(super) enum Kind<'s> {
    Name(&'s str),
    /// Punctuation or a keyword.
    Symbol(&'s str),
    /// In the `starlark` crate's syntax.
    Number(String),
    Text(String),
    Operate,
    Newline,
    EndOfFile,
}

impl fmt::Display for Kind<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(text) | Self::Symbol(text) => write!(f, "`{text}`"),
            Self::Number(_) => f.write_str("a number"),
            Self::Text(_) => f.write_str("a string"),
            Self::Operate => f.write_str("template content"),
            Self::Newline => f.write_str("the end of the line"),
            Self::EndOfFile => f.write_str("the end of the file"),
        }
    }
}

pub(super) fn tokens(file: FileName, source: &Source) -> Parsed<Vec<Token<'_>>> {
    let authored = |row: usize| source.lines.get(row).or(source.lines.last()).copied().unwrap_or(1);
    let mut tokens: Vec<Token> = Vec::with_capacity(source.text.len() / 4);
    let mut open_brackets = Vec::new();
    let (mut rest, mut row) = (source.text.as_str(), 0);
    while !rest.is_empty() {
        let line = authored(row);
        let (kind, length) = scan(rest).map_err(|problem| {
            syntax_error(file, line, problem).with_hint("code after `#@` is Starlark; `#!` starts a comment")
        })?;
        let (scanned, after) = rest.split_at(length);
        row += scanned.bytes().filter(|byte| *byte == b'\n').count();
        rest = after;
        match kind {
            Some(Kind::Symbol("(" | "[" | "{")) => open_brackets.push(line),
            Some(Kind::Symbol(")" | "]" | "}")) => drop(open_brackets.pop()),
            Some(Kind::Newline) if !open_brackets.is_empty() => continue,
            Some(Kind::Newline) if tokens.last().is_none_or(|last| matches!(last.kind, Kind::Newline)) => continue,
            _ => {}
        }
        tokens.extend(kind.map(|kind| Token { kind, line }));
    }
    if let Some(line) = open_brackets.first() {
        let hint = "close it; a value or annotation must fit on its line, with no comment after it";
        return Err(syntax_error(file, *line, "a bracket opened on this line is never closed").with_hint(hint));
    }
    tokens.push(Token { kind: Kind::EndOfFile, line: authored(row) });
    Ok(tokens)
}

/// The token at the start of `rest`, if it is not just space, and its length.
fn scan(rest: &str) -> Result<(Option<Kind<'_>>, usize), String> {
    let run = |accept: fn(char) -> bool| rest.find(|c| !accept(c)).unwrap_or(rest.len());
    Ok(match rest.as_bytes() {
        [b' ' | b'\t', ..] => (None, run(|c| c == ' ' || c == '\t')),
        [b'#', ..] => (None, run(|c| c != '\n')),
        [b'\\', b'\n', ..] => (None, 2),
        [b'\\', b'\r', b'\n', ..] => (None, 3),
        [b'\n' | b'\r', ..] => (Some(Kind::Newline), 1),
        [b'"' | b'\'', ..] | [b'r', b'"' | b'\'', ..] => {
            let (text, length) = literal::string(rest)?;
            (Some(Kind::Text(text)), length)
        }
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
            let (number, length) = literal::number(rest)?;
            (Some(Kind::Number(number)), length)
        }
        _ if rest.starts_with(OPERATE) => (Some(Kind::Operate), 1),
        _ if rest.starts_with(|c: char| c == '_' || c.is_alphabetic()) => {
            let word = &rest[..run(|c| c == '_' || c.is_alphabetic() || c.is_ascii_digit())];
            (Some(if KEYWORDS.contains(&word) { Kind::Symbol(word) } else { Kind::Name(word) }), word.len())
        }
        _ => match PUNCTUATION.iter().find(|symbol| rest.starts_with(**symbol)) {
            Some(symbol) => (Some(Kind::Symbol(symbol)), symbol.len()),
            None => return Err(format!("{:?} has no meaning in code", rest.chars().next().unwrap_or_default())),
        },
    })
}
