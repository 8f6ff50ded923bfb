//! The built-in generators, and how their objects join or change those that exist.

mod chart;
mod data;

pub(super) use self::chart::Chart;
use self::data::Behavior;
pub(super) use self::data::{DataGenerator, GeneratorOptions};
use super::config::Fields;
use super::directory::Directory;
use super::object::{Object, tidy_metadata};
use super::objects::Objects;
use super::problem::{Outcome, failed, invalid};
use super::provenance::{self, ORIGIN};
use super::report::Report;
use super::scalars::{is_selector, text, text_or_empty};
use crate::diagnostic::{Checked, Code, Diagnostic, Origin};
use crate::yaml::{Map, Node};

#[derive(Clone)]
pub(super) enum Generator {
    Data(Box<DataGenerator>),
    Chart(Box<Chart>),
    /// An object that its configuration fully describes.
    Fixed(Node),
}

impl Generator {
    /// The IAMPolicyGenerator: a ServiceAccount that stands for one of Google Cloud's.
    pub fn read_iam_policy(fields: &mut Fields) -> Self {
        let cloud = fields.text("cloud");
        if &*cloud != "gke" {
            fields.report(invalid(cloud.origin, "kustomize knows no such cloud", "write `cloud: gke`"));
        }
        let mut pair =
            |name, second| fields.object(name, |fields| [fields.text("name"), fields.text(second)]).unwrap_or_default();
        let ([name, namespace], [account, project]) =
            (pair("kubernetesService", "namespace"), pair("serviceAccount", "projectId"));
        let annotations = Node::map([(
            "iam.gke.io/gcp-service-account",
            format!("{account}@{project}.iam.gserviceaccount.com").into(),
        )]);
        let metadata = [("name", name.node()), ("annotations", annotations)].into_iter();
        let metadata = Node::map(metadata.chain((!namespace.is_empty()).then(|| ("namespace", namespace.node()))));
        let manifest =
            Node::map([("apiVersion", "v1".into()), ("kind", "ServiceAccount".into()), ("metadata", metadata)]);
        Self::Fixed(Node::new(manifest.value, fields.node.origin))
    }

    pub fn origin(&self) -> Origin {
        match self {
            Self::Data(generator) => generator.origin,
            Self::Chart(chart) => chart.origin,
            Self::Fixed(manifest) => manifest.origin,
        }
    }

    /// `configured` is the origin annotation for what it makes.
    pub fn run(
        &self,
        objects: &mut Objects,
        directory: &Directory,
        configured: Option<&str>,
        may_miss: bool,
        report: &mut Report,
    ) -> Checked<()> {
        let (made, behavior) = match self {
            Self::Data(generator) => (vec![generator.generate(directory, report)?], generator.behavior),
            Self::Chart(chart) => (chart.generate(directory, report)?, Behavior::Create),
            Self::Fixed(manifest) => (vec![Object::new(manifest.clone())], Behavior::Create),
        };
        for mut object in made {
            if let Some(configured) = configured.filter(|_| object.annotation(ORIGIN).is_none()) {
                provenance::annotate(&mut object, ORIGIN, configured);
            }
            let is_placed = absorb(object, behavior, self.origin(), objects, may_miss)?;
            if may_miss && behavior != Behavior::Create {
                report.attempt(self.origin(), "this generator".to_owned(), is_placed);
            }
        }
        Ok(())
    }
}

fn absorb(new: Object, behavior: Behavior, origin: Origin, objects: &mut Objects, may_miss: bool) -> Outcome<bool> {
    let id = objects.id_of(&new.manifest);
    match (&objects.known_as(&id)[..], behavior) {
        ([], Behavior::Create) => objects.add(new, origin)?,
        ([], _) if may_miss => return Ok(false),
        ([], _) => {
            let hint = "give the name and namespace that it has in the base, or remove `behavior`";
            return Err(Diagnostic::error(
                Code::UnmatchedPatch,
                origin,
                format!("there is no {id} to merge with or replace"),
            )
            .with_hint(hint));
        }
        ([position, ..], Behavior::Create) => {
            let problem = Diagnostic::error(Code::DuplicateResource, origin, format!("{id} exists already"));
            let problem = problem.with_note(objects[*position].manifest.origin, "it is defined here");
            return Err(
                problem.with_hint("to change it from a generator, add `behavior: merge` or `behavior: replace`")
            );
        }
        ([position], _) => objects.edit(*position, |old, _| {
            take_over(old, new, behavior);
            Ok(())
        })?,
        ([..], _) => {
            return Err(failed(
                origin,
                format!("several objects are or were {id}"),
                "give them different names in their bases",
            ));
        }
    }
    Ok(true)
}

/// `new` takes the place, name, labels and annotations of `old`, and with `merge` its data.
fn take_over(old: &mut Object, mut new: Object, behavior: Behavior) {
    for field in ["name", "namespace"] {
        let metadata = new.manifest.make_map().slot("metadata").make_map();
        match old.manifest.at(&["metadata", field]).filter(|value| !text_or_empty(Some(value)).is_empty()) {
            Some(value) => metadata.set(field, value.clone()),
            None => drop(metadata.remove(field)),
        }
    }
    for section in ["labels", "annotations"] {
        let path = ["metadata", section];
        let joined = joined(old.manifest.at(&path), new.manifest.at(&path), text);
        new.manifest.set_at(&path, Node::new(joined, new.manifest.origin));
        tidy_metadata(&mut new.manifest, section, |_| true);
    }
    if behavior == Behavior::Merge {
        for section in ["data", "binaryData"] {
            match joined(old.manifest.get(section), new.manifest.get(section), |value| text_or_empty(Some(value))) {
                joined if joined.is_empty() => drop(new.manifest.make_map().remove(section)),
                joined => new.manifest.set_at(&[section], Node::new(joined, new.manifest.origin)),
            }
        }
        if let Some(first) = old.annotation(ORIGIN).map(text) {
            provenance::annotate(&mut new, ORIGIN, &first);
        }
    }
    old.history.wants_hash &= new.history.wants_hash;
    old.manifest = new.manifest;
}

fn joined(lower: Option<&Node>, upper: Option<&Node>, to_text: impl Fn(&Node) -> smol_str::SmolStr) -> Map {
    let mut joined = Map::default();
    for entry in [lower, upper].into_iter().flatten().filter_map(Node::as_map).flat_map(Map::entries) {
        let mut value = data::string(to_text(&entry.value), entry.value.origin);
        value.exposure = entry.value.exposure;
        joined.insert(
            entry.key.with_value(text(&entry.key)),
            if is_selector(&entry.value) { entry.value.clone() } else { value },
        );
    }
    joined
}
