//! The objects that a Kustomization or HelmRelease names: its source, and its ConfigMaps and Secrets.

use crate::catalog::{Catalog, ObjectId};
use crate::diagnostic::{Code, Diagnostic, Origin, closest};
use crate::generate::adopted::{self, flag};
use crate::generate::generator::Record;
use crate::resource::names::{FLUX_HELM_GROUP, FLUX_KUSTOMIZE_GROUP, FLUX_SOURCE_GROUP, FLUX_SYSTEM};
use crate::resource::{Adoption, Identity, Resource, Selector, secret};
use crate::yaml::{Exposure, Node};

pub(super) fn is_kustomization(identity: &Identity) -> bool {
    identity.is(FLUX_KUSTOMIZE_GROUP, "Kustomization")
}

pub(super) fn is_release(identity: &Identity) -> bool {
    identity.is(FLUX_HELM_GROUP, "HelmRelease")
}

#[derive(Clone)]
pub(super) struct Reference {
    pub identity: Identity,
    pub origin: Origin,
    is_optional: bool,
}

impl Reference {
    /// `entry` has a name, and may have a kind and a namespace. `like` has the rest.
    pub fn new(entry: &Node, like: &Identity) -> Self {
        let text = |key| entry.get(key).and_then(Node::scalar_text).filter(|text| !text.is_empty());
        let identity = Identity {
            group: like.group.clone(),
            kind: text("kind").unwrap_or_else(|| like.kind.clone()),
            namespace: text("namespace").or_else(|| like.namespace.clone()),
            name: text("name").unwrap_or_default(),
        };
        Self { identity, origin: entry.origin, is_optional: flag(entry, &["optional"]) }
    }

    pub fn source(entry: &Node, holder: &Identity) -> Self {
        Self::new(entry, &Identity { group: FLUX_SOURCE_GROUP.into(), ..holder.clone() })
    }

    fn data(entry: &Node, holder: &Identity) -> Self {
        let mut reference = Self::new(entry, &Identity { group: "".into(), ..holder.clone() });
        reference.identity.namespace.clone_from(&holder.namespace);
        reference
    }

    /// All that a generator reads. A HelmChart's source counts once the HelmChart is there.
    pub fn all(generator: &Resource, catalog: &Catalog) -> Vec<Self> {
        let (holder, at) = (&generator.identity, |path: &[&str]| generator.node.get("spec")?.at(path));
        let sources = [at(&["sourceRef"]), at(&["chartRef"]), at(&["chart", "spec", "sourceRef"])];
        let mut all: Vec<_> = sources.into_iter().flatten().map(|entry| Self::source(entry, holder)).collect();
        let chart = all.iter().find(|it| it.identity.kind == "HelmChart").and_then(|chart| chart.find(catalog));
        let chart = chart.map(|id| catalog.resource(id));
        all.extend(chart.and_then(|chart| Some(Self::source(chart.node.at(&["spec", "sourceRef"])?, &chart.identity))));
        let data = [at(&["postBuild", "substituteFrom"]), at(&["valuesFrom"])];
        all.extend(data.into_iter().flatten().flat_map(Node::children).map(|entry| Self::data(entry, holder)));
        all
    }

    /// The object of a unit, or else the fact.
    pub fn find(&self, catalog: &Catalog) -> Option<ObjectId> {
        let Identity { group, kind, namespace, name } = &self.identity;
        let named = catalog.named(kind, name, namespace.as_deref()).into_iter();
        let rank = |id: &ObjectId| (catalog.object(*id).unit.is_none(), catalog.namespace_of(*id).is_none(), *id);
        named.filter(|id| catalog.resource(*id).identity.group == *group).min_by_key(rank)
    }

    /// This repository needs no object: an operator may make it.
    pub fn is_flux_system(&self) -> bool {
        let Identity { group, namespace, name, .. } = &self.identity;
        group == FLUX_SOURCE_GROUP && name == FLUX_SYSTEM && namespace.as_deref() == Some(FLUX_SYSTEM)
    }

    /// Whether a unit that is not expanded yet could still bring it.
    pub fn is_outstanding(&self, catalog: &Catalog) -> bool {
        !self.is_flux_system() && self.find(catalog).is_none_or(|id| catalog.object(id).unit.is_none())
    }

    /// Whether its holder can be rendered though no unit has it.
    pub fn is_dispensable(&self, catalog: &Catalog) -> bool {
        self.is_optional || self.identity.is_secret() || self.find(catalog).is_some()
    }

    /// A hint with the object that was most likely meant, or else `otherwise`.
    pub fn hint(&self, catalog: &Catalog, otherwise: &str) -> String {
        let wanted = &self.identity;
        let all = catalog.objects().iter().map(|object| &object.resource.identity);
        let alike: Vec<_> = all.filter(|other| other.is(&wanted.group, &wanted.kind)).collect();
        let name = closest(&wanted.name, alike.iter().map(|other| other.name.as_str()));
        let near = alike
            .iter()
            .filter(|other| Some(other.name.as_str()) == name)
            .min_by_key(|it| it.namespace != wanted.namespace);
        near.map_or(otherwise.to_owned(), |near| format!("did you mean {near}?"))
    }
}

