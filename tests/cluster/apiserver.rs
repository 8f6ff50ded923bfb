//! A Kubernetes API server on loopback, which lives as long as its value.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::support::{Run, Value, json, tool};

const TOKEN: &str = "test-admin";

pub struct ApiServer {
    processes: Vec<(Command, Child)>,
    directory: TempDir,
    /// Where `kubectl proxy` takes plain HTTP, and passes it on as the administrator.
    proxy_port: u16,
}

impl ApiServer {
    /// `None` if a tool is missing, which skips the test.
    pub fn start() -> Option<Self> {
        ["etcd", "kube-apiserver", "kubectl", "openssl"].into_iter().try_for_each(|name| tool(name).map(drop))?;
        let [client, peer, port, proxy_port] = free_ports();
        let mut server = Self { processes: Vec::new(), directory: TempDir::new().unwrap(), proxy_port };
        Run::of(Command::new("openssl").args(["genrsa", "-out"]).arg(server.path("key.pem")).arg("2048"), 0);
        fs::write(server.path("tokens.csv"), format!("{TOKEN},admin,1,system:masters\n")).unwrap();
        fs::write(server.kubeconfig(), kubeconfig(port, &server.path("certs/apiserver.crt")).to_string()).unwrap();

        let client = format!("http://127.0.0.1:{client}");
        server.spawn(
            "etcd",
            &format!(
                "--data-dir=etcd --listen-client-urls={client} --advertise-client-urls={client} \
                 --listen-peer-urls=http://127.0.0.1:{peer}"
            ),
        );
        server.spawn(
            "kube-apiserver",
            &format!(
                "--etcd-servers={client} --bind-address=127.0.0.1 --secure-port={port} --advertise-address=127.0.0.1 \
                 --endpoint-reconciler-type=none --cert-dir=certs --token-auth-file=tokens.csv \
                 --authorization-mode=RBAC --allow-privileged=true --service-cluster-ip-range=10.0.0.0/16 \
                 --service-account-key-file=key.pem --service-account-signing-key-file=key.pem \
                 --service-account-issuer=https://127.0.0.1:{port}"
            ),
        );
        server.wait_until("the server listens", || TcpStream::connect(("127.0.0.1", port)).is_ok());
        server.spawn("kubectl", &format!("--kubeconfig=kubeconfig proxy --address=127.0.0.1 --port={proxy_port}"));
        server.wait_until("the proxy listens", || TcpStream::connect(("127.0.0.1", proxy_port)).is_ok());
        for path in ["/readyz", "/api/v1/namespaces/default"] {
            server.wait_until(path, || server.request("GET", path, &Value::Null).0 == 200);
        }
        Some(server)
    }

    /// Adds garbage collection, namespace deletion and default ServiceAccounts.
    ///
    /// Install CRDs first: the garbage collector is slow to notice later ones.
    pub fn start_controllers(&mut self) -> Option<()> {
        tool("kube-controller-manager")?;
        self.spawn(
            "kube-controller-manager",
            "--kubeconfig=kubeconfig --leader-elect=false --secure-port=0 --bind-address=127.0.0.1 \
             --controllers=garbagecollector,namespace,serviceaccount",
        );
        let account = "/api/v1/namespaces/default/serviceaccounts/default";
        self.wait_until(account, || self.request("GET", account, &Value::Null).0 == 200);
        Some(())
    }

    /// Kills kube-apiserver, calls `meanwhile`, and starts it again on the same port and data.
    pub fn restart(&mut self, meanwhile: impl FnOnce()) {
        let mut all = self.processes.iter_mut();
        let (command, process) = all.find(|(command, _)| command.get_program() == "kube-apiserver").unwrap();
        process.kill().unwrap();
        process.wait().unwrap();
        meanwhile();
        *process = command.spawn().unwrap();
        self.wait_until("/readyz", || self.request("GET", "/readyz", &Value::Null).0 == 200);
    }

    /// The administrator's kubeconfig. Its one context is `test`.
    pub fn kubeconfig(&self) -> PathBuf {
        self.path("kubeconfig")
    }

