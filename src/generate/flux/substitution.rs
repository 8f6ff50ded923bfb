//! `postBuild`: the variables of a Kustomization, and what they do to its objects.

use std::collections::BTreeMap;

use super::envsubst::{self, Fault, MOST_NESTED, Variable};
use super::references::{Data, Inputs};
use crate::diagnostic::{Checked, Code, Diagnostic, Origin, closest};
use crate::evaluate::VariableUse;
use crate::helm::engine;
use crate::limits;
use crate::resource::steering::FLUX_SUBSTITUTE;
use crate::resource::{identity_of, secret, set_origin};
use crate::yaml::{self, Exposure, Node, Value};

#[derive(Default)]
pub(super) struct Substitution {
    /// `None` for one that only the cluster knows.
    variables: BTreeMap<String, Option<Node>>,
    /// A Secret whose keys are not known, and that so may supply any other.
    unknown_source: Option<String>,
    is_forced: bool,
    /// The names that stayed open.
    pub open: Vec<String>,
    pub uses: Vec<VariableUse>,
    pub warnings: Vec<Diagnostic>,
}

/// Where a string stands, which decides what its result may parse as.
#[derive(Clone, Copy)]
enum Position {
    Key,
    Value,
    Item,
}

impl Substitution {
    pub fn new(spec: &Node, inputs: &mut Inputs) -> Checked<Self> {
        let is_forced = spec.str_at(&["postBuild", "substituteStrategy"]) == Some("Always");
        let (mut all, mut problems) = (Self { is_forced, ..Self::default() }, Vec::new());
        let mut check_name = |name: &str, origin| {
            let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            if !is_word || !name.starts_with(|first: char| !first.is_ascii_digit()) {
                let problem = Diagnostic::error(
                    Code::InvalidVariable,
                    origin,
                    format!("`{name}` is not a valid name for a variable"),
                );
                problems.push(
                    problem.with_hint("use letters, digits and `_`; Flux refuses the whole build").without_excerpt(),
                );
            }
        };
        let mut missing = Vec::new();
        for entry in spec.at(&["postBuild", "substituteFrom"]).into_iter().flat_map(Node::children) {
            match inputs.data(entry) {
                Ok(Data::Read(entries)) => {
                    for (name, mut value) in entries {
                        check_name(&name, value.origin.or(entry.origin));
                        secret::mark_credential(&name, &mut value);
                        all.variables.insert(name, Some(value));
                    }
                }
                Ok(Data::Unread(keys)) if keys.is_empty() => {
                    all.unknown_source = entry.str_at(&["name"]).map(str::to_owned)
                }
                Ok(Data::Unread(keys)) => all.variables.extend(keys.into_iter().map(|name| (name, None))),
                Err(problem) => missing.push(problem),
            }
        }
        for (name, value) in
            spec.at(&["postBuild", "substitute"]).and_then(Node::as_map).into_iter().flat_map(|map| map.iter())
        {
            check_name(name, value.origin);
            all.variables.insert(name.to_owned(), Some(value.clone()));
        }
        problems.append(&mut missing);
        if problems.is_empty() { Ok(all) } else { Err(problems) }
    }

    /// With no variable at all, Flux leaves even defaults alone.
    pub fn applies_to(&self, object: &Node) -> bool {
        let is_off = |section| object.str_at(&["metadata", section, FLUX_SUBSTITUTE]) == Some("disabled");
        let is_active = self.is_forced || self.unknown_source.is_some() || !self.variables.is_empty();
        is_active && !is_off("labels") && !is_off("annotations")
    }

    /// Flux writes the object as YAML, substitutes in that text and reads it again. No variable holds a line break, so
    /// doing the same to each string gives the same result, and keeps all origins.
    pub fn apply(&mut self, object: &mut Node) -> Result<(), Diagnostic> {
        let is_secret = identity_of(object).is_secret();
        self.visit(object, Position::Value, is_secret)
    }

    fn visit(&mut self, node: &mut Node, position: Position, is_secret: bool) -> Result<(), Diagnostic> {
        // Check before editing: an edit copies the subtree, which is otherwise shared.
        if !has_dollar(node) {
            return Ok(());
        }
        let is_secret = is_secret || node.exposure != Exposure::Open;
        if node.as_str().is_some() {
            *node = self.in_string(node, position, is_secret)?;
        } else if let Some(map) = node.as_map_mut() {
            for entry in map.entries_mut() {
                self.visit(&mut entry.key, Position::Key, is_secret)?;
                self.visit(&mut entry.value, Position::Value, is_secret)?;
            }
            node.exposure = secret::exposure_with_keys(node);
        } else {
            node.as_list_mut()
                .into_iter()
                .flatten()
                .try_for_each(|item| self.visit(item, Position::Item, is_secret))?;
        }
        Ok(())
    }

