//! What `helm registry login` and `docker login` have stored, in a file or with a credential helper.

use std::io::{Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use super::user_files::{self, docker_file, helm_file};
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::fetch::Login;

const DOCKER_HUB: &str = "https://index.docker.io/v1/";
/// How the helpers' protocol says that there is no login.
const NOT_FOUND: &str = "credentials not found in native keychain";
const MOST_HELPER_BYTES: u64 = 1 << 20;

/// Helm's file comes before Docker's. `timeout` is how long a helper may take.
pub(super) fn find(host: &str, timeout: Duration) -> Result<Option<Login>, Diagnostic> {
    let mut outcome = Ok(None);
    for file in [helm_file("HELM_REGISTRY_CONFIG", "registry/config.json"), docker_file()].into_iter().flatten() {
        match in_file(&file, server(host), timeout) {
            Ok(Some(login)) => return Ok(Some(login)),
            other => outcome = outcome.and(other),
        }
    }
    outcome
}

/// A key may be a host or a URL, and Docker Hub has several names.
fn server(key: &str) -> &str {
    match key.split_once("://").map_or(key, |(_, rest)| rest).split('/').next().unwrap_or_default() {
        "docker.io" | "index.docker.io" | "registry-1.docker.io" => DOCKER_HUB,
        host => host,
    }
}

fn in_file(file: &Path, wanted: &str, timeout: Duration) -> Result<Option<Login>, Diagnostic> {
    let content = user_files::read(file)?;
    let content = content.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&content).trim_ascii();
    if content.is_empty() {
        return Ok(None);
    }
    let config: Value = serde_json::from_slice(content)
        .map_err(|error| user_files::unusable(file, &format!("line {} is not JSON", error.line())))?;
    let entry = |section: &str| {
        let entries = config[section].as_object()?;
        let alike = || entries.iter().find(|(key, _)| server(key).eq_ignore_ascii_case(wanted)).map(|(_, entry)| entry);
        entries.get(wanted).or_else(alike)
    };
    let stored = || {
        entry("auths").map_or(Ok(None), |entry| stored_login(entry).map_err(|cause| user_files::unusable(file, cause)))
    };
    match text(entry("credHelpers").unwrap_or(&config["credsStore"])).map(|helper| ask_helper(helper, wanted, timeout))
    {
        Some(Ok(Some(login))) => Ok(Some(login)),
        Some(Err(problem)) => stored()?.map(Some).ok_or(problem),
        _ => stored(),
    }
}

fn text(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

fn password(user: &str, password: &str) -> Login {
    Login::Password { user: user.to_owned(), password: password.to_owned() }
}

fn stored_login(entry: &Value) -> Result<Option<Login>, &'static str> {
    Ok(if let Some(token) = text(&entry["identitytoken"]) {
        Some(Login::IdentityToken(token.to_owned()))
    } else if let Some(token) = text(&entry["registrytoken"]) {
        Some(Login::AccessToken(token.to_owned()))
    } else if let Some(encoded) = text(&entry["auth"]) {
        let decoded = STANDARD.decode(encoded).ok().and_then(|bytes| String::from_utf8(bytes).ok()).unwrap_or_default();
        // `echo user:password | base64` leaves a line break in it.
        let (user, secret) =
            decoded.trim_end_matches(['\r', '\n']).split_once(':').ok_or("an `auth` is not base64 of user:password")?;
        Some(password(user, secret))
    } else {
        text(&entry["username"]).zip(text(&entry["password"])).map(|(user, secret)| password(user, secret))
    })
}

/// Nothing that the helper prints is shown.
fn ask_helper(name: &str, server: &str, timeout: Duration) -> Result<Option<Login>, Diagnostic> {
    let program = format!("docker-credential-{name}");
    let failed = |cause: &str| {
        Diagnostic::error(Code::InvalidLogin, Origin::NONE, format!("the credential helper `{program}` {cause}"))
            .with_hint(format!("check that `echo {server} | {program} get` works"))
    };
    let spawned =
        Command::new(&program).arg("get").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
    let mut child = spawned.map_err(|error| failed(&format!("does not start: {error}")))?;
    // A helper that has stopped reading says so with its answer.
    let _ = child.stdin.take().map(|mut stdin| stdin.write_all(server.as_bytes()));
    let ((sender, receiver), stdout) = (mpsc::channel(), child.stdout.take());
    let _ = std::thread::Builder::new().spawn(move || {
        let mut printed = String::new();
        let _ = stdout.map(|stdout| stdout.take(MOST_HELPER_BYTES).read_to_string(&mut printed));
        sender.send(printed)
    });
    let printed = receiver.recv_timeout(timeout);
    let _ = child.kill().and_then(|()| child.wait());
    let printed = printed.map_err(|_| failed(&format!("gave no answer in {} s", timeout.as_secs())))?;
    if printed.trim() == NOT_FOUND {
        return Ok(None);
    }
    let answer: Value = serde_json::from_str(&printed).map_err(|_| failed("failed"))?;
    Ok(text(&answer["Secret"]).map(|secret| match text(&answer["Username"]) {
        Some("<token>") => Login::IdentityToken(secret.to_owned()),
        user => password(user.unwrap_or_default(), secret),
    }))
}
