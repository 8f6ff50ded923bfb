//! `parbake.lock`.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::pin::{Kind, Pin, Revision, Subject};
use super::{is_commit, is_digest, versions};
use crate::diagnostic::{Checked, Code, Diagnostic, Origin};
use crate::resource::names::OWN_API_VERSION;
use crate::source::Source;
use crate::yaml::{self, Dialect, Located, Node, Text};

pub(crate) const LOCK_FILE: &str = "parbake.lock";
const REPAIR: &str = "take the file from Git again, or delete the entry; `parbake render` then pins what is missing";

/// The origin of a stored pin is that of its digest or commit.
#[derive(Clone, Default)]
pub(crate) struct Pins(BTreeMap<Subject, Located<Pin>>);

#[derive(Deserialize)]
struct LockFile {
    #[serde(rename = "apiVersion")]
    _api_version: String,
    #[serde(rename = "kind")]
    _kind: String,
    #[serde(default)]
    charts: Vec<ChartEntry>,
    #[serde(default)]
    repositories: Vec<Located<TreeEntry>>,
    #[serde(default)]
    artifacts: Vec<Located<TreeEntry>>,
    #[serde(default)]
    files: Vec<FileEntry>,
}

#[derive(Deserialize)]
struct FileEntry {
    url: String,
    digest: Located<Text>,
}

#[derive(Deserialize)]
struct ChartEntry {
    repository: String,
    name: Text,
    range: Option<Text>,
    version: Text,
    digest: Located<Text>,
}

#[derive(Deserialize)]
struct TreeEntry {
    address: String,
    branch: Option<Text>,
    tag: Option<Text>,
    range: Option<Text>,
    filter: Option<String>,
    revision: Option<Text>,
    version: Option<Text>,
    commit: Option<Located<Text>>,
    digest: Option<Located<Text>>,
}

type Entry = (Subject, Located<Pin>);

fn invalid(origin: Origin, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::InvalidLock, origin, message).with_hint(REPAIR)
}

fn located(version: Option<Text>, id: Located<Text>) -> Located<Pin> {
    Located { origin: id.origin, value: Pin { version: version.map(|version| version.0), id: id.value.0 } }
}

fn chart_entry(ChartEntry { repository, name, range, version, digest }: ChartEntry) -> Entry {
    let (revision, chosen) = match range {
        Some(range) => (Revision::range(&range.0), Some(version)),
        None => (Revision::Tag(version.0), None),
    };
    (Subject { kind: Kind::Chart, repository, name: name.0, revision }, located(chosen, digest))
}

fn tree_entry(kind: Kind, Located { value: entry, origin }: Located<TreeEntry>) -> Result<Entry, Diagnostic> {
    let revision = match (entry.branch, entry.tag, entry.range, entry.revision) {
        (Some(branch), None, None, None) => Revision::Branch(branch.0),
        (None, Some(tag), None, None) => Revision::Tag(tag.0),
        (None, None, Some(range), None) => Revision::Range { range: range.0, filter: entry.filter },
        (None, None, None, Some(name)) => Revision::Name(name.0),
        _ => return Err(invalid(origin, "an entry needs one of `branch`, `tag`, `range` and `revision`")),
    };
    let id = if kind == Kind::Git { entry.commit } else { entry.digest };
    let id = id.ok_or_else(|| invalid(origin, format!("this entry lacks its `{}`", id_key(kind))))?;
    Ok((Subject { kind, repository: entry.address, name: String::new(), revision }, located(entry.version, id)))
}

fn id_key(kind: Kind) -> &'static str {
    if kind == Kind::Git { "commit" } else { "digest" }
}