    /// Runs kubectl with `input` on stdin, and returns its stdout. It must succeed.
    #[track_caller]
    pub fn kubectl(&self, arguments: &str, input: &str) -> String {
        let mut stdin = tempfile::NamedTempFile::new_in(&self.directory).unwrap();
        stdin.write_all(input.as_bytes()).unwrap();
        let mut command = Command::new("kubectl");
        command.env("KUBECONFIG", self.kubeconfig()).env("HOME", self.directory.path());
        Run::of(command.args(arguments.split_whitespace()).stdin(stdin.reopen().unwrap()), 0).stdout
    }

    /// The status code and body of the answer. A body that is not JSON is null.
    pub fn request(&self, method: &str, path: &str, body: &Value) -> (u16, Value) {
        self.send(method, path, "application/json", body)
    }

    /// The same for a server-side apply.
    pub fn apply(&self, path: &str, manifest: &Value) -> (u16, Value) {
        self.send("PATCH", path, "application/apply-patch+yaml", manifest)
    }

    /// The lines of an answer that goes on, such as a watch's. It has begun when this returns.
    #[allow(dead_code, reason = "only the benchmark uses it")]
    pub fn stream(&self, path: &str) -> impl Iterator<Item = String> + use<> {
        let mut stream = TcpStream::connect(("127.0.0.1", self.proxy_port)).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        stream.write_all(format!("GET {path} HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n").as_bytes()).unwrap();
        let mut lines = BufReader::new(stream).lines().map(Result::unwrap);
        lines.find(String::is_empty);
        lines
    }

    fn send(&self, method: &str, path: &str, content_type: &str, body: &Value) -> (u16, Value) {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let head = format!("Host: 127.0.0.1\r\nContent-Type: {content_type}\r\nContent-Length: {}", body.len());
        let mut stream = TcpStream::connect(("127.0.0.1", self.proxy_port)).unwrap();
        stream.write_all(format!("{method} {path} HTTP/1.0\r\n{head}\r\n\r\n{body}").as_bytes()).unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        let (head, body) = answer.split_once("\r\n\r\n").unwrap();
        (head.split(' ').nth(1).unwrap().parse().unwrap(), serde_json::from_str(body).unwrap_or_default())
    }

    /// Polls, and gives up with the end of each log.
    #[track_caller]
    pub fn wait_until(&self, what: &str, mut is_so: impl FnMut() -> bool) {
        let start = Instant::now();
        while !is_so() {
            assert!(start.elapsed() < Duration::from_secs(180), "gave up waiting for: {what}\n{}", self.logs());
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    fn logs(&self) -> String {
        let end_of = |name: &str| {
            let log = fs::read_to_string(self.path(&format!("{name}.log"))).unwrap_or_default();
            let lines: Vec<_> = log.lines().collect();
            format!("{name}:\n{}\n", lines[lines.len().saturating_sub(10)..].join("\n"))
        };
        ["etcd", "kube-apiserver", "kubectl", "kube-controller-manager"].map(end_of).concat()
    }

    fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    fn spawn(&mut self, program: &str, arguments: &str) {
        let log = File::create(self.path(&format!("{program}.log"))).unwrap();
        let mut command = Command::new(program);
        command.args(arguments.split_whitespace()).current_dir(&self.directory).env("HOME", self.directory.path());
        let process = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log).spawn().unwrap();
        self.processes.push((command, process));
    }
}

impl Drop for ApiServer {
    fn drop(&mut self) {
        for (_, process) in self.processes.iter_mut().rev() {
            let _ = process.kill();
            let _ = process.wait();
        }
    }
}

pub fn free_ports<const N: usize>() -> [u16; N] {
    let listeners = [(); N].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    listeners.each_ref().map(|listener| listener.local_addr().unwrap().port())
}

fn kubeconfig(port: u16, certificate: &Path) -> Value {
    let cluster = json!({"server": format!("https://127.0.0.1:{port}"), "certificate-authority": certificate});
    json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "admin", "user": {"token": TOKEN}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "admin"}}],
        "current-context": "test",
    })
}
