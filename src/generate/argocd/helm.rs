//! A Helm source: its values in the order of Argo CD's flags to `helm template`.

use super::application::Build;
use super::helm_files::{Home, Reader, files_of};
use super::merge::is_empty;
use super::{items, text};
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::generate::adopted::{self, ChartRelease, Expandable, Made, flag};
use crate::generate::crds::{ANY_API, kinds_defined_by};
use crate::helm::{self, Chart};
use crate::resource::{BuiltIn, FieldPath, Identity, group_of, merge, secret};
use crate::yaml::{Exposure, Map, Node};

#[derive(Default)]
struct Values {
    /// Lowest first.
    layers: Vec<(&'static str, Node)>,
    merged: Node,
    integers: Vec<FieldPath>,
}

impl Values {
    fn add(&mut self, field: &'static str, mut layer: Node) -> Result<(), Diagnostic> {
        if layer.is_null() {
            return Ok(());
        }
        if layer.as_map().is_none() {
            let problem = Diagnostic::error(Code::InvalidValues, layer.origin, "values must be a map");
            return Err(problem.with_hint("write `key: value`, with a space after the colon").without_excerpt());
        }
        secret::mark_credentials(&mut layer);
        merge(&mut self.merged, &layer);
        self.layers.push((field, layer));
        Ok(())
    }

    /// `assignment` is what follows `--set`. The value has the origin and exposure of `source`.
    fn set(&mut self, field: &'static str, assignment: &str, is_text: bool, source: &Node) -> Result<(), Diagnostic> {
        let set = adopted::assignment(assignment, is_text, source).ok_or_else(|| {
            Diagnostic::error(Code::InvalidValues, source.origin, "helm cannot read this parameter")
                .with_hint("its name is a path as for `--set`, such as `a.b[0].c`")
                .without_excerpt()
        })?;
        adopted::note_integers(&set, &mut self.integers);
        let has_index = assignment.split('=').next().is_some_and(|name| name.contains('['));
        self.add(field, if has_index { adopted::with_other_items(&set, &self.merged) } else { set })
    }
}

impl<'b> Build<'b, '_> {
    pub fn helm(&self, chart: &Chart, home: Home, source: &Node, made: &mut Made) -> Expandable<()> {
        let none = Node::default();
        let options = source.get("helm").unwrap_or(&none);
        let values = self.values(chart, home, options, made)?;
        let namespace = text(options, &["namespace"]).map(Into::into).or_else(|| made.namespace.clone());
        let name = text(options, &["releaseName"]).map_or_else(|| self.application.name.clone(), Into::into);
        let (first, known) = (made.objects.len(), std::mem::take(&mut made.record.missed_apis));
        let release = ChartRelease {
            generator: self.request.resource(),
            published: chart,
            chart,
            defaults: &[],
            layers: &values.layers,
            integers: &values.integers,
            identity: &Identity { name, namespace, ..self.application.clone() },
            capabilities: &self.capabilities(options),
            includes_crds: !flag(options, &["skipCrds"]),
            checks_schemas: !flag(options, &["skipSchemaValidation"]),
            adoption: self.request.resource().adoption,
        };
        let result = release.render(self.argo.charts, self.request.policies, &|_| Ok(()), made);
        if !items(options, "apiVersions").is_empty() {
            made.record.missed_apis.clear();
        }
        self.note_doubts(first, made);
        made.record.missed_apis.extend(known);
        result
    }

