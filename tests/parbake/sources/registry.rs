//! A real OCI registry that helm and flux fill, and a scripted one for what that cannot be set up to do.

use std::os::unix::fs::PermissionsExt;

use sha2::{Digest, Sha256};

use super::server::{Program, reply};
use super::*;

/// It wants `CANARY` from the user `robot`. `tls` goes into the `http` section of its settings.
pub(super) fn start_registry(repo: &Repo, tls: &str) -> Option<Program> {
    tool("docker-registry")?;
    repo.write("../htpasswd", format!("robot:{}\n", bcrypt::hash_with_salt(CANARY, 4, [7; 16]).unwrap()));
    Some(Program::start(|host| {
        let settings = format!(
            "version: 0.1\nstorage: {{inmemory: {{}}}}\nhttp: {{addr: '{host}', {tls}}}\n\
             auth: {{htpasswd: {{realm: shop, path: ../htpasswd}}}}"
        );
        repo.write("../registry.yaml", settings);
        isolated(repo, "docker-registry", "serve ../registry.yaml")
    }))
}

pub(super) fn push_chart(repo: &Repo, host: &str, version: &str, flags: &str) -> String {
    publish(repo, "queue", version, "first");
    let arguments = format!("push ../site/queue-{version}.tgz oci://{host}/charts {flags}");
    let Run { stdout, stderr } = Run::of(&mut isolated(repo, "helm", &arguments), 0);
    (stdout + &stderr).split_whitespace().find(|word| word.starts_with("sha256:")).unwrap().to_owned()
}

pub(super) fn store_for_docker(repo: &Repo, host: &str, entry: Value) {
    repo.write("../.docker/config.json", json!({"auths": {host: entry}}).to_string());
}

pub(super) fn password(text: &str) -> Value {
    json!({"auth": base64(&format!("robot:{text}"))})
}

#[test]
fn charts_come_by_version_range_or_digest_with_helms_login() {
    let Some(repo) = new_repo() else { return };
    let Some(Program { host, .. }) = &start_registry(&repo, "") else { return };
    let address = format!("oci://{host}/charts");
    use_queue(&repo, &address, "1.x");
    fails(&repo, "render", &["401", "no login is stored", &format!("helm registry login {host}")]);
    call(&repo, "helm", &format!("registry login {host} --plain-http --username robot --password {CANARY}"));
    let digests =
        ["1.2.0", "1.10.0+build.7", "1.11.0-rc.1"].map(|version| push_chart(&repo, host, version, "--plain-http"));
    for (version, expected) in
        [(&*digests[0], "1.2.0 first"), ("1.11.0-rc.1", "1.11.0-rc.1 first"), ("1.x", "1.10.0+build.7 first")]
    {
        use_queue(&repo, &address, version);
        assert_eq!([render(&repo, ""), render(&repo, "--offline")], [expected; 2]);
    }
    push_chart(&repo, host, "1.12.0", "--plain-http");
    assert_eq!(render(&repo, "--no-cache"), "1.10.0+build.7 first");
    run(&repo, "update", 0);
    assert_eq!(render(&repo, ""), "1.12.0 first");
    use_queue(&repo, &address, "1.3.0");
    fails(&repo, "render", &["no version matches `1.3.0`", "1.12.0, 1.11.0-rc.1"]);

    repo.write(
        "../site/index.yaml",
        format!("entries: {{queue: [{{version: 1.2.0, urls: ['{address}/queue:1.2.0']}}]}}"),
    );
    use_queue(&repo, &site(&repo).url, "~1.2");
    assert_eq!(render(&repo, ""), "1.2.0 first");
}

#[test]
fn a_flux_artifact_stays_pinned_when_its_tag_moves() {
    let Some(repo) = new_repo().filter(|_| tool("flux").is_some()) else { return };
    let Some(Program { host, .. }) = &start_registry(&repo, "") else { return };
    let address = format!("oci://{host}/fleet");
    let push = |tag: &str, word: &str| {
        write_chart(&repo, "../artifact/charts/queue", "1.0.0", word, "");
        let flags = format!("--path ../artifact --source shop --revision {word} --creds robot:{CANARY} --output json");
        let pushed: Value =
            serde_json::from_str(&call(&repo, "flux", &format!("push artifact {address}:{tag} {flags}"))).unwrap();
        pushed["digest"].as_str().unwrap().to_owned()
    };
    let take = |version: &str| {
        repo.shop(&[release_of("demo", &format!("repository: '{address}', path: charts/queue, version: '{version}'"))]);
    };
    let first = push("stable", "first");
    take("stable");
    store_for_docker(&repo, host, password("wrong"));
    fails(&repo, "render", &["401", "the stored login is wrong"]);
    store_for_docker(&repo, &format!("http://{host}/v2/"), password(CANARY));
    assert_eq!(render(&repo, ""), "1.0.0 first");
    assert_mentions(&repo.read("parbake.lock"), &["artifacts:", &first]);
    push("stable", "second");
    assert_eq!([render(&repo, "--no-cache"), render(&repo, "--offline")], ["1.0.0 first"; 2]);
    run(&repo, "update fleet", 0);
    assert_eq!(render(&repo, ""), "1.0.0 second");
    push("v2.1.0", "third");
    for (version, expected) in [("2.x", "1.0.0 third"), (">=2", "1.0.0 third"), (&first, "1.0.0 first")] {
        take(version);
        assert_eq!(render(&repo, ""), expected);
    }
    repo.shop(&[release_of("demo", &format!("repository: 'oci://{host}', name: fleet, version: stable"))]);
    fails(&repo, "render", &["has no layer of", "application/vnd.cncf.flux.content"]);
}