impl Pins {
    pub fn read(source: &dyn Source) -> Checked<Self> {
        let Some(content) = source.load_if_present(LOCK_FILE)? else { return Ok(Self::default()) };
        let documents = yaml::parse_file(LOCK_FILE, &content).map_err(|fault| fault.with_hint(REPAIR))?;
        let document = match &documents[..] {
            [] => return Ok(Self::default()),
            [only] => only,
            [_, second, ..] => return Err(invalid(second.origin, "the lock file has a second document").into()),
        };
        if document.str_at(&["apiVersion"]) != Some(OWN_API_VERSION) {
            let message = format!("this parbake reads only lock files of `apiVersion: {OWN_API_VERSION}`");
            return Err(Diagnostic::error(Code::UnknownFormat, document.origin, message)
                .with_hint("upgrade parbake")
                .into());
        }
        let file: LockFile = yaml::from_node(document)?;
        let entries = (file.charts.into_iter().map(|entry| Ok(chart_entry(entry))))
            .chain(file.repositories.into_iter().map(|entry| tree_entry(Kind::Git, entry)))
            .chain(file.artifacts.into_iter().map(|entry| tree_entry(Kind::Artifact, entry)))
            .chain(file.files.into_iter().map(|entry| Ok((Subject::file(entry.url), located(None, entry.digest)))));
        let mut pins = Self::default();
        let problems: Vec<_> =
            entries.filter_map(|entry| entry.and_then(|entry| pins.add_stored(entry)).err()).collect();
        if problems.is_empty() { Ok(pins) } else { Err(problems) }
    }

    fn add_stored(&mut self, (subject, pin): Entry) -> Result<(), Diagnostic> {
        let is_id = if subject.kind == Kind::Git { is_commit } else { is_digest };
        if !is_id(&pin.id) {
            return Err(invalid(pin.origin, format!("this is not a whole {}", id_key(subject.kind))));
        }
        if let Some(version) =
            pin.version.as_ref().filter(|version| !versions::accepts(subject.revision.text(), version))
        {
            return Err(invalid(pin.origin, format!("{subject} is pinned to {version}, which is outside that range")));
        }
        match self.0.get(&subject).filter(|first| first.value != pin.value) {
            Some(first) => {
                Err(invalid(pin.origin, format!("{subject} is pinned twice")).with_note(first.origin, "first here"))
            }
            None => {
                self.0.insert(subject, pin);
                Ok(())
            }
        }
    }

    pub fn get(&self, subject: &Subject) -> Option<&Located<Pin>> {
        self.0.get(subject)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Subject, &Pin)> {
        self.0.iter().map(|(subject, pin)| (subject, &pin.value))
    }

    /// Adds a pin unless the subject has one, and returns the one that holds.
    pub(super) fn settle(&mut self, subject: Subject, pin: Pin) -> Pin {
        self.0.entry(subject).or_insert(Located { value: pin, origin: Origin::NONE }).value.clone()
    }

    /// The lock that these pins call for. Only a complete render drops those of `stored` that it did not use.
    pub fn over(&self, stored: &Self, is_complete: bool) -> Self {
        let mut wanted = if is_complete { Self::default() } else { stored.clone() };
        wanted.0.extend(self.0.clone());
        wanted
    }

    /// The lock file's new text, if it needs one.
    pub fn update(&self, source: &dyn Source, is_complete: bool) -> Checked<Option<String>> {
        let stored = Self::read(source)?;
        let wanted = self.over(&stored, is_complete);
        Ok((!wanted.iter().eq(stored.iter())).then(|| wanted.to_text()))
    }

    /// A warning for each of these pins that the lock file lacks, for whatever does not write that file.
    pub fn missing_from(&self, source: &dyn Source) -> Checked<Vec<Diagnostic>> {
        let stored = Self::read(source)?;
        let warning = |subject: &Subject| {
            let message = format!("{subject} is not pinned, so a change to it would go unnoticed");
            let hint =
                format!("run `parbake render` or `parbake update {}`, and commit {LOCK_FILE}", subject.short_name());
            Diagnostic::warning(Code::UnpinnedChart, Origin::of_file(LOCK_FILE), message).with_hint(hint)
        };
        Ok(self.0.keys().filter(|subject| stored.get(subject).is_none()).map(warning).collect())
    }

