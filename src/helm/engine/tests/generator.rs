//! Seeded templates and values, made of what is awkward for an engine.

use serde_json::{Value as Json, json};

use crate::gotemplate::Param;
use crate::helm::engine::{Dialect, functions};

const TEXTS: &[&str] = &[
    "",
    " ",
    "a",
    "b",
    "name",
    ",",
    ".",
    "-",
    "\n",
    "Hello World",
    "fooBar_baz-qux 2x",
    "HTTPServer20xOK",
    "__a__B",
    "NO_HTTPS x",
    "é ß ǆ ☃ 😀",
    "  padded\t\n",
    "a,b,,c",
    "a/b/../c.tar.gz",
    "/",
    "12",
    "-7",
    "010",
    "0x1F",
    "1.50",
    "3.0",
    "1e3",
    "1_000",
    "true",
    "yes",
    "null",
    "~",
    "1:20",
    "2021-03-04",
    "<a href='x'>&\"",
    "a: b",
    "- x",
    "one\ntwo\n",
    "aGVsbG8=",
    "aGVsbG8",
    "aA=\n=x",
    "NBSWY3DP",
    "NBSW====",
    "NB=",
    "{\"a\":[1,2.5,null]}",
    "[1, \"x\"]",
    "{\"a\":1,}",
    "[1e",
    "k = 1\n[t]\nx = [1.5]\n[[u]]\ny = 2020-01-02",
    "a:\n  - on\n  - 0755\n1.10: ~",
    "{{ .a }}-{{ 1 }}",
    "1.2.3",
    "v1.20.4-gke.1+b",
    "0.2",
    ">=1.20-0",
    "^1.x || ~0.2",
    "1 - 2",
    "[a-z]+",
    "(\\w)(\\d*)",
    "^|\\b",
    "${1}x$2",
    "a*",
    "https://u:p%40@h.example:8/a%20b?q=1#f",
    "mailto:x@y",
    "1h30m",
    "-1.5s",
    "Europe/Berlin",
    "Mon Jan _2 03:04:05.000 PM MST 06 -07:00",
    "2006-01-02",
    "string",
    "map",
    "[]interface {}",
    "float64",
];
const LITERALS: &[&str] = &[
    "0",
    "1",
    "2",
    "3",
    "5",
    "9",
    "-1",
    "-4",
    "1.5",
    "2.0",
    "0.1",
    "1e6",
    "1e-7",
    "0x10",
    "'a'",
    "true",
    "false",
    "1_0",
    "2i",
    "\"\\xff\\u00e9\"",
];
const KEYS: &[&str] = &["a", "b", "c", "name", "a10", "a2", "A", "_x", "1", "01", "y", "a.b", ""];
const FRAGMENTS: &[&str] = &[
    "word",
    "longer-word",
    " ",
    " ",
    " ",
    "  ",
    "\n",
    ": ",
    " #",
    "'",
    "\"",
    "\\",
    "é",
    "😀",
    "\t",
    "-",
    "0",
    "1",
    ":",
    ".",
    "e",
    "\r",
    "\u{a0}",
    "\u{2028}",
    "<<",
    "=",
    "?",
];
/// Go's order of keys is chance, and the others are slow on purpose or tested by themselves.
const LEFT_OUT: &[&str] = &["keys", "values", "derivePassword", "bcrypt", "htpasswd", "genPrivateKey"];

pub struct Generator {
    state: u64,
    signatures: Vec<(String, &'static [Param], Option<Param>)>,
}

impl Generator {
    pub fn new(seed: u64, dialect: Dialect) -> Self {
        let mut signatures = functions(dialect).signatures();
        signatures.retain(|(name, ..)| !LEFT_OUT.contains(&name.as_str()) && !name.starts_with("gen"));
        Self { state: seed.wrapping_mul(0x9E37_79B9_7F4A_7C15) | 1, signatures }
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.state ^= self.state << 13;
        self.state ^= self.state >> 7;
        self.state ^= self.state << 17;
        (self.state >> 8) as usize % bound
    }

