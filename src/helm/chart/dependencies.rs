//! The dependencies that a chart declares and its `charts/` lacks, with the versions that `helm dependency build` takes.

use super::values_file::parse;
use crate::diagnostic::{Checked, Code, Diagnostic, Origin};
use crate::fetch::{ChartReference, version_is_accepted};
use crate::source::path;
use crate::yaml::Node;

/// One entry of `dependencies`.
pub(super) struct Dependency {
    /// With the version that Chart.lock has for it, if there is one.
    pub reference: ChartReference,
    pub origin: Origin,
}

/// Gives a file of the chart by its name there: what origins call it, and its content.
pub(super) type ReadFile<'a> = &'a dyn Fn(&str) -> Result<Option<(String, Vec<u8>)>, Diagnostic>;

fn text(node: &Node, key: &str) -> String {
    node.get(key).filter(|value| !value.is_null()).and_then(Node::scalar_text).unwrap_or_default().into()
}

/// The first of these files that is there.
fn document(read: ReadFile, names: [&str; 2]) -> Result<Option<Node>, Diagnostic> {
    let found = names.into_iter().find_map(|name| read(name).transpose()).transpose()?;
    found.map(|(file, content)| parse(&file, &content, false)).transpose()
}

fn entries(document: &Node) -> impl Iterator<Item = Dependency> {
    document.get("dependencies").and_then(Node::as_list).unwrap_or_default().iter().map(|entry| {
        let [repository, name, version] = ["repository", "name", "version"].map(|key| text(entry, key));
        Dependency { reference: ChartReference { repository, name, version }, origin: entry.origin }
    })
}

pub(super) fn name_and_version(read: ReadFile) -> Result<(String, String), Diagnostic> {
    let metadata = read("Chart.yaml")?.map(|(file, content)| parse(&file, &content, false)).transpose()?;
    Ok(metadata.map(|metadata| (text(&metadata, "name"), text(&metadata, "version"))).unwrap_or_default())
}

/// Those that have a repository and are not among `vendored`, the names and versions in `charts/`.
pub(super) fn missing(read: ReadFile, vendored: &[(String, String)]) -> Checked<Vec<Dependency>> {
    let manifest = document(read, ["requirements.yaml", "Chart.yaml"])?.unwrap_or_default();
    let declared: Vec<_> = entries(&manifest).collect();
    let fits = |wanted: &Dependency, (name, version): &(String, String)| {
        wanted.reference.name == *name && version_is_accepted(&wanted.reference.version, version)
    };
    // A vendored chart that fits no entry is a stale copy, which is used with a warning. One that fits
    // another entry is that one's, so that aliases can stand for several versions.
    let is_vendored = |wanted: &Dependency| {
        let is_stale = |chart: &(String, String)| !declared.iter().any(|other| fits(other, chart));
        vendored.iter().any(|chart| fits(wanted, chart) || (chart.0 == wanted.reference.name && is_stale(chart)))
    };
    let is_missing =
        |(_, wanted): &(usize, &Dependency)| !wanted.reference.repository.is_empty() && !is_vendored(wanted);
    let missing: Vec<_> = declared.iter().enumerate().filter(is_missing).collect();
    let lock = if missing.is_empty() { None } else { document(read, ["Chart.lock", "requirements.lock"])? };
    let mut found = Vec::<Dependency>::new();
    for (position, wanted) in missing {
        let reference = match &lock {
            Some(lock) => wanted.locked(lock, position)?,
            None if wanted.is_by_alias() => return Err(wanted.unknown_alias().into()),
            None => wanted.reference.clone(),
        };
        if found.iter().all(|earlier| earlier.reference != reference) {
            found.push(Dependency { reference, origin: wanted.origin });
        }
    }
    Ok(found)
}

impl Dependency {
    /// Whether its repository is a name that `helm repo add` gave on someone's machine.
    fn is_by_alias(&self) -> bool {
        self.reference.repository.starts_with('@') || self.reference.repository.starts_with("alias:")
    }

    fn unknown_alias(&self) -> Diagnostic {
        let message = format!("`{}` names a repository only on one machine", self.reference.repository);
        Diagnostic::error(Code::InvalidAddress, self.origin, message)
            .with_hint("write the repository's address, or commit the Chart.lock that `helm dependency update` writes")
    }

    /// Helm writes the lock's entries in the order of the declarations, so the one at `position` is tried first.
    fn locked(&self, lock: &Node, position: usize) -> Result<ChartReference, Diagnostic> {
        let ChartReference { repository, name, version } = &self.reference;
        let fits = |locked: &ChartReference| {
            let is_same_place = locked.repository.trim_end_matches('/') == repository.trim_end_matches('/');
            locked.name == *name
                && version_is_accepted(version, &locked.version)
                && (is_same_place || self.is_by_alias())
        };
        let candidates = entries(lock).nth(position).into_iter().chain(entries(lock));
        candidates.map(|entry| entry.reference).find(fits).ok_or_else(|| {
            let (chart, file) = path::split(lock.origin.file_name().unwrap_or("Chart.lock"));
            let message = format!("{file} is out of date: it has no `{name}` {version} from this repository");
            Diagnostic::error(Code::StaleDependency, self.origin, message).with_hint(format!(
                "run `helm dependency update {chart}`, or delete {file} and let parbake.lock pin it"
            ))
        })
    }

    /// What follows `file://`, if it is on disk.
    pub fn directory(&self) -> Option<&str> {
        self.reference.repository.strip_prefix("file://")
    }
}
