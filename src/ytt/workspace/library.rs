//! Evaluates a program or one of its libraries: first the schema, then the data values, the templates and the overlays.

use std::sync::Arc;

use super::scope::Phase;
use super::{Layer, Reference, Scope, Settings, Workspace};
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::yaml::{Map, Node, binary};
use crate::ytt::annotation::Kind;
use crate::ytt::fault::{Fault, Outcome};
use crate::ytt::runtime::{Evaluator, Product, Session};
use crate::ytt::schema::{self, Type};
use crate::ytt::tree::Tree;
use crate::ytt::{FileContent, FileKind, Output, OutputFile, overlay};

#[derive(Clone, Debug)]
pub(in crate::ytt) struct Library {
    workspace: Arc<Workspace>,
    root: usize,
    settings: Settings,
    /// How its user named it. The program itself has no name.
    pub(super) reference: Option<Reference>,
    /// What its user supplies, on top of its own files.
    pub values: Vec<Layer>,
    pub schemas: Vec<Layer>,
}

#[derive(Default)]
pub(in crate::ytt) struct Rendering<'v> {
    /// A list, with overlays applied.
    pub documents: Tree,
    /// The file that each document belongs to.
    owners: Vec<usize>,
    /// The files that gave documents, even if overlays then removed them.
    yaml_files: Vec<usize>,
    texts: Vec<(usize, String)>,
    values: Node,
    declared: Node,
    /// Each module by its path in the library.
    pub modules: Vec<(String, Product<'v>)>,
}

struct DataValues {
    tree: Tree,
    /// What the library's own files give.
    declared: Node,
    /// The documents of values for libraries inside this one.
    inner: Vec<Layer>,
}

impl Library {
    pub fn new(workspace: Arc<Workspace>, root: usize, settings: Settings) -> Self {
        Self { workspace, root, settings, reference: None, values: Vec::new(), schemas: Vec::new() }
    }

