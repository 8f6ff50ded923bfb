//! Finds and merges kubeconfig files as kubectl does, and picks a context from them.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use kube::config::{AuthInfo, Cluster};
use serde::de::DeserializeOwned;

use crate::diagnostic::{Code, Diagnostic, FileName, Origin, listed, suggest};
use crate::yaml::{self, Node, Value};

/// The files that exist, in the order of their precedence.
pub(super) struct Kubeconfig {
    documents: Vec<(PathBuf, Node)>,
    /// Where files were looked for.
    paths: Vec<PathBuf>,
}

/// What a context refers to. Its paths no longer depend on the file that they came from.
pub(super) struct Context {
    pub cluster: Cluster,
    pub user: AuthInfo,
    pub namespace: Option<String>,
}

impl Kubeconfig {
    /// Reads the files that `KUBECONFIG` lists, or else `~/.kube/config`. It skips those that do not exist.
    pub fn load() -> Result<Self, Diagnostic> {
        let listed: Vec<_> = match std::env::var_os("KUBECONFIG").filter(|list| !list.is_empty()) {
            Some(list) => std::env::split_paths(&list).collect(),
            None => std::env::home_dir().map(|home| home.join(".kube").join("config")).into_iter().collect(),
        };
        let mut config = Self { documents: Vec::new(), paths: Vec::new() };
        for path in listed {
            if path.as_os_str().is_empty() || config.paths.contains(&path) {
                continue;
            }
            match std::fs::read(&path) {
                Ok(bytes) => {
                    config.documents.extend(parse(&path, &bytes)?.into_iter().map(|root| (path.clone(), root)))
                }
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(error) => {
                    let cause = format!("cannot read the kubeconfig `{}`: {error}", path.display());
                    return Err(unusable(&cause, "KUBECONFIG must list files that this user may read"));
                }
            }
            config.paths.push(path);
        }
        Ok(config)
    }

    /// That of the first file that has one.
    pub fn current_context(&self) -> Option<String> {
        self.documents.iter().find_map(|(_, root)| text(root, "current-context"))
    }

    /// The error for when no context is named, and none is current.
    pub fn no_context(&self) -> Diagnostic {
        let hint = "name a context, or make one current with `kubectl config use-context`";
        self.if_absent().unwrap_or_else(|| unusable("the kubeconfig has no current context", hint))
    }

    pub fn context(&self, name: &str) -> Result<Context, Diagnostic> {
        let (_, context) = self.find("context", name).ok_or_else(|| self.lacks("context", name))?;
        let cluster_name = text(&context, "cluster").ok_or_else(|| {
            unusable(&format!("the context `{name}` names no cluster"), "set one with `kubectl config set-context`")
        })?;
        let (file, cluster) =
            self.find("cluster", &cluster_name).ok_or_else(|| self.lacks("cluster", &cluster_name))?;
        let mut cluster: Cluster = typed(file, &cluster, "cluster", &cluster_name)?;
        resolve(file, &mut cluster.certificate_authority);
        // kubectl takes a user that is not defined for one without credentials.
        let user_name = text(&context, "user").unwrap_or_default();
        let user = self.find("user", &user_name).map(|(file, user)| user_of(file, &user, &user_name)).transpose()?;
        Ok(Context { cluster, user: user.unwrap_or_default(), namespace: text(&context, "namespace") })
    }

    /// The entries of `clusters`, `users` or `contexts`, each with its file and name.
    fn entries(&self, kind: &str) -> Vec<(&Path, String, &Node)> {
        let mut entries = Vec::new();
        for (file, root) in &self.documents {
            for entry in root.get(&format!("{kind}s")).into_iter().flat_map(Node::children) {
                entries.push((file.as_path(), text(entry, "name").unwrap_or_default(), entry));
            }
        }
        entries
    }

    /// The first file that has the name supplies the whole entry.
    fn find(&self, kind: &str, name: &str) -> Option<(&Path, Node)> {
        let (file, _, entry) = self.entries(kind).into_iter().find(|(_, found, _)| found == name)?;
        let mut fields = entry.get(kind).cloned().unwrap_or_default();
        fields.make_map();
        normalize(&mut fields);
        Some((file, fields))
    }

    fn lacks(&self, kind: &str, name: &str) -> Diagnostic {
        let entries = self.entries(kind);
        let hint = match &entries[..] {
            [] => format!("add the file that defines this {kind} to KUBECONFIG"),
            entries => suggest(name, entries.iter().map(|(_, name, _)| name.as_str())),
        };
        self.if_absent().unwrap_or_else(|| unusable(&format!("the kubeconfig has no {kind} `{name}`"), &hint))
    }

