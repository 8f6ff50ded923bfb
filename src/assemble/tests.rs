use super::{Assembled, Dependencies, Findings, Product, Rules, plain_drafts, settle_health, unit};
use crate::catalog::tests::{add_output, catalog, config};
use crate::catalog::{ByUnit, Catalog, UnitIndex};
use crate::source::Memory;
use crate::units::{Health, Previous, ResourceStatus, Status, UnitId};

/// Every unit, with each object written as it was authored.
fn assembled(rules: &Rules) -> Vec<Assembled> {
    let product = |id| {
        let resource = rules.catalog.resource(id);
        let drafts = plain_drafts(rules.catalog, id, &resource.node, &mut Findings::default());
        let identity = resource.identity.clone();
        let status = ResourceStatus {
            identity,
            status: Status::Healthy,
            message: String::new(),
            validated: None,
            forbidden_changes: Vec::new(),
            audit: Vec::new(),
        };
        Product::new(rules.catalog, id, status, Some(&resource.node), drafts, Vec::new())
    };
    let units = rules.catalog.units().iter_enumerated().map(|(index, own)| {
        let id = UnitId { environment: "live".into(), bundle: own.about.name.clone() };
        unit(rules, index, id, own.objects.iter().copied().map(product).collect(), &|_| None)
    });
    units.collect()
}

fn with_rules(catalog: &Catalog, test: impl FnOnce(&Rules)) {
    test(&Rules {
        catalog,
        previous: &Previous::default(),
        source: &Memory::default(),
        allow_empty: false,
        kustomize_builds: true,
    });
}

#[test]
fn a_namespace_comes_first_and_a_file_names_every_generator_above_it() {
    let mut catalog =
        catalog("", &[&(config("top", "a") + "---\n{apiVersion: v1, kind: Namespace, metadata: {name: shop}}")]);
    add_output(&mut catalog, "top", &config("middle", "a"));
    add_output(&mut catalog, "middle", &config("leaf", "a"));
    with_rules(&catalog, |rules| {
        let files = assembled(rules).remove(0).unit.files;
        let names: Vec<_> = files.iter().map(|file| file.name.as_str()).collect();
        assert_eq!(
            names,
            ["namespace_shop.yaml", "configmap_top.yaml", "configmap_middle.yaml", "configmap_leaf.yaml"]
        );
        assert_eq!(files[3].record.owners, ["/ConfigMap//middle", "/ConfigMap//top"]);
    });
}

#[test]
fn a_failure_holds_back_its_readers_and_theirs_but_no_others() {
    let units = ["a", "b", "c", "d"].map(|name| config(name, "x"));
    with_rules(&catalog("", &units.each_ref().map(String::as_str)), |rules| {
        let reads = |unit: usize| Dependencies {
            reads: [UnitIndex::new(unit)].into_iter().collect(),
            ..Dependencies::default()
        };
        let failed = Dependencies { has_failed_object: true, has_own_error: true, ..Dependencies::default() };
        let dependencies: ByUnit<_> = vec![failed, reads(0), reads(1), Dependencies::default()].into();
        let mut units = assembled(rules);
        let diagnostics = settle_health(rules, &mut units, &dependencies, true);
        let health: Vec<_> = units.iter().map(|assembled| assembled.unit.health).collect();
        assert_eq!(health, [Health::Failed, Health::Failed, Health::Failed, Health::Healthy]);
        assert!(diagnostics[0].message().ends_with("live/u1, live/u2"));
    });
}
