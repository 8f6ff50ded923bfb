//! Every command, flag and flag value of 0.1.0.

use crate::support::Repo;

const GENERAL: &str = "-vv --verbose --log-format=text|json -j=2|4 --jobs=2";
const LIMITS: &str = "--max-file-size=128 --max-nesting=200 --max-expansion=2000000 --max-template-steps=50000000 \
    --max-call-depth=1000 --max-memory=2048 --timeout=1800 --template-timeout=20";
const PROJECT: &str = "--env=live --env=trial --param=a=1 --param=b=2 --no-cache --helm-timeout=30 project";
const RENDER: &str = "--bundle=a --bundle=b --shard=1/2 --secrets=defer|inline --live --allow-empty --recreate=a \
    --recreate=b --report=report.json";
const YTT: &str = "-fa --file=b --file-mark=a:type=data --files-inspect --allow-symlink-destination=a \
    --dangerous-allow-all-symlink-destinations --data-values-file=a --data-values-env=A --data-values-env-yaml=A \
    -va=1 --data-value=b=1 --data-value-yaml=c=1 --data-value-file=d=a --data-values-inspect \
    --data-values-schema-inspect --dangerous-data-values-disable-validation --ignore-unknown-comments=true|false \
    --implicit-map-key-overrides -s --strict -oyaml --output=yaml|json|openapi-v3 --output-files=a \
    --dangerous-emptied-output-directory=a --debug --version";

/// Each command with its own flags. `--flag=a|b` stands for one command line with each value.
const RENDERING: [(&str, &str); 8] = [
    ("render", "--out=a --stdout --keep-going --check-staged --watch"),
    ("check", "--staged --out=a"),
    ("diff", "--base=main --out=a --format=text|markdown|json --markdown=a"),
    ("commit", "--branch=rendered/{env} --push --remote=origin"),
    ("explain ConfigMap/a data.b", "--reveal --dump=a --format=text|json"),
    ("graph", "--format=tree|text|mermaid|dot"),
    ("argocd generate", ""),
    ("argocd parameters", ""),
];
const OTHERS: [(&str, &str); 10] = [
    ("", ""),
    ("init", "--workflow --pre-commit project"),
    ("completions bash", ""),
    ("completions elvish", ""),
    ("completions fish", ""),
    ("completions powershell", ""),
    ("completions zsh", ""),
    ("controller manifests", "--namespace=a --image=a"),
    ("controller run-template", ""),
    (
        "controller run",
        "--context=a --listen=127.0.0.1:8080|[127.0.0.1]:8080|[::1]:8080 --leader-elect --lease-namespace=a \
         --template-memory=64 --template-timeout=1",
    ),
];

/// The parser checks every word before `--help`, and then runs nothing.
#[track_caller]
fn assert_parses(command: &str, flags: &[&str]) {
    let (repo, flags) = (Repo::new(), flags.join(" "));
    let (choices, plain): (Vec<_>, Vec<_>) = flags.split_whitespace().partition(|flag| flag.contains('|'));
    repo.run(&format!("{command} {} --help", plain.join(" ")), 0);
    for (flag, values) in choices.iter().map(|choice| choice.split_once('=').unwrap()) {
        for value in values.split('|') {
            repo.run(&format!("{command} {flag}={value} --help"), 0);
        }
    }
}

#[test]
fn every_command_takes_its_flags() {
    for (command, flags) in RENDERING {
        assert_parses(command, &[flags, RENDER, PROJECT, LIMITS, GENERAL]);
    }
    for (command, flags) in OTHERS {
        assert_parses(command, &[flags, GENERAL]);
    }
    assert_parses("snapshot", &["--check", PROJECT, LIMITS, GENERAL]);
    for command in ["ytt", "ytt template", "ytt version"] {
        assert_parses(command, &[YTT, LIMITS]);
    }
    for arguments in ["-V", "--version", "-h", "help", "help render"] {
        assert!(Repo::new().run(arguments, 0).stdout.contains("parbake"));
    }
}

#[test]
fn help_does_not_excuse_a_wrong_word() {
    for (words, code) in [("bake", 2), ("render --oven", 2), ("diff --format oven", 2), ("ytt --oven", 1)] {
        Repo::new().run(&format!("{words} --help"), code);
    }
}
