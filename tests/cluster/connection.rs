//! How `parbake snapshot` reaches a cluster: kubeconfig files, proxies, and servers that fail. All peers are mocks.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use crate::support::*;

/// A name that never resolves, so that only a proxy can lead to it.
const REMOTE: &str = "cluster.invalid";
const PROXY_VARIABLES: [&str; 6] = ["HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy"];

/// An API server that also plays an HTTP or SOCKS proxy in front of itself.
struct Mock {
    address: String,
    /// The heads of all requests, and what SOCKS clients asked for.
    log: Arc<Mutex<String>>,
}

impl Mock {
    fn healthy() -> Self {
        Self::start(|_, _| None)
    }

    /// `fault` gets a request line and how often it came before. It may return a status and a body to answer with.
    fn start(fault: fn(&str, usize) -> Option<(u16, &'static str)>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Self { address: listener.local_addr().unwrap().to_string(), log: Arc::default() };
        let log = mock.log.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming() {
                let mut stream = BufReader::new(stream.unwrap());
                if stream.fill_buf().unwrap().first() == Some(&5) {
                    let asked = socks_handshake(&mut stream);
                    log.lock().unwrap().push_str(&asked);
                }
                let head: Vec<_> =
                    (&mut stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
                let Some(request) = head.first() else { continue };
                let mut log = log.lock().unwrap();
                let (status, body) =
                    fault(request, log.matches(request.as_str()).count()).unwrap_or_else(|| answer(request));
                log.push_str(&(head.join("\n") + "\n"));
                let headers = format!("Content-Length: {}\r\nConnection: close", body.len());
                let _ =
                    stream.get_mut().write_all(format!("HTTP/1.1 {status} X\r\n{headers}\r\n\r\n{body}").as_bytes());
            }
        });
        mock
    }

    fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }
}

