//! `parbake.lock`: the digest of each remote chart.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{LOCK_FILE, Remote};
use crate::diagnostic::{Checked, Code, Diagnostic, Origin};
use crate::resource::names::OWN_API_VERSION;
use crate::source::Source;
use crate::yaml::{self, Dialect, Located, Node, Text};

/// A remote chart and the digest of its archive.
#[derive(Clone)]
pub(crate) struct Pin {
    pub(super) remote: Remote,
    pub(super) digest: String,
}

#[derive(Clone, Default)]
pub(crate) struct Pins(BTreeMap<Remote, Located<String>>);

#[derive(Deserialize)]
struct LockFile {
    #[serde(rename = "apiVersion")]
    _api_version: String,
    #[serde(rename = "kind")]
    _kind: String,
    charts: Vec<LockEntry>,
}

#[derive(Deserialize)]
struct LockEntry {
    repository: String,
    name: String,
    version: Text,
    digest: Located<String>,
}

impl Pins {
    pub fn read(source: &dyn Source) -> Checked<Self> {
        if source.probe(LOCK_FILE)?.is_none() {
            return Ok(Self::default());
        }
        let Some(document) = yaml::parse_file(LOCK_FILE, &source.load(LOCK_FILE)?)?.pop() else {
            return Ok(Self::default());
        };
        if document.str_at(&["apiVersion"]) != Some(OWN_API_VERSION) {
            let message = format!("this parbake reads only lock files of `apiVersion: {OWN_API_VERSION}`");
            return Err(Diagnostic::error(Code::UnknownFormat, document.origin, message)
                .with_hint("upgrade parbake")
                .into());
        }
        let pins = yaml::from_node::<LockFile>(&document)?.charts.into_iter();
        Ok(Self(
            pins.map(|pin| (Remote { repository: pin.repository, name: pin.name, version: pin.version.0 }, pin.digest))
                .collect(),
        ))
    }

    pub(super) fn get(&self, remote: &Remote) -> Option<&Located<String>> {
        self.0.get(remote)
    }

    pub fn insert(&mut self, Pin { remote, digest }: Pin) {
        self.0.insert(remote, Located { value: digest, origin: Origin::NONE });
    }

    /// The lock file's new text, if it needs one for the charts in `self`. Only a complete render drops entries.
    pub fn update(&self, source: &dyn Source, is_complete: bool) -> Checked<Option<String>> {
        let stored = Self::read(source)?;
        let mut wanted = if is_complete { Self::default() } else { stored.clone() };
        wanted.0.extend(self.0.clone());
        Ok((!wanted.0.keys().eq(stored.0.keys())).then(|| wanted.to_text()))
    }

    fn to_text(&self) -> String {
        let pins = self.0.iter().map(|(remote, digest)| {
            let fields = [
                ("repository", &remote.repository),
                ("name", &remote.name),
                ("version", &remote.version),
                ("digest", &digest.value),
            ];
            Node::map(fields.map(|(key, text)| (key, text.as_str().into())))
        });
        let file =
            Node::map([("apiVersion", OWN_API_VERSION.into()), ("kind", "Lock".into()), ("charts", Node::list(pins))]);
        yaml::to_string(&file, Dialect::Manifest)
    }
}
