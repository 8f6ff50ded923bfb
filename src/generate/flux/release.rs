//! Expands a HelmRelease.

use sha2::{Digest, Sha256};

use super::references::{Data, Inputs};
use super::{Flux, build};
use crate::diagnostic::{Checked, Code, Diagnostic, suggest};
use crate::generate::adopted::{self, ChartRelease, Expandable, Made, Stop, flag, spec_of};
use crate::generate::generator::Request;
use crate::helm::Output;
use crate::helm::engine::Capabilities;
use crate::kustomize;
use crate::resource::{Adoption, FieldPath, Identity, Resource, merge};
use crate::source::Memory;
use crate::yaml::{Map, Node};

/// A release's layers of values, lowest first.
#[derive(Default)]
struct Values {
    layers: Vec<(&'static str, Node)>,
    integers: Vec<FieldPath>,
    /// Whether a whole Secret of values is left out.
    is_incomplete: bool,
    has_stand_ins: bool,
}

impl Flux<'_, '_> {
    pub(super) fn expand_release(
        &self,
        request: &Request,
        capabilities: &Capabilities,
        made: &mut Made,
    ) -> Expandable<()> {
        let (release, catalog) = (request.resource(), request.evaluation.context.catalog);
        let spec = spec_of(request.manifest);
        let identity = release_identity(&release.identity, spec);
        made.namespace.clone_from(&identity.namespace);
        made.review_if(true, || "Flux installs it with Helm".to_owned());
        let has_open = release.adoption > Adoption::Exact;
        let mut inputs = Inputs { catalog, holder: &release.identity, own: &[], record: &mut made.record, has_open };
        let chart = self.shared.chart(spec, &mut inputs)?;
        let values = values(spec, &mut inputs, &mut made.warnings)?;
        let adoption = match (values.is_incomplete, inputs.has_open || values.has_stand_ins) {
            (true, _) => Adoption::Incomplete,
            (false, true) => Adoption::Open,
            (false, false) => Adoption::Exact,
        };

        let skips_crds =
            spec.str_at(&["install", "crds"]).map_or(flag(spec, &["install", "skipCRDs"]), |policy| policy == "Skip");
        let chart_release = ChartRelease {
            generator: release,
            published: &chart.published,
            chart: &chart.changed,
            defaults: &chart.defaults,
            layers: &values.layers,
            integers: &values.integers,
            identity: &identity,
            capabilities,
            includes_crds: !skips_crds || spec.str_at(&["upgrade", "crds"]).is_some_and(|policy| policy != "Skip"),
            checks_schemas: !flag(spec, &["install", "disableSchemaValidation"]),
            adoption,
        };
        let post_render = |rendered: &mut Output| self.post_render(spec, rendered);
        chart_release.render(self.charts, request.policies, &post_render, made)
    }

