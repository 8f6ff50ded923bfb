//! Finds the schema of an API version and kind.

use std::sync::{Arc, LazyLock, OnceLock, PoisonError, RwLock};

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::library::{Library, ROOT};
use super::metadata::NameRule;
use super::shape::Dialect;
use super::sources::SchemaSources;
use super::{built_in, served};
use crate::diagnostic::{Code, Diagnostic, Origin, listed};
use crate::resource::forms::Form;
use crate::resource::names::{OWN_API_VERSION, VCF_GROUP};
use crate::resource::{BuiltIn, ClusterFacts, Resource, group_of, minor_of};
use crate::source::{EntryKind, path};
use crate::yaml::{self, Node};

/// The schema of each VCF kind's `spec`.
pub(super) static VCF_SPECS: LazyLock<Node> = LazyLock::new(|| {
    let documents = yaml::parse_file("vcf.yaml", include_bytes!("vcf.yaml"));
    documents.ok().and_then(|mut documents| documents.pop()).unwrap_or_default()
});

/// The kinds that are written by hand for the controller.
const OWN_KINDS: [(&str, &str); 2] = [
    ("Overlay", include_str!("../../schemas/parbake.dev/overlay_v1alpha1.json")),
    ("RuntimeResource", include_str!("../../schemas/parbake.dev/runtimeresource_v1alpha1.json")),
];

pub(super) struct Schema {
    /// `None` for the embedded one.
    library: Option<Arc<Library>>,
    pub root: SmolStr,
    pub names: NameRule,
    pub namespaced: bool,
    /// Why a field or value that the schema lacks may still be right.
    pub caveat: Option<String>,
    /// Other CRDs for the same kind. Any of them may be the one that the cluster ends up with.
    pub rivals: Vec<Schema>,
}

impl Schema {
    fn custom(library: Arc<Library>) -> Self {
        Self {
            library: Some(library),
            root: ROOT.into(),
            names: NameRule::Subdomain(253),
            namespaced: true,
            caveat: None,
            rivals: Vec::new(),
        }
    }

    pub fn library(&self) -> &Library {
        self.library.as_deref().unwrap_or_else(|| &built_in::LIBRARY)
    }
}

/// An error with no origin is about the resource that asked.
pub(super) type Found = Result<Option<Schema>, Diagnostic>;

pub(super) fn schema_in(found: &Found) -> Option<&Schema> {
    found.as_ref().ok()?.as_ref()
}

pub(super) struct Finder<'a> {
    pub sources: SchemaSources<'a>,
    pub facts: ClusterFacts,
    snapshot: OnceLock<Arc<Library>>,
    snapshot_release: Option<u32>,
    /// The minor release of the environment's cluster.
    pub release: u32,
    found: RwLock<FxHashMap<(SmolStr, SmolStr), Arc<Found>>>,
}

impl<'a> Finder<'a> {
    pub fn new(sources: SchemaSources<'a>, facts: ClusterFacts) -> Self {
        let snapshot_release = facts.kube_version.as_ref().and_then(|version| minor_of(&version.0));
        let stated = sources.environment.kube_version.as_deref().and_then(minor_of);
        let release = stated.or(snapshot_release).unwrap_or_else(BuiltIn::release);
        Self { sources, facts, snapshot: OnceLock::new(), snapshot_release, release, found: RwLock::default() }
    }

