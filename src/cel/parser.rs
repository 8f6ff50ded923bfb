//! Reads tokens into a tree, and resolves the names of variables, macros and functions.

use super::lexer::Token;
use super::library::Function;
use super::operators::Operator;
use super::syntax::{Expr, Field, Macro, Op};
use super::value::Value;
use crate::go::regexp::Pattern;

/// Parsing and evaluation are recursive.
const MOST_BRACKETS: usize = 64;
const MOST_LEVELS: usize = 250;
const TOO_DEEP: &str = "it is nested too deeply";

const TYPES: &str = "bool bytes double int list map null_type optional_type string type uint net.IP net.CIDR \
    google.protobuf.Duration google.protobuf.Timestamp";

/// From the loosest binding to the tightest.
const OPERATORS: [&[(&str, Operator)]; 3] = [
    &[
        ("==", Operator::Equal),
        ("!=", Operator::NotEqual),
        ("<", Operator::Less),
        ("<=", Operator::LessOrEqual),
        (">", Operator::Greater),
        (">=", Operator::GreaterOrEqual),
        ("in", Operator::In),
    ],
    &[("+", Operator::Add), ("-", Operator::Subtract)],
    &[("*", Operator::Multiply), ("/", Operator::Divide), ("%", Operator::Remainder)],
];

type Parsed<T = Expr> = Result<T, String>;

pub(super) struct Parser<'a> {
    tokens: &'a [Token<'a>],
    /// The declared variables, then those of the enclosing macros.
    scope: Vec<&'a str>,
    /// For each declared variable.
    pub is_used: Vec<bool>,
    brackets: usize,
}

fn node(op: Op, args: Vec<Expr>) -> Parsed {
    let height = 1 + args.iter().map(|arg| arg.height).max().unwrap_or(0);
    if height > MOST_LEVELS { Err(TOO_DEEP.to_owned()) } else { Ok(Expr { op, args, height }) }
}

fn literal(value: Value) -> Parsed {
    node(Op::Literal(value), Vec::new())
}

impl<'a> Parser<'a> {
    pub fn new(tokens: &'a [Token<'a>], variables: &[&'a str]) -> Self {
        Self { tokens, scope: variables.to_vec(), is_used: vec![false; variables.len()], brackets: 0 }
    }

    pub fn whole(&mut self) -> Parsed {
        let expr = self.expression()?;
        if self.tokens.is_empty() { Ok(expr) } else { Err(self.unexpected("the end")) }
    }

    fn peek(&self, ahead: usize) -> &'a Token<'a> {
        self.tokens.get(ahead).unwrap_or(&Token::End)
    }

    fn skip(&mut self, count: usize) {
        self.tokens = self.tokens.get(count..).unwrap_or_default();
    }

    fn is_at(&self, ahead: usize, mark: &str) -> bool {
        matches!(self.peek(ahead), Token::Mark(own) if *own == mark)
    }

    fn eat(&mut self, mark: &str) -> bool {
        let is_there = self.is_at(0, mark);
        self.skip(usize::from(is_there));
        is_there
    }

    fn expect(&mut self, mark: &str) -> Parsed<()> {
        if self.eat(mark) { Ok(()) } else { Err(self.unexpected(&format!("`{mark}`"))) }
    }

    fn unexpected(&self, wanted: &str) -> String {
        match self.peek(0) {
            Token::Name(text) | Token::Mark(text) => format!("expected {wanted}, but found `{text}`"),
            Token::Integer(_) | Token::Literal(_) => format!("expected {wanted}, but found a literal"),
            Token::End => format!("expected {wanted}, but it ends"),
        }
    }

