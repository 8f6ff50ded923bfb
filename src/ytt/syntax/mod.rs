//! Translates ytt's dialect of Starlark into the one that the `starlark` crate reads.
//!
//! A file becomes one function, so that it is compiled once and called for each run. Blocks that close with `end`
//! become indented, and whatever the two dialects evaluate differently becomes a call to one of our builtins.
//! Every generated line ends in a comment that holds the authored line, which is how errors find their way back.

mod expression;
mod lexer;
mod literal;
mod statement;

use std::ops::Range;

use crate::diagnostic::{Code, Diagnostic, FileName, Origin};
use lexer::{Kind, Token};

/// Stands in [`Source`] for the function that runs a template's numbered operations.
pub(super) const OPERATE: char = '\u{1}';
/// The operations that generated code uses in every script.
pub(super) const BEGIN_FRAGMENT: usize = 0;
pub(super) const END_FRAGMENT: usize = 1;
pub(super) const LOAD: usize = 2;

/// Starts every generated name.
pub(super) const GENERATED: &str = "__ytt_";
/// The function that a file becomes.
pub(super) const MAIN: &str = "__ytt_main";
/// That function's parameter, which [`OPERATE`] turns into.
const OPERATOR: &str = "__ytt_operate";
/// Goes in front of the hexadecimal bytes of an authored name that the `starlark` crate would reject.
const ESCAPED: &str = "__ytt_name_";

/// Bounds nesting and chains alike, since the `starlark` crate recurses on both.
const DEEPEST: usize = 3000;

/// Code to translate, with the authored line of each of its lines.
#[derive(Default)]
pub(super) struct Source {
    text: String,
    lines: Vec<u32>,
}

impl Source {
    /// Adds code that starts on `line`. Indentation is dropped, even inside a triple-quoted string.
    pub fn push_code(&mut self, code: &str, line: u32) {
        for (text, line) in code.split('\n').zip(line..) {
            let continued = self.text.ends_with("\\\n");
            self.push_verbatim(if continued { text } else { text.trim_start() }, line);
        }
    }

    pub fn push_verbatim(&mut self, code: &str, line: u32) {
        self.lines.extend(code.split('\n').zip(line..).map(|(_, line)| line));
        self.text.push_str(code);
        self.text.push('\n');
    }
}

/// What the translator has to know about the builtins.
pub(super) struct Builtins {
    pub is_global: fn(&str) -> bool,
    /// Whether calls to a method of this name go to `__ytt_method_<name>`.
    pub is_rerouted: fn(&str) -> bool,
}

/// The generated module. With `exports`, its function returns a dict of one getter for each public global.
pub(super) fn translate(file: FileName, source: &Source, builtins: Builtins, exports: bool) -> Parsed<String> {
    let tokens = lexer::tokens(file, source)?;
    let parser = Parser {
        file,
        tokens,
        next: 0,
        depth: 0,
        brackets: 0,
        line: 0,
        builtins,
        operates: false,
        last_subscript: (0..0, 0),
    };
    statement::module(parser, exports)
}

/// The authored line of a generated one.
pub(super) fn authored_line(generated: &str) -> u32 {
    generated.rsplit_once('#').and_then(|(_, number)| number.trim().parse().ok()).unwrap_or(0)
}

/// A generated name or message in the author's terms.
pub(super) fn unescape(text: &str) -> String {
    let (mut authored, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once(ESCAPED) {
        let length = ESCAPED.len() + after.bytes().take_while(u8::is_ascii_hexdigit).count();
        let name;
        (name, rest) = rest[before.len()..].split_at(length);
        authored.extend([before, authored_name(name).as_deref().unwrap_or(name)]);
    }
    authored + rest
}

/// The name as it was written, if generated code has another.
pub(super) fn authored_name(generated: &str) -> Option<String> {
    String::from_utf8(hex::decode(generated.strip_prefix(ESCAPED)?).ok()?).ok()
}

/// The name in generated code, if it cannot stay as it was written.
pub(super) fn generated_name(authored: &str) -> Option<String> {
    let is_reserved = matches!(authored, "assert" | "async" | "await") || authored.starts_with(GENERATED);
    (is_reserved || !authored.is_ascii()).then(|| format!("{ESCAPED}{}", hex::encode(authored)))
}

fn escape(name: &str) -> String {
    generated_name(name).unwrap_or_else(|| name.to_owned())
}

fn syntax_error(file: FileName, line: u32, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::TemplateSyntax, Origin::new(file, line, 0), message)
}

type Parsed<T> = Result<T, Diagnostic>;

struct Parser<'s> {
    file: FileName,
    /// Ends with [`Kind::EndOfFile`], which is never passed.
    tokens: Vec<Token<'s>>,
    next: usize,
    depth: usize,
    brackets: usize,
    /// The authored line that the current generated line stands for.
    line: u32,
    builtins: Builtins,
    /// Whether the current function builds YAML or text.
    operates: bool,
    /// The tokens of the `object[key]` that was read last, and the length of the object's code.
    last_subscript: (Range<usize>, usize),
}

impl<'s> Parser<'s> {
    fn peek(&self) -> &Token<'s> {
        &self.tokens[self.next]
    }

    fn advance(&mut self) {
        self.next = (self.next + 1).min(self.tokens.len() - 1);
    }

    fn at(&self, symbol: &str) -> bool {
        matches!(self.peek().kind, Kind::Symbol(found) if found == symbol)
    }

    fn second_is(&self, symbol: &str) -> bool {
        matches!(self.tokens.get(self.next + 1), Some(Token { kind: Kind::Symbol(found), .. }) if *found == symbol)
    }

    fn eat(&mut self, symbol: &str) -> bool {
        let found = self.at(symbol);
        if found {
            self.advance();
        }
        found
    }

    fn eat_any(&mut self, symbols: &[&'static str]) -> Option<&'static str> {
        symbols.iter().copied().find(|symbol| self.eat(symbol))
    }

    fn expect(&mut self, symbol: &str) -> Parsed<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.unexpected(&format!("`{symbol}`"))) }
    }

    fn name(&mut self) -> Parsed<&'s str> {
        let Kind::Name(name) = self.peek().kind else { return Err(self.unexpected("a name")) };
        self.advance();
        Ok(name)
    }

    fn error(&self, message: impl Into<String>) -> Diagnostic {
        syntax_error(self.file, self.peek().line, message)
    }

    fn unexpected(&self, wanted: &str) -> Diagnostic {
        let hint = match self.peek().kind {
            Kind::Symbol("pass") => "a block may be empty, so leave `pass` out",
            Kind::Symbol("end") => "`end` only closes a block; it cannot be a name",
            Kind::Symbol(word) if word.starts_with(char::is_alphabetic) => "this word is reserved in Starlark",
            Kind::Operate | Kind::EndOfFile => {
                "look for an unclosed bracket; a value or annotation must fit on its line"
            }
            _ => "code is Starlark, with `end` to close each block",
        };
        self.error(format!("expected {wanted}, found {}", self.peek().kind)).with_hint(hint)
    }

    fn descend(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > DEEPEST {
            return Err(self
                .error("this code is nested or chained too deeply, over the limit")
                .with_hint("split it into smaller steps"));
        }
        Ok(())
    }

    /// Runs `parse` one level down, and forgets the levels that it adds.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let depth = self.depth;
        self.descend()?;
        let parsed = parse(self);
        self.depth = depth;
        parsed
    }
}
