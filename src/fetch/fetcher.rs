//! Downloads, each made once and kept in the cache. Nothing here knows of a project or its lock.

use std::io;
use std::path::Path;
use std::sync::Arc;

use super::address::Address;
use super::git::{LocalClone, Remotes};
use super::http::Client;
use super::network::{Network, Request};
use super::oci::{self, CHART_LAYERS, Registries};
use super::pin::{Pin, Revision};
use super::repository::{self, Indexes};
use super::url::Url;
use super::{Fetched, digest_of, is_digest, problem, too_large, verify, versions};
use crate::diagnostic::{Code, Diagnostic};
use crate::go::semver::Range;
use crate::host::{CacheKey, Host, cache_key};
use crate::limits::Limits;
use crate::memo::Memo;
use crate::progress::Progress;
use crate::source::{Archive, Source, gunzip, path};

pub(super) type Bytes = Arc<[u8]>;

/// One command's way out of the project. All of its renders share it, and so see the same state of each server.
pub(crate) struct Fetcher {
    client: Client,
    host: Host,
    pub(super) limits: Limits,
    pub(super) clone: LocalClone,
    indexes: Indexes,
    registries: Registries,
    remotes: Remotes,
    /// The cache is read once, so that a run sees one archive even if another run replaces it.
    cached_charts: Memo<CacheKey, Option<Bytes>>,
    kept_charts: Memo<CacheKey, ()>,
    charts: Memo<Location, Fetched<Bytes>>,
    files: Memo<Url, Fetched<Bytes>>,
    layers: Memo<CacheKey, Fetched<Bytes>>,
    trees: Memo<CacheKey, Fetched<Arc<Archive>>>,
}

/// Where a chart's archive is, with the digest that was announced for it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Location {
    File { repository: Url, url: Url, digest: Option<String> },
    Layer { repository: Address, digest: String },
}

impl Location {
    pub fn digest(&self) -> Option<&str> {
        match self {
            Self::File { digest, .. } => digest.as_deref(),
            Self::Layer { digest, .. } => Some(digest),
        }
    }
}

fn key(parts: &[&str]) -> CacheKey {
    cache_key(parts.iter().map(|part| part.as_bytes()))
}

impl Fetcher {
    /// With no `network` it is offline. `project` is the directory whose clone is *this repository*.
    pub fn new(network: Option<Arc<dyn Network>>, host: Host, limits: Limits, project: Option<&Path>) -> Self {
        Self {
            client: Client::new(network),
            host,
            limits,
            clone: LocalClone::new(project),
            indexes: Indexes::default(),
            registries: Registries::default(),
            remotes: Remotes::default(),
            cached_charts: Memo::default(),
            kept_charts: Memo::default(),
            charts: Memo::default(),
            files: Memo::default(),
            layers: Memo::default(),
            trees: Memo::default(),
        }
    }

    /// Counts requests.
    pub fn progress(&self) -> &Progress {
        &self.client.progress
    }

    /// The version that `range` chooses. `chart` is its repository's address with its name.
    pub(super) fn chart_version(&self, chart: &Address, range: &str) -> Fetched<String> {
        if chart.is_oci() {
            let tags = self.registries.versions(&self.client, chart)?;
            let same = tags.iter().map(String::as_str).find(|tag| *tag == range);
            return same.map_or_else(|| self.highest_tag(chart, range, None), |tag| Ok(tag.to_owned()));
        }
        let (repository, name) = chart.split();
        let entries = self.indexes.get(&self.client, &url_of(&repository)?, &self.limits)?.entries(name)?;
        versions::choose(range, &entries.iter().map(|entry| &*entry.version).collect::<Vec<_>>()).map(str::to_owned)
    }

    fn highest_tag(&self, repository: &Address, range: &str, filter: Option<&str>) -> Fetched<String> {
        let tags = self.registries.versions(&self.client, repository)?;
        versions::choose_tag(range, filter, tags.iter().map(String::as_str)).map(str::to_owned)
    }

