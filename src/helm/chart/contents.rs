//! What a chart's files say about its values: its defaults, schema and subcharts.

use std::collections::BTreeMap;

use smol_str::SmolStr;

use super::function_usage::FunctionUsage;
use super::{Files, archive};
use crate::diagnostic::{Code, Diagnostic, FileName, Origin};
use crate::resource::{Segment, merge};
use crate::source::path;
use crate::yaml::{self, Duplicates, Entry, Map, Node, ParseOptions, Value};

const MAX_SUBCHART_DEPTH: usize = 16;

#[derive(Clone)]
pub(super) struct Contents {
    pub name: String,
    version: Option<SmolStr>,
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
    pub usage: FunctionUsage,
    /// The text of every template.
    pub templates: Vec<u8>,
    /// Warnings for subcharts of another version than was asked for.
    pub stale: Vec<Diagnostic>,
    pub budget: u64,
}

impl Reader {
    /// `place` is what origins call the chart's directory.
    pub fn read(&mut self, place: &str, files: &Files, depth: usize) -> Result<Contents, Diagnostic> {
        let document =
            |name: &str| files.get(name).map(|content| parse(&path::join(place, name), content, false)).transpose();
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
            self.usage.scan(&path::join(place, name), content);
            if name.starts_with("templates/") || name == "values.schema.json" {
                self.templates.extend_from_slice(content);
            }
        }
        let version = metadata.get("version").and_then(Node::scalar_text);
        let vendored = self.read_vendored(place, files, depth)?;
        let requirements = document("requirements.yaml")?.unwrap_or(metadata);
        let declared = requirements.get("dependencies").and_then(Node::as_list).unwrap_or_default();
        let (subcharts, missing) = pair(declared, &vendored);
        let lock = document("Chart.lock").ok().flatten().or_else(|| document("requirements.lock").ok().flatten());
        self.stale.extend(subcharts.iter().filter_map(|subchart| subchart.staleness(lock.as_ref(), place)));
        let values = document("values.yaml")?
            .filter(|values| values.as_map().is_some())
            .unwrap_or_else(|| Map::default().into());
        Ok(Contents {
            name: name.into(),
            version,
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
        // Aliases may stand for several versions of one chart.
        let version = declaration.get("version").and_then(Node::scalar_text);
        match vendored.iter().filter(|chart| chart.name == name).min_by_key(|chart| chart.version != version) {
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
/// An `authored` file is the user's own, and so can be corrected.
pub(crate) fn parse(name: &str, content: &[u8], authored: bool) -> Result<Node, Diagnostic> {
    let name = FileName::new(name);
    let stream = yaml::parse(
        name,
        &yaml::decode_text(name, content)?,
        ParseOptions { duplicates: Duplicates::LastWins, authored, ..ParseOptions::default() },
    )?;
    let mut merged = Node::default();
    stream
        .documents
        .iter()
        .filter(|document| !document.root.is_null())
        .for_each(|document| merge(&mut merged, &with_text_keys(&document.root)));
    Ok(merged)
}

/// Helm's keys are all text: `80` and `"80"` are one key, and so are `on` and `true`.
pub(in crate::helm) fn with_text_keys(values: &Node) -> Node {
    match &values.value {
        Value::List(items) => values.with_value(items.iter().map(with_text_keys).collect::<Vec<_>>()),
        Value::Map(map) => {
            let mut converted = Map::default();
            for Entry { key, value } in map.entries() {
                let text = Node::from(key.value.clone()).scalar_text().unwrap_or_default();
                converted.insert(key.with_value(text), with_text_keys(value));
            }
            values.with_value(converted)
        }
        _ => values.clone(),
    }
}

pub(super) fn invalid(place: &str, cause: &str) -> Diagnostic {
    Diagnostic::error(Code::InvalidChart, Origin::of_file(place), format!("`{place}` is not a usable chart: {cause}"))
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

    /// Where its own values and those of each subchart sit, at any depth. Each of these has a `global`.
    pub fn scopes(&self) -> Vec<Vec<Segment>> {
        let below = self.subcharts.iter().flat_map(|subchart| {
            let key = [Segment::Key(subchart.key.as_str().into())];
            subchart.contents.scopes().into_iter().map(move |scope| [&key[..], &scope].concat())
        });
        [Vec::new()].into_iter().chain(below).collect()
    }

    /// The values that its templates see, and each enabled chart's schema with the values that it must accept.
    pub fn coalesce<'c>(&'c self, supplied: &Node, checks: &mut Vec<(&'c Node, Node)>) -> Node {
        let defaults = self.defaults();
        let mut conditions = defaults.clone();
        merge(&mut conditions, supplied);
        let enabled: Vec<_> = self.subcharts.iter().filter(|subchart| subchart.is_enabled(&conditions)).collect();
        let mut own = Node::from(Map::default());
        enabled.iter().flat_map(|subchart| subchart.imports(&defaults)).for_each(|import| merge(&mut own, &import));
        merge(&mut own, &self.values);
        let mut values = own.clone();
        merge(&mut values, supplied);
        for subchart in enabled {
            let map_at = |key: &str| values.get(key).filter(|found| found.as_map().is_some());
            let mut handed_down = map_at(&subchart.key).cloned().unwrap_or_default();
            let global = handed_down.make_map().slot("global");
            global.make_map();
            map_at("global").into_iter().for_each(|outer| merge(global, outer));
            values.make_map().set(&subchart.key, subchart.contents.coalesce(&handed_down, checks));
        }
        drop_deleted(&mut values, &own);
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
    /// A warning if its version is not the exact one that is declared, nor for a range one that the `lock` has.
    fn staleness(&self, lock: Option<&Node>, parent: &str) -> Option<Diagnostic> {
        let (name, found) = (&self.contents.name, self.contents.version.as_ref()?);
        let plain =
            |version: &str| version.trim_start_matches(['=', 'v']).split('+').next().unwrap_or_default().to_owned();
        let is_exact = |version: &&Node| {
            let text = plain(&version.scalar_text().unwrap_or_default());
            let numbers = text.split('-').next().unwrap_or_default().split('.');
            !text.contains([' ', ',', '|']) && numbers.map(|number| number.parse::<u64>().is_ok()).eq([true; 3])
        };
        let wanted: Vec<&Node> = match self.declaration.get("version")? {
            exact if is_exact(&exact) => vec![exact],
            _ => {
                let locked =
                    lock?.get("dependencies")?.children().filter(|entry| entry.str_at(&["name"]) == Some(name));
                locked.filter_map(|entry| entry.get("version")).filter(is_exact).collect()
            }
        };
        let is_found = |version: &&Node| version.scalar_text().is_some_and(|text| plain(&text) == plain(found));
        let first = wanted.first().filter(|_| !wanted.iter().any(is_found))?;
        let message = format!("the subchart `{name}` in charts/ is version {found}, not {}", first.scalar_text()?);
        let hint = format!("run `helm dependency update {parent}`, and commit what it changes");
        Some(Diagnostic::warning(Code::StaleDependency, first.origin, message).with_hint(hint))
    }

    /// What its `import-values` add to the parent's `defaults`, lowest first.
    fn imports(&self, defaults: &Node) -> Vec<Node> {
        let import = |entry: &Node| {
            let (child, parent) = match entry.as_str() {
                Some(name) => (format!("exports.{name}"), ""),
                None => (entry.str_at(&["child"])?.to_owned(), entry.str_at(&["parent"])?),
            };
            let table = defaults.get(&self.key)?.at(&child.split('.').collect::<Vec<_>>())?;
            let keys = parent.rsplit('.').filter(|key| !key.is_empty());
            table.as_map().map(|_| keys.fold(table.clone(), |inner, key| Node::map([(key, inner)])))
        };
        let entries = self.declaration.get("import-values").and_then(Node::as_list).unwrap_or_default();
        entries.iter().rev().filter_map(import).collect()
    }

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
