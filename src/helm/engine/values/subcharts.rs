//! Which subcharts a release has, under which names, and what they export to their parents.

use super::coalesce::{Coalescer, Nulls};
use super::{table_at, value_at};
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::go::semver::is_in_range;
use crate::gotemplate::Budget;
use crate::gotemplate::value::{Frozen, Map, Value};
use crate::helm::engine::chart::{Chart, Dependency};
use crate::helm::engine::documents::CrdFile;
use crate::helm::engine::problem;
use crate::source::path;

/// Aliases of aliases multiply, so a few small files could stand for millions.
const MAX_INSTANCES: usize = 5000;

/// A chart as one release uses it.
pub(in crate::helm::engine) struct Instance<'a> {
    pub chart: &'a Chart,
    /// Its alias, if it has one.
    pub name: &'a str,
    /// Those that are enabled.
    pub dependencies: Vec<&'a Dependency>,
    pub subcharts: Vec<Instance<'a>>,
    /// For a chart with dependencies: its defaults, with theirs and with what it imports.
    merged_defaults: Option<Frozen>,
}

/// The enabled charts, and the values of them all.
pub(in crate::helm::engine) fn resolve<'a>(
    chart: &'a Chart,
    given: &Map,
    budget: &Budget,
    warnings: &mut Vec<Diagnostic>,
) -> Result<(Instance<'a>, Map), Diagnostic> {
    let mut resolver = Resolver { budget, instances: 0, warnings };
    let mut instance = resolver.instance(chart, &chart.metadata.name)?;
    resolver.enable(&mut instance, given, "")?;
    resolver.import(&mut instance)?;
    let (values, mut coalescer) = (resolver.copy(chart, given)?, Coalescer::new(chart.dialect));
    coalescer.chart(&instance, &values, Nulls::Delete)?;
    warnings.extend(coalescer.clashes.iter().map(|path| {
        Diagnostic::warning(
            Code::ChartValues,
            Origin::NONE,
            format!("the value `{path}` is a map on only one of the two sides, so they are not merged"),
        )
        .with_hint("compare it with the chart's values.yaml")
    }));
    Ok((instance, values))
}

impl Instance<'_> {
    pub(super) fn defaults(&self) -> &Frozen {
        self.merged_defaults.as_ref().unwrap_or(&self.chart.values)
    }

    /// The files in `crds/` of this chart, which is at `path`, and of its subcharts.
    pub fn crds(&self, path: &str) -> Vec<CrdFile> {
        let is_crd = |name: &str| name.starts_with("crds/") && path::is_yaml_or_json(&name.to_ascii_lowercase());
        let own = self.chart.files.iter().filter(|(name, _)| is_crd(name)).map(|(name, text)| CrdFile {
            source: format!("{path}/{name}"),
            place: path::join(&self.chart.place, name),
            text: text.clone(),
        });
        own.chain(self.subcharts.iter().flat_map(|subchart| subchart.crds(&format!("{path}/charts/{}", subchart.name))))
            .collect()
    }
}

/// Whether values can turn off any chart below this one.
fn has_switches(chart: &Chart) -> bool {
    chart
        .metadata
        .dependencies
        .iter()
        .flatten()
        .any(|dependency| !dependency.condition.is_empty() || dependency.tags.is_some())
        || chart.subcharts.iter().any(has_switches)
}

struct Resolver<'a> {
    budget: &'a Budget,
    instances: usize,
    warnings: &'a mut Vec<Diagnostic>,
}

