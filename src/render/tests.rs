//! The driver, with a generator that is no chart.

use std::collections::BTreeMap;

use super::{Job, Options, Rendering, Selection};
use crate::fetch::Fetcher;
use crate::generate::{Destination, Expansion, Generator, Record, Request};
use crate::project::{Overrides, Project};
use crate::resource::{Resource, read_resources};
use crate::source::Memory;
use crate::system;
use crate::units::{Baseline, UnitId};
use crate::yaml::{self, Node};

/// Yields the manifests in the text `spec.makes`, with `VALUE` replaced by `spec.value`.
/// With `spec.endless`, it yields a copy of itself whose name is longer by that text.
struct Maker;

impl Generator for Maker {
    fn expands(&self, resource: &Resource) -> bool {
        resource.identity.kind == "Maker"
    }

    fn expand(&self, request: &Request) -> Expansion {
        let (name, field) = (&request.resource().identity.name, |key| request.manifest.str_at(&["spec", key]));
        let text = match field("endless") {
            Some(suffix) => maker(&format!("{name}{suffix}"), &format!("endless: '{suffix}'")),
            None => field("makes").unwrap_or_default().replace("VALUE", field("value").unwrap_or("unknown")),
        };
        let documents: Vec<Node> = yaml::parse_file("made.yaml", text.as_bytes()).unwrap();
        let objects = Ok(read_resources(documents, Some(name), &mut Vec::new()));
        let unit =
            |name: &str| Destination::Unit { name: name.into(), namespace: None, cluster: "".into(), review: None };
        Expansion {
            objects,
            destination: field("unit").map_or(Destination::InPlace, unit),
            warnings: Vec::new(),
            record: Record::default(),
        }
    }

    fn adds_units(&self) -> bool {
        true
    }
}

fn maker(name: &str, spec: &str) -> String {
    format!("{{apiVersion: example.com/v1, kind: Maker, metadata: {{name: {name}}}, spec: {{{spec}}}}}")
}

fn makes(manifest: &str) -> String {
    format!("makes: {manifest:?}")
}

fn config(name: &str, value: &str) -> String {
    format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}, data: {{value: {value}}}}}")
}

fn reads(name: &str) -> String {
    format!("value: {{selector: {{kind: ConfigMap, name: {name}, path: data.value}}}}")
}

/// `stored` are the bundles that the baseline has.
fn render(bundles: &[(&str, String)], chosen: &[&str], stored: &[&str]) -> Rendering {
    let project = "{apiVersion: parbake.dev/v1alpha1, kind: Project, bundles: [b/*], environments: [{name: live, validate: 'off'}]}";
    let files = bundles.iter().map(|(name, text)| (format!("b/{name}/all.yaml"), text.clone()));
    let source = Memory(files.chain([("parbake.yaml".to_owned(), project.to_owned())]).collect());
    let project = Project::load(&source, &Overrides::default()).unwrap();
    let selection =
        Selection { bundles: chosen.iter().map(|name| (*name).to_owned()).collect(), ..Selection::default() };
    let units =
        stored.iter().map(|name| (UnitId { environment: "live".into(), bundle: (*name).into() }, BTreeMap::new()));
    let output = Memory::default();
    let job = Job {
        project: &project,
        source: &source,
        baseline: Some(&Baseline::new(&output, units.collect())),
        options: &Options { selection, ..Options::default() },
        host: &system::host(None),
        fetcher: &Fetcher::new(None, system::host(None), Default::default(), None),
        progress: &Default::default(),
    };
    job.run_with(&[&Maker])
}

fn files(rendering: &Rendering) -> BTreeMap<String, &str> {
    assert_eq!(rendering.diagnostics, []);
    let files = rendering.units.iter().flat_map(|unit| unit.files.iter().map(move |file| (unit, file)));
    files.map(|(unit, file)| (format!("{}/{}", unit.id.bundle, file.name), file.text.as_str())).collect()
}

fn only_error(rendering: &Rendering) -> String {
    let errors: Vec<_> = rendering.diagnostics.iter().filter(|problem| problem.is_error()).collect();
    assert_eq!(errors.len(), 1, "{:?}", rendering.diagnostics);
    format!("{}: {}", errors[0].code(), errors[0].message())
}

#[test]
fn a_generator_may_yield_a_generator() {
    let rendering = render(&[("a", maker("outer", &makes(&maker("inner", &makes(&config("leaf", "x"))))))], &[], &[]);
    assert_eq!(files(&rendering).into_keys().collect::<Vec<_>>(), ["a/configmap_leaf.yaml"]);
}

#[test]
fn a_generator_may_add_a_unit_which_is_not_taken_for_stale() {
    let bundles = [("a", maker("root", &format!("unit: made, {}", makes(&config("leaf", "x")))))];
    let rendering = render(&bundles, &[], &["made", "gone"]);
    assert_eq!(files(&rendering).into_keys().collect::<Vec<_>>(), ["a/maker_root.yaml", "made/configmap_leaf.yaml"]);
    assert_eq!(rendering.stale.iter().map(ToString::to_string).collect::<Vec<_>>(), ["live/gone"]);
}

#[test]
fn an_added_unit_may_not_take_the_directory_of_a_bundle() {
    let bundles =
        [("a", maker("root", &format!("unit: B, {}", makes(&config("leaf", "x"))))), ("b", config("other", "x"))];
    assert!(only_error(&render(&bundles, &[], &[])).contains("its unit `B` would share a directory with that of b/b"));
}

#[test]
fn a_generator_reads_the_output_of_others_in_a_partial_render_too() {
    let relay = |name: &str, from: &str| maker(name, &format!("{}, {}", reads(from), makes(&config(name, "VALUE"))));
    let bundles = [("a", relay("a", "b")), ("b", relay("b", "c")), ("c", maker("c", &makes(&config("c", "deep"))))];
    let (whole, part) = (render(&bundles, &[], &[]), render(&bundles, &["a"], &[]));
    assert!(files(&whole)["a/configmap_a.yaml"].contains("value: deep"));
    assert_eq!(files(&part), files(&whole).into_iter().take(1).collect());
}

#[test]
fn generators_that_read_each_other_are_an_error_with_the_chain() {
    let relay = |name: &str, from: &str| maker(name, &format!("{}, {}", reads(from), makes(&config(name, "'VALUE'"))));
    let error = only_error(&render(&[("a", relay("a", "b")), ("b", relay("b", "a"))], &[], &[]));
    assert!(error.starts_with("generator-loop") && error.contains("Maker a -> Maker b -> Maker a"), "{error}");
}

#[test]
fn endless_nesting_is_an_error() {
    let error = |suffix: &str| only_error(&render(&[("a", maker("m", &format!("endless: '{suffix}'")))], &[], &[]));
    assert_eq!(error(""), "generator-loop: a generator yields itself: Maker m -> Maker m");
    assert!(error("x").starts_with("generator-loop: generators nest more than 20 deep: Maker m -> Maker mx -> "));
}