    /// Empty sections are left out, so that an older parbake can read a lock that has only exact chart versions.
    pub fn to_text(&self) -> String {
        let mut file = vec![("apiVersion", OWN_API_VERSION.into()), ("kind", "Lock".into())];
        for (key, kind) in
            [("charts", Kind::Chart), ("repositories", Kind::Git), ("artifacts", Kind::Artifact), ("files", Kind::File)]
        {
            let entries: Vec<_> = self.iter().filter(|(subject, _)| subject.kind == kind).map(entry_node).collect();
            if kind == Kind::Chart || !entries.is_empty() {
                file.push((key, Node::list(entries)));
            }
        }
        yaml::to_string(&Node::map(file), Dialect::Manifest)
    }
}

fn entry_node((subject, pin): (&Subject, &Pin)) -> Node {
    let mut fields = match subject.kind {
        Kind::Chart => vec![("repository", &*subject.repository), ("name", &subject.name)],
        Kind::Git | Kind::Artifact => vec![("address", &*subject.repository)],
        Kind::File => {
            return Node::map([("url", subject.repository.as_str().into()), ("digest", pin.id.as_str().into())]);
        }
    };
    let key = match &subject.revision {
        Revision::Range { .. } => "range",
        _ if subject.kind == Kind::Chart => "version",
        Revision::Branch(_) => "branch",
        Revision::Tag(_) => "tag",
        Revision::Name(_) | Revision::Id(_) => "revision",
    };
    fields.push((key, subject.revision.text()));
    if let Revision::Range { filter: Some(filter), .. } = &subject.revision {
        fields.push(("filter", filter));
    }
    fields.extend(pin.version.as_deref().map(|version| ("version", version)));
    fields.push((id_key(subject.kind), &pin.id));
    Node::map(fields.into_iter().map(|(key, text)| (key, text.into())))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Memory;

    fn lock(body: &str) -> String {
        let body = body.replace("DIGEST", &format!("sha256:{}", "a".repeat(64))).replace("COMMIT", &"b".repeat(40));
        format!("apiVersion: {OWN_API_VERSION}\nkind: Lock\n{body}")
    }

    fn read(text: &str) -> Checked<Pins> {
        Pins::read(&Memory([(LOCK_FILE.to_owned(), text.to_owned())].into()))
    }

    #[test]
    fn every_kind_of_pin_is_written_as_it_was_read() {
        let text = lock(
            "charts:
- repository: https://charts.example
  name: queue
  version: 1.0.0
  digest: DIGEST
- repository: https://charts.example
  name: queue
  range: \"1.10\"
  version: 1.10.2
  digest: DIGEST
repositories:
- address: git.example/base
  branch: main
  commit: COMMIT
- address: git.example/base
  revision: HEAD
  commit: COMMIT
artifacts:
- address: registry.example/config
  tag: latest
  digest: DIGEST
- address: registry.example/config
  range: ^2.0.0-0
  filter: rc
  version: 2.1.0-rc.1
  digest: DIGEST
files:
- url: https://files.example/crds.yaml
  digest: DIGEST
",
        );
        assert_eq!(read(&text).unwrap().to_text(), text);
        assert_eq!(read(&format!("\u{FEFF}{}", text.replace('\n', "\r\n"))).unwrap().to_text(), text);
    }

    #[test]
    fn an_entry_that_cannot_hold_is_refused() {
        let chart = "{repository: 'https://c.example', name: q, range: 1.x, digest: 'DIGEST', version:";
        for (body, expected) in [
            (format!("charts: [{chart} 2.0.0}}]"), "outside that range"),
            (format!("charts: [{chart} 1.0.0}}, {chart} 1.1.0}}]"), "pinned twice"),
            ("repositories: [{address: a, tag: v1, commit: --all}]".to_owned(), "not a whole commit"),
            ("repositories: [{address: a, commit: COMMIT}]".to_owned(), "needs one of"),
            ("artifacts: [{address: a, tag: v1, commit: COMMIT}]".to_owned(), "lacks its `digest`"),
        ] {
            let problems = read(&lock(&body)).err().unwrap();
            assert!(problems[0].message().contains(expected) && problems[0].line() == Some(3), "{problems:?}");
        }
    }
}
