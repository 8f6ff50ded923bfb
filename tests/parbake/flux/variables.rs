//! `postBuild`, beside flux itself.

use std::fs::File;

use super::*;

fn substituting(variables: &Value, object: &str) -> (Repo, String) {
    let owner = kustomization("apps", "apps", &format!("postBuild: {{substitute: {variables}}}"));
    let repo = adopted(std::slice::from_ref(&owner));
    repo.write("apps/all.yaml", object);
    (repo, owner)
}

#[test]
fn random_expressions_give_what_flux_envsubst_gives() {
    let Some(flux) = tool("flux") else { return };
    let variables = json!({"A": "north/west.zone", "B": "Ab", "EMPTY": "", "N": "2"});
    let operators =
        ["", ":=", ":-", "=", ":+", ":?", "^", "^^", ",", ",,", ":", "#", "##", "%", "%%", "/", "//", "/#", "/%"];
    let words = ["x", "north", "*/", ".*", "o*", "e", "1", "3:4", "${B}", "${N}", "${NONE:=d}", "zone", "a b"];
    let mut dice = Dice(18);
    let mut line = || {
        let (name, operator) = (["A", "B", "EMPTY", "NONE"][dice.below(4)], operators[dice.below(operators.len())]);
        let mut word = || words[dice.below(words.len())];
        let arguments = match operator {
            "" | "^" | "^^" | "," | ",," => String::new(),
            _ if operator.starts_with('/') => format!("{}/{}", word().replace('/', ""), word()),
            _ => word().to_owned(),
        };
        format!("<${{{name}{operator}{arguments}}}> {}\n", ["$A", "$${A}", "${#A}", "$$", "$"][dice.below(5)])
    };
    let text: String = (0..600).map(|_| line()).collect();
    let (repo, _) = substituting(&variables, &config("shop", "c", &json!({"text": text}).to_string()));
    repo.write("../input.txt", &text);
    let mut command = repo.program(flux);
    command.arg("envsubst").stdin(File::open(repo.outside("input.txt")).unwrap()).env_remove("NONE");
    command.envs(variables.as_object().unwrap().iter().map(|(name, value)| (name, value.as_str().unwrap())));
    let theirs = Run::of(&mut command, 0).stdout;
    repo.run("render", 0);
    let ours = built(&repo, "apps").0[0]["data"]["text"].as_str().unwrap().to_owned();
    assert_eq!(ours.lines().count(), 600);
    for ((ours, theirs), input) in ours.lines().zip(theirs.lines()).zip(text.lines()) {
        assert_eq!(ours, theirs, "{input}");
    }
}

#[test]
fn a_value_takes_the_type_that_flux_gives_it() {
    let Some(flux) = tool("flux") else { return };
    let variables = json!({"N": "3", "T": "yes", "Q": "\"3\"", "L": "[a, 1]", "F": "1.50", "E": "", "K": "key", "M": "a\nb", "H": "a #b"});
    let spec = "\n  n: '${N}'\n  t: ${T}\n  q: ${Q}\n  l: ${L}\n  f: ${F}\n  e: ${E}\n  ${K}: v${N}\n  m: ${M}\n  h: ${H}\n  \
                quoted: ' ${N}'\n  items: ['${N}', '${L}']\n  block: |\n    a ${L}\n    $${N}\n";
    let off =
        app("name: off1, namespace: shop, labels: {kustomize.toolkit.fluxcd.io/substitute: disabled}", "{n: '${N}'}");
    let (repo, owner) = substituting(&variables, &(app("name: a, namespace: shop", spec) + &off));
    repo.write("../owner.yaml", owner);
    let arguments = "build kustomization apps --path apps --kustomization-file ../owner.yaml --dry-run";
    let theirs = Manifests(documents(&Run::of(repo.program(flux).args(arguments.split(' ')), 0).stdout));
    repo.run("render", 0);
    for name in ["a", "off1"] {
        assert_eq!(built(&repo, "apps").spec(name), theirs.spec(name));
    }
}

#[test]
fn a_slip_in_a_variable_has_its_line() {
    let (repo, _) = substituting(&json!({"REGION": "north"}), &config("shop", "c", "{a: 'x${REGOIN}'}"));
    assert_mentions(&repo.run("render", 0).stderr, &["unset-variable", "apps/all.yaml:5", "did you mean `REGION`?"]);
    repo.write("apps/all.yaml", config("shop", "c", "{a: '${REGION-none}'}"));
    repo.fails(&["invalid-variable", "apps/all.yaml:5"]);
}

#[test]
fn without_any_variable_even_defaults_stay() {
    let (repo, _) = substituting(&json!({}), &config("shop", "c", "{a: '${A:=b}'}"));
    repo.run("render", 0);
    assert_eq!(built(&repo, "apps").0[0]["data"]["a"], "${A:=b}");
    assert!(!is_for_review(&repo, "kustomization_flux-system_apps"));
}

#[test]
fn a_password_from_a_config_map_is_hidden_where_it_lands() {
    let from = "postBuild: {substituteFrom: [{kind: ConfigMap, name: settings}]}";
    let settings = config("flux-system", "settings", &format!("{{DB_PASSWORD: {CANARY}}}"));
    let repo = adopted(&[settings, kustomization("apps", "apps", from)]);
    repo.write("apps/all.yaml", config("shop", "a", "{word: 'is ${DB_PASSWORD}'}"));
    let difference = repo.run("diff --bundle kustomization_flux-system_apps", 1).stdout;
    assert_mentions(&difference, &["(hidden)"]);
    assert_no_leak(&difference);
}
