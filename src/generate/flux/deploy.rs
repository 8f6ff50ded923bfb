//! The Kustomizations and the GitRepository that point Flux at the output.

use crate::catalog::Catalog;
use crate::diagnostic::{Code, Diagnostic};
use crate::fetch::Address;
use crate::project::Deploy;
use crate::resource::names::{FLUX_SOURCE_GROUP, FLUX_SYSTEM};
use crate::resource::{Identity, Resource, identity_of, merge, valid_name};
use crate::yaml::Node;

/// What a build does to the objects, and a unit has had done already.
const BUILD_OPTIONS: [&str; 12] = [
    "targetNamespace",
    "namePrefix",
    "nameSuffix",
    "patches",
    "patchesStrategicMerge",
    "patchesJson6902",
    "images",
    "components",
    "ignoreMissingComponents",
    "commonMetadata",
    "buildMetadata",
    "postBuild",
];
/// These choose among the sources' files, and would hide the output's.
const FILE_FILTERS: [&str; 3] = ["ignore", "include", "sparseCheckout"];
/// What proves who is asking, and so must stay with its host.
const LOGINS: [&str; 3] = ["secretRef", "provider", "serviceAccountName"];

fn address_of(source: &Resource) -> Option<String> {
    Address::parse(source.node.str_at(&["spec", "url"])?).ok().map(|address| address.identity())
}

/// The GitRepository of the output's repository, or else the one that `flux bootstrap` made.
fn original<'c>(catalog: &'c Catalog, wanted: Option<&str>) -> Option<&'c Resource> {
    let all = catalog.objects().iter().map(|object| &object.resource);
    let is_usable = |it: &&Resource| it.identity.is(FLUX_SOURCE_GROUP, "GitRepository") && it.sops_file.is_none();
    let rank = |source: &Resource| {
        let Identity { name, namespace, .. } = &source.identity;
        (address_of(source).as_deref() != wanted, name != FLUX_SYSTEM || namespace.as_deref() != Some(FLUX_SYSTEM))
    };
    all.filter(is_usable).filter(|source| rank(source) != (true, true)).min_by_key(|it| (rank(it), &it.identity))
}

/// A GitRepository on the output's branch, and whether it is a copy.
fn source(catalog: &Catalog, to: &Deploy) -> (Node, bool) {
    let wanted = Address::parse(&to.repository).ok().map(|address| address.identity());
    let original = original(catalog, wanted.as_deref());
    let mut spec =
        original.and_then(|it| it.node.get("spec").cloned()).unwrap_or_else(|| Node::map([("interval", "1m".into())]));
    let host = |address: Option<&String>| address.and_then(|address| address.split('/').next().map(str::to_owned));
    let own = original.and_then(address_of);
    if own != wanted {
        spec.set_at(&["url"], Node::new(&*to.repository.value, to.origin));
    }
    let is_same_host = host(own.as_ref()) == host(wanted.as_ref());
    let dropped = FILE_FILTERS.iter().chain(LOGINS.iter().filter(|_| !is_same_host));
    dropped.for_each(|key| drop(spec.make_map().remove(key)));
    spec.set_at(&["ref"], Node::map([("branch", Node::new(&*to.branch, to.origin))]));
    let (name, namespace) =
        original.map_or((FLUX_SYSTEM, None), |it| (&it.identity.name, it.identity.namespace.as_deref()));
    let metadata =
        [("name", format!("{name}-rendered").into()), ("namespace", namespace.unwrap_or(FLUX_SYSTEM).into())];
    let mut manifest = Node::map([
        ("apiVersion", original.map_or(format!("{FLUX_SOURCE_GROUP}/v1"), |it| it.api_version.to_string()).into()),
        ("kind", "GitRepository".into()),
        ("metadata", Node::map(metadata)),
    ]);
    // A label may assign it to a shard of the controllers.
    original
        .and_then(|it| it.node.at(&["metadata", "labels"]))
        .into_iter()
        .for_each(|labels| manifest.set_at(&["metadata", "labels"], labels.clone()));
    manifest.set_at(&["spec"], spec);
    merge(&mut manifest, &to.source_template());
    (manifest, original.is_some() && is_same_host)
}

/// The one that the root of an adopted repository gains, with a warning if it can have no login.
pub(crate) fn source_for_root(catalog: &Catalog, to: &Deploy) -> (Node, Option<Diagnostic>) {
    let (manifest, is_copy) = source(catalog, to);
    let warning = (!is_copy && to.source_template().children().next().is_none()).then(|| {
        let message = "no GitRepository of that host is in sight, so the one for the output has no login";
        Diagnostic::warning(Code::MissingSource, to.repository.origin, message)
            .with_hint("give it one with `sourceTemplate: {spec: {secretRef: {name: ...}}}`")
    });
    (manifest, warning)
}

