//! CEL beside the API server's: the language, its libraries, and the types that a CRD's schema gives.

use std::collections::BTreeSet;

use crate::apiserver::ApiServer;
use crate::judge;
use crate::support::{Repo, Value, documents, json};

const PROPERTIES: &str = "
    x-y: {type: integer}
    namespace: {type: string, maxLength: 9}
    ratio: {type: number}
    door: {x-kubernetes-int-or-string: true}
    wait: {type: string, format: duration}
    day: {type: string, format: date}
    raw: {type: string, format: byte, maxLength: 9}
    gone: {type: string, nullable: true, maxLength: 9}
    dropped: {type: integer, default: 4}
    inner: {type: object, default: {}, properties: {size: {type: integer, default: 2}}}
    names: {type: object, maxProperties: 3, additionalProperties: {type: integer}}
    set: {type: array, maxItems: 3, x-kubernetes-list-type: set, items: {type: integer}}
    words: {type: array, maxItems: 3, items: {type: string, maxLength: 9}}
    plain: {type: array, maxItems: 3, items: {type: integer}}
    keyed: &keyed
      type: array
      maxItems: 3
      x-kubernetes-list-type: map
      x-kubernetes-list-map-keys: [id]
      items: {type: object, required: [id], properties: {id: {type: integer}, size: {type: integer}}}
    pair: {type: array, maxItems: 2, items: *keyed}";

const SPEC: &str = "{x-y: 1, namespace: shop, ratio: 2, door: 50%, wait: 1m, day: '2030-01-31', raw: YQ==, gone: null, \
    dropped: null, names: {a-b: 1}, set: [1, 2], plain: [1, 2], words: [b, a], \
    pair: [[{id: 1, size: 1}, {id: 2}], [{id: 2}, {id: 1, size: 1}]]}";

const TYPED: [&str; 15] = [
    "self.words.join() == 'ba' && self.words.join(', ') == 'b, a' && !self.words.isSorted() && self.words.max() == 'b'",
    "self.x__dash__y == 1",
    "self.__namespace__ == 'shop' && self.namespace == 'shop'",
    "type(self.ratio) == double && self.ratio / 4.0 == 0.5",
    "type(self.door) == string && self.door != 50",
    "self.door < 100",
    "self.wait == duration('60s') && self.day.getDate() == 31 && self.raw == b'a'",
    "has(self.gone)",
    "self.dropped == 4 && self.inner.size == 2",
    "self.names['a-b'] == 1 && self.names.all(name, name == 'a-b')",
    "self.set == [2, 1]",
    "self.plain == [2, 1]",
    "size(self.set + [2, 3]) == 3 && size(self.plain + [2, 3]) == 4",
    "self.pair[0] == self.pair[1] && size(self.pair[0] + self.pair[1]) == 2",
    "self.keyed.size() == 0",
];

/// The numbers that are written `<N>` in `text`.
fn numbers(text: &str) -> BTreeSet<usize> {
    text.split('<').filter_map(|part| part.split_once('>')?.0.parse().ok()).collect()
}

#[test]
fn expressions_are_true_false_or_errors_as_in_the_api_server() {
    let Some(server) = ApiServer::start() else { return };
    let table: Vec<_> = include_str!("../cel/expressions.txt").lines().filter(|line| !line.starts_with('#')).collect();
    let sources = table.iter().map(|line| line.trim_start_matches("error ")).chain(TYPED);
    // Only an error breaks both a rule and its opposite.
    let rules: Vec<_> = sources.flat_map(|source| [source.to_owned(), format!("!({source}\n)")]).collect();
    let numbered =
        rules.iter().enumerate().map(|(number, rule)| json!({"rule": rule, "message": format!("<{number}>")}));
    let spec = json!({"type": "object", "properties": documents(PROPERTIES)[0], "x-kubernetes-validations": Value::from_iter(numbered)});
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    let crd = json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "sums.shop.example"},
        "spec": {"group": "shop.example", "scope": "Cluster", "names": {"kind": "Sum", "plural": "sums"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}]}});
    judge::install_crd(&server, &crd.to_string());
    let manifest = json!({"apiVersion": "shop.example/v1", "kind": "Sum", "metadata": {"name": "all"}, "spec": documents(SPEC)[0]});
    let theirs =
        numbers(&judge::ask(&server, "/apis/shop.example/v1/sums", String::new(), manifest.clone()).refusal.unwrap());

    let is_as_listed = |(number, line): &(usize, &&str)| {
        theirs.contains(&(2 * number)) == line.starts_with("error ") && theirs.contains(&(2 * number + 1))
    };
    assert_eq!(table.iter().enumerate().filter(|line| !is_as_listed(line)).collect::<Vec<_>>(), []);
    let repo = Repo::with(&[format!("{crd}\n---\n{manifest}")]);
    let report = repo.report(2);
    let ours = numbers(&report["diagnostics"].to_string());
    assert_eq!(ours.symmetric_difference(&theirs).map(|number| &rules[*number]).collect::<Vec<_>>(), [""; 0]);
}
