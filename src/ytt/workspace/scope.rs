//! What one file can see while it runs: its values, its neighbours, and its libraries.

use std::sync::{Arc, LazyLock};

use starlark::values::Value;
use starlark::values::tuple::AllocTuple;

use super::compile::Body;
use super::{Layer, Library, Reference, Settings, Workspace, not_found};
use crate::diagnostic::suggest;
use crate::yaml::{Node, binary};
use crate::ytt::fault::Outcome;
use crate::ytt::runtime::{Call, Evaluator, Native, Product, Session, to_structs};
use crate::ytt::tree::Tree;
use crate::ytt::{HostModule, modules};

/// One phase of the evaluation of one library.
#[derive(Debug)]
pub(super) struct Phase {
    pub workspace: Arc<Workspace>,
    pub settings: Settings,
    pub values: Node,
    /// For the libraries inside this one.
    pub inner_values: Vec<Layer>,
    pub inner_schemas: Vec<Layer>,
}

#[derive(Clone, Debug)]
pub(in crate::ytt) struct Scope {
    phase: Arc<Phase>,
    /// Where a path that starts with `/` starts.
    root: usize,
    directory: usize,
}

impl Scope {
    pub fn without_files(values: Node) -> Self {
        static EMPTY: LazyLock<Arc<Workspace>> = LazyLock::new(|| Arc::new(Workspace::new(Vec::new(), false)));
        let (inner_values, inner_schemas, settings) = Default::default();
        Self::new(Phase { workspace: EMPTY.clone(), settings, values, inner_values, inner_schemas }, Workspace::ROOT)
    }

    pub(super) fn new(phase: Phase, root: usize) -> Self {
        Self { phase: Arc::new(phase), root, directory: root }
    }

    pub fn settings(&self) -> Settings {
        self.phase.settings
    }

    pub fn values(&self) -> &Node {
        &self.phase.values
    }

