//! The one object of a release with `output: values`.

use crate::resource::names::is_link;
use crate::resource::{Identity, Resource, Token, read_resources, secret, set_origin};
use crate::yaml::{self, Dialect, Exposure, Node};

/// A ConfigMap, or a Secret if any value is secret.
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
        node.for_each_child(|child| flag(child, tokens));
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
