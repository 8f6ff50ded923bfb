//! Translates expressions.

use super::lexer::Kind;
use super::literal::quote;
use super::{GENERATED, OPERATOR, Parsed, Parser, escape, generated_name};

/// Wraps the number of the authored line that an expression moves on to.
pub(super) const LINE_CHANGE: char = '\u{2}';

const NOT: u8 = 3;
const COMPARISON: u8 = 4;

fn precedence(operator: &str) -> Option<u8> {
    Some(match operator {
        "or" => 1,
        "and" => 2,
        "==" | "!=" | "<" | ">" | "<=" | ">=" | "in" | "not" => COMPARISON,
        "|" => 5,
        "^" => 6,
        "&" => 7,
        "<<" | ">>" => 8,
        "+" | "-" => 9,
        "*" | "/" | "//" | "%" => 10,
        _ => return None,
    })
}

/// Joins two operands. A builtin takes over where results differ from ytt's, or could outgrow the memory limit.
pub(super) fn operation(left: &str, operator: &str, right: &str) -> String {
    let builtin = match operator {
        "+" => "add",
        "*" => "multiply",
        "%" => "percent",
        "<<" => "shift",
        "in" => "within",
        "not in" => return format!("(not {})", operation(left, "in", right)),
        _ => return format!("{left} {operator} {right}"),
    };
    builtin_call(builtin, left, right)
}

/// The call starts on the line of its first argument, as the authored expression did.
fn builtin_call(builtin: &str, first: &str, rest: &str) -> String {
    let code = first
        .strip_prefix(LINE_CHANGE)
        .and_then(|marked| marked.split_once(LINE_CHANGE))
        .map_or(first, |(_, code)| code);
    format!("{}{GENERATED}{builtin}({code}, {rest})", &first[..first.len() - code.len()])
}

