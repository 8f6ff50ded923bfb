//! A cluster with parbake installed, and controllers that run with the permissions of its own manifests.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use base64::Engine;
use tempfile::TempDir;

use crate::apiserver::{ApiServer, free_ports};
use crate::support::{Repo, Run, Value, assert_no_leak, core, json};

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_parbake");

const APP_CRD: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: apps.shop.example}
spec:
  group: shop.example
  scope: Namespaced
  names: {kind: App, plural: apps}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
";

pub struct Controller {
    process: Child,
    port: u16,
    directory: TempDir,
}

impl Controller {
    pub fn start(server: &ApiServer, flags: &str) -> Self {
        Self::start_program(PROGRAM.as_ref(), server, flags)
    }

    pub fn start_program(program: &Path, server: &ApiServer, flags: &str) -> Self {
        let (directory, [port]) = (TempDir::new().unwrap(), free_ports());
        let mut kubeconfig: Value = serde_json::from_slice(&fs::read(server.kubeconfig()).unwrap()).unwrap();
        let token = server.kubectl("create token parbake-controller --namespace parbake-system", "");
        kubeconfig["users"][0]["user"] = json!({"token": token.trim()});
        kubeconfig["contexts"][0]["context"]["namespace"] = "parbake-system".into();
        fs::write(directory.path().join("kubeconfig"), kubeconfig.to_string()).unwrap();
        let process = Command::new(program)
            .args(format!("controller run --listen=127.0.0.1:{port} {flags}").split_whitespace())
            .env("KUBECONFIG", directory.path().join("kubeconfig"))
            .stderr(File::create(directory.path().join("log")).unwrap())
            .spawn()
            .unwrap();
        let controller = Self { process, port, directory };
        server.wait_until("the controller is ready", || controller.endpoint("/readyz").starts_with("HTTP/1.1 200"));
        controller
    }

    pub fn id(&self) -> u32 {
        self.process.id()
    }

    /// The whole answer; empty if nothing listens.
    pub fn endpoint(&self, path: &str) -> String {
        let Ok(mut stream) = TcpStream::connect(("127.0.0.1", self.port)) else { return String::new() };
        write!(stream, "GET {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n").unwrap();
        std::io::read_to_string(Read::by_ref(&mut stream)).unwrap()
    }

    /// `sample` is a metric's name with its labels.
    pub fn metric(&self, sample: &str) -> Option<f64> {
        self.endpoint("/metrics").lines().find_map(|line| line.strip_prefix(sample)?.strip_prefix(' ')?.parse().ok())
    }

    /// Its TCP connections, other than those to its own port. `None` without /proc.
    pub fn connections(&self) -> Option<usize> {
        let files = fs::read_dir(format!("/proc/{}/fd", self.id())).ok()?.flatten();
        let open: HashSet<_> = files.filter_map(|file| fs::read_link(file.path()).ok()).collect();
        let is_counted = |line: &&str| {
            let fields: Vec<_> = line.split_whitespace().collect();
            open.contains(Path::new(&format!("socket:[{}]", fields[9])))
                && !fields[1].ends_with(&format!(":{:04X}", self.port))
        };
        Some(fs::read_to_string("/proc/net/tcp").ok()?.lines().skip(1).filter(is_counted).count())
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.directory.path().join("log")).unwrap()
    }

    pub fn terminate(mut self) -> ExitStatus {
        Run::of(Command::new("sh").args(["-c", &format!("kill -TERM {}", self.id())]), 0);
        self.process.wait().unwrap()
    }
}

impl Drop for Controller {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// A server with garbage collection, parbake's manifests and the kind `App`. Nothing there runs the Deployment.
pub fn installed() -> Option<ApiServer> {
    let mut server = ApiServer::start()?;
    let manifests = Run::of(Command::new(PROGRAM).args(["controller", "manifests"]), 0).stdout;
    server.kubectl("apply --server-side --filename -", &format!("{manifests}---{APP_CRD}"));
    server.kubectl("wait --for=condition=Established crd --all", "");
    server.start_controllers()?;
    Some(server)
}

pub struct Cluster {
    pub controller: Controller,
    pub server: ApiServer,
}

impl Cluster {
    /// The one that the tests which are running share.
    pub fn shared() -> Option<Arc<Self>> {
        static SHARED: Mutex<Weak<Cluster>> = Mutex::new(Weak::new());
        let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
        let cluster = shared.upgrade().or_else(|| {
            let server = installed()?;
            Some(Arc::new(Self { controller: Controller::start(&server, "-vv"), server }))
        })?;
        *shared = Arc::downgrade(&cluster);
        Some(cluster)
    }

    pub fn namespace(&self, name: &'static str) -> Namespace<'_> {
        Namespace::create(&self.server, name)
    }

    /// Checks all that the controller has said.
    pub fn assert_silent_on(&self, secret: &str) {
        let statuses = self.server.kubectl("get parbake,events --all-namespaces --output json", "");
        let said = [statuses, self.controller.log(), self.controller.endpoint("/metrics")].concat();
        assert_no_leak(&said);
        assert!(!said.contains(secret), "a secret leaked:\n{said}");
    }
}

/// Objects are named like `configmaps/settings`.
pub struct Namespace<'a> {
    pub server: &'a ApiServer,
    pub name: &'static str,
}

impl<'a> Namespace<'a> {
    pub fn create(server: &'a ApiServer, name: &'static str) -> Self {
        server.kubectl("apply --server-side --filename -", &core("Namespace", &format!("name: {name}"), ""));
        Self { server, name }
    }

    #[track_caller]
    pub fn kubectl(&self, arguments: &str) -> String {
        self.server.kubectl(&format!("--namespace {} {arguments}", self.name), "")
    }

