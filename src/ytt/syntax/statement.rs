//! Translates statements and blocks, and wraps a file in its function.

use std::collections::BTreeSet;
use std::ops::Range;

use super::expression::{LINE_CHANGE, operation};
use super::lexer::Kind;
use super::literal::quote;
use super::{BEGIN_FRAGMENT, END_FRAGMENT, GENERATED, LOAD, MAIN, OPERATOR, Parsed, Parser, escape, syntax_error};

const ASSIGNMENTS: &[&str] = &["=", "+=", "-=", "*=", "/=", "//=", "%=", "&=", "|=", "^=", "<<=", ">>="];

struct Line {
    indent: usize,
    code: String,
    authored: u32,
}

struct Writer<'s> {
    parser: Parser<'s>,
    lines: Vec<Line>,
    indent: usize,
    /// Inside a `def`: which lines return from it, and what.
    returns: Option<Vec<(usize, String)>>,
    globals: BTreeSet<&'s str>,
    loaded: BTreeSet<String>,
}

pub(super) fn module(parser: Parser<'_>, exports: bool) -> Parsed<String> {
    let (globals, loaded) = Default::default();
    let mut writer = Writer { parser, lines: Vec::new(), indent: 1, returns: None, globals, loaded };
    writer.statements()?;
    if !matches!(writer.parser.peek().kind, Kind::EndOfFile) {
        let error = writer.parser.error(format!("{} belongs to no open block", writer.parser.peek().kind));
        return Err(error.with_hint("`if/end` and `for/end` close themselves, as does a block on one line"));
    }
    // A global that hides a builtin stands for that builtin until it is assigned.
    let hidden = writer.globals.iter().filter(|name| (writer.parser.builtins.is_global)(name));
    let parameters: String = hidden.map(|name| format!(", {name} = {name}")).collect();
    let public =
        writer.globals.iter().filter(|name| exports && !name.starts_with('_') && !writer.loaded.contains(**name));
    let getters: String = public.map(|name| format!("{}: lambda: {}, ", quote(name), escape(name))).collect();
    writer.write(0, format!("return {{{getters}}}"));

    let mut module = format!("def {MAIN}({OPERATOR}{parameters}):\n");
    writer.lines.iter().for_each(|line| line.print(&mut module));
    Ok(module)
}

impl Line {
    fn print(&self, module: &mut String) {
        module.extend(std::iter::repeat_n(' ', self.indent));
        let mut number = itoa::Buffer::new();
        let mut authored = number.format(self.authored);
        let mut pieces = self.code.split(LINE_CHANGE);
        while let Some(code) = pieces.next() {
            module.extend([code, " #", authored, "\n"]);
            authored = pieces.next().unwrap_or_default();
        }
    }
}