    /// `mirrored` gives the address to use for one that an index names.
    pub(super) fn chart_location(
        &self,
        chart: &Address,
        version: &str,
        mirrored: &dyn Fn(&str) -> Option<String>,
    ) -> Fetched<Location> {
        if chart.is_oci() {
            let digest = self.manifest(chart, version)?.layer(&CHART_LAYERS)?.to_owned();
            return Ok(Location::Layer { repository: chart.clone(), digest });
        }
        let (repository, name) = chart.split();
        let repository = url_of(&repository)?;
        let entries = self.indexes.get(&self.client, &repository, &self.limits)?.entries(name)?;
        let version = versions::choose(version, &entries.iter().map(|entry| &*entry.version).collect::<Vec<_>>())?;
        let entry = entries.iter().find(|entry| entry.version == version).cloned().unwrap_or_default();
        let link = entry.urls.iter().flatten().next().map_or("", String::as_str);
        // An index may point into a registry, as `oci://host/path:tag`.
        let (link, tag) = match path::split(link).1.rsplit_once(':').filter(|_| link.starts_with("oci://")) {
            Some((_, tag)) => (&link[..link.len() - tag.len() - 1], tag),
            None => (link, version),
        };
        let link = mirrored(link).unwrap_or(link.to_owned());
        if link.starts_with("oci://") {
            return self.chart_location(&Address::parse(&link)?, tag, mirrored);
        }
        let url = repository.file(&link).ok_or_else(|| {
            problem(
                Code::InvalidDownload,
                "its index gives no HTTP URL for it",
                "tell those who publish the repository",
            )
        })?;
        let digest =
            entry.digest.map(|digits| format!("sha256:{}", digits.trim_start_matches("sha256:").to_lowercase()));
        Ok(Location::File { repository, url, digest: digest.filter(|digest| is_digest(digest)) })
    }

    /// `reference` is a digest, a tag or a version.
    fn manifest(&self, repository: &Address, reference: &str) -> Fetched<Arc<oci::Manifest>> {
        self.registries.manifest(&self.client, repository, &oci::tag_of(reference)).map_err(|problem| {
            let is_version = problem.is(Code::NotPublished) && versions::exact(reference).is_some();
            match is_version.then(|| self.registries.versions(&self.client, repository)) {
                Some(Ok(tags)) => {
                    versions::none_matches(reference, &tags.iter().map(String::as_str).collect::<Vec<_>>())
                }
                _ => problem,
            }
        })
    }

    pub(super) fn download_chart(&self, location: &Location) -> Fetched<Bytes> {
        self.charts.get(location.clone(), || {
            let archive = match location {
                Location::Layer { repository, digest } => self.registries.blob(&self.client, repository, digest)?,
                Location::File { repository, url, digest } => {
                    let archive = repository::download(&self.client, repository, url.clone())?;
                    digest.iter().try_for_each(|digest| verify(url, &archive, digest))?;
                    archive
                }
            };
            self.chart_directory(&self.unpack(&archive)?)?;
            Ok(archive.into())
        })
    }

    fn chart_directory(&self, files: &Archive) -> Fetched<String> {
        let has_manifest = |top: &String| matches!(files.kind(&path::join(top, "Chart.yaml")), Ok(Some(_)));
        let top = files.list("").unwrap_or_default().into_iter().map(|entry| entry.name).find(has_manifest);
        top.ok_or_else(|| self.unusable(&io::Error::other("it has no Chart.yaml")))
    }

    pub(super) fn cached_chart(&self, chart: &Address, version: &str) -> Option<Bytes> {
        let key = chart_key(chart, version);
        self.cached_charts.get(key, || self.host.cached(&key).map(Bytes::from))
    }

    pub(super) fn keep_chart(&self, chart: &Address, version: &str, archive: &[u8]) {
        let key = chart_key(chart, version);
        self.kept_charts.get(key, || self.host.keep(&key, archive));
    }

    /// The file at `address`, which is not the one with the `pinned` digest if the server has another by now.
    pub(super) fn file(&self, address: &Address, pinned: Option<&str>) -> Fetched<Bytes> {
        let key = |digest: &str| key(&["file", &address.whole(), digest]);
        if let Some(cached) = pinned.and_then(|digest| self.host.cached(&key(digest))) {
            return Ok(cached.into());
        }
        let url = Url::parse(&address.whole())
            .ok_or_else(|| problem(Code::InvalidAddress, "a file needs an HTTP address", "start it with https://"))?;
        self.files.get(url.clone(), || {
            let reply =
                self.client.send(&Request { url, headers: &[], authorization: None, form: None }, &|_| Ok(None))?;
            let if_denied = |_: &Url| "no login is sent for a single file; name its Git repository instead".to_owned();
            let content = reply.success(if_denied, "check the address")?.response.body;
            self.host.keep(&key(&digest_of(&content)), &content);
            Ok(content.into())
        })
    }