    #[track_caller]
    pub fn apply(&self, manifests: &str) {
        let arguments = format!("--namespace {} apply --server-side --force-conflicts --filename -", self.name);
        self.server.kubectl(&arguments, manifests);
    }

    /// What a render of `resources` gives, with all that is unresolved deferred.
    #[track_caller]
    pub fn render(&self, resources: &[String]) -> String {
        self.render_in(&Repo::new(), resources)
    }

    /// The same in a project that has more files, such as a chart.
    #[track_caller]
    pub fn render_in(&self, repo: &Repo, resources: &[String]) -> String {
        let placed =
            |text: &String| text.replacen("metadata: {", &format!("metadata: {{namespace: {}, ", self.name), 1);
        repo.shop(&resources.iter().map(placed).collect::<Vec<_>>());
        repo.configure("unresolved: defer");
        repo.write("facts/crd.yaml", APP_CRD);
        repo.run("render --stdout", 0).stdout
    }

    #[track_caller]
    pub fn deploy(&self, resources: &[String]) {
        self.apply(&self.render(resources));
    }

    /// Null if it does not exist.
    pub fn get(&self, object: &str) -> Value {
        let group = match object.split(['/', '?']).next().unwrap() {
            "overlays" | "runtimeresources" => "apis/parbake.dev/v1alpha1",
            "apps" => "apis/shop.example/v1",
            "deployments" | "statefulsets" => "apis/apps/v1",
            _ => "api/v1",
        };
        match self.server.request("GET", &format!("/{group}/namespaces/{}/{object}", self.name), &Value::Null) {
            (200, found) => found,
            (404, _) => Value::Null,
            other => panic!("{object}: {other:?}"),
        }
    }

    /// Returns the object as it then is. The controller's periodic check comes much later than this gives up.
    #[track_caller]
    pub fn until(&self, object: &str, is_so: impl Fn(&Value) -> bool) -> Value {
        for _ in 0..900 {
            match self.get(object) {
                found if is_so(&found) => return found,
                _ => std::thread::sleep(std::time::Duration::from_millis(100)),
            }
        }
        panic!("gave up on {object}: {:#}\n{}", self.get(object), self.kubectl("get parbake"));
    }

    #[track_caller]
    pub fn until_field(&self, object: &str, pointer: &str, expected: impl Into<Value>) -> Value {
        let expected = expected.into();
        self.until(object, |found| found.pointer(pointer) == Some(&expected))
    }

    /// Waits until the current generation has this status, and a message with these words in it.
    #[track_caller]
    pub fn until_status(&self, object: &str, expected: &str, words: &str) -> Value {
        let mut found = self.until(object, |found| {
            let status = &found["status"];
            status["observedGeneration"] == found["metadata"]["generation"]
                && status["status"] == expected
                && status["message"].as_str().is_some_and(|message| message.contains(words))
        });
        found["status"].take()
    }

    /// Waits for an Event with this reason about the RuntimeResource, and returns its message.
    #[track_caller]
    pub fn until_event(&self, name: &str, reason: &str, words: &str) -> String {
        let message_in = |events: &Value| {
            let mut messages = events["items"].as_array()?.iter().filter_map(|event| event["message"].as_str());
            messages.find(|message| message.contains(words)).map(str::to_owned)
        };
        let events = format!("events?fieldSelector=involvedObject.name={name},reason={reason}");
        message_in(&self.until(&events, |events| message_in(events).is_some())).unwrap()
    }

    /// Empty if the Secret or the key does not exist.
    pub fn secret(&self, name: &str, key: &str) -> String {
        decoded(&self.get(&format!("secrets/{name}"))["data"][key])
    }

    /// Sets the key `value` of the Secret `source`, which [`SOURCE`] selects.
    pub fn set_source(&self, value: &str) {
        self.apply(&core("Secret", "name: source", &format!("stringData: {}", json!({"value": value}))));
    }
}

pub const SOURCE: &str = "{selector: {kind: Secret, name: source, path: data.value}}";

/// A ConfigMap whose key `value` is the source's.
pub fn copy(metadata: &str) -> String {
    core("ConfigMap", metadata, &format!("data: {{value: {SOURCE}}}"))
}

pub fn decoded(encoded: &Value) -> String {
    let bytes = base64::engine::general_purpose::STANDARD.decode(encoded.as_str().unwrap_or_default());
    String::from_utf8(bytes.unwrap()).unwrap()
}

/// How many requests to write objects of these plurals the server has had, whether or not they changed anything.
pub fn write_requests(server: &ApiServer, plurals: &[&str]) -> u64 {
    let is_write = |line: &&str| {
        line.starts_with("apiserver_request_total{")
            && plurals.iter().any(|plural| line.contains(&format!(",resource=\"{plural}\"")))
            && ["APPLY", "PATCH", "POST", "PUT", "DELETE"].iter().any(|verb| line.contains(&format!("verb=\"{verb}\"")))
    };
    sum_of_metrics(server, is_write)
}

/// How many watches on one Secret or ConfigMap the server has open. It has a few of its own.
pub fn watches(server: &ApiServer) -> u64 {
    let is_counted = |line: &&str| {
        line.starts_with("apiserver_longrunning_requests{")
            && ["secrets", "configmaps"].iter().any(|plural| line.contains(&format!("\"{plural}\",scope=\"resource\"")))
    };
    sum_of_metrics(server, is_counted)
}

fn sum_of_metrics(server: &ApiServer, is_counted: impl Fn(&&str) -> bool) -> u64 {
    let metrics = server.kubectl("get --raw /metrics", "");
    metrics.lines().filter(is_counted).map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap()).sum()
}