pub(super) enum Data {
    /// Empty for an optional ConfigMap that is absent.
    Read(Vec<(String, Node)>),
    /// Its keys, which are none if they are not known.
    Unread(Vec<String>),
}

/// Reads for one generator, and notes what it read.
pub(super) struct Inputs<'a> {
    pub catalog: &'a Catalog,
    pub holder: &'a Identity,
    /// What it makes itself. After its first run, Flux finds that in the cluster.
    pub own: &'a [Resource],
    pub record: &'a mut Record,
    /// Whether something that it read depends on what only the cluster knows.
    pub has_open: bool,
}

impl<'a> Inputs<'a> {
    /// With whether it is authored in the repository.
    pub fn object(&mut self, reference: &Reference) -> Option<(&'a Resource, bool)> {
        let (catalog, found) = (self.catalog, reference.find(self.catalog));
        let is_in_unit = found.is_some_and(|id| catalog.object(id).unit.is_some());
        if let Some(own) = self.own.iter().find(|own| own.identity == reference.identity).filter(|_| !is_in_unit) {
            return Some((own, true));
        }
        if !is_in_unit && !reference.is_flux_system() {
            self.record.absent.push((reference.identity.clone(), reference.origin));
        }
        self.record.inputs.extend(found);
        let object = catalog.object(found?);
        self.has_open |= object.resource.adoption > Adoption::Exact;
        let is_from_chart = object.made_by.is_some_and(|maker| !is_kustomization(&catalog.resource(maker).identity));
        Some((&object.resource, is_in_unit && !is_from_chart))
    }

    /// The ConfigMap or Secret that an entry of `valuesFrom` or `substituteFrom` names.
    pub fn data(&mut self, entry: &Node) -> Result<Data, Diagnostic> {
        let reference = Reference::data(entry, self.holder);
        let (identity, origin) = (&reference.identity, reference.origin);
        if !matches!(&*identity.kind, "ConfigMap" | "Secret") {
            let problem =
                Diagnostic::error(Code::InvalidValue, origin, "this entry's `kind` must be ConfigMap or Secret");
            return Err(problem.with_hint("Flux reads no other"));
        }
        if reference.is_outstanding(self.catalog) {
            let (api_version, namespace) = (Some("v1".into()), identity.namespace.clone());
            let named = Selector::named(&identity.kind, &identity.name);
            self.record.lookups.push(Selector { api_version, namespace, origin, ..named });
        }
        match self.object(&reference) {
            Some((object, is_authored)) => Ok(data_of(object, is_authored)),
            None if identity.is_secret() => Ok(Data::Unread(Vec::new())),
            None if reference.is_optional => Ok(Data::Read(Vec::new())),
            None => {
                let hint = "if only the cluster has it, run `parbake snapshot`, or record it under `resources`";
                let problem = Diagnostic::waiting(
                    Code::WaitingForValues,
                    origin,
                    format!("Waiting for values: there is no {identity}"),
                );
                Err(problem.with_hint(reference.hint(self.catalog, hint)))
            }
        }
    }
}

/// Whether a Kustomization or a bundle failed, so that what is not found may be in the repository all the same.
pub(super) fn may_be_incomplete(catalog: &Catalog) -> bool {
    let mut unfinished = catalog.units().iter().filter(|unit| unit.is_unfinished());
    unfinished.any(|unit| unit.about.made_by.is_none_or(|maker| !is_release(&catalog.resource(maker).identity)))
}

fn data_of(object: &Resource, is_authored: bool) -> Data {
    let is_secret = object.identity.is_secret();
    let mut entries = Vec::new();
    for section in ["data", "stringData"] {
        for (key, value) in object.node.get(section).and_then(Node::as_map).into_iter().flat_map(|map| map.iter()) {
            let mut value = value.clone();
            if is_secret && section == "data" {
                let decoded = value.as_str().and_then(secret::decode).unwrap_or_default();
                value = value.with_value(String::from_utf8_lossy(&decoded).into_owned());
            }
            secret::restrict(&mut value, if is_secret { Exposure::Secret } else { Exposure::Open });
            entries.retain(|(known, _)| known != key);
            entries.push((key.to_owned(), value));
        }
    }
    let is_hidden =
        |(_, value): &(String, Node)| value.exposure == Exposure::RuntimeOnly || adopted::holds_ciphertext(value);
    match (is_secret && !is_authored) || object.sops_file.is_some() || entries.iter().any(is_hidden) {
        true => Data::Unread(entries.into_iter().map(|(key, _)| key).collect()),
        false => Data::Read(entries),
    }
}
