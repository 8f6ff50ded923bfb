//! The grammar of templates.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::lexer::{Fault, Kind, Lexer, Piece, Token};
use super::{Body, Command, Invocation, Loop, Node, Operand, Pipeline, Source, Span, Term, Variable, literal};
use crate::gotemplate::value::Str;
use crate::gotemplate::{Error, ErrorKind, Functions};

/// Levels of blocks and parentheses. Parsing and evaluating both recurse on them.
const MAX_NESTING: usize = 150;

type Parsed<T> = Result<T, Fault>;

pub(super) fn parse(source: &Source, functions: &Functions) -> Result<(Body, Vec<(Str, Body)>), Error> {
    let mut parser = Parser {
        source,
        functions,
        lexer: Lexer::new(&source.text),
        tokens: Vec::new(),
        next: 0,
        open: Vec::new(),
        names: FxHashMap::from_iter([(&b"$"[..], 0)]),
        in_scope: vec![0],
        definitions: Vec::new(),
        defined: FxHashMap::default(),
        loops: 0,
        depth: 0,
    };
    match parser.file() {
        Ok(body) => Ok((body, parser.definitions)),
        Err((message, span)) => Err(Error::new(ErrorKind::Syntax, message).at(source.locate(span))),
    }
}

struct Parser<'a> {
    source: &'a Source,
    functions: &'a Functions,
    lexer: Lexer<'a>,
    /// Of the current action.
    tokens: Vec<Token>,
    next: usize,
    /// The nodes of all open blocks, so that each body is allocated once, at its final size.
    open: Vec<Node>,
    names: FxHashMap<&'a [u8], Variable>,
    in_scope: Vec<Variable>,
    definitions: Vec<(Str, Body)>,
    /// Positions in `definitions`.
    defined: FxHashMap<Str, usize>,
    loops: usize,
    depth: usize,
}

/// What ended a list of nodes.
enum Stop {
    End(Span),
    /// The rest of its action is still to be read.
    Else(Span),
    EndOfFile,
}

impl<'a> Parser<'a> {
    fn file(&mut self) -> Parsed<Body> {
        if u32::try_from(self.source.text.len()).is_err() {
            return Err(("the template is too large".to_owned(), Span::default()));
        }
        match self.nodes()? {
            (body, Stop::EndOfFile) => Ok(body),
            (_, Stop::End(span)) => Err(("unexpected {{end}}".to_owned(), span)),
            (_, Stop::Else(span)) => Err(("unexpected {{else}}".to_owned(), span)),
        }
    }

    fn peek(&self) -> Token {
        self.tokens[self.next]
    }

    /// Stays at the end of the action.
    fn take(&mut self) -> Token {
        let token = self.peek();
        self.next += usize::from(token.kind != Kind::End);
        token
    }