    /// The files of `crds/` are applied apart, as they are.
    fn post_render(&self, spec: &Node, rendered: &mut Output) -> Checked<()> {
        let renderers: Vec<_> = spec
            .get("postRenderers")
            .into_iter()
            .flat_map(Node::children)
            .filter_map(|it| it.get("kustomize"))
            .collect();
        if renderers.is_empty() && spec.get("commonMetadata").is_none() {
            return Ok(());
        }
        let is_templated = |object: &mut Resource| !rendered.crds.contains(&object.identity);
        let mut manifests: Vec<_> = rendered.objects.extract_if(.., is_templated).map(|object| object.node).collect();
        for renderer in renderers {
            let (source, cache) = (Memory::default(), kustomize::Cache::default());
            let mut file = Node::new(Node::map([("resources", Node::from(Vec::new()))]).value, renderer.origin);
            build::add_patches_and_images(&mut file, renderer);
            if file.children().count() > 1 {
                let host = self.charts.kustomize_host(&source, &build::refuse_charts);
                let output = build::engine(&source, &host, &cache).build_from("", &file, manifests)?;
                self.attempts.note(&output.attempts);
                rendered.warnings.extend(output.warnings);
                manifests = output.objects.into_iter().map(|built| built.manifest).collect();
            }
        }
        manifests.iter_mut().for_each(|manifest| adopted::add_common_metadata(manifest, spec));
        rendered.objects.extend(adopted::read(manifests, &mut rendered.warnings)?);
        Ok(())
    }
}

/// The name and namespace of the Helm release.
fn release_identity(own: &Identity, spec: &Node) -> Identity {
    const LONGEST: usize = 53;
    let field = |key| spec.get(key).and_then(Node::scalar_text).filter(|text| !text.is_empty());
    let target = field("targetNamespace");
    let prefixed = || target.as_ref().map_or(own.name.clone(), |namespace| format!("{namespace}-{}", own.name).into());
    let mut name = field("releaseName").unwrap_or_else(prefixed);
    if name.len() > LONGEST {
        name = format!("{name:.40}-{:.12}", hex::encode(Sha256::digest(name.as_bytes()))).into();
    }
    Identity { name, namespace: target.or_else(|| own.namespace.clone()), ..own.clone() }
}

fn values(spec: &Node, inputs: &mut Inputs, warnings: &mut Vec<Diagnostic>) -> Expandable<Values> {
    let (mut values, mut so_far) = (Values::default(), Node::from(Map::default()));
    let mut inline =
        spec.get("values").filter(|values| values.as_map().is_some()).cloned().unwrap_or_else(|| so_far.clone());
    let mut problems = Vec::new();
    for entry in spec.get("valuesFrom").into_iter().flat_map(Node::children) {
        let text = match inputs.data(entry).and_then(|data| text_of(entry, data, &mut values, warnings)) {
            Ok(Some(text)) => text,
            Ok(None) => continue,
            Err(problem) => {
                problems.push(problem);
                continue;
            }
        };
        let layer = match entry.str_at(&["targetPath"]).filter(|path| !path.is_empty()) {
            None => adopted::values_in(&text)?,
            Some(path) => {
                let set = at_path(path, &text, entry)?;
                adopted::note_integers(&set, &mut values.integers);
                let changes_inline = is_shared(&set, &inline, Some(&so_far));
                merge(&mut so_far, &inline);
                let layer = if path.contains('[') { adopted::with_other_items(&set, &so_far) } else { set };
                if changes_inline {
                    merge(&mut inline, &layer);
                }
                layer
            }
        };
        merge(&mut so_far, &layer);
        values.layers.push(("valuesFrom", layer));
    }
    values.layers.push(("values", inline));
    if problems.is_empty() { Ok(values) } else { Err(Stop::from(problems)) }
}

/// `None` if the entry adds nothing.
fn text_of(
    entry: &Node,
    data: Data,
    values: &mut Values,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Option<Node>, Diagnostic> {
    let (name, key) =
        (entry.str_at(&["name"]).unwrap_or_default(), entry.str_at(&["valuesKey"]).unwrap_or("values.yaml"));
    match data {
        Data::Read(entries) => match entries.iter().find(|(known, _)| known == key) {
            None if !flag(entry, &["optional"]) => {
                let problem =
                    Diagnostic::error(Code::MissingField, entry.origin, format!("`{name}` has no key `{key}`"));
                Err(problem.with_hint(suggest(key, entries.iter().map(|(known, _)| known.as_str()))))
            }
            found => Ok(found.map(|(_, text)| text.clone())),
        },
        Data::Unread(_) if entry.get("targetPath").is_some() => {
            values.has_stand_ins = true;
            Ok(Some(Node::new(format!("'${{{name}/{key}}}'"), entry.origin)))
        }
        Data::Unread(_) => {
            values.is_incomplete = true;
            let message = format!(
                "the values in `{name}` are left out, since parbake reads only plain Secrets of the repository"
            );
            let hint = "the unit shows the chart without them; keep what is not secret under `values`";
            warnings.push(Diagnostic::warning(Code::UnreadSecret, entry.origin, message).with_hint(hint));
            Ok(None)
        }
    }
}

/// As `--set`, or as `--set-string` for a value in quotes.
fn at_path(path: &str, value: &Node, entry: &Node) -> Result<Node, Diagnostic> {
    let text = value.scalar_text().unwrap_or_default();
    let is_quoted = ['\'', '"'].iter().any(|quote| text.starts_with(*quote) && text.ends_with(*quote));
    let escaped = |c: char| if r"\,[]{}".contains(c) { format!("\\{c}") } else { c.to_string() };
    let (text, is_text) = match entry.get("literal").and_then(Node::as_bool) {
        Some(true) => (text.chars().map(escaped).collect(), true),
        _ if is_quoted => (text.trim_matches(['\'', '"']).to_owned(), true),
        _ => (text.to_string(), false),
    };
    adopted::assignment(&format!("{path}={text}"), is_text, value).ok_or_else(|| {
        Diagnostic::error(Code::InvalidValues, entry.origin, format!("cannot set `{path}` from this entry")).with_hint(
            "Flux reads the value as `--set` does, where a comma starts another; give the entry `literal: true`",
        )
    })
}

/// Flux merges `values` in before it sets a path, and again at the end. The path still wins if it lies in a collection
/// that the first merge took over whole, since the two then share it.
fn is_shared(set: &Node, inline: &Node, earlier: Option<&Node>) -> bool {
    let Some((key, below)) = set.as_map().and_then(|map| map.iter().next()) else { return false };
    let earlier = earlier.and_then(|earlier| earlier.get(key)).filter(|earlier| earlier.as_map().is_some());
    match inline.get(key) {
        Some(own) if own.as_list().is_some() => below.as_list().is_some(),
        Some(own) if own.as_map().is_some() && below.as_map().is_some() => {
            earlier.is_none() || is_shared(below, own, earlier)
        }
        _ => false,
    }
}
