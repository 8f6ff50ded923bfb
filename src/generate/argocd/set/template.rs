//! Fills parameters into text, in Go's syntax or in the older one. Each string is a template by itself.

use std::cell::{Cell, RefCell};

use super::functions::FUNCTIONS;
use super::params::Params;
use crate::diagnostic::{Code, Diagnostic, closest};
use crate::generate::adopted::flag;
use crate::generate::argocd::items;
use crate::generate::trial::Trial;
use crate::gotemplate::fmt::NO_VALUE;
use crate::gotemplate::{self, ErrorKind, MissingKey, Run, Set};
use crate::limits::Limits;
use crate::resource::secret;
use crate::yaml::{Entry, Exposure, Map, Node, Value};

pub(super) struct Templates<'a> {
    pub is_go: bool,
    missing_key: MissingKey,
    limits: &'a Limits,
    /// Whether one called on chance or the clock.
    pub is_unstable: Cell<bool>,
    pub warnings: RefCell<Vec<Diagnostic>>,
}

impl<'a> Templates<'a> {
    /// `spec` is the set's.
    pub fn new(spec: &Node, limits: &'a Limits) -> Result<Self, Diagnostic> {
        let (is_go, mut missing_key) = (flag(spec, &["goTemplate"]), MissingKey::Invalid);
        for option in items(spec, "goTemplateOptions").iter().filter(|_| is_go) {
            missing_key = match option.as_str().and_then(|option| option.strip_prefix("missingkey=")) {
                Some("default" | "invalid") => MissingKey::Invalid,
                Some("zero") => MissingKey::Zero,
                Some("error") => MissingKey::Error,
                _ => {
                    let problem = Diagnostic::error(Code::InvalidApplication, option.origin, "Go has no such option");
                    return Err(
                        problem.with_hint("write `missingkey=error`, `missingkey=zero` or `missingkey=default`")
                    );
                }
            };
        }
        let (is_unstable, warnings) = Default::default();
        Ok(Self { is_go, missing_key, limits, is_unstable, warnings })
    }

    /// Keys are filled in too. As in Argo CD, a null in a map is dropped.
    pub fn fill_tree(&self, template: &Node, params: &Params) -> Result<Node, Diagnostic> {
        match &template.value {
            Value::Map(map) => {
                let mut filled = Map::default();
                for Entry { key, value } in map.entries().iter().filter(|entry| !entry.value.is_null()) {
                    filled.insert(self.fill(key, params)?, self.fill_tree(value, params)?);
                }
                Ok(template.with_value(filled))
            }
            Value::List(list) => {
                let filled = list.iter().map(|item| self.fill_tree(item, params));
                Ok(template.with_value(filled.collect::<Result<Vec<_>, _>>()?))
            }
            _ => self.fill(template, params),
        }
    }

    /// What comes from a credential among the parameters is secret.
    pub fn fill(&self, template: &Node, params: &Params) -> Result<Node, Diagnostic> {
        self.fill_with(template, params, self.missing_key).map_err(|error| self.failure(template, params, &error))
    }

    /// For a generator's `values` under a matrix: one that needs the generator's own parameters is left for later.
    pub fn fill_if_known(&self, template: &Node, params: &Params) -> Result<Node, Diagnostic> {
        let known = self.warnings.borrow().len();
        let filled = match self.fill_with(template, params, MissingKey::Error) {
            Err(error) if error.0.kind == ErrorKind::MissingKey => Ok(template.clone()),
            result => result.map_err(|error| self.failure(template, params, &error)),
        };
        self.warnings.borrow_mut().truncate(known);
        filled
    }

