//! From a chart's repository, name and version to its archive.

use super::address::{Address, holds_credentials};
use super::attempt::{Attempt, at};
use super::fetcher::{Bytes, Location};
use super::lock::LOCK_FILE;
use super::pin::{Kind, Pin, Revision, Subject};
use super::sources::{Place, Sources};
use super::{Fetched, digest_of, is_digest, oci, problem, versions};
use crate::diagnostic::{Checked, Code, Diagnostic, Origin};
use crate::go::semver::Range;
use crate::source::{EntryKind, path};
use crate::yaml::{self, Located};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ChartReference {
    /// An https://, http:// or oci:// address.
    pub repository: String,
    pub name: String,
    /// A version or a range; in a registry also another tag, or a manifest's digest. An empty one is `*`.
    pub version: String,
}

#[derive(Clone)]
pub(crate) enum FoundChart {
    /// A .tgz. The pin has its digest, and always its version.
    Archive { content: Bytes, pin: Pin },
    /// The directory or .tgz among the files being rendered that `sources` leads to.
    InProject(String),
}

impl ChartReference {
    fn subject(&self, is_oci: bool) -> Fetched<Subject> {
        let version = if self.version.is_empty() { "*" } else { &self.version };
        let revision = match version {
            _ if versions::exact(version).is_some() => Revision::Tag(version.to_owned()),
            _ if is_oci && is_digest(version) => Revision::Id(version.to_owned()),
            _ if is_oci && oci::is_tag(version) && Range::parse(version).is_none() => Revision::Tag(version.to_owned()),
            _ => versions::range(version).map(|_| Revision::range(version))?,
        };
        let repository = self.repository.trim_end_matches('/').to_owned();
        Ok(Subject { kind: Kind::Chart, repository, name: self.name.clone(), revision })
    }

    fn address(&self) -> Fetched<Address> {
        let repository = Address::parse(&self.repository)?;
        if repository.has_login() {
            return Err(holds_credentials());
        }
        let is_word = |word: &str| {
            word.starts_with(|first: char| first.is_ascii_alphanumeric())
                && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-+".contains(&byte))
        };
        // Flux and Argo CD let a name in a registry have a path.
        if !(is_word(&self.name) || (repository.is_oci() && self.name.split('/').all(is_word))) {
            let message = format!("`{}` is not a chart name", self.name.escape_debug());
            return Err(problem(Code::InvalidChart, message, "any path belongs in `repository`"));
        }
        Ok(repository.join(&self.name))
    }
}