    fn text(&self, token: Token) -> &'a [u8] {
        self.source.slice(token.span)
    }

    fn since(&self, start: Span) -> Span {
        Span { start: start.start, end: self.tokens[self.next.saturating_sub(1)].span.end.max(start.start) }
    }

    fn unexpected(&self, token: Token, context: &str) -> Fault {
        let shown = if token.kind == Kind::End { "}}".into() } else { String::from_utf8_lossy(self.text(token)) };
        (format!("unexpected {shown:?} in {context}"), token.span)
    }

    fn expect_end(&mut self, context: &str) -> Parsed<()> {
        if self.peek().kind == Kind::End { Ok(()) } else { Err(self.unexpected(self.peek(), context)) }
    }

    fn nested<T>(&mut self, span: Span, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_NESTING {
            return Err((format!("blocks or parentheses are nested deeper than {MAX_NESTING}"), span));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn nodes(&mut self) -> Parsed<(Body, Stop)> {
        let start = self.open.len();
        let stop = loop {
            match self.lexer.next(&mut self.tokens)? {
                Piece::End => break Stop::EndOfFile,
                Piece::Text(span) => self.open.push(Node::Text(span)),
                Piece::Action => {
                    self.next = 1;
                    let first = self.tokens[0];
                    match self.text(first) {
                        b"end" => break self.expect_end("end").map(|()| Stop::End(first.span))?,
                        b"else" => break Stop::Else(first.span),
                        b"define" if self.depth == 0 => {
                            let name = self.template_name("define clause")?;
                            self.expect_end("define clause")?;
                            self.definition(name, first.span)?;
                        }
                        _ => self.action(first).map(|node| self.open.push(node))?,
                    }
                }
            }
        };
        Ok((self.open.drain(start..).collect(), stop))
    }

    fn action(&mut self, first: Token) -> Parsed<Node> {
        match self.text(first) {
            b"if" => self.choice("if", first.span),
            b"with" => self.choice("with", first.span),
            b"range" => self.range(first.span),
            b"template" => {
                let name = self.template_name("template clause")?;
                let has_data = self.peek().kind != Kind::End;
                let data = has_data.then(|| self.pipeline("template clause", Kind::End)).transpose()?;
                Ok(Node::Template(Box::new(Invocation { span: self.since(first.span), name, data })))
            }
            b"block" => {
                let name = self.template_name("block clause")?;
                let data = Some(self.pipeline("block clause", Kind::End)?);
                let span = self.since(first.span);
                self.definition(name.clone(), span)?;
                Ok(Node::Template(Box::new(Invocation { span, name, data })))
            }
            word @ (b"break" | b"continue") => {
                let shown = format!("{{{{{}}}}}", String::from_utf8_lossy(word));
                self.expect_end(&shown)?;
                match self.loops {
                    0 => Err((format!("{shown} outside {{{{range}}}}"), first.span)),
                    _ => Ok(if word == b"break" { Node::Break } else { Node::Continue }),
                }
            }
            _ => {
                self.next = 0;
                self.pipeline("command", Kind::End).map(Node::Action)
            }
        }
    }

    fn template_name(&mut self, context: &str) -> Parsed<Str> {
        let token = self.take();
        if token.kind == Kind::String { self.string(token) } else { Err(self.unexpected(token, context)) }
    }

    fn string(&self, token: Token) -> Parsed<Str> {
        literal::string(self.text(token)).ok_or_else(|| ("invalid syntax in a quoted string".to_owned(), token.span))
    }

    /// The nodes of the block that starts at `opening`, and whether an `else` ends them.
    fn block(&mut self, opening: Span) -> Parsed<(Body, Option<Span>)> {
        match self.nested(opening, Self::nodes)? {
            (body, Stop::End(_)) => Ok((body, None)),
            (body, Stop::Else(span)) => Ok((body, Some(span))),
            (_, Stop::EndOfFile) => Err(("unexpected EOF: this block has no {{end}}".to_owned(), opening)),
        }
    }

    fn last_block(&mut self, opening: Span) -> Parsed<Body> {
        match self.block(opening)? {
            (body, None) => Ok(body),
            (_, Some(span)) => Err(("expected end; found {{else}}".to_owned(), span)),
        }
    }

    fn definition(&mut self, name: Str, opening: Span) -> Parsed<()> {
        let outer = (std::mem::replace(&mut self.in_scope, vec![0]), std::mem::take(&mut self.loops));
        let body = self.last_block(opening)?;
        (self.in_scope, self.loops) = outer;
        match self.defined.get(&name) {
            None => {
                self.defined.insert(name.clone(), self.definitions.len());
                self.definitions.push((name, body));
            }
            Some(&at) if self.source.is_blank(&self.definitions[at].1) => self.definitions[at].1 = body,
            Some(_) if self.source.is_blank(&body) => {}
            Some(_) => return Err((format!("multiple definition of template {name:?}"), opening)),
        }
        Ok(())
    }

    fn choice(&mut self, keyword: &str, opening: Span) -> Parsed<Node> {
        let (scope, mut arms) = (self.in_scope.len(), Vec::with_capacity(1));
        let otherwise = loop {
            let condition = self.pipeline(keyword, Kind::End)?;
            let (body, has_else) = self.block(opening)?;
            arms.push((condition, body));
            if has_else.is_none() {
                break Body::default();
            }
            if self.text(self.peek()) != keyword.as_bytes() {
                self.expect_end("else")?;
                break self.last_block(opening)?;
            }
            self.take();
        };
        self.in_scope.truncate(scope);
        Ok(Node::Choice { sets_dot: keyword == "with", arms: arms.into(), otherwise })
    }

    fn range(&mut self, opening: Span) -> Parsed<Node> {
        let scope = self.in_scope.len();
        let over = self.pipeline("range", Kind::End)?;
        self.loops += 1;
        let (body, has_else) = self.block(opening)?;
        self.loops -= 1;
        let otherwise =
            has_else.map(|_| self.expect_end("else").and_then(|()| self.last_block(opening))).transpose()?;
        self.in_scope.truncate(scope);
        Ok(Node::Range(Box::new(Loop { over, body, otherwise: otherwise.unwrap_or_default() })))
    }

    fn variable(&mut self, token: Token) -> Variable {
        let unused = self.names.len() as Variable;
        *self.names.entry(self.text(token)).or_insert(unused)
    }

    /// The variables before `:=` or `=`, and whether it is the latter.
    fn declarations(&mut self, context: &str) -> Parsed<(SmallVec<[Variable; 2]>, bool)> {
        let mut variables = SmallVec::new();
        while self.peek().kind == Kind::Variable
            && let sign @ (Kind::Declare | Kind::Assign | Kind::Comma) = self.tokens[self.next + 1].kind
        {
            let token = self.take();
            self.take();
            let variable = self.variable(token);
            variables.push(variable);
            self.in_scope.push(variable);
            if sign != Kind::Comma {
                return Ok((variables, sign == Kind::Assign));
            }
            if context != "range" || variables.len() > 1 {
                return Err((format!("too many declarations in {context}"), token.span));
            }
            if self.peek().kind != Kind::Variable {
                return Err(("range can only initialize variables".to_owned(), self.peek().span));
            }
        }
        Ok((variables, false))
    }

    fn pipeline(&mut self, context: &str, end: Kind) -> Parsed<Pipeline> {
        let start = self.peek().span;
        let (variables, assigns) = self.declarations(context)?;
        let mut commands = SmallVec::<[Command; 4]>::new();
        while self.peek().kind != end {
            let command = self.command(context)?;
            let is_value = command.head.fields.is_empty()
                && matches!(command.head.term, Term::Dot | Term::Nil | Term::Bool(_) | Term::Number(_) | Term::Str(_));
            if is_value && !commands.is_empty() {
                return Err((format!("non executable command in pipeline stage {}", commands.len() + 1), command.span));
            }
            commands.push(command);
        }
        if commands.is_empty() {
            return Err((format!("missing value for {context}"), start));
        }
        let span = self.since(start);
        self.take();
        Ok(Pipeline { span, variables, assigns, commands: commands.into_boxed_slice() })
    }

    fn command(&mut self, context: &str) -> Parsed<Command> {
        let head = self.operand(context)?;
        let mut arguments = SmallVec::<[Operand; 4]>::new();
        while !matches!(self.peek().kind, Kind::End | Kind::Close | Kind::Pipe) {
            if !self.peek().follows_space {
                return Err(self.unexpected(self.peek(), "operand"));
            }
            arguments.push(self.operand("operand")?);
        }
        let span = self.since(head.span);
        if self.peek().kind == Kind::Pipe {
            self.take();
        }
        Ok(Command { span, head, arguments: arguments.into_boxed_slice() })
    }

    fn operand(&mut self, context: &str) -> Parsed<Operand> {
        let first = self.take();
        let term = self.term(first, context)?;
        let from = self.next - usize::from(first.kind == Kind::Field);
        while self.peek().kind == Kind::Field && !self.peek().follows_space {
            self.take();
        }
        let fields: Box<[Str]> =
            self.tokens[from..self.next].iter().map(|field| self.text(*field)[1..].into()).collect();
        let may_have_fields =
            first.kind == Kind::Field || matches!(term, Term::Variable(_) | Term::Function(_) | Term::Pipeline(_));
        if !fields.is_empty() && !may_have_fields {
            return Err((
                format!("unexpected . after term {:?}", String::from_utf8_lossy(self.text(first))),
                first.span,
            ));
        }
        Ok(Operand { span: self.since(first.span), term, fields })
    }

    fn term(&mut self, token: Token, context: &str) -> Parsed<Term> {
        let text = self.text(token);
        let shown = || String::from_utf8_lossy(text);
        let number = |number: Option<literal::Number>| match number {
            Some(number) => Ok(Term::Number(Box::new(number))),
            None => Err((format!("illegal number syntax: {:?}", shown()), token.span)),
        };
        match (token.kind, text) {
            (Kind::Dot | Kind::Field, _) => Ok(Term::Dot),
            (Kind::String, _) => self.string(token).map(Term::Str),
            (Kind::Number, _) => number(literal::number(&shown())),
            (Kind::Character, _) => number(literal::character(text)),
            (Kind::Word, b"nil") => Ok(Term::Nil),
            (Kind::Word, b"true" | b"false") => Ok(Term::Bool(text == b"true")),
            (Kind::Word, b"if" | b"else" | b"end" | b"range" | b"with" | b"define" | b"template" | b"block") => {
                Err(self.unexpected(token, context))
            }
            (Kind::Word, _) => match self.functions.get(text) {
                Some(function) => Ok(Term::Function(function)),
                None => Err((format!("function {:?} not defined", shown()), token.span)),
            },
            (Kind::Variable, _) => match self.variable(token) {
                variable if self.in_scope.iter().rev().any(|known| *known == variable) => Ok(Term::Variable(variable)),
                _ => Err((format!("undefined variable {:?}", shown()), token.span)),
            },
            (Kind::Open, _) => {
                let inner = self.nested(token.span, |parser| parser.pipeline("parenthesized pipeline", Kind::Close))?;
                Ok(Term::Pipeline(Box::new(inner)))
            }
            (Kind::End, _) => Err(("unclosed left paren".to_owned(), token.span)),
            _ => Err(self.unexpected(token, context)),
        }
    }
}
