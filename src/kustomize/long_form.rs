//! The built-in generators and transformers as objects of their own, with `apiVersion: builtin`. Plugins are refused.

use super::config::{self, Fields, Strictness, Text};
use super::fields::{FieldSpec, Specs};
use super::generate::{Chart, DataGenerator, Generator};
use super::object::Object;
use super::patch::Patch;
use super::problem::invalid;
use super::replacement::Listed;
use super::scalars;
use super::transform::{Image, Namespace, Replicas, Side, Transformer, ValueAdd};
use crate::diagnostic::{Checked, Code, Diagnostic, suggest};

type Read<T> = fn(&mut Fields, &Metadata) -> T;

struct Metadata {
    name: Text,
    namespace: Text,
}

const GENERATORS: [(&str, Read<Generator>); 4] = [
    ("ConfigMapGenerator", |fields, metadata| data(fields, metadata, false)),
    ("SecretGenerator", |fields, metadata| data(fields, metadata, true)),
    ("IAMPolicyGenerator", |fields, _| Generator::read_iam_policy(fields)),
    ("HelmChartInflationGenerator", |fields, _| {
        let mut chart = Chart::read(fields);
        chart.home = Chart::read_home(fields);
        Generator::Chart(Box::new(chart))
    }),
];

const TRANSFORMERS: [(&str, Read<Transformer>); 14] = [
    ("AnnotationsTransformer", |fields, _| Transformer::Pairs(fields.pairs("annotations"), specs(fields))),
    ("LabelTransformer", |fields, _| Transformer::Pairs(fields.pairs("labels"), specs(fields))),
    ("HashTransformer", |_, _| Transformer::Hash),
    ("ImageTagTransformer", |fields, _| {
        Transformer::Images(Vec::from_iter(fields.object("imageTag", Image::read)), specs(fields))
    }),
    ("NamespaceTransformer", |fields, metadata| {
        Transformer::Namespace(Namespace::read(metadata.namespace.clone(), fields), specs(fields))
    }),
    ("PatchTransformer", |fields, _| Transformer::Patch(Patch::read(fields, "patch"))),
    ("PatchJson6902Transformer", |fields, _| Transformer::JsonPatch(Patch::read(fields, "jsonOp"))),
    ("PatchStrategicMergeTransformer", |fields, _| {
        Transformer::Merges([fields.texts("paths"), vec![fields.text("patches")]].concat())
    }),
    ("PrefixTransformer", |fields, _| affixes(fields, &[("prefix", Side::Prefix)])),
    ("SuffixTransformer", |fields, _| affixes(fields, &[("suffix", Side::Suffix)])),
    ("PrefixSuffixTransformer", |fields, _| affixes(fields, &[("prefix", Side::Prefix), ("suffix", Side::Suffix)])),
    ("ReplacementTransformer", |fields, _| Transformer::Replacements(fields.objects("replacements", Listed::read))),
    ("ReplicaCountTransformer", |fields, _| {
        Transformer::Replicas(fields.object("replica", Replicas::read).unwrap_or_default(), specs(fields))
    }),
    ("ValueAddTransformer", |fields, _| Transformer::ValueAdd(ValueAdd::read(fields))),
];

fn specs(fields: &mut Fields) -> Specs {
    fields.objects("fieldSpecs", FieldSpec::read).into()
}

fn data(fields: &mut Fields, metadata: &Metadata, is_secret: bool) -> Generator {
    let mut generator = DataGenerator::read(fields, is_secret);
    (generator.name, generator.namespace) =
        (generator.name.or(&metadata.name), generator.namespace.or(&metadata.namespace));
    Generator::Data(Box::new(generator))
}

fn affixes(fields: &mut Fields, sides: &[(&'static str, Side)]) -> Transformer {
    if fields.get("fieldSpecs").is_none() {
        fields.report(invalid(
            fields.node.origin,
            "this has no `fieldSpecs`",
            "add `fieldSpecs: [{path: metadata/name}]`",
        ));
    }
    Transformer::Affixes(sides.iter().map(|(name, side)| (fields.text(name), *side)).collect(), specs(fields))
}

pub(super) fn generator(object: &Object, warnings: &mut Vec<Diagnostic>) -> Checked<(&'static str, Generator)> {
    read(object, "generator", &GENERATORS, warnings)
}

pub(super) fn transformer(object: &Object, warnings: &mut Vec<Diagnostic>) -> Checked<(&'static str, Transformer)> {
    read(object, "transformer", &TRANSFORMERS, warnings)
}

fn read<T>(
    object: &Object,
    role: &str,
    kinds: &[(&'static str, Read<T>)],
    warnings: &mut Vec<Diagnostic>,
) -> Checked<(&'static str, T)> {
    let (gvk, mut manifest) = (&object.id.gvk, object.manifest.clone());
    if !gvk.group.is_empty() || gvk.version != "builtin" {
        let message = format!("the {role} {} is a plugin or function, which parbake does not run", object.id);
        let hint = "commit its output as a resource, or use one with `apiVersion: builtin`";
        return Err(Diagnostic::error(Code::KustomizePlugin, manifest.origin, message).with_hint(hint).into());
    }
    let (kind, read) = kinds.iter().find(|(kind, _)| *kind == gvk.kind).ok_or_else(|| {
        invalid(
            manifest.origin,
            format!("`{}` is not a built-in {role}", gvk.kind),
            suggest(&gvk.kind, kinds.iter().map(|(kind, _)| *kind)),
        )
    })?;
    scalars::settle(&mut manifest)?;
    let text = |field, value: &str| Text::new(value, manifest.at(&["metadata", field]).unwrap_or(&manifest).origin);
    let metadata = Metadata { name: text("name", &object.id.name), namespace: text("namespace", &object.id.namespace) };
    config::read(&manifest, Strictness::Lenient, warnings, |fields| {
        ["apiVersion", "kind", "metadata"].into_iter().for_each(|name| _ = fields.get(name));
        (*kind, read(fields, &metadata))
    })
}