impl Parser<'_> {
    /// One expression, or several with commas, which make a tuple.
    pub(super) fn expressions(&mut self) -> Parsed<String> {
        let mut code = self.expression()?;
        if !self.at(",") {
            return Ok(code);
        }
        while self.eat(",") {
            code.push_str(", ");
            if self.at(")") {
                break;
            }
            code += &self.expression()?;
        }
        Ok(format!("({code})"))
    }

    pub(super) fn expression(&mut self) -> Parsed<String> {
        self.nested(|parser| {
            if parser.eat("lambda") {
                let ((parameters, keywords), body) = (parser.parameters(":")?, parser.expression()?);
                return Ok(match keywords {
                    Some(name) => format!("lambda {parameters}: (lambda {name}: {body})({GENERATED}authored({name}))"),
                    None => format!("lambda {parameters}: {body}"),
                });
            }
            let value = parser.binary(0)?;
            if !parser.eat("if") {
                return Ok(value);
            }
            let condition = parser.binary(0)?;
            parser.expect("else")?;
            Ok(format!("{value} if {condition} else {}", parser.expression()?))
        })
    }

    /// Parameters up to and including `closing`, and the one with `**`, whose keys arrive as generated names.
    pub(super) fn parameters(&mut self, closing: &str) -> Parsed<(String, Option<String>)> {
        let parameters = self.separated(closing, |parser| {
            let stars = parser.eat_any(&["**", "*"]).unwrap_or_default();
            if stars == "*" && parser.at(",") {
                return Ok(stars.to_owned());
            }
            let name = escape(parser.name()?);
            Ok(if parser.eat("=") { format!("{name} = {}", parser.expression()?) } else { format!("{stars}{name}") })
        })?;
        let keywords = parameters.iter().find_map(|parameter| parameter.strip_prefix("**"));
        Ok((parameters.join(", "), keywords.map(str::to_owned)))
    }

    /// The variables of a `for`, up to and including `in`.
    pub(super) fn loop_variables(&mut self) -> Parsed<String> {
        let mut code = self.primary()?;
        while self.eat(",") {
            code = code + ", " + &self.primary()?;
        }
        self.expect("in")?;
        Ok(code)
    }

    /// Items with commas between them, up to and including `closing`.
    pub(super) fn separated<T>(
        &mut self,
        closing: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(closing) {
            items.push(item(self)?);
            if !self.eat(",") && !self.at(closing) {
                return Err(self.unexpected(&format!("`,` or `{closing}`")));
            }
        }
        Ok(items)
    }

    fn binary(&mut self, lowest: u8) -> Parsed<String> {
        self.nested(|parser| {
            let negated = lowest <= NOT && parser.eat("not");
            let mut left = if negated { format!("not {}", parser.binary(NOT)?) } else { parser.primary()? };
            let mut previous = 0;
            while let Kind::Symbol(mut operator) = parser.peek().kind
                && let Some(level) = precedence(operator).filter(|level| *level >= lowest)
            {
                if level == COMPARISON && previous == COMPARISON {
                    return Err(parser.error("comparisons cannot be chained").with_hint("join them with `and`"));
                }
                parser.advance();
                parser.descend()?;
                if operator == "not" {
                    parser.expect("in")?;
                    operator = "not in";
                }
                left = operation(&left, operator, &parser.binary(level + 1)?);
                previous = level;
            }
            Ok(left)
        })
    }

    /// An operand with its attribute reads, subscripts and calls.
    fn primary(&mut self) -> Parsed<String> {
        self.nested(|parser| {
            if let Some(sign) = parser.eat_any(&["-", "+", "~"]) {
                return Ok(format!("{sign}{}", parser.primary()?));
            }
            let first = parser.next;
            let mut code = parser.line_change() + &parser.operand()?;
            while let Some(suffix) = parser.eat_any(&[".", "(", "["]) {
                parser.descend()?;
                code = match suffix {
                    "." => parser.attribute(&code)?,
                    "(" => format!("{code}({})", parser.bracketed(Self::arguments)?),
                    _ => {
                        let key = parser.bracketed(Self::subscript)?;
                        parser.last_subscript = (first..parser.next, code.len());
                        format!("{code}[{key}]")
                    }
                };
            }
            Ok(code)
        })
    }

    /// Only inside brackets can the generated line be broken.
    fn line_change(&mut self) -> String {
        if self.brackets == 0 || self.peek().line == self.line {
            return String::new();
        }
        self.line = self.peek().line;
        format!("{LINE_CHANGE}{}{LINE_CHANGE}", self.line)
    }

    fn bracketed(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<String>) -> Parsed<String> {
        self.brackets += 1;
        let code = parse(self);
        self.brackets -= 1;
        code
    }

    fn operand(&mut self) -> Parsed<String> {
        match self.eat_any(&["(", "[", "{"]) {
            Some("(") if self.eat(")") => return Ok("()".to_owned()),
            Some("(") => {
                let code = self.bracketed(Self::expressions)?;
                return self.expect(")").map(|()| format!("({code})"));
            }
            Some("[") => return Ok(format!("[{}]", self.bracketed(|parser| parser.display("]", Self::expression))?)),
            Some(_) => return Ok(format!("{{{}}}", self.bracketed(|parser| parser.display("}", Self::dict_entry))?)),
            None => {}
        }
        let code = match &self.tokens[self.next].kind {
            Kind::Name(name) => escape(name),
            Kind::Number(number) => number.clone(),
            Kind::Text(text) => quote(text),
            Kind::Operate => {
                self.operates = true;
                OPERATOR.to_owned()
            }
            _ => return Err(self.unexpected("an expression")),
        };
        self.advance();
        Ok(code)
    }

    fn dict_entry(&mut self) -> Parsed<String> {
        let key = self.expression()?;
        self.expect(":")?;
        Ok(format!("{key}: {}", self.expression()?))
    }

    /// The inside of a list or dict, spelt out or as a comprehension.
    fn display(&mut self, closing: &str, item: fn(&mut Self) -> Parsed<String>) -> Parsed<String> {
        let items = self.separated(closing, |parser| {
            let mut code = item(parser)?;
            if parser.at("for") {
                code += &parser.nested(Self::clauses)?;
            }
            Ok(code)
        })?;
        Ok(items.join(", "))
    }

    fn clauses(&mut self) -> Parsed<String> {
        let mut code = String::new();
        while let Some(keyword) = self.eat_any(&["for", "if"]) {
            self.descend()?;
            code += &match keyword {
                "for" => format!(" for {} in {GENERATED}loop({})", self.loop_variables()?, self.binary(0)?),
                _ => format!(" if {}", self.binary(0)?),
            };
        }
        Ok(code)
    }

    fn subscript(&mut self) -> Parsed<String> {
        let mut code = if self.at(":") { String::new() } else { self.expressions()? };
        for _ in 0..2 {
            if self.eat(":") {
                code.push(':');
                if !self.at(":") && !self.at("]") {
                    code += &self.expression()?;
                }
            }
        }
        self.expect("]").map(|()| code)
    }

    fn attribute(&mut self, object: &str) -> Parsed<String> {
        let name = self.name()?;
        if (self.builtins.is_rerouted)(name) && self.eat("(") {
            return Ok(builtin_call(&format!("method_{name}"), object, &self.bracketed(Self::arguments)?));
        }
        // YAML reads these as booleans, so a miss needs a hint that only our own lookup can give.
        let may_be_boolean =
            ["y", "n", "yes", "no", "on", "off", "true", "false"].iter().any(|word| name.eq_ignore_ascii_case(word));
        if generated_name(name).is_none() && !may_be_boolean {
            // The space keeps the dot from joining a number.
            return Ok(format!("{object} .{name}"));
        }
        Ok(builtin_call("attribute", object, &quote(name)))
    }

    fn arguments(&mut self) -> Parsed<String> {
        let mut all = self.separated(")", Self::argument)?;
        if !all.is_sorted_by_key(|(kind, _)| *kind != ArgumentKind::ByPosition) {
            let error = self.error("an argument without a name follows a named or unpacked one");
            return Err(error.with_hint("put the arguments without names first"));
        }
        all.sort_by_key(|(kind, _)| *kind);
        Ok(all.into_iter().map(|(_, code)| code).collect::<Vec<_>>().join(", "))
    }

    fn argument(&mut self) -> Parsed<(ArgumentKind, String)> {
        Ok(match self.eat_any(&["*", "**"]) {
            Some("*") => (ArgumentKind::FromList, format!("*{GENERATED}addend((), {})", self.expression()?)),
            Some(_) => (ArgumentKind::FromMapping, format!("**{GENERATED}keywords({})", self.expression()?)),
            None if self.second_is("=") => {
                let name = escape(self.name()?);
                self.advance();
                (ArgumentKind::ByName, format!("{name} = {}", self.expression()?))
            }
            None => (ArgumentKind::ByPosition, self.expression()?),
        })
    }
}

/// In the order that the `starlark` crate requires.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum ArgumentKind {
    ByPosition,
    ByName,
    FromList,
    FromMapping,
}