fn answer(request: &str) -> (u16, &'static str) {
    match request.split(' ').nth(1).unwrap() {
        path if path.contains("/openapi/") => (404, r#"{"error": "a gateway's own page"}"#),
        path if path.ends_with("/version") => (200, r#"{"gitVersion": "v1.34.1"}"#),
        path if path.ends_with("/apis") => {
            (200, r#"{"groups": [{"versions": [{"groupVersion": "usage.example/v1"}]}]}"#)
        }
        path if path.ends_with("/api/v1") => {
            (200, r#"{"resources": [{"name": "configmaps", "kind": "ConfigMap", "namespaced": true}]}"#)
        }
        _ => (200, r#"{"resources": []}"#),
    }
}

/// Takes any user and password. Returns them with the host that the client wants.
fn socks_handshake(stream: &mut BufReader<TcpStream>) -> String {
    fn field(stream: &mut impl Read, skipped: usize) -> String {
        let mut prefix = vec![0; skipped + 1];
        stream.read_exact(&mut prefix).unwrap();
        let mut bytes = vec![0; prefix[skipped].into()];
        stream.read_exact(&mut bytes).unwrap();
        String::from_utf8(bytes).unwrap()
    }
    field(stream, 1);
    stream.get_mut().write_all(&[5, 2]).unwrap();
    let (user, password) = (field(stream, 1), field(stream, 0));
    stream.get_mut().write_all(&[1, 0]).unwrap();
    let host = field(stream, 4);
    stream.read_exact(&mut [0; 2]).unwrap();
    stream.get_mut().write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).unwrap();
    format!("SOCKS {user}:{password} to {host}\n")
}

fn kubeconfig(cluster: &str, user: &str) -> String {
    format!(
        "current-context: main\ncontexts: [{{name: main, context: {{cluster: c, user: u}}}}]\n\
         clusters: [{{name: c, cluster: {{{cluster}}}}}]\nusers: [{{name: u, user: {{{user}}}}}]\n"
    )
}

/// Runs in a project with `files` beside it, and KUBECONFIG naming `../config` unless `variables` set it.
#[track_caller]
fn snapshot(files: &[(&str, &str)], variables: &[(&str, &str)], code: i32) -> String {
    let repo = Repo::with(&[core("ConfigMap", "name: a, namespace: b", "")]);
    for (name, text) in files {
        repo.write(&format!("../{name}"), *text);
    }
    let mut command = repo.command("snapshot -vv");
    for name in PROXY_VARIABLES.into_iter().chain(["KUBERNETES_SERVICE_HOST"]) {
        command.env_remove(name);
    }
    let stderr = Run::of(command.env("KUBECONFIG", "../config").envs(variables.iter().copied()), code).stderr;
    assert_no_leak(&stderr);
    stderr
}

#[test]
fn kubeconfig_files_merge_and_the_first_wins() {
    let mock = Mock::healthy();
    let first = "current-context: ''\nusers: [{name: u, user: {tokenFile: token, client-key: ''}}]";
    let second = kubeconfig(&format!("server: '{}', certificate-authority-data: ''", mock.address), "token: second");
    let third = "current-context: other\nclusters: [{name: c, cluster: {server: 'not a URL'}}]";
    let files = [("dir/first", first), ("dir/token", "first\n"), ("empty", ""), ("second", &second), ("third", third)];
    snapshot(&files, &[("KUBECONFIG", ":../absent:../empty:../dir/first::../second:../dir/first:../third:")], 0);
    assert_mentions(&mock.log(), &["Bearer first\n"]);
}

#[test]
fn an_unusable_kubeconfig_is_explained() {
    let valid = kubeconfig("server: 'http://127.0.0.1:1'", "");
    let plugin = format!("exec: {{apiVersion: client.authentication.k8s.io/v1, command: 'false', args: [{CANARY}]}}");
    assert_mentions(&snapshot(&[], &[], 2), &["no kubeconfig in", "../config"]);
    for (text, phrase) in [
        (valid.replace("current-context: main", ""), "no current context"),
        (valid.replace("current-context: main", "current-context: mainn"), "did you mean `main`"),
        (valid.replace("cluster: c,", "cluster: d,"), "no cluster `d`"),
        (format!("{valid}token: '{CANARY}"), "`../config` is not valid at line 5"),
        (CANARY.to_owned(), "base64"),
        (kubeconfig("", ""), "`server` is missing"),
        (kubeconfig(&format!("insecure-skip-tls-verify: {CANARY}"), ""), "cluster `c` has the wrong type"),
        (kubeconfig("server: 'https://127.0.0.1:1'", &plugin), "credential plugin failed"),
        (kubeconfig("server: 'https://127.0.0.1:1'", "tokenFile: absent"), "cannot read the token file"),
    ] {
        assert_mentions(&snapshot(&[("config", &text)], &[], 2), &[phrase]);
    }
}

#[test]
fn an_http_proxy_gets_its_own_credentials_and_not_the_clusters() {
    let proxy = Mock::healthy();
    let config = kubeconfig(&format!("server: 'http://{REMOTE}'"), "token: abc");
    snapshot(&[("config", &config)], &[("http_proxy", &format!("me:{CANARY}%40@{}", proxy.address))], 0);
    let credentials = base64(&format!("me:{CANARY}@"));
    assert_mentions(&proxy.log(), &[&format!("GET http://{REMOTE}/version"), &format!("Basic {credentials}")]);
    assert!(!proxy.log().contains("Bearer"));
}

#[test]
fn a_socks_proxy_of_the_kubeconfig_holds_in_spite_of_no_proxy() {
    let proxy = Mock::healthy();
    let cluster = format!("server: 'http://{REMOTE}', proxy-url: 'socks5://me:{CANARY}@{}'", proxy.address);
    snapshot(&[("config", &kubeconfig(&cluster, ""))], &[("NO_PROXY", "*")], 0);
    assert_mentions(&proxy.log(), &[&format!("SOCKS me:{CANARY} to {REMOTE}"), "GET /version"]);
}

#[test]
fn loopback_is_never_proxied() {
    let (server, proxy) = (Mock::healthy(), Mock::healthy());
    let config = kubeconfig(&format!("server: '{}'", server.url()), "");
    snapshot(&[("config", &config)], &[("HTTP_PROXY", &proxy.url()), ("HTTPS_PROXY", "not a URL")], 0);
    assert_eq!(proxy.log(), "");
}

#[test]
fn a_proxy_that_refuses_a_tunnel_is_named() {
    let proxy = Mock::start(|_, _| Some((407, "")));
    let config = kubeconfig(&format!("server: 'https://{REMOTE}:6443', insecure-skip-tls-verify: true"), "");
    let stderr =
        snapshot(&[("config", &config)], &[("HTTPS_PROXY", &format!("http://me:{CANARY}@{}", proxy.address))], 2);
    assert_mentions(&stderr, &[&format!("the proxy {} (from HTTPS_PROXY)", proxy.address), "authorization required"]);
    assert_mentions(&proxy.log(), &[&format!("CONNECT {REMOTE}:6443"), &base64(&format!("me:{CANARY}"))]);
}

#[test]
fn each_failure_of_a_server_gets_its_own_hint() {
    let against =
        |mock: &Mock, code| snapshot(&[("config", &kubeconfig(&format!("server: '{}'", mock.url()), ""))], &[], code);
    let down = Mock::start(|request, _| request.contains("usage").then_some((503, "service unavailable")));
    assert_mentions(&against(&down, 2), &["`usage.example/v1`", "503", "kubectl get apiservices"]);
    assert_eq!(down.log().matches("usage.example").count(), 4);
    against(&Mock::start(|_, earlier| [(429, ""), (503, "")].get(earlier).copied()), 0);
    assert_mentions(&against(&Mock::start(|_, _| Some((400, ""))), 2), &["scheme, port and path"]);
    assert_mentions(&against(&Mock::start(|_, _| Some((200, "<html>"))), 2), &["login page"]);
    assert_mentions(&against(&Mock::start(|_, _| Some((502, ""))), 2), &["gateway before it is down"]);
}
