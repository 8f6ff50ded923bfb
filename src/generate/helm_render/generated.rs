//! `unstable: generate`: gives each piece of random text that reaches the output a token, which the controller fills in.

use std::collections::{BTreeMap, BTreeSet};

use super::answers::Trial;
use super::runner::{Runner, Site};
use crate::resource::{Identity, Segment, Token, TokenSource, secret};
use crate::yaml::Node;

/// By call. A token is named after the first field that it lands in, so it stays the same when other calls come or go.
pub(super) fn tokens(runner: &Runner) -> BTreeMap<usize, Token> {
    let Some((rendered, asked)) = runner.attempt(Trial::Tokens) else { return BTreeMap::new() };
    let mut unnamed = asked.generated;
    // The controller cannot change a name.
    unnamed.retain(|_, token| !rendered.objects.iter().any(|object| object.identity.key().contains(&token.text)));
    let (mut named, mut keys) = (BTreeMap::new(), BTreeSet::new());
    for object in &rendered.objects {
        visit_fields(&object.node, &object.identity, &mut Vec::new(), &mut |field, text| {
            let mut here: Vec<_> =
                unnamed.iter().filter_map(|(call, token)| Some((text.find(&token.text)?, *call))).collect();
            here.sort_unstable();
            for (_, call) in here {
                let Some(TokenSource::Generated { length, format, .. }) = unnamed.remove(&call).map(|it| it.source)
                else {
                    continue;
                };
                let first = format!("{}.{}.{}", object.identity.kind, object.identity.name, field.join("."));
                let mut candidates =
                    std::iter::once(first.clone()).chain((2..).map(|count| format!("{first}-{count}")));
                let key = candidates.find(|key| keys.insert(key.clone())).unwrap_or_default();
                let origin = Site { effect: &rendered.effects[call], calls: Vec::new() }.origin();
                let seed = format!("{} {key}", runner.release.resource.identity.key());
                let source = TokenSource::generated(&key, length, format);
                named.insert(call, Token::new(&seed, source, origin, runner.variant.extra));
            }
        });
    }
    named
}

/// Visits each string with the names that lead to it. A list item goes by its name if it has one, since it may move.
fn visit_fields(node: &Node, identity: &Identity, path: &mut Vec<String>, visit: &mut dyn FnMut(&[String], &str)) {
    if let Some(text) = node.as_str() {
        let section = path.first().map(String::as_str).filter(|_| identity.is_secret());
        return match section {
            Some("data") => visit(&path[1..], &String::from_utf8_lossy(&secret::decode(text).unwrap_or_default())),
            Some("stringData") => visit(&path[1..], text),
            _ => visit(path, text),
        };
    }
    for (position, (segment, child)) in Segment::children(node).enumerate() {
        let name = segment.key().or_else(|| child.str_at(&["name"]));
        path.push(name.map_or_else(|| position.to_string(), str::to_owned));
        visit_fields(child, identity, path, visit);
        path.pop();
    }
}