    /// Argo CD tells a chart which APIs the cluster really serves. The objects from `first` on are this chart's.
    fn note_doubts(&self, first: usize, made: &mut Made) {
        let shipped = kinds_defined_by(&made.objects[first..]);
        let is_recorded = self.argo.charts.has_snapshot(self.request.evaluation.context.catalog);
        let is_built_in = |api: &str| BuiltIn::all().iter().any(|known| known.kind.group() == group_of(api));
        let doubt = |api: &String| match () {
            () if shipped.iter().any(|kind| kind.api_names().contains(api)) => {
                Some(format!("its chart asks for `{api}`, which the cluster serves once the chart is installed"))
            }
            () if is_recorded || (api != ANY_API && is_built_in(api)) => None,
            () => Some("its chart asks which APIs the cluster serves; `parbake snapshot` records that".to_owned()),
        };
        let doubt = made.record.missed_apis.iter().find_map(doubt);
        made.doubt_if(doubt.is_some(), || doubt.unwrap_or_default());
        let has_lost_hook = made.warnings.iter().any(|warning| warning.is(Code::DroppedHook));
        made.doubt_if(has_lost_hook, || "its chart has an object both as a hook and as a lasting one".to_owned());
    }

    fn values(&self, chart: &Chart, home: Home, options: &Node, made: &mut Made) -> Expandable<Values> {
        let mut values = Values { merged: Map::default().into(), ..Values::default() };
        let own = home.is_none().then(|| files_of(chart, options));
        let reader = Reader { build: self, home, own: own.as_ref(), chart };
        for (file, content) in reader.value_files(options)? {
            let layer = helm::parse_values(&file, &content, false)?;
            made.review_if(adopted::holds_ciphertext(&layer), || format!("its values file `{file}` is encrypted"));
            values.add("valueFiles", layer)?;
        }
        let given = |key| options.get(key).filter(|value| !value.is_null());
        match (given("valuesObject"), given("values")) {
            (Some(object), text) => {
                values.add("valuesObject", helm::with_text_keys(object))?;
                made.warnings.extend(text.filter(|text| !is_empty(text)).map(|text| {
                    Diagnostic::warning(
                        Code::UnusedValues,
                        text.origin,
                        "Argo CD ignores `values` beside `valuesObject`",
                    )
                    .with_hint("move them there")
                    .without_excerpt()
                }));
            }
            (None, Some(text)) if text.as_str().is_none() => {
                let problem = Diagnostic::error(Code::InvalidValues, text.origin, "`values` must be text");
                return Err(problem.with_hint("write `values: |`, or use `valuesObject`").without_excerpt().into());
            }
            (None, Some(text)) => {
                // A credential in the text is found again by its key, so the rest need not be hidden.
                let mut text = text.clone();
                text.exposure = if text.exposure == Exposure::Credential { Exposure::Open } else { text.exposure };
                values.add("values", adopted::values_in(&text)?)?;
            }
            (None, None) => {}
        }
        for is_text in [false, true] {
            for parameter in items(options, "parameters").iter().filter(|it| flag(it, &["forceString"]) == is_text) {
                let value = parameter.get("value").cloned().unwrap_or_else(|| parameter.with_value(""));
                let name = text(parameter, &["name"]).unwrap_or_default();
                let assignment = format!("{name}={}", with_escaped_commas(&self.variables.expand(&value)));
                values.set("parameters", &assignment, is_text, &value)?;
            }
        }
        for parameter in items(options, "fileParameters") {
            let named = reader.named(parameter.get("path").unwrap_or(parameter))?;
            let content = reader.read(&named, &named.place)?.ok_or_else(|| reader.missing(&named))?;
            let escaped: String = String::from_utf8_lossy(&content).chars().flat_map(|c| ['\\', c]).collect();
            let (name, whole) = (text(parameter, &["name"]).unwrap_or_default(), Origin::of_file(&named.place));
            values.set("fileParameters", &format!("{name}={escaped}"), true, &Node::new("", whole))?;
        }
        Ok(values)
    }
}

/// A comma would start another assignment, unless the value is a list in braces.
fn with_escaped_commas(value: &str) -> String {
    if value.starts_with('{') && value.ends_with('}') {
        return value.to_owned();
    }
    value.split("\\,").map(|part| part.replace(',', "\\,")).collect::<Vec<_>>().join("\\,")
}
