//! Tests of the catalog, and builders for the tests of the steps.

use super::{Catalog, NewUnit, ObjectId, UnitIndex, View};
use crate::resource::{Resource, Selector, read_resources};
use crate::yaml;

pub(crate) fn resources(text: &str) -> Vec<Resource> {
    read_resources(yaml::parse_file("test.yaml", text.as_bytes()).unwrap(), Some("test"), &mut Vec::new())
}

/// A ConfigMap whose `data.v` is `value`.
pub(crate) fn config(name: &str, value: &str) -> String {
    format!("---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}, data: {{v: {value}}}}}\n")
}

/// A selector for `data.v` of a ConfigMap.
pub(crate) fn value_of(name: &str) -> String {
    format!("{{selector: {{kind: ConfigMap, name: {name}, path: data.v}}}}")
}

/// Each text is one chosen unit. The kind `Maker` is a generator.
pub(crate) fn catalog(facts: &str, units: &[&str]) -> Catalog {
    let mut catalog = Catalog::new(resources(facts), Vec::new());
    for (rank, text) in units.iter().enumerate() {
        let unit = catalog.add_unit(NewUnit { name: format!("u{rank}"), rank, is_chosen: true, ..NewUnit::default() });
        catalog.add_objects(vec![(unit, None, resources(text))], |resource| resource.identity.kind == "Maker");
    }
    catalog
}

/// The last object of this name.
pub(crate) fn id_of(catalog: &Catalog, name: &str) -> ObjectId {
    catalog.objects().indices().rfind(|id| catalog.resource(*id).identity.name == name).unwrap()
}

pub(crate) fn add_output(catalog: &mut Catalog, generator: &str, text: &str) {
    let maker = id_of(catalog, generator);
    catalog.add_objects(vec![(catalog.object(maker).unit.unwrap(), Some(maker), resources(text))], |_| false);
}

fn values_found(catalog: &Catalog, asker: &str, name: &str, view: View) -> Vec<String> {
    let found = catalog.find(&Selector::named("ConfigMap", name), id_of(catalog, asker), view);
    found.matches.iter().map(|id| catalog.resource(*id).node.str_at(&["data", "v"]).unwrap().to_owned()).collect()
}

#[test]
fn a_search_prefers_the_askers_own_unit() {
    let catalog =
        catalog("", &[&(config("asker", "a") + &config("c", "own")), &config("c", "other"), &config("far", "a")]);
    assert_eq!(values_found(&catalog, "asker", "c", View::All), ["own"]);
    assert_eq!(values_found(&catalog, "far", "c", View::All), ["own", "other"]);
}

#[test]
fn generated_objects_shadow_a_fact_only_where_they_are_in_view() {
    let mut catalog = catalog(&config("c", "fact"), &[&config("maker", "a"), &config("asker", "a")]);
    add_output(&mut catalog, "maker", &config("c", "made"));
    let seen = [View::Authored, View::Generated, View::All].map(|view| values_found(&catalog, "asker", "c", view));
    assert_eq!(seen, [["fact"], ["made"], ["made"]]);
}

#[test]
fn an_object_remembers_its_chain_and_every_maker_of_a_copy() {
    let mut catalog = catalog("", &[&(config("top", "a") + &config("twin", "a"))]);
    add_output(&mut catalog, "top", &config("middle", "a"));
    add_output(&mut catalog, "middle", &config("leaf", "a"));
    add_output(&mut catalog, "twin", &config("leaf", "a"));
    let ids = |names: &[&str]| names.iter().map(|name| id_of(&catalog, name)).collect::<Vec<_>>();
    assert_eq!(catalog.chain(id_of(&catalog, "leaf")).collect::<Vec<_>>(), ids(&["leaf", "middle", "top"]));
    assert_eq!(catalog.object(id_of(&catalog, "leaf")).makers[..], ids(&["middle", "twin"]));
    assert_eq!(catalog.units()[UnitIndex::new(0)].objects.len(), 4);
}