    /// Each is looked for once.
    pub fn find(&self, api_version: &str, kind: &str) -> Arc<Found> {
        let key = (api_version.into(), kind.into());
        if let Some(found) = self.found.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
            return found.clone();
        }
        let mut all = self.found.write().unwrap_or_else(PoisonError::into_inner);
        all.entry(key).or_insert_with(|| Arc::new(self.search(api_version, kind))).clone()
    }

    fn search(&self, api_version: &str, kind: &str) -> Found {
        if let Some(known) = BuiltIn::all().iter().find(|known| known.kind.is(api_version, kind)) {
            return self.built_in(known);
        }
        if let Some((_, text)) = OWN_KINDS.iter().find(|(own, _)| api_version == OWN_API_VERSION && *own == kind) {
            return self
                .sources
                .schemas
                .of_file(&format!("({kind})"), || Ok(text.as_bytes().to_vec()))
                .map(Schema::custom)
                .map(Some);
        }
        for source in [Self::in_crds, Self::in_snapshot, Self::in_directories, Self::of_vcf] {
            if let Some(schema) = source(self, api_version, kind)? {
                return Ok(Some(schema));
            }
        }
        let is_listed = self.facts.kinds.iter().any(|served| served.api_version == api_version && served.kind == kind);
        if !is_listed && let Some(problem) = served::misspelt(api_version, kind, self.release) {
            return Err(problem);
        }
        Ok(None)
    }

    fn built_in(&self, known: &BuiltIn) -> Found {
        let (api_version, kind) = (&known.kind.api_version, &known.kind.kind);
        if let Some(problem) = served::out_of_range(known, self.release) {
            return Err(problem);
        }
        let (root, names) =
            (format!("{api_version}/{kind}").into(), NameRule::of_built_in(kind, self.release > BuiltIn::release()));
        match self.in_snapshot(api_version, kind)? {
            Some(schema) => Ok(Some(Schema { names, namespaced: known.kind.namespaced, ..schema })),
            None if built_in::LIBRARY.components.contains_key(&root) => {
                let caveat = self.version_caveat(BuiltIn::release());
                Ok(Some(Schema {
                    library: None,
                    root,
                    names,
                    namespaced: known.kind.namespaced,
                    caveat,
                    rivals: Vec::new(),
                }))
            }
            None => self.in_directories(api_version, kind).map(|found| found.map(|schema| Schema { names, ..schema })),
        }
    }

    fn version_caveat(&self, schema_release: u32) -> Option<String> {
        (self.release > schema_release).then(|| {
            format!(
                "the schema is that of Kubernetes 1.{schema_release}, and 1.{} may have added this; `parbake snapshot` records the cluster's own",
                self.release
            )
        })
    }

    fn in_crds(&self, api_version: &str, kind: &str) -> Found {
        let Some((group, version)) = api_version.split_once('/') else { return Ok(None) };
        let of_facts = crd_specs(&self.sources.facts, group, kind);
        let mut rendered = crd_specs(&(self.sources.everything)(), group, kind);
        rendered.retain(|spec| !of_facts.iter().any(|fact| std::ptr::eq(*fact, *spec)));
        let specs = if rendered.is_empty() { of_facts } else { rendered };
        let Some(first) = specs.first() else { return Ok(None) };
        let name_of = |one: &'a Node| one.str_at(&["name"]);
        let chosen = specs
            .iter()
            .filter_map(|spec| Some((spec, served_versions(spec).find(|one| name_of(one) == Some(version))?)));
        let mut schemas = chosen.map(|(spec, chosen)| {
            let schema = chosen.at(&["schema", "openAPIV3Schema"]).filter(|schema| !schema.is_null())?;
            let namespaced = spec.str_at(&["scope"]) != Some("Cluster");
            Some(Schema { namespaced, ..Schema::custom(self.sources.schemas.of_crd(schema)) })
        });
        match schemas.next() {
            Some(schema) => Ok(schema.map(|schema| Schema { rivals: schemas.flatten().collect(), ..schema })),
            None => Err(Diagnostic::error(
                Code::UnknownKind,
                Origin::NONE,
                format!("its CRD does not serve `{api_version}`"),
            )
            .with_note(first.origin, "the CRD")
            .with_hint(format!("it serves: {}", listed(served_versions(first).filter_map(name_of))))),
        }
    }

    fn in_snapshot(&self, api_version: &str, kind: &str) -> Found {
        let library = self.snapshot.get_or_init(|| Arc::new(Library::of_cluster(&self.facts.schemas)));
        let root = SmolStr::from(format!("{api_version}/{kind}"));
        let listed = self.facts.kinds.iter().find(|served| served.api_version == api_version && served.kind == kind);
        Ok(library.components.get(&root).map(|shape| {
            let is_custom = shape.dialect() == Dialect::Custom;
            Schema {
                root: root.clone(),
                names: if is_custom { NameRule::Subdomain(253) } else { NameRule::Other(Form::PathSegment) },
                namespaced: listed.is_some_and(|served| served.namespaced),
                caveat: self.snapshot_release.filter(|_| !is_custom).and_then(|release| self.version_caveat(release)),
                ..Schema::custom(library.clone())
            }
        }))
    }

    fn in_directories(&self, api_version: &str, kind: &str) -> Found {
        let (group, version) = (group_of(api_version), api_version.rsplit('/').next().unwrap_or_default());
        let name = format!("{group}/{}_{version}.json", kind.to_lowercase());
        // The group, kind and version become a file path, so they must not lead out of the schema directory.
        if path::normalize(&name).as_ref() != Some(&name) || name.matches('/').count() != 1 {
            return Ok(None);
        }
        let source = self.sources.source;
        for file in self.sources.environment.schemas.iter().map(|directory| path::join(&directory.path, &name)) {
            if source.probe(&file)? == Some(EntryKind::File) {
                let library = self.sources.schemas.of_file(&file, || source.load(&file))?;
                // The file tells neither the kind's scope nor whether a CRD defines it.
                return Ok(Some(Schema {
                    names: NameRule::Other(Form::PathSegment),
                    namespaced: false,
                    ..Schema::custom(library)
                }));
            }
        }
        Ok(None)
    }

    fn of_vcf(&self, api_version: &str, kind: &str) -> Found {
        if api_version.split_once('/') != Some((VCF_GROUP, "v2")) {
            return Ok(None);
        }
        Ok(VCF_SPECS.get(kind).map(|spec| {
            let schema =
                Node::map([("properties", Node::map([("spec", spec.clone())])), ("required", Node::list(["spec"]))]);
            let caveat = "the fields are taken from VCF's documentation, which may not list them all".to_owned();
            let library = Arc::new(Library::of_schema(&schema, Dialect::File));
            Schema { names: NameRule::Other(Form::PathSegment), caveat: Some(caveat), ..Schema::custom(library) }
        }))
    }
}

/// The `spec` of each CRD for a kind.
fn crd_specs<'a>(resources: &[&'a Resource], group: &str, kind: &str) -> Vec<&'a Node> {
    let crds = resources.iter().filter(|resource| resource.identity.is_crd());
    let defines =
        |spec: &&Node| spec.str_at(&["group"]) == Some(group) && spec.str_at(&["names", "kind"]) == Some(kind);
    crds.filter_map(|crd| crd.node.get("spec")).filter(defines).filter(|spec| spec.get("versions").is_some()).collect()
}

fn served_versions(crd_spec: &Node) -> impl Iterator<Item = &Node> {
    let versions = crd_spec.get("versions").into_iter().flat_map(Node::children);
    versions.filter(|version| version.get("served").and_then(Node::as_bool) != Some(false))
}
