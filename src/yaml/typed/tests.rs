//! Tests of typed configuration, on a small made-up schema.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::*;
use crate::yaml::{Exposure, parse_file};

#[derive(Debug, Deserialize)]
struct Fleet {
    name: Located<String>,
    version: Option<Text>,
    #[serde(default)]
    ships: Vec<Ship>,
    #[serde(default)]
    labels: BTreeMap<String, Text>,
    extra: Option<Node>,
}

#[derive(Debug, Deserialize, PartialEq)]
struct Ship {
    crew: u8,
    power: Option<Power>,
}

#[derive(Debug, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Power {
    Sail,
    Steam { boilers: u8 },
}

fn node(text: &str) -> Node {
    parse_file("fleet.yaml", text.as_bytes()).unwrap().remove(0)
}

fn faults(node: &Node) -> Vec<String> {
    let describe = |fault: &crate::Diagnostic| {
        format!("{} {}: {} ({})", fault.line().unwrap(), fault.code(), fault.message(), fault.hint().unwrap())
    };
    from_node::<Fleet>(node).unwrap_err().iter().map(describe).collect()
}

#[test]
fn reads_values_origins_and_text_as_typed() {
    let text = "version: 1.30\nname: north\nlabels: {on: yes, 80: 0123}\nships:\n- {crew: 4, power: sail}\n- crew: 9\n  power: {steam: {boilers: 2}}";
    let fleet: Fleet = from_node(&node(text)).unwrap();
    assert_eq!((fleet.name.as_str(), fleet.name.origin.line), ("north", 2));
    assert_eq!(fleet.version, Some(Text("1.30".into())));
    assert_eq!((fleet.labels["on"].0.as_str(), fleet.labels["80"].0.as_str()), ("yes", "0123"));
    let steam = Some(Power::Steam { boilers: 2 });
    assert_eq!(fleet.ships, [Ship { crew: 4, power: Some(Power::Sail) }, Ship { crew: 9, power: steam }]);
}

#[test]
fn null_is_absent_or_empty() {
    let fleet: Fleet = from_node(&node("name: a\nversion:\nships:\nlabels:")).unwrap();
    assert!(fleet.version.is_none() && fleet.ships.is_empty() && fleet.labels.is_empty());
}

#[test]
fn a_subtree_keeps_its_origins_and_inherits_exposure() {
    let mut root = node("name: a\nextra:\n  deep: 1");
    root.exposure = Exposure::Secret;
    let extra = from_node::<Fleet>(&root).unwrap().extra.unwrap();
    assert_eq!((extra.exposure, extra.get("deep").unwrap().origin.line), (Exposure::Secret, 3));
}

#[test]
fn one_run_reports_every_fault_with_unknown_fields_first() {
    let text = "name: 7\nships:\n- crow: 1\n- crew: hunter2\n- crew: 300\n  power: sial\n- crew: 1\n  power: {stem: {}}\nlabels: [a]\nversoin: 1";
    assert_eq!(
        faults(&node(text)),
        [
            "3 unknown-field: unknown field `crow` in `ships[0]` (did you mean `crew`?)",
            "8 unknown-field: unknown field `stem` in `ships[3].power` (did you mean `steam`?)",
            "10 unknown-field: unknown field `versoin` (did you mean `version`?)",
            "1 wrong-type: `name` must be a string, but is an integer (put it in quotes)",
            "3 missing-field: missing field `crew` in `ships[0]` (add `crew:`)",
            "4 wrong-type: `ships[1].crew` must be an integer, but is a string (write it in digits, without quotes)",
            "5 invalid-value: `ships[2].crew` must be an integer from 0 to 255 (change it to an integer from 0 to 255)",
            "6 invalid-value: `ships[2].power` cannot be `sial` (did you mean `sail`?)",
            "9 wrong-type: `labels` must be a map, but is a list (write `key: value` pairs, with a space after each colon)",
        ]
    );
}

#[test]
fn a_secret_is_not_shown_as_an_unknown_choice() {
    let mut root = node("name: a\nships: [{crew: 1, power: hunter2}]");
    root.exposure = Exposure::Secret;
    assert_eq!(
        faults(&root),
        ["2 invalid-value: `ships[0].power` cannot be this value (expected one of: sail, steam)"]
    );
}