    pub(super) fn run<'v>(&self, file: usize, eval: &mut Evaluator<'v, '_, '_>) -> Outcome<Product<'v>> {
        let workspace = &self.phase.workspace;
        let (compiled, session) = (workspace.compiled(file, self.settings()), Session::of(eval)?);
        compiled.warnings.iter().for_each(|warning| session.warn(warning));
        let mut product = Product::default();
        match compiled.body(self.settings())? {
            Body::Documents(documents) => product.documents = documents.iter().cloned().map(Tree::from).collect(),
            Body::Verbatim => product.text = binary::to_text(&workspace.input(file).content).into_owned(),
            Body::Script(script) => {
                return script.run(Self { directory: workspace.files[file].directory, ..self.clone() }, eval);
            }
        }
        Ok(product)
    }

    /// The directory where a path starts, and the rest of it.
    fn start<'p>(&self, path: &'p str) -> (usize, &'p str) {
        path.strip_prefix('/').map_or((self.directory, path), |rest| (self.root, rest))
    }

    fn find(&self, path: &str) -> Outcome<usize> {
        let (from, path) = self.start(path);
        self.phase.workspace.find_file(from, path)
    }

    pub fn read(&self, path: &str) -> Outcome<&[u8]> {
        Ok(&self.phase.workspace.input(self.find(path)?).content)
    }

    /// The files below a directory, by their paths from it.
    pub fn list(&self, path: &str) -> Outcome<Vec<String>> {
        let workspace = &self.phase.workspace;
        let (from, rest) = self.start(path);
        let directory = if rest.is_empty() { Some(from) } else { workspace.descend(from, rest) };
        let hint = || "name a directory below this file's, with no `/` at the end".to_owned();
        let directory =
            directory.ok_or_else(|| not_found(format!("there is no directory `{path}` among the inputs"), hint()))?;
        let prefix = if path.starts_with('/') { "/" } else { "" };
        Ok(workspace
            .visible_files(directory)
            .into_iter()
            .map(|file| format!("{prefix}{}", workspace.path_from(directory, file)))
            .collect())
    }

    pub fn library(&self, reference: Reference, settings: Settings) -> Outcome<Library> {
        let Phase { workspace, inner_values, inner_schemas, .. } = &*self.phase;
        let mut library =
            Library::new(workspace.clone(), workspace.find_library(self.directory, &reference.path)?, settings);
        (library.reference, library.values, library.schemas) =
            (Some(reference), inner_values.clone(), inner_schemas.clone());
        Ok(library)
    }

    /// A `load` statement in the file that `instance` runs. Takes the module and the names, and gives their values.
    pub fn load<'v>(
        &self,
        instance: Value<'v>,
        arguments: &[Value<'v>],
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> Outcome<Value<'v>> {
        let mut names = arguments.iter().filter_map(|argument| argument.unpack_str());
        let (module, heap) = (names.next().unwrap_or_default(), eval.heap());
        let lacks = |name: &str, hint: String| not_found(format!("`{module}` does not define `{name}`"), hint);
        let hosted = Session::of(eval)?.setup.modules.iter().find(|hosted| hosted.name == module);
        let values: Outcome<Vec<Value>> = if let Some(builtin) = module.strip_prefix("@ytt:") {
            let loaded = modules::load(builtin, instance, heap);
            let loaded = loaded.ok_or_else(|| {
                not_found(format!("there is no module `{module}`"), suggest(builtin, modules::names()))
            })?;
            names
                .map(|name| if name == builtin { Ok(loaded) } else { Err(lacks(name, suggest(name, [builtin]))) })
                .collect()
        } else if let Some(HostModule { members, functions, .. }) = hosted {
            Session::of(eval)?.loads_host_module.set(true);
            let known = members.as_map().into_iter().flat_map(|map| map.keys());
            let known = known.chain(functions.iter().map(|(name, _)| *name));
            let member = |name: &str| match functions.iter().find(|(known, _)| *known == name) {
                Some((name, _)) => Some(Native::alloc(heap, name, heap.alloc(module), call_host)),
                None => members.get(name).map(|member| to_structs(member, heap)),
            };
            names.map(|name| member(name).ok_or_else(|| lacks(name, suggest(name, known.clone())))).collect()
        } else {
            let product = self.run_module(module, eval)?;
            names
                .map(|name| {
                    product.export(name, eval).ok_or_else(|| lacks(name, suggest(name, product.exported_names())))
                })
                .collect()
        };
        Ok(heap.alloc(AllocTuple(values?)))
    }

    /// A module runs again for each `load`, so no file sees what another did to its values.
    fn run_module<'v>(&self, module: &str, eval: &mut Evaluator<'v, '_, '_>) -> Outcome<Product<'v>> {
        let (scope, path) = match module.strip_prefix('@').map(|rest| rest.split_once(':')) {
            None => (self.clone(), module),
            Some(Some((library, path))) => {
                let root = self.phase.workspace.find_library(self.directory, library)?;
                (Self { root, directory: root, ..self.clone() }, path)
            }
            Some(None) => {
                return Err(not_found(format!("`{module}` names no file"), "write it as @library:path".to_owned()));
            }
        };
        let file = scope.find(path)?;
        if !self.phase.workspace.input(file).is_module() {
            let hint = "a module's name ends in .star, .lib.yml or .lib.txt; read any other file with data.read";
            return Err(not_found(format!("`{module}` is not a module"), hint.to_owned()));
        }
        scope.run(file, eval)
    }
}

/// Runs a function of the host module that the call's state names.
fn call_host<'v>(call: &Call<'v>, eval: &mut Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    let ([argument], []) = (call.exactly()?, call.keywords([])?);
    let modules = Session::of(eval)?.setup.modules.iter().filter(|module| call.state.unpack_str() == Some(module.name));
    let found = modules.flat_map(|module| module.functions).find(|(name, _)| *name == call.name);
    let (_, function) = found.ok_or_else(|| call.failure("it is not available here"))?;
    Ok(eval.heap().alloc(function(&argument.to_str())))
}