    /// What a revision of a Git repository or an OCI artifact is now.
    pub(super) fn resolve(&self, address: &Address, revision: &Revision) -> Fetched<Pin> {
        if !address.is_oci() {
            return self.remotes.resolve(&self.client, address, revision, &self.limits);
        }
        let is_range = |text: &str| !oci::is_tag(&oci::tag_of(text)) && Range::parse(text).is_some();
        let version = match revision {
            Revision::Range { range, filter } => Some(self.highest_tag(address, range, filter.as_deref())?),
            Revision::Name(name) if is_range(name) => Some(self.highest_tag(address, name, None)?),
            Revision::Name(name) => match self.manifest(address, if name == "HEAD" { "latest" } else { name }) {
                // `1.x` is a valid tag too.
                Err(problem) if problem.is(Code::NotPublished) && Range::parse(name).is_some() => {
                    Some(self.highest_tag(address, name, None)?)
                }
                found => return Ok(Pin { version: None, id: found?.digest.clone() }),
            },
            _ => None,
        };
        let id = self.manifest(address, version.as_deref().unwrap_or(revision.text()))?.digest.clone();
        Ok(Pin { version, id })
    }

    /// The first layer of this type, or else the first, of the artifact whose manifest has this digest.
    pub(super) fn layer(&self, address: &Address, digest: &str, media_type: Option<&str>) -> Fetched<Bytes> {
        let key = key(&["layer", &address.whole(), digest, media_type.unwrap_or_default()]);
        self.layers.get(key, || {
            if let Some(cached) = self.host.cached(&key) {
                return Ok(cached.into());
            }
            let manifest = self.manifest(address, digest)?;
            let layer = self.registries.blob(&self.client, address, manifest.layer(media_type.as_slice())?)?;
            self.unpack(&layer)?;
            self.host.keep(&key, &layer);
            Ok(layer.into())
        })
    }

    pub(super) fn layer_files(&self, layer: &[u8]) -> Fetched<Arc<Archive>> {
        self.trees.get(key(&["unpacked", &digest_of(layer)]), || self.unpack(layer).map(Arc::new))
    }

    pub(super) fn commit_files(&self, address: &Address, commit: &str) -> Fetched<Arc<Archive>> {
        let key = key(&["commit", &address.identity(), commit]);
        // By the whole address, since one form of it may be refused where another is not.
        self.trees.get(cache_key([&key[..], address.whole().as_bytes()]), || {
            let cached = self.host.cached(&key);
            let is_new = cached.is_none();
            let tar = cached.map_or_else(|| self.remotes.files(&self.client, address, commit, &self.limits), Ok)?;
            let files = Archive::of_commit(tar).map_err(|error| self.unusable(&error))?;
            if is_new {
                self.host.keep(&key, files.bytes());
            }
            Ok(Arc::new(files))
        })
    }

    fn unpack(&self, archive: &[u8]) -> Fetched<Archive> {
        gunzip(archive, self.limits.download_bytes()).and_then(Archive::new).map_err(|error| self.unusable(&error))
    }

    fn unusable(&self, error: &io::Error) -> Diagnostic {
        if error.kind() == io::ErrorKind::FileTooLarge {
            return too_large(&"unpacked, it", &self.limits);
        }
        if error.kind() == io::ErrorKind::QuotaExceeded {
            let hint = "no flag raises this limit; keep the files that are needed in the project, and map them under `sources`";
            return problem(Code::Limit, format!("unpacked, {error}"), hint);
        }
        let hint = "try again; if it stays so, the server sends something else, such as a login page or a damaged file";
        problem(Code::InvalidDownload, format!("the download is no usable archive: {error}"), hint)
    }
}

/// By the address that is really contacted, so that one project's mirror cannot fill the cache for another.
fn chart_key(chart: &Address, version: &str) -> CacheKey {
    let (repository, name) = chart.split();
    key(&["chart", repository.whole().trim_end_matches('/'), name, version])
}

fn url_of(repository: &Address) -> Fetched<Url> {
    Url::parse(&repository.whole()).ok_or_else(|| {
        let hint = "start it with https://, http:// or oci://; a chart in Git takes `path` in place of `name`";
        problem(Code::InvalidAddress, "that is not the address of a chart repository", hint)
    })
}