    fn in_string(&mut self, string: &Node, position: Position, is_secret: bool) -> Result<Node, Diagnostic> {
        let wrapped = match position {
            Position::Key => Node::map([(string.as_str().unwrap_or_default(), 0.into())]),
            Position::Value => Node::map([("k", string.clone())]),
            Position::Item => Node::list([string.clone()]),
        };
        let mut exposure = string.exposure;
        let mut variables = |name: &str, has_default| match self.variable(name, has_default, string.origin, is_secret) {
            Some(Some(value)) => {
                exposure = exposure.max(value.exposure);
                Variable::Set(value.scalar_text().unwrap_or_default().replace('\n', ""))
            }
            Some(None) => Variable::Open,
            None => Variable::Unset,
        };
        let text = envsubst::substitute(&engine::to_go_yaml(&wrapped)?, &mut variables, limits::file_bytes() as usize)
            .map_err(|fault| diagnose(&fault, string.origin))?;
        let parsed = match yaml::parse_file("", text.as_bytes()) {
            Err(problem) if problem.is(Code::YamlLimit) => {
                return Err(refusal(
                    Code::YamlLimit,
                    string.origin,
                    problem.message(),
                    problem.hint().unwrap_or_default(),
                ));
            }
            parsed => parsed.ok().and_then(|mut documents| documents.pop()),
        };
        let result = parsed.and_then(|parsed| match position {
            Position::Key => Some(Node::from(parsed.as_map()?.entries().first()?.key.scalar_text()?)),
            Position::Value | Position::Item => parsed.children().next().cloned(),
        });
        let mut result = result.ok_or_else(|| {
            let hint =
                "Flux drops the quotes around a variable before it substitutes; put them into the variable's value";
            refusal(Code::InvalidVariable, string.origin, "the result is not valid YAML", hint)
        })?;
        if let Value::Float(number) = result.value
            && number as i64 as f64 == number
        {
            // It passes through JSON.
            result = Node::from(number as i64);
        }
        set_origin(&mut result, string.origin);
        secret::restrict(&mut result, exposure);
        Ok(result)
    }

    /// `None` if it is unset, and `Some(None)` if it is open.
    fn variable(&mut self, name: &str, has_default: bool, origin: Origin, is_secret: bool) -> Option<Option<Node>> {
        let found = self.variables.get(name).cloned().or_else(|| self.unknown_source.as_ref().map(|_| None));
        match &found {
            Some(Some(value)) => self.uses.push(VariableUse { at: origin, name: name.into(), set_at: value.origin }),
            Some(None) if !self.open.iter().any(|known| known == name) => self.open.push(name.to_owned()),
            None if !has_default => {
                // In a password, anything can look like a variable.
                let shown = if is_secret {
                    "a variable in this secret value".to_owned()
                } else {
                    format!("the variable `{name}`")
                };
                let message = format!("{shown} is not set: Flux 2.9 refuses that, and earlier versions make it empty");
                let hint = match closest(name, self.variables.keys().map(String::as_str)) {
                    Some(near) => format!("did you mean `{near}`?"),
                    None => "set it under `postBuild`, give it a default with `:=`, or write `$${` for a literal `${`"
                        .to_owned(),
                };
                self.warnings.push(Diagnostic::warning(Code::UnsetVariable, origin, message).with_hint(hint));
            }
            _ => {}
        }
        found
    }
}

fn refusal(code: Code, origin: Origin, cause: &str, hint: &str) -> Diagnostic {
    Diagnostic::error(code, origin, format!("cannot substitute here: {cause}")).with_hint(hint)
}

fn diagnose(fault: &Fault, origin: Origin) -> Diagnostic {
    let escape = format!("write `$${{` for a literal `${{`, or annotate the object `{FLUX_SUBSTITUTE}: disabled`");
    match fault {
        Fault::Syntax(cause) => refusal(Code::InvalidVariable, origin, cause, &escape),
        Fault::TooDeep => refusal(
            Code::Limit,
            origin,
            &format!("variables are nested deeper than the limit of {MOST_NESTED}"),
            &escape,
        ),
        Fault::TooLarge => {
            let cause =
                format!("the variables read, insert or compare more than the limit of {} MiB", limits::FILE_SIZE.get());
            refusal(Code::Limit, origin, &cause, &limits::FILE_SIZE.hint("use shorter values and patterns"))
        }
    }
}

fn has_dollar(node: &Node) -> bool {
    match node.as_map() {
        Some(map) => map.entries().iter().any(|entry| has_dollar(&entry.key) || has_dollar(&entry.value)),
        None => node.as_str().is_some_and(|text| text.contains('$')) || node.children().any(has_dollar),
    }
}