/// The one that the bundles' Kustomizations share. `None` if their template names another.
pub(crate) fn source_for_bundles(catalog: &Catalog, to: &Deploy) -> Option<Node> {
    let (template, (mut manifest, _)) = (to.template_for(""), source(catalog, to));
    let own = to.source_template();
    if own.at(&["metadata", "name"]).is_none() {
        manifest.set_at(&["metadata", "name"], valid_name(&format!("{}-rendered", to.environment())).into());
    }
    let home = template
        .at(&["metadata", "namespace"])
        .filter(|home| Some(*home) == to.template_for("-").at(&["metadata", "namespace"]));
    if let Some(home) = home.filter(|_| own.at(&["metadata", "namespace"]).is_none()) {
        manifest.set_at(&["metadata", "namespace"], home.clone());
    }
    template.at(&["spec", "sourceRef"]).is_none().then_some(manifest)
}

fn reference(to: &Identity, from: &Node) -> Node {
    let is_elsewhere = to.namespace != identity_of(from).namespace;
    let namespace = to.namespace.clone().filter(|_| is_elsewhere).map(|namespace| ("namespace", namespace.into()));
    Node::map([("name", to.name.clone().into())].into_iter().chain(namespace))
}

fn point_at(manifest: &mut Node, source: Option<&Identity>, unit: &str, to: &Deploy) {
    if let Some(source) = source {
        let mut source_ref = Node::map([("kind", source.kind.clone().into())]);
        merge(&mut source_ref, &reference(source, manifest));
        manifest.set_at(&["spec", "sourceRef"], source_ref);
    }
    manifest.set_at(&["spec", "path"], Node::new(format!("./{}", to.path(unit)), to.origin));
}

/// A bundle's Kustomization, which waits for those that it `needs`. Deleting it leaves its objects.
pub(crate) fn kustomization_for(name: &str, bundle: &str, needs: &[&Node], source: Option<&Node>, to: &Deploy) -> Node {
    let source = source.map(identity_of);
    let namespace = source.as_ref().and_then(|source| source.namespace.as_deref()).unwrap_or(FLUX_SYSTEM);
    let mut manifest = Node::map([
        ("apiVersion", "kustomize.toolkit.fluxcd.io/v1".into()),
        ("kind", "Kustomization".into()),
        ("metadata", Node::map([("name", name.into()), ("namespace", namespace.into())])),
        ("spec", Node::map([("interval", "10m".into()), ("prune", true.into()), ("deletionPolicy", "Orphan".into())])),
    ]);
    merge(&mut manifest, &to.template_for(bundle));
    manifest.set_at(&["metadata", "name"], name.into());
    point_at(&mut manifest, source.as_ref(), bundle, to);
    // A template's list is the same for all, so it may name the bundle itself.
    let own = manifest.at(&["spec", "dependsOn"]).into_iter().flat_map(Node::children);
    let mut all: Vec<_> = own.filter(|entry| entry.str_at(&["name"]) != Some(name)).cloned().collect();
    let more: Vec<_> =
        needs.iter().map(|need| reference(&identity_of(need), &manifest)).filter(|it| !all.contains(it)).collect();
    all.extend(more);
    match all.is_empty() {
        true => drop(manifest.make_map().slot("spec").make_map().remove("dependsOn")),
        false => manifest.set_at(&["spec", "dependsOn"], all.into()),
    }
    manifest
}

/// What the adopted Kustomizations of one environment are pointed at.
pub(super) struct RenderedSource {
    identity: Identity,
    /// Whether the controller is told to refuse a source in another namespace.
    is_confined: bool,
}

impl RenderedSource {
    pub fn new(catalog: &Catalog, to: &Deploy) -> Self {
        fn confines(node: &Node) -> bool {
            matches!(node.as_str(), Some("--no-cross-namespace-refs" | "--no-cross-namespace-refs=true"))
                || node.children().any(confines)
        }
        let controllers = catalog.named("Deployment", "kustomize-controller", None);
        let instances =
            catalog.objects().iter().map(|object| &object.resource).filter(|it| it.identity.kind == "FluxInstance");
        let is_confined = controllers.iter().any(|id| confines(&catalog.resource(*id).node))
            || instances
                .filter_map(|it| it.node.at(&["spec", "cluster", "multitenant"])?.as_bool())
                .any(|is_set| is_set);
        Self { identity: identity_of(&source(catalog, to).0), is_confined }
    }

    pub fn repoint(&self, manifest: &Node, unit: &str, to: &Deploy) -> Result<Node, String> {
        if self.is_confined && identity_of(manifest).namespace != self.identity.namespace {
            return Err(format!("Flux is set to refuse a source in another namespace, such as {}", self.identity));
        }
        let mut repointed = manifest.clone();
        let spec = repointed.make_map().slot("spec").make_map();
        BUILD_OPTIONS.iter().for_each(|key| drop(spec.remove(key)));
        point_at(&mut repointed, Some(&self.identity), unit, to);
        Ok(repointed)
    }
}
