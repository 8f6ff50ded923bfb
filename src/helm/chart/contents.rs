//! What a chart's files say about its values: its defaults, schema and subcharts.

use std::collections::BTreeMap;

use ustr::Ustr;

use super::habits::Habits;
use super::{Files, archive};
use crate::diagnostic::{Diagnostic, Origin};
use crate::resource::merge;
use crate::source::path;
use crate::yaml::{self, Duplicates, Map, Node, ParseOptions};

const MAX_SUBCHART_DEPTH: usize = 16;

#[derive(Clone)]
pub(super) struct Contents {
    pub name: String,
    pub values: Node,
    pub schema: Option<Node>,
    pub subcharts: Vec<Subchart>,
    /// Declared in Chart.yaml, but not in `charts/`.
    pub missing: Vec<String>,
}

#[derive(Clone)]
pub(super) struct Subchart {
    /// Its alias or name: where its values sit in the parent's.
    key: String,
    /// Its entry under `dependencies`, if it has one.
    declaration: Node,
    contents: Contents,
}

/// Gathers what concerns a chart and its subcharts together.
pub(super) struct Reader {
    pub habits: Habits,
    /// The text of every template.
    pub templates: Vec<u8>,
    pub budget: u64,
}

impl Reader {
    /// `place` is what origins call the chart's directory.
    pub fn read(&mut self, place: &str, files: &Files, depth: usize) -> Result<Contents, Diagnostic> {
        let document = |name: &str| files.get(name).map(|content| parse(&path::join(place, name), content)).transpose();
        let metadata = document("Chart.yaml")?.unwrap_or_default();
        let Some(name) = metadata.get("name").and_then(Node::scalar_text).filter(|_| depth < MAX_SUBCHART_DEPTH) else {
            return Err(invalid(place, "it has no Chart.yaml with a `name`, or its subcharts nest too deep"));
        };
        let is_rendered = |name: &str| {
            !name.starts_with("charts/")
                && !name.ends_with("NOTES.txt")
                && (name.contains('/') || !name.ends_with(".md"))
        };
        for (name, content) in files.iter().filter(|(name, _)| is_rendered(name)) {
            self.habits.scan(&path::join(place, name), content);
            if name.starts_with("templates/") || name == "values.schema.json" {
                self.templates.extend_from_slice(content);
            }
        }
        let vendored = self.read_vendored(place, files, depth)?;
        let requirements = document("requirements.yaml")?.unwrap_or(metadata);
        let declared = requirements.get("dependencies").and_then(Node::as_list).unwrap_or_default();
        let (subcharts, missing) = pair(declared, &vendored);
        let values = document("values.yaml")?
            .filter(|values| values.as_map().is_some())
            .unwrap_or_else(|| Map::default().into());
        Ok(Contents {
            name: name.into(),
            values,
            schema: document("values.schema.json")?.filter(|schema| !schema.is_null()),
            subcharts,
            missing,
        })
    }

    fn read_vendored(&mut self, place: &str, files: &Files, depth: usize) -> Result<Vec<Contents>, Diagnostic> {
        let mut vendored = BTreeMap::<&str, Files>::new();
        for (name, content) in files {
            let Some(inside) = name.strip_prefix("charts/").filter(|inside| !inside.starts_with(['.', '_'])) else {
                continue;
            };
            if let Some((directory, file)) = inside.split_once('/') {
                vendored.entry(directory).or_default().insert(file.to_owned(), content.clone());
            } else if inside.ends_with(".tgz") {
                let unpacked = archive::unpack(content, &mut self.budget);
                vendored
                    .insert(inside, unpacked.map_err(|error| invalid(&path::join(place, name), &error.to_string()))?);
            }
        }
        vendored
            .iter()
            .map(|(name, files)| self.read(&path::join(place, &format!("charts/{name}")), files, depth + 1))
            .collect()
    }
}

