//! Expands an Application.

use rustc_hash::FxHashMap;

use super::files::Files;
use super::source::{self, Source, Tool};
use super::variables::Variables;
use super::{ArgoCd, directory, items, text};
use crate::catalog::{Catalog, ObjectId};
use crate::diagnostic::{Code, Diagnostic};
use crate::generate::adopted::{Expandable, Made, Mount, ROOT, origin_of, spec_of};
use crate::generate::generator::Request;
use crate::helm::engine::Capabilities;
use crate::resource::{Adoption, Identity, Resource, copies, identity_of};
use crate::yaml::Node;

/// The render of one source of an Application.
pub(super) struct Build<'b, 'a> {
    pub argo: &'b ArgoCd<'a>,
    pub request: &'b Request<'b>,
    pub application: &'b Identity,
    /// The Application's.
    pub spec: &'b Node,
    /// The cluster's, unless the source's options replace them.
    pub capabilities: &'b Capabilities,
    pub variables: Variables,
}

/// With the source hydrator, what is deployed is the render of the dry source.
pub(super) fn sources_of(spec: &Node) -> Vec<&Node> {
    match (spec.at(&["sourceHydrator", "drySource"]), items(spec, "sources")) {
        (Some(dry), _) => vec![dry],
        (None, []) => spec.get("source").filter(|source| !source.is_null()).into_iter().collect(),
        (None, several) => several.iter().collect(),
    }
}

/// The namespace of the topmost generator, which is taken for Argo CD's own.
pub(super) fn control_plane(catalog: &Catalog, id: ObjectId) -> Option<&str> {
    let above = catalog.chain(id).filter(|id| catalog.resource(*id).identity.name != ROOT);
    above.last().and_then(|top| catalog.namespace_of(top))
}

impl ArgoCd<'_> {
    /// `manifest` is the request's, or that of the Application that describes the root.
    pub(super) fn expand_application(
        &self,
        request: &Request,
        manifest: &Node,
        capabilities: &Capabilities,
        made: &mut Made,
    ) -> Expandable<()> {
        let (catalog, spec, application) =
            (request.evaluation.context.catalog, spec_of(manifest), identity_of(manifest));
        made.namespace = text(spec, &["destination", "namespace"]).map(Into::into);
        made.cluster = self.clusters.of_destination(catalog, spec);
        made.review_if(request.resource().adoption > Adoption::Exact, || "its own spec is not exact".to_owned());
        made.doubt_if(spec.get("sourceHydrator").is_some(), || "it uses the source hydrator".to_owned());
        let sources = sources_of(spec);
        if sources.is_empty() {
            let problem = Diagnostic::error(Code::MissingField, spec.origin, "this Application has no source");
            return Err(problem.with_hint("give it `source` or `sources`").into());
        }
        let instance = match (application.namespace.as_deref(), control_plane(catalog, request.id)) {
            (Some(own), Some(top)) if own != top => format!("{own}_{}", application.name),
            _ => application.name.to_string(),
        };
        let is_only_ref = |source: &Node| {
            text(source, &["ref"]).is_some() && ["path", "chart"].iter().all(|key| text(source, &[key]).is_none())
        };
        for entry in sources.into_iter().filter(|source| !is_only_ref(source)) {
            // What a plugin would render need not be fetched.
            if entry.get("plugin").is_some_and(|plugin| !plugin.is_null()) {
                source::named_tool(&Node::map([("plugin", entry.get("plugin").cloned().unwrap_or_default())]))?;
            }
            let opened = Source::open(self.charts, entry)?;
            let field = |key| text(entry, &[key]).unwrap_or_default();
            let known = [
                ("NAME", &*instance),
                ("NAMESPACE", made.namespace.as_deref().unwrap_or_default()),
                ("PROJECT_NAME", text(spec, &["project"]).unwrap_or("default")),
                ("SOURCE_REPO_URL", field("repoURL")),
                ("SOURCE_PATH", field("path")),
                ("SOURCE_TARGET_REVISION", field("targetRevision")),
            ];
            let variables = Variables::new(&known, opened.revision().as_deref());
            let build = Build { argo: self, request, application: &application, spec, capabilities, variables };
            match opened {
                Source::Published(chart) => {
                    source::published_tool(entry)?;
                    build.helm(&chart, None, entry, made)?;
                }
                Source::Repository(tree) => {
                    let files = Files::new(Mount::new(tree), self.output);
                    let directory = source::directory(&files.mount, entry)?;
                    build.directory(
                        &files,
                        &directory,
                        &source::with_overrides(&files, &directory, entry, &instance)?,
                        made,
                    )?;
                }
            }
            made.review_if(build.variables.is_made_up.get(), || "it uses the commit that is deployed".to_owned());
            made.warnings.extend(build.variables.warnings.take());
        }
        settle_identities(made);
        Ok(())
    }
}

