//! The fields of a kustomization, and the order in which its generators and transformers run.

use super::config::{self, Fields, Pairs, Strictness, Text};
use super::fields::{Table, Tables};
use super::finish::{SortOptions, Var};
use super::generate::{Chart, DataGenerator, Generator, GeneratorOptions};
use super::patch::Patch;
use super::problem::{Outcome, ignored, invalid};
use super::replacement::Listed;
use super::scalars::is_blank;
use super::transform::{Image, Labels, Namespace, Replicas, Side, Transformer};
use crate::diagnostic::{Checked, Diagnostic, Origin, suggest};
use crate::yaml::Node;

const BUILD_METADATA: [&str; 3] = ["originAnnotations", "transformerAnnotations", "managedByLabel"];

pub(super) struct Kustomization {
    pub origin: Origin,
    pub is_component: bool,
    pub resources: Vec<Text>,
    pub components: Vec<Text>,
    pub configurations: Vec<Text>,
    pub crds: Vec<Text>,
    pub openapi: Pairs,
    pub namespace: Text,
    pub built_in_generators: Vec<Generator>,
    pub generators: Vec<Text>,
    pub transformers: Vec<Text>,
    pub validators: Vec<Text>,
    pub vars: Vec<Var>,
    pub sort_options: Option<SortOptions>,
    pub build_metadata: Vec<Text>,
    merges: Vec<Text>,
    patches: Vec<Patch>,
    prefix: Text,
    suffix: Text,
    labels: Vec<Labels>,
    common_labels: Pairs,
    annotations: Pairs,
    json_patches: Vec<Patch>,
    replicas: Vec<Replicas>,
    images: Vec<Image>,
    replacements: Vec<Listed>,
}

/// A transformer, with the field and the built-in kind that name it.
pub(super) struct Step {
    pub transformer: Transformer,
    pub field: &'static str,
    pub kind: &'static str,
    pub origin: Origin,
}

impl Kustomization {
    pub fn new(root: &Node, warnings: &mut Vec<Diagnostic>) -> Checked<Self> {
        let kustomization = config::read(root, Strictness::Strict, warnings, Self::read)?;
        let says_something = |(key, value): (&str, &Node)| match key {
            "apiVersion" | "kind" => false,
            "bases" | "imageTags" | "helmChartInflationGenerator" => !is_blank(value),
            _ => !value.is_null() && value.as_str() != Some(""),
        };
        if !root.as_map().is_some_and(|map| map.iter().any(says_something)) {
            return Err(invalid(
                root.origin,
                "this kustomization is empty",
                "list its `resources`, or write `resources: []`",
            )
            .into());
        }
        Ok(kustomization)
    }

    fn read(fields: &mut Fields) -> Self {
        let (kind, api_version) = (fields.text("kind"), fields.text("apiVersion"));
        let is_component = &*kind == "Component";
        let expected =
            if is_component { "kustomize.config.k8s.io/v1alpha1" } else { "kustomize.config.k8s.io/v1beta1" };
        if !is_component && !matches!(&*kind, "" | "Kustomization") {
            fields.report(invalid(
                kind.origin,
                format!("a kustomization cannot be a `{kind}`"),
                suggest(&kind, ["Kustomization", "Component"]),
            ));
        } else if !api_version.is_empty() && &*api_version != expected {
            fields.report(invalid(
                api_version.origin,
                "this is the wrong `apiVersion` for its kind",
                format!("write `{expected}`"),
            ));
        }
        fields.object("metadata", |fields| {
            (
                ["name", "namespace"].map(|name| fields.text(name)),
                ["labels", "annotations"].map(|name| fields.pairs(name)),
            )
        });
        let build_metadata = fields.texts("buildMetadata");
        for unknown in build_metadata.iter().filter(|option| !BUILD_METADATA.contains(&&***option)) {
            fields.report(ignored(
                unknown.origin,
                format!("`{unknown}` is not an option"),
                suggest(unknown, BUILD_METADATA),
            ));
        }
        Self {
            origin: fields.node.origin,
            is_component,
            resources: [fields.texts("resources"), fields.texts("bases")].concat(),
            components: fields.texts("components"),
            configurations: fields.texts("configurations"),
            crds: fields.texts("crds"),
            openapi: fields.pairs("openapi"),
            namespace: fields.text("namespace"),
            built_in_generators: read_generators(fields),
            generators: fields.texts("generators"),
            transformers: fields.texts("transformers"),
            validators: fields.texts("validators"),
            vars: fields.objects("vars", Var::read),
            sort_options: fields.object("sortOptions", SortOptions::read),
            build_metadata,
            merges: fields.texts("patchesStrategicMerge"),
            patches: fields.objects("patches", |fields| Patch::read(fields, "patch")),
            prefix: fields.text("namePrefix"),
            suffix: fields.text("nameSuffix"),
            labels: fields.objects("labels", Labels::read),
            common_labels: fields.pairs("commonLabels"),
            annotations: fields.pairs("commonAnnotations"),
            json_patches: fields.objects("patchesJson6902", |fields| Patch::read(fields, "patch")),
            replicas: fields.objects("replicas", Replicas::read),
            images: [fields.objects("images", Image::read), fields.objects("imageTags", Image::read)].concat(),
            replacements: fields.objects("replacements", Listed::read),
        }
    }

