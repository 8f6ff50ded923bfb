//! A bundle with enough objects to be built on several threads.

use crate::support::*;

const COUNT: usize = 130;

fn deployment(number: usize, containers: &str) -> String {
    let pod = format!("{{metadata: {{labels: {{app: a}}}}, spec: {{containers: {containers}}}}}");
    let spec = format!("spec: {{selector: {{matchLabels: {{app: a}}}}, template: {pod}}}");
    object("apps/v1", "Deployment", &format!("name: d{number}"), &spec)
}

fn large() -> Repo {
    let repo = Repo::new();
    let containers = "[{name: main, image: 'web:1', envFrom: [{configMapRef: {name: settings}}]}]";
    (0..COUNT).for_each(|number| repo.write(&format!("bundles/shop/d{number}.yaml"), deployment(number, containers)));
    repo.write("bundles/shop/inner/kustomization.yaml", "configMapGenerator: [{name: settings, literals: [A=1]}]");
    let files: String = (0..COUNT).map(|number| format!("d{number}.yaml, ")).collect();
    let kustomization = format!(
        "resources: [{files}inner]
namespace: shop
namePrefix: new-
labels: [{{pairs: {{team: a}}, includeSelectors: true}}]
images: [{{name: web, newTag: '2'}}]
replicas: [{{name: renamed, count: 3}}]
patches:
- target: {{kind: Deployment}}
  patch: '{{kind: Deployment, metadata: {{name: any}}, spec: {{minReadySeconds: 5}}}}'
- target: {{name: d7}}
  options: {{allowNameChange: true}}
  patch: '{{kind: Deployment, metadata: {{name: renamed}}}}'
"
    );
    repo.write("bundles/shop/kustomization.yaml", kustomization);
    repo
}

#[test]
fn it_gives_what_kustomize_gives() {
    let Some(kustomize) = tool("kustomize") else { return };
    let repo = large();
    let sorted = |text: &str| {
        let mut objects = documents(text);
        objects.sort_by_key(|object| object["metadata"]["name"].to_string());
        objects
    };
    let expected = sorted(&Run::of(repo.program(kustomize).args(["build", "bundles/shop"]), 0).stdout);
    assert_eq!(expected.len(), COUNT + 1);
    assert_eq!(sorted(&repo.run("render --stdout --jobs 4", 0).stdout), expected);
}

#[test]
fn its_problems_are_the_same_on_any_number_of_threads() {
    let repo = large();
    for number in [20, 120] {
        repo.write(&format!("bundles/shop/d{number}.yaml"), deployment(number, "[text]"));
    }
    let errors = repo.run("render --jobs 4", 2).stderr;
    assert!(errors.contains("d20.yaml") && !errors.contains("d120.yaml"), "{errors}");
    assert_eq!(repo.run("render --jobs 1", 2).stderr, errors);

    repo.write("bundles/shop/d5.yaml", "a: [");
    std::fs::remove_file(repo.path("bundles/shop/d99.yaml")).unwrap();
    assert_mentions(&repo.run("render --jobs 4", 2).stderr, &["d5.yaml:", "`bundles/shop/d99.yaml` does not exist"]);
}