impl Build<'_, '_> {
    /// Renders a directory with the tool that `source` names, or else the one that its files call for.
    pub fn directory(&self, files: &Files, place: &str, source: &Node, made: &mut Made) -> Expandable<()> {
        let tool = source::named_tool(source)?.map_or_else(|| source::detected_tool(files, place), Ok)?;
        match tool {
            Tool::Kustomize => self.kustomize(files, place, source, made),
            Tool::Directory => directory::read(files, place, source, made),
            Tool::Helm => {
                let (context, tree) = (self.argo.charts, &files.mount.tree);
                let (inside, origin) = (files.mount.inside(place).unwrap_or(place), origin_of(source, "path"));
                let chart = context.tools.charts.in_tree(tree, inside, context.settings.sources, origin)?;
                self.helm(&chart, Some((files, place)), source, made)
            }
        }
    }

    /// `options` is the source's block for its tool. Argo CD passes on only the numbers of a version.
    pub fn capabilities(&self, options: &Node) -> Capabilities {
        let version = options.get("kubeVersion").and_then(Node::scalar_text).filter(|version| !version.is_empty());
        let version = version.as_deref().unwrap_or(&self.capabilities.kube_version);
        let kube_version = version.split(['-', '+']).next().unwrap_or(version).to_owned();
        let api_versions = match items(options, "apiVersions") {
            [] => self.capabilities.api_versions.clone(),
            given => {
                let assumed = Capabilities::assumed(self.argo.charts.engine().0.dialect).api_versions;
                assumed.into_iter().chain(given.iter().filter_map(Node::as_str).map(str::to_owned)).collect()
            }
        };
        Capabilities { kube_version, api_versions }
    }
}

/// As Argo CD's controller does: a cluster-scoped object has no namespace, and of two with one identity the last counts.
pub(super) fn settle_identities(made: &mut Made) {
    let (mut kept, mut positions) = (Vec::<Resource>::new(), FxHashMap::<_, usize>::default());
    for mut object in std::mem::take(&mut made.objects) {
        if copies::in_cluster(&object.identity) != object.identity && object.sops_file.is_none() {
            object.identity.namespace = None;
            object.node.make_map().slot("metadata").make_map().remove("namespace");
        }
        // Argo CD makes an object of each, whatever its `generateName`.
        if object.has_made_up_name {
            kept.push(object);
            continue;
        }
        let namespace = object.identity.namespace.clone().or_else(|| made.namespace.clone());
        let position = *positions.entry(Identity { namespace, ..object.identity.clone() }).or_insert(kept.len());
        let Some(earlier) = kept.get_mut(position) else {
            kept.push(object);
            continue;
        };
        if !copies::are_equal(&earlier.node, &object.node) {
            let message = format!("{} is in this Application twice, and Argo CD takes the last", object.identity);
            let warning = Diagnostic::warning(Code::DuplicateResource, object.origin(), message);
            made.warnings.push(warning.with_note(earlier.origin(), "the one that loses").with_hint("keep one of them"));
        }
        *earlier = object;
    }
    made.objects = kept;
}
