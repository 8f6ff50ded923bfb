//! A release's objects: read from helm's output, or made to hold its values.

use super::Invocation;
use crate::diagnostic::{Code, Diagnostic, FileName, Origin, Severity};
use crate::helm::spec::Hooks;
use crate::resource::names::is_link;
use crate::resource::{
    Identity, Resource, Token, annotation, copies, hooks, read_resources, secret, set_origin, settle_names,
};
use crate::source::path;
use crate::yaml::{self, Dialect, Duplicates, Exposure, Node, ParseOptions};

const SOURCE_MARK: &str = "\n---\n# Source: ";

impl Invocation<'_> {
    /// Each object has the template that made it as its origin.
    pub(super) fn objects(&self, output: &[u8], warnings: &mut Vec<Diagnostic>) -> Result<Vec<Resource>, Diagnostic> {
        let output = format!("\n{}", String::from_utf8_lossy(output));
        let mut sections: Vec<_> = output.split(SOURCE_MARK).collect();
        let preamble = ("", sections.remove(0));
        let last = sections.len();
        let sections = [preamble]
            .into_iter()
            .chain(sections.into_iter().map(|section| section.split_once('\n').unwrap_or((section, ""))));
        let (mut objects, mut problems) = (Vec::new(), Vec::new());
        for (position, (source, text)) in sections.enumerate() {
            let inside =
                source.strip_prefix(&self.chart.name).and_then(|rest| rest.strip_prefix('/')).unwrap_or(source);
            let origin = Origin::of_file(&path::join(&self.chart.place, inside));
            // The separator included the line break, which a block scalar at the end needs.
            let text = if position < last { format!("{text}\n") } else { text.to_owned() };
            let options = ParseOptions { duplicates: Duplicates::LastWins, ..ParseOptions::default() };
            let stream = yaml::parse(FileName::new(source), &text, options).map_err(|mut problem| {
                problem.0.origin = origin;
                problem.prefixed("in this template's output")
            })?;
            let mut documents: Vec<_> = stream.documents.into_iter().map(|document| document.root).collect();
            documents.retain(|document| document.as_map().is_none_or(|map| !map.is_empty()));
            documents.iter_mut().for_each(|document| set_origin(document, origin));
            objects.extend(read_resources(documents, Some(&self.release.name), &mut problems));
        }
        objects.retain(|object| self.keeps(object, &mut problems));
        settle_names(&mut objects, &mut problems);
        if let Some(error) = problems.iter().find(|problem| problem.severity() == Severity::Error) {
            return Err(error.clone());
        }
        warnings.extend(problems);
        // Two renders are compared object by object, so each must be there once.
        Ok(copies::merge(objects, warnings))
    }

    fn keeps(&self, object: &Resource, warnings: &mut Vec<Diagnostic>) -> bool {
        let Some(events) = annotation(&object.node, hooks::HELM_HOOK) else { return true };
        let runs_on = |endings: [&str; 2]| {
            events.split(',').any(|event| endings.iter().any(|ending| event.trim().to_lowercase().ends_with(ending)))
        };
        if self.hooks != Hooks::Install || runs_on(["install", "upgrade"]) {
            return self.hooks != Hooks::None;
        }
        if runs_on(["delete", "rollback"]) {
            let message =
                format!("{} is a `{events}` hook, which Flux would apply at once, so it is dropped", object.identity);
            let warning = Diagnostic::warning(Code::DroppedHook, object.origin(), message);
            warnings.push(warning.with_hint("`hooks: all` keeps it; `hooks: none` drops every hook without a word"));
        }
        false
    }
}

/// What `output: values` writes: a ConfigMap, or a Secret if any value is secret.
pub(crate) fn values_object(release: &Resource, values: &Node, tokens: &[Token]) -> Vec<Resource> {
    let text = values_text(values, tokens);
    let has_secret_token = tokens.iter().any(|token| token.is_secret() && text.contains(&token.text));
    let (kind, section) = match has_secret_token || values.deepest_exposure() >= Exposure::Secret {
        true => ("Secret", Node::map([("values.yaml", secret::encode(&text).into())])),
        false => ("ConfigMap", Node::map([("values.yaml", values_entry(text, values))])),
    };
    let Identity { name, namespace, .. } = &release.identity;
    let mut metadata = Node::map([("name", format!("{name}-values").into())]);
    if let Some(namespace) = namespace {
        metadata.set_at(&["namespace"], namespace.clone().into());
    }
    for field in ["labels", "annotations"] {
        let authored =
            release.node.at(&["metadata", field]).and_then(Node::as_map).into_iter().flat_map(|map| map.iter());
        authored
            .filter(|(key, _)| !is_link(key))
            .for_each(|(key, value)| metadata.set_at(&[field, key], value.clone()));
    }
    let mut object =
        Node::map([("apiVersion", "v1".into()), ("kind", kind.into()), ("metadata", metadata), ("data", section)]);
    set_origin(&mut object, release.origin());
    read_resources(vec![object], None, &mut Vec::new())
}

/// A credential does not make the object a Secret, whose kind a HelmRelease names, but it is still hidden.
fn values_entry(text: String, values: &Node) -> Node {
    let mut entry = Node::from(text);
    entry.exposure = values.deepest_exposure();
    entry
}

/// A string that holds a token is quoted, or the value that replaces it could be read as a number.
fn values_text(values: &Node, tokens: &[Token]) -> String {
    const NEEDS_QUOTES: &str = "\u{1}";
    fn flag(node: &mut Node, tokens: &[Token]) {
        if let Some(text) = node.as_str() {
            node.value = tokens
                .iter()
                .fold(text.to_owned(), |text, token| text.replace(&token.text, &(token.text.clone() + NEEDS_QUOTES)))
                .into();
        }
        secret::for_each_child(node, |child| flag(child, tokens));
    }
    if tokens.is_empty() {
        return yaml::to_string(values, Dialect::Manifest);
    }
    let mut flagged = values.clone();
    flag(&mut flagged, tokens);
    let escape = yaml::to_string(&NEEDS_QUOTES.into(), Dialect::Manifest);
    let unflag = |text: String, token: &Token| {
        text.replace(&(token.text.clone() + escape.trim().trim_matches('"')), &token.text)
    };
    tokens.iter().fold(yaml::to_string(&flagged, Dialect::Manifest), unflag)
}