impl Resolver<'_> {
    fn copy(&self, chart: &Chart, values: &Map) -> Result<Map, Diagnostic> {
        let copy = Value::from(values.clone()).deep_copy(self.budget, 0);
        copy.map(|copy| copy.map()).map_err(|error| problem::diagnose(&error, &chart.metadata.file))
    }

    /// With all that its `charts/` directory holds.
    fn instance<'a>(&mut self, chart: &'a Chart, name: &'a str) -> Result<Instance<'a>, Diagnostic> {
        self.instances += 1;
        if self.instances > MAX_INSTANCES {
            let message = format!("the release has more than {MAX_INSTANCES} subcharts");
            return Err(Diagnostic::error(Code::Limit, Origin::of_file(&chart.metadata.file), message)
                .with_hint("use fewer aliases"));
        }
        let subcharts = chart
            .subcharts
            .iter()
            .map(|subchart| self.instance(subchart, &subchart.metadata.name))
            .collect::<Result<_, _>>()?;
        Ok(Instance {
            chart,
            name,
            dependencies: chart.metadata.dependencies.iter().flatten().collect(),
            subcharts,
            merged_defaults: None,
        })
    }

    /// Gives subcharts their aliases, and drops those that are turned off. `prefix` leads to this chart's values.
    fn enable(&mut self, instance: &mut Instance, given: &Map, prefix: &str) -> Result<(), Diagnostic> {
        let chart = instance.chart;
        let Some(declared) = &chart.metadata.dependencies else { return Ok(()) };
        let fits = |wanted: &Dependency, chart: &Chart| {
            wanted.name == chart.metadata.name && is_in_range(&wanted.version, &chart.metadata.version)
        };
        instance.subcharts.retain(|subchart| !declared.iter().any(|wanted| fits(wanted, subchart.chart)));
        for wanted in declared {
            if let Some(subchart) = chart.subcharts.iter().find(|subchart| fits(wanted, subchart)) {
                instance.subcharts.push(self.instance(subchart, wanted.key())?);
            }
        }
        let mut values = given.clone();
        if has_switches(chart) {
            values = self.copy(chart, given)?;
            Coalescer::new(chart.dialect).chart(instance, &values, Nulls::Delete)?;
            for disabled in declared.iter().filter(|dependency| !self.is_enabled(dependency, &values, prefix)) {
                instance.subcharts.retain(|subchart| subchart.name != disabled.key());
                instance.dependencies.retain(|dependency| dependency.key() != disabled.key());
            }
        }
        instance
            .subcharts
            .iter_mut()
            .try_for_each(|subchart| self.enable(subchart, &values, &format!("{prefix}{}.", subchart.name)))
    }

    /// The first condition that is a boolean decides; else any tag that is true, or none being false.
    fn is_enabled(&mut self, dependency: &Dependency, values: &Map, prefix: &str) -> bool {
        let mut truth = |path: &str, value: Option<Value>| match value? {
            Value::Bool(truth) => Some(truth),
            _ => {
                let message = format!(
                    "the value `{path}` is neither true nor false, so it does not turn `{}` on or off",
                    dependency.key()
                );
                self.warnings.push(
                    Diagnostic::warning(Code::ChartValues, dependency.origin, message)
                        .with_hint("write true or false, without quotes"),
                );
                None
            }
        };
        let paths = dependency.condition.trim().split(',').filter(|path| !path.is_empty());
        let decided =
            paths.map(|path| format!("{prefix}{path}")).find_map(|path| truth(&path, value_at(values, &path)));
        let tags = table_at(values, "tags").unwrap_or_else(Map::new);
        let tagged = || {
            dependency
                .tags
                .iter()
                .flatten()
                .filter_map(|tag| truth(&format!("tags.{tag}"), tags.get(&tag.as_str().into())))
                .max()
        };
        decided.or_else(tagged).unwrap_or(true)
    }

    /// Works on defaults alone, from the deepest chart up. The parent's own values beat what it imports.
    fn import(&mut self, instance: &mut Instance) -> Result<(), Diagnostic> {
        instance.subcharts.iter_mut().try_for_each(|subchart| self.import(subchart))?;
        if instance.dependencies.is_empty() {
            return Ok(());
        }
        let (mut defaults, imported, mut coalescer) = (Map::new(), Map::new(), Coalescer::new(instance.chart.dialect));
        coalescer.chart(instance, &defaults, Nulls::Keep)?;
        for (dependency, import) in instance
            .dependencies
            .iter()
            .flat_map(|dependency| dependency.imports.iter().map(move |import| (dependency, import)))
        {
            let Some(table) = table_at(&defaults, &format!("{}.{}", dependency.key(), import.child)) else {
                let message = format!("`{}` has no map `{}` to import", dependency.key(), import.child);
                self.warnings.push(
                    Diagnostic::warning(Code::ChartValues, dependency.origin, message)
                        .with_hint("check its `import-values`"),
                );
                continue;
            };
            let keys = import.parent.rsplit('.').filter(|_| import.parent != ".");
            let placed = keys.fold(table, |inner, key| Map::from_fields([(key, inner.into())]));
            coalescer.tables(&imported, &placed, Nulls::Keep);
            // An import can come to hold itself, which a copy finds.
            self.copy(instance.chart, &imported)?;
        }
        if !imported.is_empty() {
            defaults = self.copy(instance.chart, &defaults)?;
            coalescer.tables(&defaults, &imported, Nulls::Keep);
        }
        instance.merged_defaults = Some(Frozen::new(&defaults.into()));
        Ok(())
    }
}