    fn name(&mut self) -> Parsed<&'a str> {
        let Token::Name(name) = self.peek(0) else { return Err(self.unexpected("a name")) };
        self.skip(1);
        Ok(name)
    }

    fn expression(&mut self) -> Parsed {
        self.brackets += 1;
        if self.brackets > MOST_BRACKETS {
            return Err(TOO_DEEP.to_owned());
        }
        let mut expr = self.disjunction()?;
        if self.eat("?") {
            let then = self.disjunction()?;
            self.expect(":")?;
            expr = node(Op::Conditional, vec![expr, then, self.expression()?])?;
        }
        self.brackets -= 1;
        Ok(expr)
    }

    fn disjunction(&mut self) -> Parsed {
        self.chain("||", Op::Or, |parser| parser.chain("&&", Op::And, |parser| parser.binary(0)))
    }

    fn chain(&mut self, mark: &str, op: Op, operand: fn(&mut Self) -> Parsed) -> Parsed {
        let first = operand(self)?;
        if !self.is_at(0, mark) {
            return Ok(first);
        }
        let mut args = vec![first];
        while self.eat(mark) {
            args.push(operand(self)?);
        }
        node(op, args)
    }

    fn binary(&mut self, level: usize) -> Parsed {
        let Some(operators) = OPERATORS.get(level) else { return self.unary() };
        let mut left = self.binary(level + 1)?;
        while let Some((_, operator)) = operators.iter().find(|(mark, _)| self.eat(mark)) {
            left = node(Op::Binary(*operator), vec![left, self.binary(level + 1)?])?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed {
        let mut signs = Vec::new();
        while self.is_at(0, "!") || (self.is_at(0, "-") && !matches!(self.peek(1), Token::Integer(_))) {
            signs.push(if self.is_at(0, "!") { Op::Not } else { Op::Negate });
            self.skip(1);
        }
        signs.into_iter().rev().try_fold(self.member()?, |expr, sign| node(sign, vec![expr]))
    }

    fn member(&mut self) -> Parsed {
        let mut expr = self.primary()?;
        loop {
            expr = if self.eat(".") {
                let (is_optional, name) = (self.eat("?"), self.name()?);
                if !is_optional && self.eat("(") {
                    self.method(expr, name)?
                } else {
                    node(Op::Select { field: Field::new(name), is_optional }, vec![expr])?
                }
            } else if self.eat("[") {
                let (is_optional, index) = (self.eat("?"), self.expression()?);
                self.expect("]")?;
                node(Op::Index { is_optional }, vec![expr, index])?
            } else {
                return Ok(expr);
            };
        }
    }

    fn primary(&mut self) -> Parsed {
        if self.eat("(") {
            let inner = self.expression()?;
            return self.expect(")").map(|()| inner);
        }
        if self.is_at(0, "[") || self.is_at(0, "{") {
            return self.collection();
        }
        let sign = if self.eat("-") { -1 } else { 1 };
        let value = match self.peek(0) {
            Token::Name(_) => return self.named(),
            Token::Literal(value) => value.clone(),
            Token::Integer(magnitude) => {
                Value::Int((sign * i128::from(*magnitude)).try_into().map_err(|_| "a number is out of range")?)
            }
            Token::Mark(_) | Token::End => return Err(self.unexpected("a value")),
        };
        self.skip(1);
        literal(value)
    }

    fn collection(&mut self) -> Parsed {
        let is_map = self.is_at(0, "{");
        self.skip(1);
        let (end, mut optional, mut args) = (if is_map { "}" } else { "]" }, Vec::new(), Vec::new());
        while !self.eat(end) {
            optional.push(self.eat("?"));
            args.push(self.expression()?);
            if is_map {
                self.expect(":")?;
                args.push(self.expression()?);
            }
            if !self.is_at(0, end) {
                self.expect(",")?;
            }
        }
        let constant = |arg: &Expr| if let Op::Literal(value) = &arg.op { Some(value.clone()) } else { None };
        match args.iter().map(constant).collect::<Option<Vec<_>>>() {
            Some(items) if !is_map && !optional.contains(&true) => literal(Value::list(items)),
            _ => node(if is_map { Op::Map(optional) } else { Op::List(optional) }, args),
        }
    }

    /// A variable, a type or a function. The name of each may have dots, and the longest that is known counts.
    fn named(&mut self) -> Parsed {
        let mut parts = Vec::new();
        while let (Token::Name(part), true) = (self.peek(2 * parts.len()), parts.len() < 3) {
            parts.push(*part);
            if !self.is_at(2 * parts.len() - 1, ".") {
                break;
            }
        }
        for count in (1..=parts.len()).rev() {
            let (name, length) = (parts[..count].join("."), 2 * count - 1);
            if self.is_at(length, "(") {
                if count == 1 || Function::exists(&name) {
                    self.skip(length + 1);
                    return self.call(&name, None);
                }
            } else if let Some(position) = self.scope.iter().rposition(|own| *own == name) {
                self.skip(length);
                self.is_used.get_mut(position).into_iter().for_each(|is_used| *is_used = true);
                return node(Op::Variable(position), Vec::new());
            } else if let Some(known) = TYPES.split(' ').find(|known| *known == name) {
                self.skip(length);
                return literal(Value::Type(known));
            }
        }
        Err(format!("`{}` is not declared", parts[..parts.len().min(2)].join(".")))
    }

    /// Reads up to the closing bracket.
    fn arguments(&mut self, mut args: Vec<Expr>) -> Parsed<Vec<Expr>> {
        while !self.eat(")") {
            args.push(self.expression()?);
            if !self.is_at(0, ")") {
                self.expect(",")?;
            }
        }
        Ok(args)
    }

    fn call(&mut self, name: &str, target: Option<Expr>) -> Parsed {
        let is_method = target.is_some();
        let mut args = self.arguments(target.into_iter().collect())?;
        match (name, is_method, &args[..]) {
            ("has", false, [_]) => match args.remove(0) {
                Expr { op: Op::Select { field, is_optional: false }, args, .. } => node(Op::Has(field), args),
                variable @ Expr { op: Op::Variable(position), .. } if self.scope[position].contains('.') => {
                    node(Op::HasVariable, vec![variable])
                }
                _ => Err("`has` takes a field, as in `has(a.b)`".to_owned()),
            },
            ("or" | "orValue", true, [_, _]) => node(Op::OptionalOr { unwraps: name == "orValue" }, args),
            ("matches", _, [_, Expr { op: Op::Literal(Value::Str(pattern)), .. }]) => {
                let op = Op::Matches(Pattern::new(pattern)?);
                args.truncate(1);
                node(op, args)
            }
            _ => node(Op::Call(Function::find(name, is_method, args.len())?), args),
        }
    }

    fn method(&mut self, target: Expr, name: &str) -> Parsed {
        let is_pair = matches!(self.peek(2), Token::Name(_)) && self.is_at(3, ",");
        let looping = |kind, has_two_variables| Op::Loop { kind, has_two_variables };
        let (op, may_filter) = match name {
            "all" => (looping(Macro::All, is_pair), false),
            "exists" => (looping(Macro::Exists, is_pair), false),
            "exists_one" | "existsOne" => (looping(Macro::ExistsOne, is_pair), false),
            "filter" => (looping(Macro::Filter, false), false),
            "sortBy" => (looping(Macro::SortBy, false), false),
            "map" => (looping(Macro::List, false), true),
            "transformList" => (looping(Macro::List, true), true),
            "transformMap" => (looping(Macro::Map, true), true),
            "transformMapEntry" => (looping(Macro::MapEntry, true), true),
            "optMap" | "optFlatMap" => (Op::OptionalMap { wraps: name == "optMap" }, false),
            _ => return self.call(name, Some(target)),
        };
        let outer = self.scope.len();
        for _ in 0..=usize::from(matches!(op, Op::Loop { has_two_variables: true, .. })) {
            let variable = self.name()?;
            self.scope.push(variable);
            self.expect(",")?;
        }
        let args = self.arguments(vec![target])?;
        self.scope.truncate(outer);
        if args.len() != 2 && !(may_filter && args.len() == 3) {
            return Err(format!("`{name}` has the wrong number of arguments"));
        }
        node(op, args)
    }
}
