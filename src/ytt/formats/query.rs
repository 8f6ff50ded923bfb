//! Percent-encoding and query strings for `@ytt:url`.

use std::collections::BTreeMap;

use super::{sorted_fields, sorted_map};
use crate::go::percent::{self, Part};
use crate::yaml::{Node, binary};

pub(crate) fn encode(text: &str, part: Part) -> String {
    percent::encode(binary::to_bytes(text), part)
}

/// The escapes may spell any bytes.
pub(crate) fn decode(text: &str, part: Part) -> Result<String, String> {
    Ok(binary::to_text(&percent::decode_bytes(text, part)?).into_owned())
}

/// Writes a map of lists of strings as a query, with its names sorted.
pub(crate) fn encode_query(parameters: &Node) -> Result<String, String> {
    let wrong =
        |node: &Node| format!("expected a map of lists of strings, but found a value of type {}", node.type_name());
    let mut pairs = Vec::new();
    for (name, values) in sorted_fields(parameters.as_map().ok_or_else(|| wrong(parameters))?, "query")? {
        for value in values.as_list().ok_or_else(|| wrong(values))? {
            let value = value.as_str().ok_or_else(|| wrong(value))?;
            pairs.push(format!("{}={}", encode(name, Part::QueryValue), encode(value, Part::QueryValue)));
        }
    }
    Ok(pairs.join("&"))
}

/// Reads a query into a map of lists of strings, with its names sorted. `;` separates too.
pub(crate) fn decode_query(query: &str) -> Result<Node, String> {
    let mut parameters = BTreeMap::<String, Vec<String>>::new();
    for pair in query.split(['&', ';']).filter(|pair| !pair.is_empty()) {
        let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
        parameters.entry(decode(name, Part::QueryValue)?).or_default().push(decode(value, Part::QueryValue)?);
    }
    Ok(sorted_map(parameters.iter().map(|(name, values)| (name.as_str(), Node::list(values.clone()))).collect()))
}

#[cfg(test)]
mod tests {
    use super::super::tree;
    use super::*;

    #[test]
    fn queries_are_sorted_by_name() {
        assert_eq!(encode_query(&tree("{z: ['1', a b], e: [], a: ['']}")).unwrap(), "a=&z=1&z=a+b");
        assert_eq!(decode_query("z=1;a&&z=a+b").unwrap(), tree("{a: [''], z: ['1', a b]}"));
        assert!(encode_query(&tree("{a: b}")).unwrap_err().contains("string"));
    }
}
