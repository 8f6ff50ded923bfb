//! The annotations that `buildMetadata` asks for: where an object came from, and which transformers ran on it.

use super::address::{self, Address};
use super::id::Id;
use super::object::{Object, tidy_metadata};
use super::objects::Objects;
use super::problem::Outcome;
use super::scalars::{needs_quotes, text};
use crate::go;
use crate::yaml::{Node, reads_as_string};

pub(super) const ORIGIN: &str = "config.kubernetes.io/origin";
pub(super) const TRANSFORMATIONS: &str = "alpha.config.kubernetes.io/transformations";

/// A path from the top kustomization, or from the root of a remote repository.
#[derive(Clone, Default)]
pub(super) struct Provenance {
    path: String,
    repository: String,
    revision: String,
}

/// YAML for the fields that are not empty.
fn lines(indent: &str, fields: &[(&str, &str)]) -> String {
    let line = |(key, value): &(&str, &str)| match *value {
        _ if !reads_as_string(value) => format!("{indent}{key}: \"{value}\"\n"),
        _ if needs_quotes(value) => format!("{indent}{key}: '{}'\n", value.replace('\'', "''")),
        _ => format!("{indent}{key}: {value}\n"),
    };
    fields.iter().filter(|(_, value)| !value.is_empty()).map(line).collect()
}

impl Provenance {
    pub fn join(&self, named: &str) -> Self {
        match Address::parse(named) {
            Some(Address { repository, revision, directory }) => {
                Self { path: directory, repository: address::shown(&repository), revision }
            }
            None if self.path.is_empty() => Self { path: go::path::clean(named), ..self.clone() },
            None => Self { path: go::path::clean(&format!("{}/{named}", self.path)), ..self.clone() },
        }
    }

    /// The annotation for an object in this file.
    pub fn of_file(&self) -> String {
        lines("", &[("path", &self.path), ("repo", &self.repository), ("ref", &self.revision)])
    }
}

/// The annotation for a generator or transformer, given [`Provenance::of_file`] of the file that configures it.
pub(super) fn configured(file: &str, kind: &str, id: Option<&Id>) -> String {
    let (path, remote) = file.strip_prefix("path").and_then(|rest| rest.split_once('\n')).unwrap_or((": \"\"", file));
    let (name, namespace) = id.map_or(("", ""), |id| (&id.name, &id.namespace));
    let by = lines("  ", &[("apiVersion", "builtin"), ("kind", kind), ("name", name), ("namespace", namespace)]);
    format!("{remote}configuredIn{path}\nconfiguredBy:\n{by}")
}

pub(super) fn annotate(object: &mut Object, key: &str, value: &str) {
    let value = Node::new(value, object.manifest.origin);
    object.manifest.set_at(&["metadata", "annotations", key], value);
}

/// A transformer is noted on every object, whether or not it changed it.
pub(super) fn note_transformer(configured: &str, objects: &mut Objects) -> Outcome<()> {
    let item = format!("- {}\n", configured.trim_end().replace('\n', "\n  "));
    objects.edit_all(|object| {
        tidy_metadata(&mut object.manifest, "annotations", |_| true);
        match object.annotation(ORIGIN) {
            Some(_) => annotate(
                object,
                TRANSFORMATIONS,
                &[&*object.annotation(TRANSFORMATIONS).map(text).unwrap_or_default(), &item].concat(),
            ),
            None => annotate(object, ORIGIN, configured),
        }
        Ok(())
    })
}