/// Each declaration with its chart, then each chart that has none; and the declarations that have no chart.
fn pair(declared: &[Node], vendored: &[Contents]) -> (Vec<Subchart>, Vec<String>) {
    let (mut subcharts, mut missing) = (Vec::new(), Vec::new());
    for (declaration, name) in
        declared.iter().filter_map(|declaration| Some((declaration, declaration.str_at(&["name"])?)))
    {
        let key = declaration.str_at(&["alias"]).unwrap_or(name).to_owned();
        match vendored.iter().find(|chart| chart.name == name) {
            Some(contents) => {
                subcharts.push(Subchart { key, declaration: declaration.clone(), contents: contents.clone() })
            }
            None => missing.push(name.to_owned()),
        }
    }
    let undeclared = vendored
        .iter()
        .filter(|chart| declared.iter().all(|declaration| declaration.str_at(&["name"]) != Some(&chart.name)));
    subcharts.extend(undeclared.map(|chart| Subchart {
        key: chart.name.clone(),
        declaration: Node::default(),
        contents: chart.clone(),
    }));
    (subcharts, missing)
}

/// As helm reads it: a repeated key is no error, and later documents merge into the first.
pub(crate) fn parse(name: &str, content: &[u8]) -> Result<Node, Diagnostic> {
    let name = Ustr::from(name);
    let stream = yaml::parse(
        name,
        &yaml::decode_text(name, content)?,
        ParseOptions { duplicates: Duplicates::LastWins, ..ParseOptions::default() },
    )?;
    let mut merged = Node::default();
    stream
        .documents
        .iter()
        .filter(|document| !document.root.is_null())
        .for_each(|document| merge(&mut merged, &document.root));
    Ok(merged)
}

pub(super) fn invalid(place: &str, cause: &str) -> Diagnostic {
    Diagnostic::error("invalid-chart", Origin::of_file(place), format!("`{place}` is not a usable chart: {cause}"))
        .with_hint("a chart is a directory with Chart.yaml, or a .tgz that `helm package` made")
}

impl Contents {
    /// Its own values over those of its subcharts.
    pub fn defaults(&self) -> Node {
        let mut defaults = self.values.clone();
        for subchart in &self.subcharts {
            let mut values = subchart.contents.defaults();
            self.values
                .get(&subchart.key)
                .filter(|own| own.as_map().is_some())
                .into_iter()
                .for_each(|own| merge(&mut values, own));
            if values.children().next().is_some() {
                defaults.make_map().set(&subchart.key, values);
            }
        }
        defaults
    }

    /// The values that its templates see, and each enabled chart's schema with the values that it must accept.
    pub fn coalesce<'c>(&'c self, supplied: &Node, checks: &mut Vec<(&'c Node, Node)>) -> Node {
        let mut values = self.values.clone();
        merge(&mut values, supplied);
        let with_all_defaults = values.clone();
        let mut conditions = self.defaults();
        merge(&mut conditions, supplied);
        for subchart in self.subcharts.iter().filter(|subchart| subchart.is_enabled(&conditions)) {
            let mut handed_down = with_all_defaults
                .get(&subchart.key)
                .filter(|own| own.as_map().is_some())
                .cloned()
                .unwrap_or_else(|| Map::default().into());
            let global = handed_down.make_map().slot("global");
            global.make_map();
            with_all_defaults
                .get("global")
                .filter(|global| global.as_map().is_some())
                .into_iter()
                .for_each(|outer| merge(global, outer));
            values.make_map().set(&subchart.key, subchart.contents.coalesce(&handed_down, checks));
        }
        drop_deleted(&mut values, &self.values);
        checks.extend(self.schema.as_ref().map(|schema| (schema, values.clone())));
        values
    }
}

/// Removes each null that stands where there was a default.
fn drop_deleted(values: &mut Node, defaults: &Node) {
    let (Some(map), Some(defaults)) = (values.as_map_mut(), defaults.as_map()) else { return };
    map.entries_mut().retain_mut(|entry| {
        let Some(default) = entry.key.as_str().and_then(|key| defaults.get(key)) else { return true };
        drop_deleted(&mut entry.value, default);
        !entry.value.is_null() || default.is_null()
    });
}

impl Subchart {
    /// The first condition that is a boolean decides; else any tag that is true, or none being false.
    fn is_enabled(&self, values: &Node) -> bool {
        let conditions = self.declaration.str_at(&["condition"]).unwrap_or_default().split(',');
        let mut decided =
            conditions.filter_map(|path| values.at(&path.trim().split('.').collect::<Vec<_>>())?.as_bool());
        let tags = self.declaration.get("tags").and_then(Node::as_list).unwrap_or_default();
        let tagged = tags.iter().filter_map(|tag| values.at(&["tags", tag.as_str()?])?.as_bool()).max();
        decided.next().or(tagged).unwrap_or(true)
    }
}