    fn fill_with(&self, template: &Node, params: &Params, missing_key: MissingKey) -> gotemplate::Result<Node> {
        let Some(text) = template.as_str().filter(|text| text.contains("{{")) else { return Ok(template.clone()) };
        let run = |params: &Params| match self.is_go {
            true => self.execute(text, params, missing_key),
            false => Ok(self.replace_tags(text, template, params)),
        };
        let output = run(params)?;
        if self.is_go && output.contains(NO_VALUE) && !text.contains(NO_VALUE) {
            let message = format!("a parameter is missing, so this gives `{NO_VALUE}`");
            self.warn(template, message, "correct its name, or give it a `default`".to_owned());
        }
        let is_secret = params.values.deepest_exposure() != Exposure::Open
            && run(&params.masked()).ok().is_none_or(|masked| masked != output);
        let mut filled = template.with_value(output);
        secret::restrict(&mut filled, if is_secret { Exposure::Secret } else { Exposure::Open });
        Ok(filled)
    }

    fn execute(&self, text: &str, params: &Params, missing_key: MissingKey) -> gotemplate::Result<String> {
        let (set, mut host) = (Set::default(), Trial::new(0));
        let mut run = Run::new(&set, &FUNCTIONS, &mut host, (*self.limits).into());
        run.missing_key = missing_key;
        let data = params.for_go().map_err(|problem| problem.message().to_owned())?;
        let output = run.execute_text(&text.into(), &data)?.lossy().into_owned();
        self.is_unstable.set(self.is_unstable.get() || !run.take_effects().is_empty());
        Ok(output)
    }

    /// A tag that names no text parameter stays, since it may be meant for a chart.
    fn replace_tags(&self, text: &str, template: &Node, params: &Params) -> String {
        let (mut output, mut rest) = (String::new(), text);
        while let Some((before, (tag, after))) = rest.split_once("{{").and_then(|(a, b)| Some((a, b.split_once("}}")?)))
        {
            output.push_str(before);
            match params.values.str_at(&[tag.trim()]) {
                Some(value) => output.push_str(value),
                None => {
                    output.extend(["{{", tag, "}}"]);
                    self.note_unknown(tag.trim(), template, params);
                }
            }
            rest = after;
        }
        output + rest
    }

    fn note_unknown(&self, tag: &str, template: &Node, params: &Params) {
        let mut names = params.values.as_map().into_iter().flat_map(|map| map.keys());
        let hint = match tag.strip_prefix('.') {
            Some(field) => {
                names.any(|name| field.starts_with(name)).then(|| "for Go's syntax, set `goTemplate: true`".to_owned())
            }
            None => closest(tag, names).filter(|near| *near != tag).map(|near| format!("did you mean `{near}`?")),
        };
        if let Some(hint) = hint {
            self.warn(template, format!("there is no parameter `{tag}`, so its tag stays as it is"), hint);
        }
    }

    fn warn(&self, template: &Node, message: String, hint: String) {
        let warning = Diagnostic::warning(Code::UnsetVariable, template.origin, message).with_hint(hint);
        let warning = if template.exposure == Exposure::Open { warning } else { warning.without_excerpt() };
        let mut warnings = self.warnings.borrow_mut();
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    /// A message may repeat a parameter, so with a credential among them only that of a run without it is shown.
    fn failure(&self, template: &Node, params: &Params, error: &gotemplate::Error) -> Diagnostic {
        let message = match params.values.deepest_exposure() {
            Exposure::Open => Some(error.0.message.clone()),
            _ => self.fill_with(template, &params.masked(), self.missing_key).err().map(|error| error.0.message),
        };
        let code = match error.0.kind {
            ErrorKind::Syntax => Code::TemplateSyntax,
            _ if error.is_limit() => Code::TemplateLimit,
            _ => Code::TemplateFailed,
        };
        let names = params.values.as_map().into_iter().flat_map(|map| map.keys()).map(|name| format!(".{name}"));
        let problem = Diagnostic::error(
            code,
            template.origin,
            message.unwrap_or_else(|| "this template fails on a credential".to_owned()),
        )
        .with_hint(format!("the parameters are {}", crate::diagnostic::listed(names)));
        if template.exposure == Exposure::Open { problem } else { problem.without_excerpt() }
    }
}
