//! VCF's bundle layout: `package.yml`, templates in `config/`, and values made from an inventory.

use super::inputs::Inputs;
use super::program::BundleProgram;
use super::values;
use crate::diagnostic::{Checked, Diagnostic, FileName};
use crate::project::Environment;
use crate::resource::merge;
use crate::source::{EntryKind, Source, Walk, path};
use crate::validate::ValuesSchema;
use crate::yaml::{self, Node};
use crate::ytt::InputFile;

pub(super) struct VcfLayout {
    /// The Package's `valuesSchema`.
    schema: Option<ValuesSchema>,
    transpiler: Option<BundleProgram>,
    /// The path of the values to use when there are no others.
    example: Option<String>,
}

impl VcfLayout {
    pub fn detect(inputs: Inputs, bundle: &str) -> Checked<Option<Self>> {
        let source = inputs.source;
        if !matches!(source.kind(&path::join(bundle, "config")), Ok(Some(EntryKind::Directory))) {
            return Ok(None);
        }
        let Some(package) = find_yaml(source, bundle, "package")? else { return Ok(None) };
        let documents = yaml::parse_file(&package, &source.load(&package)?)?;
        if !documents.iter().any(|document| matches!(document.str_at(&["kind"]), Some("Package" | "PackageMetadata"))) {
            return Ok(None);
        }
        let schema = documents.iter().find_map(|document| document.at(&["spec", "valuesSchema", "openAPIv3"]));
        let schema = schema.filter(|schema| !schema.is_null()).map(ValuesSchema::compile).transpose()?;
        let transpiler = match find_yaml(source, bundle, ".values/transpiler")? {
            Some(file) => {
                let input =
                    InputFile::new("transpiler.yml".to_owned(), FileName::new(&file), source.load(&file)?.into());
                Some(BundleProgram::new(vec![input], inputs.limits))
            }
            None => None,
        };
        Ok(Some(Self { schema, transpiler, example: find_yaml(source, bundle, ".values/render")? }))
    }

    /// The files of `config/.vcf`, the one hidden directory that is part of a bundle.
    pub fn hidden_values(config: &Walk) -> Result<Vec<String>, Diagnostic> {
        match config.source().probe(&path::join(config.directory(), ".vcf"))? {
            Some(EntryKind::Directory) => config.enter(".vcf").files(&|_, _| false),
            _ => Ok(Vec::new()),
        }
    }

    /// The bundle's values, lowest first, given those that the environment names.
    pub fn layer(
        &self,
        inputs: Inputs,
        environment: &Environment,
        named: Vec<Node>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Checked<Vec<Node>> {
        let mut layers = self.transpiled(inputs, environment, warnings)?;
        layers.extend(named);
        if let (true, Some(example)) = (layers.is_empty(), &self.example) {
            layers = values::read(inputs.source, example, warnings)?;
        }
        let problems = self.check(&layers);
        if problems.is_empty() { Ok(layers) } else { Err(problems) }
    }

    fn check(&self, layers: &[Node]) -> Vec<Diagnostic> {
        let (Some(schema), Some((lowest, higher))) = (&self.schema, layers.split_first()) else { return Vec::new() };
        let mut merged = lowest.clone();
        higher.iter().for_each(|layer| merge(&mut merged, layer));
        schema.check(&merged).into_iter().map(|problem| problem.prefixed("the Package's `valuesSchema`")).collect()
    }

    fn transpiled(
        &self,
        inputs: Inputs,
        environment: &Environment,
        warnings: &mut Vec<Diagnostic>,
    ) -> Checked<Vec<Node>> {
        let (Some(transpiler), Some(inventory)) = (&self.transpiler, &environment.inventory) else {
            return Ok(Vec::new());
        };
        let documents = values::read_named(inputs.source, inventory, "", warnings)?;
        if documents.is_empty() {
            return Ok(documents);
        }
        // VCF's documents show the inventory both as `data.values` and as `data.values.inventory`.
        let both_ways = |document: Node| {
            let inventory = document.get("inventory").cloned().unwrap_or_else(|| document.clone());
            [document, inventory.clone(), Node::map([("inventory", inventory)])]
        };
        let layers: Vec<_> =
            documents.into_iter().flat_map(both_ways).filter(|layer| layer.as_map().is_some()).collect();
        let evaluated = transpiler.run(environment, &layers)?;
        warnings.extend(evaluated.warnings);
        Ok(evaluated.documents)
    }
}

fn find_yaml(source: &dyn Source, directory: &str, stem: &str) -> Result<Option<String>, Diagnostic> {
    for extension in ["yml", "yaml"] {
        let file = path::join(directory, &format!("{stem}.{extension}"));
        if source.probe(&file)? == Some(EntryKind::File) {
            return Ok(Some(file));
        }
    }
    Ok(None)
}