impl Writer<'_> {
    fn write(&mut self, authored: u32, code: String) {
        self.lines.push(Line { indent: self.indent, code, authored });
    }

    /// Starts a generated line at the next token.
    fn start_line(&mut self) -> u32 {
        self.parser.line = self.parser.peek().line;
        self.parser.line
    }

    /// Statements up to whatever ends a block.
    fn statements(&mut self) -> Parsed<()> {
        loop {
            match self.parser.peek().kind {
                Kind::EndOfFile | Kind::Symbol("end" | "else" | "elif") => return Ok(()),
                Kind::Newline => self.parser.advance(),
                _ => self.statement()?,
            }
        }
    }

    fn statement(&mut self) -> Parsed<()> {
        let line = self.start_line();
        let depth = self.parser.depth;
        self.parser.descend()?;
        match self.parser.eat_any(&["def", "if", "for", "while"]) {
            Some("def") => self.function(line)?,
            Some("if") => self.branches(line)?,
            Some("for") => {
                let first = self.parser.next;
                let variables = self.parser.loop_variables()?;
                self.declare(first, self.parser.next);
                let items = self.parser.expressions()?;
                self.write(line, format!("for {variables} in {GENERATED}loop({items}):"));
                self.closed_block(line)?;
            }
            Some(_) => {
                let condition = self.parser.expression()?;
                self.write(line, format!("for {GENERATED}round in {GENERATED}loop({GENERATED}forever):"));
                self.write(line, format!(" if not ({condition}): break"));
                self.closed_block(line)?;
            }
            None => self.simple_statements()?,
        }
        self.parser.depth = depth;
        Ok(())
    }

    /// The colon and the body after it. Returns whether the body is on lines of its own, and so needs closing.
    fn block(&mut self, line: u32) -> Parsed<bool> {
        self.parser.expect(":")?;
        let (open, start) = (matches!(self.parser.peek().kind, Kind::Newline), self.lines.len());
        self.indent += 1;
        if open {
            self.statements()?
        } else {
            self.simple_statements()?
        }
        if self.lines.len() == start {
            self.write(line, "pass".to_owned());
        }
        self.indent -= 1;
        Ok(open)
    }

    fn closed_block(&mut self, line: u32) -> Parsed<()> {
        if self.block(line)? { self.close(line) } else { Ok(()) }
    }

    fn close(&mut self, opened: u32) -> Parsed<()> {
        if self.parser.eat("end") {
            return Ok(());
        }
        let message = format!("this block has no `end` before {}", self.parser.peek().kind);
        let hint = "close each if, for and def with `end`, or write `if/end` to cover one node";
        Err(syntax_error(self.parser.file, opened, message).with_hint(hint))
    }

    fn branches(&mut self, mut line: u32) -> Parsed<()> {
        let mut keyword = "if";
        loop {
            let condition = self.parser.expression()?;
            self.write(line, format!("{keyword} {condition}:"));
            if !self.block(line)? {
                return Ok(());
            }
            let next = self.start_line();
            match self.parser.eat_any(&["elif", "else"]) {
                Some("elif") => (keyword, line) = ("elif", next),
                Some(_) => {
                    self.write(next, "else:".to_owned());
                    return self.closed_block(next);
                }
                None => return self.close(line),
            }
            self.parser.descend()?;
        }
    }

    /// A function that holds YAML or text collects it, and returns it unless it returns something else.
    fn function(&mut self, line: u32) -> Parsed<()> {
        let name = escape(self.parser.name()?);
        self.declare(self.parser.next - 1, self.parser.next);
        self.parser.expect("(")?;
        let (parameters, keywords) = self.parser.parameters(")")?;
        self.write(line, format!("def {name}({parameters}):"));
        if let Some(name) = keywords {
            self.write(line, format!(" {name} = {GENERATED}authored({name})"));
        }
        let opening = self.lines.len();
        self.write(line, " pass".to_owned());

        let outer_returns = self.returns.replace(Vec::new());
        let outer_operates = std::mem::take(&mut self.parser.operates);
        self.closed_block(line)?;
        let returns = std::mem::replace(&mut self.returns, outer_returns).unwrap_or_default();
        if std::mem::replace(&mut self.parser.operates, outer_operates) {
            self.lines[opening].code = format!(" {OPERATOR}({BEGIN_FRAGMENT})");
            for (index, value) in returns {
                self.lines[index].code = format!("return {OPERATOR}({END_FRAGMENT}, {value})");
            }
            self.write(line, format!(" return {OPERATOR}({END_FRAGMENT})"));
        }
        Ok(())
    }

    fn simple_statements(&mut self) -> Parsed<()> {
        loop {
            let line = self.start_line();
            let code = self.simple_statement()?;
            self.write(line, code);
            let more = self.parser.eat(";");
            if self.at_line_end() {
                return Ok(());
            }
            if !more {
                return Err(self.parser.unexpected("the end of the line"));
            }
        }
    }

    fn at_line_end(&self) -> bool {
        matches!(self.parser.peek().kind, Kind::Newline | Kind::EndOfFile)
    }

    fn simple_statement(&mut self) -> Parsed<String> {
        match self.parser.eat_any(&["return", "load", "break", "continue"]) {
            Some("return") => self.return_statement(),
            Some("load") => self.load(),
            Some(keyword) => Ok(keyword.to_owned()),
            None => self.assignment_or_expression(),
        }
    }

    fn return_statement(&mut self) -> Parsed<String> {
        let value =
            if self.at_line_end() || self.parser.at(";") { String::new() } else { self.parser.expressions()? };
        let Some(returns) = &mut self.returns else {
            return Err(self
                .parser
                .error("`return` is outside any function")
                .with_hint("look for an `end` that comes too early"));
        };
        let code = format!("return {value}");
        returns.push((self.lines.len(), value));
        Ok(code)
    }

    fn assignment_or_expression(&mut self) -> Parsed<String> {
        let first = self.parser.next;
        let target = self.parser.expressions()?;
        let last = self.parser.next;
        let Some(operator) = self.parser.eat_any(ASSIGNMENTS) else { return Ok(target) };
        self.declare(first, last);
        if !matches!(operator, "+=" | "*=" | "%=" | "<<=") {
            return Ok(format!("{target} {operator} {}", self.parser.expressions()?));
        }
        let (setup, target) = self.repeatable(target, first..last);
        let value = self.parser.expressions()?;
        Ok(match operator {
            // This one must stay in place, since it extends a list rather than making a new one.
            "+=" => format!("{setup}{target} += {GENERATED}addend({target}, {value})"),
            _ => format!("{setup}{target} = {}", operation(&target, operator.trim_end_matches('='), &value)),
        })
    }

    /// Statements that evaluate the parts of the target in these tokens once, and a target that can be written twice.
    fn repeatable(&self, target: String, tokens: Range<usize>) -> (String, String) {
        let (subscripted, length) = &self.parser.last_subscript;
        if *subscripted != tokens {
            return (String::new(), target);
        }
        let (object, key) = (&target[..*length], &target[length + 1..target.len() - 1]);
        let setup = format!("{GENERATED}object = {object}; {GENERATED}key = ({key}); ");
        (setup, format!("{GENERATED}object[{GENERATED}key]"))
    }

    /// Notes the globals that the target in these tokens binds: not those that it only indexes or reads.
    fn declare(&mut self, first: usize, last: usize) {
        if self.returns.is_some() {
            return;
        }
        let tokens = &self.parser.tokens[first..last];
        let mut subscripts = 0;
        for (index, token) in tokens.iter().enumerate() {
            let before = index.checked_sub(1).map(|index| &tokens[index].kind);
            let follows_operand = matches!(before, Some(Kind::Name(_) | Kind::Symbol("]" | ")" | ".")));
            let is_read = matches!(tokens.get(index + 1).map(|token| &token.kind), Some(Kind::Symbol("." | "[" | "(")));
            match token.kind {
                Kind::Symbol("[" | "(") if subscripts > 0 || follows_operand => subscripts += 1,
                Kind::Symbol("]" | ")") if subscripts > 0 => subscripts -= 1,
                Kind::Name(name) if subscripts == 0 && !follows_operand && !is_read => drop(self.globals.insert(name)),
                _ => {}
            }
        }
    }

    fn load(&mut self) -> Parsed<String> {
        if self.returns.is_some() {
            return Err(self.parser.error("`load` is inside a function").with_hint("move it to the top of the file"));
        }
        self.parser.expect("(")?;
        let module = self.parser.text()?;
        self.parser.expect(",")?;
        let symbols = self.parser.separated(")", Parser::loaded_symbol)?;
        if symbols.is_empty() {
            return Err(self.parser.unexpected("a name to load"));
        }
        let locals: String = symbols.iter().map(|(local, _)| escape(local) + ", ").collect();
        let names: String = symbols.iter().map(|(_, name)| format!(", {}", quote(name))).collect();
        self.loaded.extend(symbols.into_iter().map(|(local, _)| local));
        Ok(format!("({locals}) = {OPERATOR}({LOAD}, {}{names})", quote(&module)))
    }
}

impl Parser<'_> {
    fn text(&mut self) -> Parsed<String> {
        let Kind::Text(text) = &self.peek().kind else { return Err(self.unexpected("a quoted name")) };
        let text = text.clone();
        self.advance();
        Ok(text)
    }

    /// The local name and the name in the module.
    fn loaded_symbol(&mut self) -> Parsed<(String, String)> {
        let alias = if self.second_is("=") { Some(self.name()?) } else { None };
        self.eat("=");
        let name = self.text()?;
        if !name.starts_with(char::is_alphabetic) || name.contains(|c: char| c != '_' && !c.is_alphanumeric()) {
            let error = self.error(format!("`{name}` cannot be loaded"));
            return Err(error.with_hint("a module exports only the names that start with a letter"));
        }
        Ok((alias.map_or_else(|| name.clone(), str::to_owned), name))
    }
}
