//! Finds misspelt fields among those that decide what is rendered. A repository often lacks the CRDs that would.

use crate::diagnostic::{Code, Diagnostic, closest};
use crate::resource::Resource;
use crate::yaml::Node;

/// The fields of each map that matters, by its path from the spec. A list stands for its items.
pub(in crate::generate) type KnownFields = &'static [(&'static [&'static str], &'static str)];

fn maps_at<'n>(node: &'n Node, path: &[&str]) -> Vec<&'n Node> {
    match path.split_first() {
        _ if node.as_list().is_some() => node.children().flat_map(|item| maps_at(item, path)).collect(),
        Some((key, rest)) => node.get(key).map(|below| maps_at(below, rest)).unwrap_or_default(),
        None => vec![node],
    }
}

/// Only a near miss counts, since a later version of the tool may have more fields.
pub(in crate::generate) fn misspelt(generator: &Resource, spec: &Node, fields: KnownFields) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for (path, known) in fields {
        let maps = maps_at(spec, path).into_iter().filter_map(Node::as_map);
        for key in maps.flat_map(|map| map.entries()).map(|entry| &entry.key) {
            let Some(name) = key.as_str().filter(|name| known.split(' ').all(|field| field != *name)) else { continue };
            let is_slip =
                |near: &&str| strsim::osa_distance(&near.to_lowercase(), &name.to_lowercase()) <= 1 + name.len() / 10;
            if let Some(near) = closest(name, known.split(' ')).filter(is_slip) {
                let message = format!("{} has no field `{name}`, so it has no effect", generator.identity);
                let warning = Diagnostic::warning(Code::UnknownField, key.origin, message);
                warnings.push(warning.with_hint(format!("did you mean `{near}`?")));
            }
        }
    }
    warnings
}
