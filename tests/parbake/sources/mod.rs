//! Charts, artifacts and Git repositories from servers on loopback, and their pins.

mod dependencies;
mod failures;
mod flux;
mod git;
mod logins;
mod pins;
mod registry;
mod server;

use std::fs;
use std::process::Command;

use self::server::Server;
use crate::support::*;

const TEMPLATE: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: '{{ .Release.Name }}-{{ .Chart.Name }}'}\n\
                        data: {version: '{{ .Chart.Version }}', word: '{{ .Values.word }}'}\n";

/// `program` with none of the logins, proxies and certificates of whoever runs the tests.
fn isolated(repo: &Repo, program: &str, arguments: &str) -> Command {
    let mut command = repo.program(program);
    let prefixes = ["HELM_", "DOCKER_", "SSL_CERT_", "XDG_CONFIG_", "XDG_DATA_", "GIT_"];
    for (name, _) in std::env::vars() {
        if prefixes.iter().any(|prefix| name.starts_with(prefix)) || name.to_lowercase().ends_with("_proxy") {
            command.env_remove(name);
        }
    }
    command.args(arguments.split_whitespace());
    command
}

fn parbake(repo: &Repo, arguments: &str) -> Command {
    isolated(repo, env!("CARGO_BIN_EXE_parbake"), arguments)
}

#[track_caller]
fn run(repo: &Repo, arguments: &str, code: i32) -> Run {
    Run::of(&mut parbake(repo, arguments), code)
}

#[track_caller]
fn fails(repo: &Repo, arguments: &str, phrases: &[&str]) {
    let stderr = run(repo, arguments, 2).stderr;
    assert_mentions(&stderr, phrases);
    assert_no_leak(&stderr);
}

#[track_caller]
fn call(repo: &Repo, program: &str, arguments: &str) -> String {
    Run::of(&mut isolated(repo, program, arguments), 0).stdout.trim_end().to_owned()
}

fn new_repo() -> Option<Repo> {
    tool("helm").map(|_| Repo::new())
}

/// `rest` goes on in Chart.yaml.
fn write_chart(repo: &Repo, directory: &str, version: &str, word: &str, rest: &str) {
    let name = directory.rsplit('/').next().unwrap();
    repo.write(&format!("{directory}/Chart.yaml"), format!("apiVersion: v2\nname: {name}\nversion: {version}\n{rest}"));
    repo.write(&format!("{directory}/values.yaml"), format!("word: {word}\n"));
    repo.write(&format!("{directory}/templates/all.yaml"), TEMPLATE);
}

/// Packages a chart into the HTTP repository `../site`.
fn publish(repo: &Repo, name: &str, version: &str, word: &str) {
    write_chart(repo, &format!("../work/{name}"), version, word, "");
    call(repo, "helm", &format!("package ../work/{name} --destination ../site"));
    call(repo, "helm", "repo index ../site");
}

fn site(repo: &Repo) -> Server {
    let directory = repo.outside("site");
    Server::new(move |request| server::file(&directory, request))
}

/// `chart` is the inside of a flow map.
fn release_of(name: &str, chart: &str) -> String {
    object(
        "parbake.dev/v1alpha1",
        "HelmRender",
        &format!("name: {name}, namespace: edge"),
        &format!("spec: {{chart: {{{chart}}}}}"),
    )
}

/// Makes the project one release of the chart `queue`.
fn use_queue(repo: &Repo, repository: &str, version: &str) {
    repo.shop(&[release_of("demo", &format!("repository: '{repository}', name: queue, version: '{version}'"))]);
}

/// The version and word of a chart in the output, such as `1.0.0 first`.
#[track_caller]
fn written(repo: &Repo, chart: &str) -> String {
    let data = &documents(&repo.read(&format!("rendered/live/shop/configmap_edge_demo-{chart}.yaml")))[0]["data"];
    format!("{} {}", data["version"].as_str().unwrap(), data["word"].as_str().unwrap())
}

#[track_caller]
fn render(repo: &Repo, flags: &str) -> String {
    assert_no_leak(&run(repo, &format!("render {flags}"), 0).stderr);
    written(repo, "queue")
}

fn has_cache_entries(repo: &Repo) -> bool {
    fs::read_dir(repo.outside("cache/parbake/v1")).is_ok_and(|mut entries| entries.next().is_some())
}

/// Writes `../ca.pem`, and `.pem` and `.key` files that it has signed for `server` and `client`.
fn make_certificates(repo: &Repo) -> Option<()> {
    tool("openssl")?;
    let new = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes";
    call(repo, "openssl", &format!("{new} -subj /CN=authority -keyout ../ca.key -out ../ca.pem"));
    for name in ["server", "client"] {
        let extensions = "-addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1";
        let files = format!("-CA ../ca.pem -CAkey ../ca.key -keyout ../{name}.key -out ../{name}.pem");
        call(repo, "openssl", &format!("{new} -subj /CN={name} {extensions} {files}"));
    }
    Some(())
}