    pub fn pick(&mut self, options: &[&'static str]) -> &'static str {
        options[self.below(options.len())]
    }

    fn text(&mut self) -> String {
        match self.below(6) {
            0 => (0..self.below(6)).map(|_| self.pick(FRAGMENTS)).collect(),
            1 => {
                let kinds = 3 + self.below(FRAGMENTS.len() - 2);
                (0..self.below(70)).map(|_| self.pick(&FRAGMENTS[..kinds])).collect()
            }
            _ => self.pick(TEXTS).to_owned(),
        }
    }

    pub fn data(&mut self, levels: usize) -> Json {
        match self.below(if levels == 0 { 7 } else { 11 }) {
            0 => [json!(null), json!(true), json!(false), json!(0)][self.below(4)].clone(),
            1 => json!(self.below(2000) as i64 - 500),
            2 => json!(self.below(9999) as f64 * 10_f64.powi(self.below(34) as i32 - 12)),
            3..7 => self.text().into(),
            7 => (0..self.below(4)).map(|_| self.data(levels - 1)).collect(),
            _ => self.map(levels - 1),
        }
    }

    pub fn map(&mut self, levels: usize) -> Json {
        (0..self.below(6))
            .map(|_| (if self.below(12) == 0 { self.text() } else { self.pick(KEYS).to_owned() }, self.data(levels)))
            .collect()
    }

    /// What the expressions read: lists of maps, lists and anything.
    pub fn values(&mut self) -> Json {
        let maps: Json = (0..40).map(|_| self.map(2)).collect();
        let lists: Json = (0..40).map(|_| (0..self.below(5)).map(|_| self.data(1)).collect::<Json>()).collect();
        json!({"maps": maps, "lists": lists, "any": (0..40).map(|_| self.data(2)).collect::<Json>()})
    }

    fn argument(&mut self, param: Param, levels: usize) -> String {
        let (index, param) = (self.below(40), if self.below(25) == 0 { Param::Any } else { param });
        match param {
            Param::Str if levels > 0 && self.below(6) == 0 => {
                format!("(toString {})", self.argument(Param::Any, levels))
            }
            Param::Str => Json::from(self.text()).to_string(),
            Param::Int => self.pick(&LITERALS[..8]).to_owned(),
            Param::Float => self.pick(&LITERALS[..11]).to_owned(),
            Param::Bool => self.pick(&["true", "false"]).to_owned(),
            Param::Dict => format!("(deepCopy (index $.Values.maps {index}))"),
            Param::Slice => format!("(deepCopy (index $.Values.lists {index}))"),
            Param::Of(_) => self.time(),
            Param::Any => match self.below(if levels == 0 { 10 } else { 13 }) {
                0 | 1 => self.pick(LITERALS).to_owned(),
                2 | 3 => self.argument(Param::Str, 0),
                4 => self.argument(Param::Dict, 0),
                5 | 6 => self.argument(Param::Slice, 0),
                7 | 8 => format!("(first (deepCopy (slice $.Values.any {index})))"),
                9 => self
                    .pick(&[
                        "nil",
                        "$.Values.none",
                        "($.Values.none)",
                        ".",
                        "$x",
                        "(list)",
                        "(dict)",
                        "(split \",\" \"a,b\")",
                        "(until 2)",
                        "(semver \"1.2.3-a\")",
                    ])
                    .to_owned(),
                _ => format!("({})", self.call(levels - 1)),
            },
        }
    }

    fn time(&mut self) -> String {
        let (layout, text) = [
            ("2006-01-02", "2024-02-29"),
            ("2006-01-02T15:04:05Z07:00", "1999-12-31T23:59:58.25+05:30"),
            ("Jan _2 06 3:04PM MST", "jul  4 76 1:05PM CEST"),
            ("002/2006 15h", "060/2023 7h"),
            ("2006-01-02", "2023-02-29"),
        ][self.below(5)];
        format!("(toDate {layout:?} {text:?})")
    }

    fn call(&mut self, levels: usize) -> String {
        let at = self.below(self.signatures.len());
        let (name, params, rest) = self.signatures[at].clone();
        let further = rest.map(|rest| vec![rest; self.below(4)]).unwrap_or_default();
        let mut arguments: Vec<_> = params.iter().chain(&further).map(|param| self.argument(*param, levels)).collect();
        match arguments.pop_if(|_| self.below(4) == 0) {
            Some(piped) => format!("{piped} | {name} {}", arguments.join(" ")),
            None => format!("{name} {}", arguments.join(" ")),
        }
    }

    fn printf(&mut self) -> String {
        let directive = |generator: &mut Self| {
            let flags = generator.pick(&["", "", "", "+", "-", "#", "0", " ", "+0", "[2]"]);
            let size = generator.pick(&["", "", "", "7", ".2", "9.3", ".0", "*"]);
            format!(
                "%{flags}{size}{}|",
                generator
                    .pick(&["v", "v", "s", "d", "q", "f", "g", "e", "x", "X", "t", "T", "c", "o", "b", "U", "%", "z"])
            )
        };
        let format: String = (0..=self.below(2)).map(|_| directive(self)).collect();
        format!(
            "printf {format:?} {}",
            (0..=self.below(2)).map(|_| self.argument(Param::Any, 0) + " ").collect::<String>()
        )
    }

    fn version(&mut self, numbers: &[&'static str]) -> String {
        let numbers: Vec<_> = (0..=self.below(3)).map(|_| self.pick(numbers)).collect();
        format!("{}{}{}", self.pick(&["", "", "v"]), numbers.join("."), self.pick(&["", "", "", "-0", "-a.1", "+b"]))
    }

    fn expression(&mut self) -> String {
        match self.below(24) {
            0..3 => self.printf(),
            3..6 => format!(
                "{} {}",
                self.pick(&["toYaml", "toYaml", "toYamlPretty", "toToml", "toPrettyJson"]),
                self.argument(Param::Dict, 0)
            ),
            6 => format!("{} {}", self.pick(&["toYaml", "toYamlPretty"]), Json::from(self.text())),
            7 => format!("toYaml {} | fromYaml", self.argument(Param::Dict, 0)),
            8 => format!(
                "dateInZone {:?} {} {:?}",
                self.pick(TEXTS),
                self.time(),
                self.pick(&["UTC", "Asia/Kolkata", "America/New_York", "nowhere"])
            ),
            9 => {
                let operators = ["", "=", "!=", ">", "<", ">=", "<= ", "~", "^"];
                let one = |generator: &mut Self| {
                    generator.pick(&operators).to_owned() + &generator.version(&["0", "1", "2", "x", "*"])
                };
                let range = one(self)
                    + &if self.below(2) == 0 {
                        self.pick(&[" ", ", ", " || ", " - "]).to_owned() + &one(self)
                    } else {
                        String::new()
                    };
                format!("semverCompare {range:?} {:?}", self.version(&["0", "1", "2"]))
            }
            10 => {
                let name: String = (0..self.below(8))
                    .map(|_| self.pick(&["a", "bc", "D", "EF", "1", "23", "_", "-", " ", ".", "+", "é", "中"]))
                    .collect();
                format!("{} {name:?}", self.pick(&["snakecase", "kebabcase", "camelcase", "title", "swapcase"]))
            }
            _ => self.call(2),
        }
    }

    pub fn template(&mut self, levels: usize) -> String {
        let (open, close) = (self.pick(&["{{", "{{ ", " {{- "]), self.pick(&["}}", " }}", " -}}\n "]));
        let action = |text: String| format!("{open}{text}{close}");
        let (kind, value) = (if levels == 0 { 9 } else { self.below(20) }, self.argument(Param::Any, 0));
        let mut block = |head: String, middle: &str| {
            let (first, second) = (self.template(levels - 1), self.template(levels - 1));
            format!(
                "{}{first}{}{second}{}{{{{ $x }}}}",
                action(head),
                action(middle.to_owned()),
                action("end".to_owned())
            )
        };
        match kind {
            0 => block(format!("if {value}"), "else"),
            1 => block(format!("with $x := {value}"), "else with $x"),
            2 => block(format!("range $x, $y := {value}"), "else"),
            3 => {
                block(format!("range $x = {value}"), "if not $x}}{{continue}}{{else if kindIs `map` $x}}{{break}}{{end")
            }
            4 => action(format!("$x = {value}")) + &self.template(levels - 1),
            5 => action(format!("{value}{}", self.pick(&[".a", ".a.b", ".Major", ".name 1"]))),
            6..9 => action(format!("$r := {}", self.expression())) + "{{ typeOf $r }} {{ toJson $r }} {{ $r }}",
            _ => action(self.expression()),
        }
    }
}