    /// The name of its file, without the directory.
    pub fn file_name(&self) -> &str {
        crate::source::path::split(self.origin.file_name().unwrap_or("kustomization.yaml")).1
    }

    /// With `is_itemized`, each image is a step of its own, as annotations and traces need. Otherwise they share one walk.
    pub fn steps(&self, tables: &Tables, is_itemized: bool) -> Outcome<Vec<Step>> {
        let (mut steps, specs) = (Vec::new(), |table: Table| tables[table].clone());
        let mut add = |field, kind, origin, transformer| steps.push(Step { transformer, field, kind, origin });
        if let Some(first) = self.merges.first() {
            add(
                "patchesStrategicMerge",
                "PatchStrategicMergeTransformer",
                first.origin,
                Transformer::Merges(self.merges.clone()),
            );
        }
        for patch in &self.patches {
            add("patches", "PatchTransformer", patch.origin, Transformer::Patch(patch.clone()));
        }
        if !self.namespace.is_empty() {
            let namespace = Transformer::Namespace(Namespace::new(self.namespace.clone()), specs(Table::Namespace));
            add("namespace", "NamespaceTransformer", self.namespace.origin, namespace);
        }
        for (field, kind, affix, side, table) in [
            ("namePrefix", "PrefixTransformer", &self.prefix, Side::Prefix, Table::Prefix),
            ("nameSuffix", "SuffixTransformer", &self.suffix, Side::Suffix, Table::Suffix),
        ] {
            if !affix.is_empty() {
                add(field, kind, affix.origin, Transformer::Affixes(vec![(affix.clone(), side)], specs(table)));
            }
        }
        for labels in &self.labels {
            add(
                "labels",
                "LabelTransformer",
                labels.origin,
                Transformer::Pairs(labels.pairs.clone(), labels.specs(tables)?),
            );
        }
        let start = |pairs: &Pairs| pairs.first().map_or(self.origin, |(key, _)| key.origin);
        if !self.labels.is_empty() || !self.common_labels.is_empty() {
            let pairs = Transformer::Pairs(self.common_labels.clone(), specs(Table::CommonLabels));
            add("commonLabels", "LabelTransformer", start(&self.common_labels), pairs);
        }
        if !self.annotations.is_empty() {
            let pairs = Transformer::Pairs(self.annotations.clone(), specs(Table::Annotations));
            add("commonAnnotations", "AnnotationsTransformer", start(&self.annotations), pairs);
        }
        for patch in &self.json_patches {
            add("patchesJson6902", "PatchJson6902Transformer", patch.origin, Transformer::JsonPatch(patch.clone()));
        }
        for replicas in &self.replicas {
            add(
                "replicas",
                "ReplicaCountTransformer",
                replicas.origin,
                Transformer::Replicas(replicas.clone(), specs(Table::Replicas)),
            );
        }
        for images in self.images.chunks(if is_itemized { 1 } else { usize::MAX }) {
            add(
                "images",
                "ImageTagTransformer",
                images[0].origin,
                Transformer::Images(images.to_vec(), specs(Table::Images)),
            );
        }
        if let Some(first) = self.replacements.first() {
            add(
                "replacements",
                "ReplacementTransformer",
                first.origin(),
                Transformer::Replacements(self.replacements.clone()),
            );
        }
        Ok(steps)
    }
}

fn read_generators(fields: &mut Fields) -> Vec<Generator> {
    let shared = fields.object("generatorOptions", GeneratorOptions::read).unwrap_or_default();
    let mut generators = Vec::new();
    for (field, is_secret) in [("configMapGenerator", false), ("secretGenerator", true)] {
        generators.extend(fields.objects(field, |fields| {
            let mut generator = DataGenerator::read(fields, is_secret);
            generator.envs.extend(fields.optional_text("env").filter(|path| !path.is_empty()));
            generator.inherit(&shared);
            Generator::Data(Box::new(generator))
        }));
    }
    let charts = [
        fields.objects("helmCharts", Chart::read),
        fields.objects("helmChartInflationGenerator", Chart::read_deprecated),
    ]
    .concat();
    let last_home = || charts.iter().map(|chart| &chart.home).rfind(|home| !home.is_empty()).cloned();
    let home = fields.object("helmGlobals", Chart::read_home).or_else(last_home).unwrap_or_default();
    generators.extend(charts.into_iter().map(|mut chart| {
        chart.home = home.clone();
        Generator::Chart(Box::new(chart))
    }));
    generators
}