    fn if_absent(&self) -> Option<Diagnostic> {
        let cause = match &self.paths[..] {
            _ if !self.documents.is_empty() => return None,
            [] => "there is no kubeconfig".to_owned(),
            paths => format!("there is no kubeconfig in {}", listed(paths.iter().map(|path| path.to_string_lossy()))),
        };
        Some(unusable(&cause, "point KUBECONFIG at a kubeconfig file"))
    }
}

/// An error about the kubeconfig. It has no origin, since an excerpt of that file could show credentials.
pub(super) fn unusable(cause: &str, hint: &str) -> Diagnostic {
    Diagnostic::error(Code::NoCluster, Origin::NONE, format!("cannot connect to a cluster: {cause}")).with_hint(hint)
}

fn invalid(file: &Path, line: u32, cause: &str, hint: &str) -> Diagnostic {
    unusable(&format!("the kubeconfig `{}` is not valid at line {line}: {cause}", file.display()), hint)
}

fn parse(path: &Path, bytes: &[u8]) -> Result<Vec<Node>, Diagnostic> {
    let name = FileName::from("kubeconfig");
    let mut roots = yaml::decode_text(name, bytes)
        .and_then(|text| yaml::parse_last_wins(name, &text))
        .map_err(|fault| invalid(path, fault.origin().line, fault.message(), fault.hint().unwrap_or_default()))?;
    roots.retain(|root| !root.is_null());
    let is_config = |root: &Node| root.as_map().is_some() && text(root, "kind").is_none_or(|kind| kind == "Config");
    match roots.iter().find(|root| !is_config(root)) {
        Some(root) => {
            let hint = "point KUBECONFIG at a kubeconfig; one that is kept in base64 must be decoded first";
            Err(invalid(path, root.origin.line, "it does not hold a `Config`", hint))
        }
        None => Ok(roots),
    }
}

fn text(map: &Node, key: &str) -> Option<String> {
    map.get(key)?.scalar_text().filter(|text| !text.is_empty()).map(String::from)
}

/// Go takes an empty field for an absent one, and ignores line breaks in base64. A number is read as its text.
fn normalize(node: &mut Node) {
    match &mut node.value {
        Value::Int(_) | Value::UInt(_) | Value::Float(_) => *node = node.scalar_text().unwrap_or_default().into(),
        Value::List(items) => std::sync::Arc::make_mut(items).iter_mut().for_each(normalize),
        Value::Map(_) => {
            let entries = node.make_map().entries_mut();
            // The `value` of a plugin's environment variable may be empty.
            entries.retain(|entry| {
                !entry.value.is_null() && (entry.value.as_str() != Some("") || entry.key.as_str() == Some("value"))
            });
            for entry in entries {
                match (entry.key.as_str().unwrap_or_default(), entry.value.as_str()) {
                    ("extensions", _) => {}
                    (key, Some(data)) if key.ends_with("-data") => entry.value = data.replace(['\r', '\n'], "").into(),
                    _ => normalize(&mut entry.value),
                }
            }
        }
        _ => {}
    }
}

/// Serde's own message is dropped, since it quotes the value.
fn typed<T: DeserializeOwned>(file: &Path, fields: &Node, kind: &str, name: &str) -> Result<T, Diagnostic> {
    serde_json::from_value(yaml::to_json(fields)).map_err(|_| {
        let cause = format!("a field of the {kind} `{name}` has the wrong type");
        invalid(file, fields.origin.line, &cause, "`kubectl config view` names the field")
    })
}

fn user_of(file: &Path, fields: &Node, name: &str) -> Result<AuthInfo, Diagnostic> {
    let mut user: AuthInfo = typed(file, fields, "user", name)?;
    for path in [&mut user.client_certificate, &mut user.client_key, &mut user.token_file] {
        resolve(file, path);
    }
    // A bare command is looked up on PATH.
    if let Some(plugin) = &mut user.exec
        && plugin.command.as_ref().is_some_and(|command| command.contains(std::path::is_separator))
    {
        resolve(file, &mut plugin.command);
    }
    // A token file that can be read wins over `token`. The client reads it again as it is rotated, but trims nothing.
    if let Some(content) = user.token_file.as_ref().and_then(|path| std::fs::read_to_string(path).ok()) {
        user.token = (content.trim() != content).then(|| content.trim().into());
    }
    Ok(user)
}

/// A relative path starts at the directory of the file that holds it.
fn resolve(file: &Path, path: &mut Option<String>) {
    if let (Some(path), Some(directory)) = (path, file.parent()) {
        *path = directory.join(&*path).to_string_lossy().into_owned();
    }
}
