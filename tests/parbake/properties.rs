//! What must hold for any project, tried on seeded random ones.

use crate::support::*;

const SEEDS: u64 = 6;
const RESOURCES: usize = 24;

/// Resources with their bundles. Each reads a literal, a Secret of the cluster or an earlier resource, some through an Overlay.
fn random_resources(dice: &mut Dice) -> Vec<(usize, String)> {
    let mut resources = Vec::new();
    for number in 0..RESOURCES {
        let source = match dice.below(if number == 0 { 2 } else { 5 }) {
            0 => "kind: ConfigMap, name: open, path: data.v".to_owned(),
            1 => "kind: Secret, name: closed, path: data.v".to_owned(),
            _ => format!("kind: App, name: a{}, path: spec.v", dice.below(number)),
        };
        let (value, metadata) = (format!("{{selector: {{{source}}}}}"), format!("name: a{number}, namespace: store"));
        if dice.below(3) == 0 {
            let template = overlay(&format!("o{number}"), &format!("{{v: {value}}}"), "v: #@ data.values.v.upper()");
            resources.push((dice.below(3), template));
            resources.push((
                number % 3,
                app(&format!("{metadata}, labels: {{parbake.dev/overlay: o{number}}}"), "{v: unset}"),
            ));
        } else {
            resources.push((number % 3, app(&metadata, &format!("{{v: {value}}}"))));
        }
    }
    resources
}

/// A file for each resource, named so that `dice` decides their order.
fn project_of(resources: &[(usize, String)], dice: &mut Dice) -> Repo {
    let repo = Repo::new();
    let secret = core("Secret", "name: closed, namespace: store", &format!("stringData: {{v: {CANARY}}}"));
    repo.facts(&[secret, core("ConfigMap", "name: open, namespace: store", "data: {v: plain}")]);
    for (position, (bundle, text)) in resources.iter().enumerate() {
        repo.write(&format!("bundles/b{bundle}/{}-{position}.yaml", dice.below(1000)), text);
    }
    repo
}

#[test]
fn the_output_depends_on_neither_file_order_nor_threads_nor_shards() {
    for mut dice in (0..SEEDS).map(Dice) {
        let resources = random_resources(&mut dice);
        let (whole, sharded) = (project_of(&resources, &mut dice), project_of(&resources, &mut dice));
        whole.run("render --jobs 1", 0);
        (1..=3).for_each(|shard| drop(sharded.run(&format!("render --jobs 4 --shard {shard}/3"), 0)));
        assert_eq!(whole.output(), sharded.output());
    }
}

#[test]
fn a_clusters_secret_is_written_only_on_request_and_shown_never() {
    for mut dice in (0..SEEDS).map(Dice) {
        let repo = project_of(&random_resources(&mut dice), &mut dice);
        let run = repo.run("render -vv --out ../deferred --report ../report.json", 0);
        assert_no_leak(&format!("{:?}{}{}", tree(&repo.outside("deferred")), run.stderr, repo.read("../report.json")));

        let explanations = (0..RESOURCES).step_by(5).map(|number| (format!("explain App/a{number}"), 0));
        for (command, code) in explanations.chain([("diff".to_owned(), 1), ("graph".to_owned(), 0)]) {
            let run = repo.run(&format!("{command} -vv --secrets inline"), code);
            assert_no_leak(&(run.stdout + &run.stderr));
        }
        assert!(
            repo.run("render --stdout --secrets inline", 0).stdout.to_lowercase().contains("7f3a")
                || !repo.read("../report.json").contains("Deferred")
        );
    }
}