    /// The schema if there is one, and the schema documents for libraries inside this one.
    pub fn schema<'v>(&self, eval: &mut Evaluator<'v, '_, '_>) -> Outcome<(Option<Type<'v>>, Vec<Layer>)> {
        self.workspace.compile_ahead(self.root, self.settings);
        let (own, inner) = self.layers(Kind::Schema, &self.schemas, eval)?;
        let mut merged: Option<Tree> = None;
        for layer in own {
            merged = Some(stack(merged, layer, eval)?);
        }
        Ok((merged.map(|schema| Type::of_document(&schema, eval)).transpose()?, inner))
    }

    pub fn data_values(&self, eval: &mut Evaluator) -> Outcome<Tree> {
        let (schema, _) = self.schema(eval)?;
        Ok(self.settle_values(schema.as_ref(), eval)?.tree)
    }

    fn settle_values<'v>(&self, schema: Option<&Type<'v>>, eval: &mut Evaluator<'v, '_, '_>) -> Outcome<DataValues> {
        let (own, inner) = self.layers(Kind::Values, &self.values, eval)?;
        let mut merged = schema.map(|schema| schema.default.clone());
        let mut declared = Node::default();
        let first_supplied = own.len().saturating_sub(self.values.len());
        for (position, layer) in own.into_iter().enumerate() {
            if position == first_supplied {
                declared = merged.as_ref().map(|tree| tree.node.clone()).unwrap_or_default();
            }
            let mut values = stack(merged, layer, eval)?;
            if let Some(schema) = schema {
                schema.conform(&mut values)?;
            }
            merged = Some(values);
        }
        let mut tree = merged.unwrap_or_else(|| Tree::map(0, Origin::NONE));
        if let Some(mask) = Session::of(eval)?.setup.mask {
            (mask.values)(&mut tree.node, mask.stand_in);
        }
        if !self.settings.skip_validation {
            schema::validate(&tree, schema, eval)?;
        }
        Ok(DataValues { tree, declared, inner })
    }

    /// The layers of this kind in its files and then in `supplied`: those for itself, and those for inner libraries.
    fn layers(&self, kind: Kind, supplied: &[Layer], eval: &mut Evaluator) -> Outcome<(Vec<Layer>, Vec<Layer>)> {
        let mut files = self.workspace.visible_files(self.root);
        files.retain(|file| self.holds(*file, kind));
        files.sort_unstable();
        let (scope, mut layers) = (self.scope(Map::default().into(), Vec::new(), Vec::new()), Vec::new());
        for file in files {
            for document in scope.run(file, eval)?.documents {
                if document.has(kind) {
                    layers.push(Layer::annotated(document, Session::of(eval)?)?);
                } else if !document.is_blank() {
                    let message = format!("a file with @{} documents can hold no others", kind.name());
                    let error = Diagnostic::error(Code::MisplacedDocument, document.node.origin, message);
                    return Err(error.with_hint("annotate this document too, or move it to another file").into());
                }
            }
        }
        layers.extend(
            self.reference.as_ref().map_or_else(|| supplied.to_vec(), |reference| Layer::deliver(supplied, reference)),
        );
        Ok(layers.into_iter().partition(|layer| layer.route.is_empty()))
    }

    /// Whether a file has documents of data values, or of schema.
    fn holds(&self, file: usize, kind: Kind) -> bool {
        let input = self.workspace.input(file);
        if input.kind != FileKind::YamlTemplate || (input.is_module() && !input.is_for_output()) {
            return false;
        }
        let compiled = self.workspace.compiled(file, self.settings);
        if kind == Kind::Schema { compiled.has_schema } else { compiled.has_values }
    }

    fn scope(&self, values: Node, inner_values: Vec<Layer>, inner_schemas: Vec<Layer>) -> Scope {
        let phase =
            Phase { workspace: self.workspace.clone(), settings: self.settings, values, inner_values, inner_schemas };
        Scope::new(phase, self.root)
    }

    pub fn render<'v>(&self, eval: &mut Evaluator<'v, '_, '_>) -> Outcome<Rendering<'v>> {
        let (schema, inner_schemas) = self.schema(eval)?;
        let DataValues { tree: values, declared, inner: inner_values } = self.settle_values(schema.as_ref(), eval)?;
        let scope = self.scope(values.node.clone(), inner_values.clone(), inner_schemas.clone());
        let mut rendering =
            Rendering { documents: Tree::list(0, Origin::NONE), values: values.node, declared, ..Rendering::default() };
        let documents = self.run_files(&scope, &mut rendering, eval)?;

        let unused: Vec<_> = inner_values.iter().chain(&inner_schemas).filter_map(Layer::undelivered).collect();
        if !unused.is_empty() {
            return Err(unused.into());
        }
        let (overlays, documents): (Vec<_>, Vec<_>) =
            documents.into_iter().partition(|(_, document)| document.has(Kind::Match));
        let mask = Session::of(eval)?.setup.mask;
        for (file, mut document) in documents.into_iter().filter(|(_, document)| !document.is_blank()) {
            if let Some(mask) = mask {
                (mask.document)(&mut document.node, mask.stand_in);
            }
            rendering.owners.push(file);
            rendering.documents.push(None, document);
        }
        rendering.yaml_files.clone_from(&rendering.owners);
        for (file, overlay) in &overlays {
            overlay::apply_to_documents(&mut rendering.documents, &mut rendering.owners, overlay, eval)?;
            // A document that is added where there were none goes to the overlay's own file.
            rendering.owners.resize(rendering.documents.len(), *file);
        }
        Ok(rendering)
    }

    /// Gives the documents of all files, in the order of the input. Every file is tried, even after one has failed.
    fn run_files<'v>(
        &self,
        scope: &Scope,
        rendering: &mut Rendering<'v>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> Outcome<Vec<(usize, Tree)>> {
        let (mut documents, mut faults) = (Vec::new(), Vec::new());
        for file in self.workspace.visible_files(self.root) {
            let input = self.workspace.input(file);
            let for_output =
                input.is_for_output() && !self.holds(file, Kind::Values) && !self.holds(file, Kind::Schema);
            if !for_output && !input.is_module() {
                continue;
            }
            match scope.run(file, eval) {
                Err(fault) if Session::of(eval)?.must_stop(&fault, eval) => return Err(fault),
                Err(fault) => faults.push(fault),
                Ok(product) if !for_output => {
                    rendering.modules.push((self.workspace.path_from(self.root, file).to_owned(), product))
                }
                Ok(product) if matches!(input.kind, FileKind::YamlTemplate | FileKind::YamlPlain) => {
                    documents.extend(product.documents.into_iter().map(|document| (file, document)));
                }
                Ok(product) => rendering.texts.push((file, product.text)),
            }
        }
        documents.sort_by_key(|(file, _)| *file);
        Fault::all(faults).map(|()| documents)
    }
}

fn stack(below: Option<Tree>, layer: Layer, eval: &mut Evaluator) -> Outcome<Tree> {
    match below {
        Some(below) => overlay::apply_layer(below, &layer.tree, eval),
        None => Ok(layer.tree),
    }
}

impl Rendering<'_> {
    pub fn into_output(mut self, workspace: &Workspace) -> Output {
        let path = |file: usize| workspace.input(file).path.clone();
        let text_file = |(file, text): &(usize, String)| OutputFile {
            path: path(*file),
            content: FileContent::Text(binary::to_bytes(text).into_owned()),
        };
        let files = self.texts.iter().map(text_file).collect();
        let mut output = Output { files, values: self.values, declared: self.declared, ..Output::default() };
        self.yaml_files.extend(&self.owners);
        self.yaml_files.sort_unstable();
        self.yaml_files.dedup();
        let mut documents = self.owners.iter().zip(self.documents.children()).peekable();
        for file in self.yaml_files {
            let start = output.documents.len();
            while let Some((_, (_, document))) = documents.next_if(|(owner, _)| **owner == file) {
                output.documents.extend((!document.is_blank()).then_some(document.node));
            }
            output
                .files
                .push(OutputFile { path: path(file), content: FileContent::Documents(start..output.documents.len()) });
        }
        output
    }
}
