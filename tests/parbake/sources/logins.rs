//! Passwords, certificates and proxies for HTTP repositories.

use std::io::Write;
use std::net::TcpStream;

use super::server::{Program, reply};
use super::*;

/// It wants the password, and sends the client to `storage` for each archive.
fn private_site(repo: &Repo, storage: &Server) -> Server {
    let (directory, storage) = (repo.outside("site"), storage.url.clone());
    Server::new(move |request| match &request.path {
        _ if !request.has_password(CANARY) => reply(401, "", request.header("authorization").as_bytes()),
        path if path.ends_with(".tgz") => reply(302, &format!("Location: {storage}{path}?signature={CANARY}\n"), b""),
        _ => server::file(&directory, request),
    })
}

#[test]
fn a_password_goes_to_its_own_server_and_nowhere_else() {
    let Some(repo) = new_repo() else { return };
    publish(&repo, "queue", "1.0.0", "first");
    let storage = site(&repo);
    let server = private_site(&repo, &storage);
    use_queue(&repo, &server.url, "1.0.0");
    fails(&repo, "render", &["401 Unauthorized", "no login is stored", &format!("helm repo add NAME {} ", server.url)]);
    call(
        &repo,
        "helm",
        &format!("repo add own {} --username robot --password {CANARY} --pass-credentials", server.url),
    );
    assert_eq!(render(&repo, "-vv --report ../report.json"), "1.0.0 first");
    assert_eq!(storage.requests().iter().map(|request| request.header("authorization")).collect::<Vec<_>>(), [""]);
    [tree(&repo.path("")), tree(&repo.outside("cache/parbake"))]
        .iter()
        .flatten()
        .for_each(|(_, text)| assert_no_leak(text));

    fs::remove_file(repo.outside("site/queue-1.0.0.tgz")).unwrap();
    fails(&repo, "render --no-cache -vv", &["404"]);
    let stored = call(&repo, "helm", "env HELM_REPOSITORY_CONFIG");
    let text = fs::read_to_string(&stored).unwrap();
    fs::write(&stored, text.replace(CANARY, &format!("{CANARY}-old"))).unwrap();
    fails(&repo, "render --no-cache", &["refused the login", "--force-update"]);
    fs::write(&stored, text.replace(CANARY, &format!("{CANARY}: ["))).unwrap();
    fails(&repo, "render --no-cache", &["[invalid-login]", "repositories.yaml"]);
}

#[test]
fn the_library_takes_a_login_and_can_stay_offline() {
    let Some(repo) = new_repo() else { return };
    publish(&repo, "queue", "1.0.0", "first");
    let server = private_site(&repo, &site(&repo));
    use_queue(&repo, &server.url, "1.0.0");
    let render = parbake::Render::new(repo.path("")).cache(repo.outside("cache")).login(&server.url, "robot", CANARY);
    assert_no_leak(&format!("{render:?}"));
    assert_eq!(render.clone().offline().run().unwrap_err().diagnostics[0].code(), "offline");
    assert!(server.requests().is_empty());
    let rendered = render.run().unwrap();
    assert!(rendered.warnings.iter().any(|warning| warning.code() == "unpinned-chart"));
    assert_eq!(render.offline().run().unwrap().manifests, rendered.manifests);
}

#[test]
fn a_private_authority_and_a_client_certificate_come_from_helm() {
    let Some(repo) = new_repo().filter(|repo| make_certificates(repo).is_some()) else { return };
    publish(&repo, "queue", "1.0.0", "first");
    let server = Program::start(|host| {
        let files = "-cert ../server.pem -key ../server.key -CAfile ../ca.pem";
        let mut command = isolated(&repo, "openssl", &format!("s_server -WWW -Verify 1 {files} -accept {host}"));
        command.current_dir(repo.outside("site"));
        command
    });
    let (url, outside) = (format!("https://{}", server.host), |name| repo.outside(name).display().to_string());
    use_queue(&repo, &url, "1.0.0");
    fails(&repo, "render", &["certificate", "SSL_CERT_FILE", "--ca-file"]);
    let [authority, certificate, key] = ["ca.pem", "client.pem", "client.key"].map(outside);
    call(
        &repo,
        "helm",
        &format!("repo add own {url} --ca-file {authority} --cert-file {certificate} --key-file {key}"),
    );
    assert_eq!(render(&repo, ""), "1.0.0 first");
    fs::copy(repo.outside("server.key"), key).unwrap();
    fails(&repo, "render --no-cache", &["client.key", "is not the key of its certificate"]);
}

#[test]
fn a_proxy_is_used_with_its_own_password() {
    let Some(repo) = new_repo() else { return };
    publish(&repo, "queue", "1.0.0", "first");
    let target = site(&repo).host;
    // Loopback is never reached through a proxy, so the repository has a name that only this one knows.
    let proxy = Server::raw(move |request, mut client| {
        if request.header("proxy-authorization") != format!("Basic {}", base64(&format!("me:{CANARY}"))) {
            return client.write_all(&reply(407, "", b"")).unwrap();
        }
        assert_eq!((&*request.method, &*request.path), ("CONNECT", "charts.invalid:80"));
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
        let mut server = TcpStream::connect(&target).unwrap();
        let (mut from_client, mut to_server) = (client.try_clone().unwrap(), server.try_clone().unwrap());
        std::thread::spawn(move || std::io::copy(&mut from_client, &mut to_server));
        let _ = std::io::copy(&mut server, &mut client);
    });
    use_queue(&repo, "http://charts.invalid", "1.0.0");
    let through = |password: &str, code| {
        let address = format!("http://me:{password}@{}", proxy.host);
        let stderr = Run::of(parbake(&repo, "render").env("http_proxy", address), code).stderr;
        assert_no_leak(&stderr);
        stderr
    };
    assert_mentions(&through(&format!("{CANARY}-old"), 2), &[&format!("through the proxy {}", proxy.host), "407"]);
    through(CANARY, 0);
    assert_eq!(written(&repo, "queue"), "1.0.0 first");
}