impl Sources<'_> {
    /// `origin` is where the reference is written.
    pub fn chart(&self, reference: &ChartReference, origin: Origin) -> Checked<FoundChart> {
        let address = reference.address().map_err(|problem| at(origin, problem))?;
        let subject = reference.subject(address.is_oci()).map_err(|problem| at(origin, problem))?;
        let attempt = Attempt::new(&subject, &address, origin);
        let mirror = match self.mapped(&address) {
            Some(Place::Project(place)) => {
                return self.chart_in_project(&place, &subject.revision).map_err(|problem| attempt.failed(problem));
            }
            Some(Place::Remote(mirror)) => Some(mirror),
            None => None,
        };
        let attempt = Attempt { mirror: mirror.as_ref(), stored: self.stored(&subject)?, ..attempt };
        self.remote_chart(attempt.mirror.unwrap_or(&address), &subject, attempt.stored)
            .map_err(|problem| attempt.failed(problem))
    }

    fn remote_chart(&self, chart: &Address, subject: &Subject, stored: Option<&Located<Pin>>) -> Fetched<FoundChart> {
        let chosen = match (&subject.revision, stored) {
            (Revision::Range { .. }, Some(pin)) => pin.version.clone(),
            (Revision::Range { range, .. }, None) => Some(self.fetcher.chart_version(chart, range)?),
            _ => None,
        };
        let version = chosen.as_deref().unwrap_or(subject.revision.text());
        // A tag such as `latest` is meant to move. A version is not, so the cache may answer for one without a pin.
        let is_fixed = versions::exact(version).is_some() || is_digest(version);
        let is_trusted = is_fixed && chosen.is_none() && !self.update.covers(subject);
        let cached = self.fetcher.cached_chart(chart, version).map(|content| (digest_of(&content), content));
        let (digest, content) = match (cached, stored) {
            (Some(cached), Some(pin)) if cached.0 == pin.id => cached,
            (Some(cached), None) if is_trusted => cached,
            (cached, _) => {
                let location = match stored.filter(|_| !is_fixed && chart.is_oci()) {
                    Some(pin) => Location::Layer { repository: chart.clone(), digest: pin.id.clone() },
                    None => self.fetcher.chart_location(chart, version, &|link| self.mirror_of(link))?,
                };
                let cached = cached.filter(|(digest, _)| location.digest() == Some(digest));
                let content = cached.map_or_else(|| self.fetcher.download_chart(&location), |cached| Ok(cached.1))?;
                let digest = digest_of(&content);
                if let Some(pin) = stored.filter(|pin| pin.id != digest) {
                    return Err(changed(subject, version, &digest, pin.origin));
                }
                self.fetcher.keep_chart(chart, version, &content);
                (digest, content)
            }
        };
        let pin = Pin { version: Some(version.to_owned()), id: digest };
        if !matches!(subject.revision, Revision::Id(_)) {
            self.settle(subject, Pin { version: chosen, id: pin.id.clone() });
        }
        Ok(FoundChart::Archive { content, pin })
    }

    /// A mirror often serves the original's index, whose links would lead back to the original.
    fn mirror_of(&self, link: &str) -> Option<String> {
        match self.mapped(&Address::parse(link).ok()?)? {
            Place::Remote(mirror) => Some(mirror.whole()),
            Place::Project(_) => None,
        }
    }

    /// The chart at `place`, or one of the archives `<place>-<version>.tgz` that `helm pull` leaves.
    fn chart_in_project(&self, place: &str, revision: &Revision) -> Fetched<FoundChart> {
        let (directory, name) = path::split(place);
        let mut candidates = Vec::new();
        let manifest = path::join(place, "Chart.yaml");
        if self.files.probe(place)? == Some(EntryKind::Directory) && self.files.probe(&manifest)?.is_some() {
            let documents = yaml::parse_file(&*manifest, &self.files.load(&manifest)?)?;
            let version = documents.first().and_then(|chart| chart.get("version")?.scalar_text());
            candidates.push((version.map(String::from).unwrap_or_default(), place.to_owned()));
        }
        if self.files.probe(directory)? == Some(EntryKind::Directory) {
            candidates.extend(self.files.entries(directory)?.iter().filter_map(|entry| {
                let version = entry.name.strip_prefix(name)?.strip_prefix('-')?.strip_suffix(".tgz")?;
                versions::exact(version).map(|_| (version.to_owned(), path::join(directory, &entry.name)))
            }));
        }
        let published: Vec<_> = candidates.iter().map(|(version, _)| version.as_str()).collect();
        // A digest or a tag such as `latest` says nothing that the files could be held to.
        let wanted = Some(revision.text()).filter(|text| Range::parse(text).is_some()).unwrap_or(">=0.0.0-0");
        let context = format!("`sources` leads to `{place}`");
        if published.is_empty() {
            let hint = format!("put the chart's directory there, or its archive at `{place}-VERSION.tgz`");
            return Err(problem(Code::MissingFile, format!("{context}, where there is no chart"), hint));
        }
        let version = versions::choose(wanted, &published).map_err(|problem| problem.prefixed(&context))?;
        let position = published.iter().position(|found| *found == version).unwrap_or_default();
        Ok(FoundChart::InProject(candidates.swap_remove(position).1))
    }
}

fn changed(subject: &Subject, version: &str, digest: &str, origin: Origin) -> Diagnostic {
    let exact = Subject { revision: Revision::Tag(version.to_owned()), ..subject.clone() };
    let hint = format!(
        "someone republished that version, or edited {LOCK_FILE}; if you trust the new content, run `parbake update {}`",
        subject.name
    );
    Diagnostic::error(Code::ChartChanged, origin, format!("{exact} has changed: its digest is now {digest}"))
        .with_hint(hint)
}
