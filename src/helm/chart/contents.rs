//! What a chart's files say about its values: its defaults, with their origins, and its subcharts.

use smol_str::SmolStr;

use super::placement::Placement;
use super::values_file::parse;
use crate::diagnostic::{Code, Diagnostic};
use crate::fetch::version_is_accepted;
use crate::go::semver::is_in_range;
use crate::helm::package::{Package, invalid};
use crate::resource::{Segment, merge};
use crate::yaml::{Map, Node};

#[derive(Clone)]
pub(super) struct Contents {
    pub name: String,
    pub version: Option<SmolStr>,
    pub values: Node,
    subcharts: Vec<Subchart>,
    /// Declared in Chart.yaml, but not in `charts/`.
    pub missing: Vec<String>,
}

#[derive(Clone)]
struct Subchart {
    /// Its alias or name: where its values sit in the parent's.
    key: String,
    /// Its entry under `dependencies`, if it has one.
    declaration: Node,
    contents: Contents,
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
        let fits = |chart: &Contents| {
            version.as_ref().zip(chart.version.as_ref()).is_some_and(|(a, b)| version_is_accepted(a, b))
        };
        match vendored
            .iter()
            .filter(|chart| chart.name == name)
            .min_by_key(|chart| (chart.version != version, !fits(chart)))
        {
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

impl Contents {
    /// `stale` gets a warning for each subchart of another version than was asked for.
    pub fn read(package: &Package, stale: &mut Vec<Diagnostic>) -> Result<Self, Diagnostic> {
        let document = |name| package.file(name).map(|(file, content)| parse(&file, &content, false)).transpose();
        let metadata = document("Chart.yaml")?.unwrap_or_default();
        let Some(name) = metadata.get("name").and_then(Node::scalar_text) else {
            return Err(invalid(&package.place, "it has no Chart.yaml with a `name`"));
        };
        let version = metadata.get("version").and_then(Node::scalar_text);
        let vendored: Result<Vec<_>, _> =
            package.subcharts.iter().map(|subchart| Self::read(subchart, stale)).collect();
        let requirements = document("requirements.yaml")?.unwrap_or(metadata);
        let declared = requirements.get("dependencies").and_then(Node::as_list).unwrap_or_default();
        let (subcharts, missing) = pair(declared, &vendored?);
        let lock = document("Chart.lock").ok().flatten().or_else(|| document("requirements.lock").ok().flatten());
        stale.extend(subcharts.iter().filter_map(|subchart| subchart.staleness(lock.as_ref(), &package.place)));
        let values = document("values.yaml")?.filter(|values| values.as_map().is_some());
        let values = values.unwrap_or_else(|| Map::default().into());
        Ok(Self { name: name.into(), version, values, subcharts, missing })
    }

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

    /// Its own, then those of its subcharts at any depth.
    pub fn placements(&self) -> Vec<Placement> {
        let mut all = vec![Placement { name: self.name.clone(), defaults: self.defaults(), ..Placement::default() }];
        for subchart in &self.subcharts {
            for mut placement in subchart.contents.placements() {
                placement.scope.insert(0, Segment::Key(subchart.key.as_str().into()));
                placement.declarations.insert(0, subchart.declaration.clone());
                placement.ignored_alias = subchart.ignored_alias().or(placement.ignored_alias);
                all.push(placement);
            }
        }
        all
    }
}

impl Subchart {
    /// Helm gives a subchart its alias only if the declared version accepts it.
    fn ignored_alias(&self) -> Option<Diagnostic> {
        let (name, alias) = (&self.contents.name, self.declaration.get("alias")?);
        let range = self.declaration.get("version").and_then(Node::scalar_text).unwrap_or_default();
        let version = self.contents.version.as_deref().unwrap_or_default();
        (self.key != *name && !is_in_range(&range, version)).then(|| {
            let message =
                format!("helm ignores the alias `{}`, as its `version` does not accept {name} {version}", self.key);
            Diagnostic::error(Code::InvalidChart, alias.origin, message)
                .with_hint("correct the version or the subchart; a policy must know where the subchart's values are")
        })
    }

    /// A warning if its version is not what is declared, or for a range is none that the `lock` has.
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
            range if range.scalar_text().is_some_and(|range| !version_is_accepted(&range, found)) => vec![range],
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
}
