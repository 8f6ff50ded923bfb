//! One source of an Application: where its files are, and which tool renders them.

use std::sync::Arc;

use super::files::Files;
use super::merge::{is_empty, merge_patch};
use super::text;
use crate::diagnostic::{Code, Diagnostic, listed};
use crate::fetch::{ChartReference, Revision, Sources, Tree};
use crate::generate::adopted::{Expandable, Mount, Stop, missing_field, no_directory, origin_of};
use crate::generate::charts::ChartContext;
use crate::helm::Chart;
use crate::resource::names::KUSTOMIZATION_FILES;
use crate::source::{EntryKind, path};
use crate::yaml::{self, Node};

/// Each is the name of a block of options, and picks its tool.
const TOOLS: [&str; 4] = ["helm", "kustomize", "directory", "plugin"];

pub(super) enum Source<'a> {
    Repository(Tree<'a>),
    /// A chart of a Helm repository or a registry.
    Published(Arc<Chart>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tool {
    Helm,
    Kustomize,
    Directory,
}

/// The files of a Git repository or an OCI artifact. A Git generator names one as a source does.
pub(super) fn repository<'a>(sources: &Sources<'a>, entry: &Node, revision: &str) -> Expandable<Tree<'a>> {
    let (url, origin) = (url_of(entry)?, origin_of(entry, "repoURL"));
    let revision = entry.get(revision).and_then(Node::scalar_text).unwrap_or_default();
    Ok(sources.tree(&Sources::address(url, origin)?, &Revision::named(&revision), origin)?)
}

fn url_of(entry: &Node) -> Result<&str, Diagnostic> {
    text(entry, &["repoURL"]).ok_or_else(|| missing_field(entry, "repoURL"))
}

impl<'a> Source<'a> {
    pub fn open(context: &ChartContext<'a>, source: &Node) -> Expandable<Self> {
        if text(source, &["tagPrefix"]).is_some() {
            return Err(Stop::Unsupported("parbake does not follow `tagPrefix`".to_owned()));
        }
        let Some(name) = text(source, &["chart"]) else {
            return repository(context.settings.sources, source, "targetRevision").map(Self::Repository);
        };
        let url = url_of(source)?.trim_end_matches('/');
        let repository = match url.rsplit_once('/') {
            // An `oci://` address is that of the artifact itself, and one without a scheme that of its registry.
            Some((parent, last)) if url.starts_with("oci://") && last == name => parent.to_owned(),
            _ if url.contains("://") => url.to_owned(),
            _ => format!("oci://{url}"),
        };
        let version = source.get("targetRevision").and_then(Node::scalar_text).unwrap_or_default().into();
        let reference = ChartReference { repository, name: name.to_owned(), version };
        Ok(Self::Published(context.tools.charts.published(
            &reference,
            context.settings.sources,
            origin_of(source, "chart"),
        )?))
    }

    /// What `$ARGOCD_APP_REVISION` is. The files being rendered have no commit yet.
    pub fn revision(&self) -> Option<String> {
        match self {
            Self::Repository(tree) => tree.pin.as_ref().map(|pin| pin.id.clone()),
            Self::Published(chart) => Some(chart.version.clone()),
        }
    }
}

/// The directory that a source names.
pub(super) fn directory(mount: &Mount, source: &Node) -> Expandable<String> {
    let (files, origin): (&dyn crate::source::Source, _) = (mount, origin_of(source, "path"));
    let Some(written) = source.get("path").and_then(Node::scalar_text).filter(|path| !path.is_empty()) else {
        let problem = Diagnostic::error(Code::MissingField, origin, "this source has neither `path` nor `chart`");
        return Err(problem.with_hint("for the top of the repository, write `path: .`").into());
    };
    if written.starts_with('/') {
        let problem = Diagnostic::error(Code::InvalidApplication, origin, "Argo CD refuses an absolute `path`");
        return Err(problem.with_hint("leave out the first slash").into());
    }
    let directory = mount.path(&written, origin)?;
    if files.probe(&directory)? != Some(EntryKind::Directory) {
        return Err(no_directory(files, &directory, origin).into());
    }
    // The archive of a chart in a registry has its files in one directory, which Argo CD takes for the top.
    if text(source, &["repoURL"]).is_some_and(|url| url.starts_with("oci://"))
        && let [only] = &files.entries(&directory)?[..]
        && let below = path::join(&directory, &only.name)
        && only.kind == EntryKind::Directory
        && files.probe(&path::join(&below, "Chart.yaml"))?.is_some()
    {
        return Ok(below);
    }
    Ok(directory)
}