#[test]
fn a_private_authority_and_a_credential_helper_are_used() {
    let Some(repo) = new_repo().filter(|repo| make_certificates(repo).is_some()) else { return };
    let tls = "tls: {certificate: ../server.pem, key: ../server.key}";
    let Some(Program { host, .. }) = &start_registry(&repo, tls) else { return };
    push_chart(&repo, host, "1.0.0", &format!("--ca-file ../ca.pem --username robot --password {CANARY}"));
    use_queue(&repo, &format!("oci://{host}/charts"), "1.0.0");
    fails(&repo, "render", &["certificate", "SSL_CERT_FILE"]);
    repo.write("../.docker/config.json", json!({"credsStore": "other", "credHelpers": {host: "shop"}}).to_string());
    let trusting = |code| {
        let mut command = parbake(&repo, "render");
        Run::of(command.env("SSL_CERT_FILE", repo.outside("ca.pem")).env("PATH", repo.outside("bin")), code).stderr
    };
    assert_mentions(&trusting(2), &["401", "`docker-credential-shop` does not start"]);
    let answer = json!({"Username": "robot", "Secret": CANARY});
    repo.write(
        "../bin/docker-credential-shop",
        format!("#!/bin/sh\nread -r host\n[ $1 = get -a $host = {host} ] && echo '{answer}'"),
    );
    fs::set_permissions(repo.outside("bin/docker-credential-shop"), fs::Permissions::from_mode(0o755)).unwrap();
    trusting(0);
    assert_eq!(written(&repo, "queue"), "1.0.0 first");
}

#[test]
fn a_token_service_paged_tags_and_storage_elsewhere_work() {
    let Some(repo) = new_repo() else { return };
    publish(&repo, "queue", "1.1.0", "first");
    let digest =
        format!("sha256:{}", hex::encode(Sha256::digest(fs::read(repo.outside("site/queue-1.1.0.tgz")).unwrap())));
    let manifest =
        json!({"layers": [{"mediaType": "application/vnd.cncf.helm.chart.content.v1.tar+gzip", "digest": digest}]});
    let storage = site(&repo);
    let tokens = Server::new(|request| {
        let asked = format!("{}{}", request.path, String::from_utf8_lossy(&request.body));
        assert_mentions(&asked, &["scope=repository%3Acharts%2Fqueue%3Apull", "service=shop"]);
        match request.has_password(CANARY)
            || (request.method == "POST" && asked.contains(&format!("refresh_token={CANARY}")))
        {
            true => reply(200, "", br#"{"access_token": "granted"}"#),
            false => reply(401, "", b""),
        }
    });
    let challenge = format!("WWW-Authenticate: Bearer realm=\"{}/token\",service=\"shop\"\n", tokens.url);
    let location = format!("Location: {}/queue-1.1.0.tgz\n", storage.url);
    let registry = Server::new(move |request| match request.path.trim_start_matches("/v2/charts/queue/") {
        _ if request.header("authorization") != "Bearer granted" => reply(401, &challenge, b""),
        "tags/list" => {
            reply(200, "Link: </v2/charts/queue/tags/list?last=1>; rel=\"next\"\n", br#"{"tags": ["1.0.0"]}"#)
        }
        "tags/list?last=1" => reply(200, "", br#"{"tags": ["1.1.0", "latest"]}"#),
        "manifests/1.1.0" => reply(200, "", manifest.to_string().as_bytes()),
        _ => reply(307, &location, b""),
    });
    use_queue(&repo, &format!("oci://{}/charts", registry.host), "1.x");
    fails(&repo, "render", &["/token answers 401", "helm registry login"]);
    for login in [password(CANARY), json!({"identitytoken": CANARY})] {
        store_for_docker(&repo, &registry.host, login);
        tokens.requests();
        assert_eq!(render(&repo, "--no-cache -v"), "1.1.0 first");
        assert_eq!(tokens.requests().len(), 1);
        assert_eq!(storage.requests().iter().map(|request| request.header("authorization")).collect::<Vec<_>>(), [""]);
    }
    repo.write("../site/queue-1.1.0.tgz", "other");
    fails(&repo, "render", &["[digest-mismatch]"]);
    assert!(!has_cache_entries(&repo));
}
