//! Servers on loopback: one that a test scripts, and real programs.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::support::base64;

#[derive(Clone)]
pub struct Request {
    pub method: String,
    /// With its query.
    pub path: String,
    /// By name in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    pub fn has_password(&self, password: &str) -> bool {
        self.header("authorization") == format!("Basic {}", base64(&format!("robot:{password}")))
    }

    fn read(stream: &TcpStream) -> Option<Self> {
        let mut reader = BufReader::new(stream);
        let head: Vec<_> = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let mut words = head.first()?.split(' ').map(str::to_owned);
        let headers = head.iter().filter_map(|line| line.split_once(": "));
        let headers = headers.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
        let mut request = Self { method: words.next()?, path: words.next()?, headers, body: Vec::new() };
        reader.take(request.header("content-length").parse().unwrap_or(0)).read_to_end(&mut request.body).ok()?;
        Some(request)
    }
}

/// A whole response. Each of `headers` ends in a line break.
pub fn reply(status: u16, headers: &str, body: &[u8]) -> Vec<u8> {
    let head = format!("HTTP/1.1 {status} -\n{headers}Content-Length: {}\nConnection: close\n\n", body.len());
    [head.replace('\n', "\r\n").as_bytes(), body].concat()
}

pub fn file(directory: &Path, request: &Request) -> Vec<u8> {
    let path = directory.join(request.path.split('?').next().unwrap().trim_start_matches('/'));
    std::fs::read(path).map_or_else(|_| reply(404, "", b""), |content| reply(200, "", &content))
}

/// It serves until the tests end.
pub struct Server {
    pub host: String,
    pub url: String,
    log: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    pub fn new(answer: impl Fn(&Request) -> Vec<u8> + Send + Sync + 'static) -> Self {
        Self::raw(move |request, mut stream| _ = stream.write_all(&answer(request)))
    }

    pub fn raw(serve: impl Fn(&Request, TcpStream) + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (host, log) = (listener.local_addr().unwrap().to_string(), Arc::<Mutex<Vec<_>>>::default());
        let shared = Arc::new((serve, log.clone()));
        std::thread::spawn(move || {
            for (stream, shared) in listener.incoming().flatten().zip(std::iter::repeat(shared)) {
                std::thread::spawn(move || {
                    let Some(request) = Request::read(&stream) else { return };
                    shared.1.lock().unwrap().push(request.clone());
                    shared.0(&request, stream);
                });
            }
        });
        Self { url: format!("http://{host}"), host, log }
    }

    /// Those since the last call.
    pub fn requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.log.lock().unwrap())
    }

    /// Those since the last call, sorted.
    pub fn paths(&self) -> Vec<String> {
        let mut paths: Vec<_> = self.requests().into_iter().map(|request| request.path).collect();
        paths.sort();
        paths
    }
}

/// A real server, which ends with the test.
pub struct Program {
    pub host: String,
    child: Child,
}

impl Program {
    /// `command` gets the address to listen on.
    pub fn start(command: impl FnOnce(&str) -> Command) -> Self {
        let host = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
        let child = command(&host).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let mut program = Self { host, child };
        while TcpStream::connect(&program.host).is_err() {
            assert!(program.child.try_wait().unwrap().is_none(), "the server has ended");
            std::thread::sleep(Duration::from_millis(20));
        }
        program
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