/// `source` with the overrides that its directory has: first those for all Applications, then those for this one.
pub(super) fn with_overrides(files: &Files, directory: &str, source: &Node, application: &str) -> Expandable<Node> {
    let mut merged = without_empty_tools(source);
    for name in [".argocd-source.yaml".to_owned(), format!(".argocd-source-{application}.yaml")] {
        let file = path::join(directory, &name);
        if files.source().probe(&file)? == Some(EntryKind::File) {
            let patch = yaml::parse_file(&*file, &files.source().load(&file)?)?.into_iter().next();
            for (key, block) in patch.as_ref().and_then(Node::as_map).into_iter().flat_map(|map| map.iter()) {
                if TOOLS.contains(&key) {
                    merge_patch(&mut merged, &Node::map([(key, block.clone())]));
                }
            }
        }
    }
    Ok(merged)
}

/// Argo CD removes a block that sets nothing, so that it picks no tool. A plugin's stays.
fn without_empty_tools(source: &Node) -> Node {
    let mut source = source.clone();
    source.make_map().entries_mut().retain(|entry| match entry.key.as_str() {
        Some("helm" | "kustomize" | "directory") => !is_empty(&entry.value),
        _ => !entry.value.is_null(),
    });
    source
}

/// The tool that the source's options name, if they do.
pub(super) fn named_tool(source: &Node) -> Expandable<Option<Tool>> {
    let named: Vec<_> = TOOLS.into_iter().filter(|key| source.get(key).is_some_and(|block| !block.is_null())).collect();
    match named[..] {
        [] => Ok(None),
        ["helm"] => Ok(Some(Tool::Helm)),
        ["kustomize"] => Ok(Some(Tool::Kustomize)),
        ["directory"] => Ok(Some(Tool::Directory)),
        [_] => Err(Stop::Unsupported(match text(source, &["plugin", "name"]) {
            Some(name) => format!("it needs the plugin `{name}`"),
            None => "it needs a plugin".to_owned(),
        })),
        [_, second, ..] => {
            let message = format!("this source has options for several tools: {}", listed(&named));
            let problem = Diagnostic::error(Code::InvalidApplication, origin_of(source, second), message);
            Err(problem.with_hint("Argo CD refuses that; keep one, and see any .argocd-source.yaml too").into())
        }
    }
}

pub(super) fn detected_tool(files: &Files, directory: &str) -> Result<Tool, Diagnostic> {
    let entries = files.source().entries(directory)?;
    let has =
        |names: &[&str]| entries.iter().any(|entry| entry.kind == EntryKind::File && names.contains(&&*entry.name));
    Ok(match () {
        () if has(&KUSTOMIZATION_FILES) => Tool::Kustomize,
        () if has(&["Chart.yaml"]) => Tool::Helm,
        () => Tool::Directory,
    })
}

pub(super) fn published_tool(source: &Node) -> Expandable<()> {
    match named_tool(&without_empty_tools(source))? {
        None | Some(Tool::Helm) => Ok(()),
        Some(_) => {
            let problem =
                Diagnostic::error(Code::InvalidApplication, source.origin, "a `chart` takes only `helm` options");
            Err(problem.with_hint("remove the others").into())
        }
    }
}
