//! A set of files, evaluated as `ytt -f` would.

use std::sync::Arc;

use super::fault::{Outcome, add_new};
use super::runtime::{Evaluator, Session, Setup};
use super::workspace::{Layer, Library, Settings, Workspace};
use super::{InputFile, Inputs, Limits, Options, Output, schema};
use crate::diagnostic::Checked;
use crate::yaml::Exposure;

/// Each file is parsed and compiled at most once, however many runs there are on however many threads.
#[derive(Debug)]
pub(crate) struct Program {
    workspace: Arc<Workspace>,
    settings: Settings,
    limits: Limits,
}

impl Program {
    /// Documents, overlays and data values follow the order of `files`.
    pub fn new(files: Vec<InputFile>, options: Options) -> Self {
        let settings = Settings {
            ignore_unknown_comments: options.ignore_unknown_comments,
            implicit_overrides: options.implicit_map_key_overrides,
            strict: options.strict,
            skip_validation: options.skip_validation,
        };
        Self {
            workspace: Arc::new(Workspace::new(files, options.reject_duplicate_keys)),
            settings,
            limits: options.limits,
        }
    }

    pub fn run(&self, inputs: &Inputs) -> Checked<Output> {
        self.evaluate(inputs, |library, eval| Ok(library.render(eval)?.into_output(&self.workspace)))
    }

    /// Stops once the data values are known.
    pub fn data_values(&self, inputs: &Inputs) -> Checked<Output> {
        self.evaluate(inputs, |library, eval| {
            let values = library.data_values(eval)?;
            let documents = if values.is_blank() { Vec::new() } else { vec![values.node.clone()] };
            Ok(Output { documents, ..Output::default() })
        })
    }

    /// The schema of the data values, as one OpenAPI 3 document.
    pub fn openapi(&self) -> Checked<Output> {
        self.evaluate(&Inputs::default(), |library, eval| {
            Ok(Output { documents: vec![schema::openapi(library.schema(eval)?.0.as_ref())], ..Output::default() })
        })
    }

    /// The paths of the files that are in no private library.
    pub fn paths(&self) -> Vec<&str> {
        let mut files = self.workspace.visible_files(Workspace::ROOT);
        files.sort_unstable();
        files.into_iter().map(|file| self.workspace.input(file).path.as_str()).collect()
    }

    fn evaluate(
        &self,
        inputs: &Inputs,
        goal: impl for<'v> FnOnce(&Library, &mut Evaluator<'v, '_, '_>) -> Outcome<Output>,
    ) -> Checked<Output> {
        let given = inputs.values.iter().chain(inputs.overrides.iter().map(|layer| &layer.values));
        let mut given = given.chain(inputs.modules.iter().map(|module| &module.members));
        let has_secrets = given.any(|node| node.deepest_exposure() != Exposure::Open);
        let setup = Setup {
            limits: self.limits.clone(),
            modules: inputs.modules.clone(),
            mask: inputs.mask,
            has_secrets,
            ..Setup::default()
        };
        let output = Session::run(setup, |eval| {
            let mut library = Library::new(self.workspace.clone(), Workspace::ROOT, self.settings);
            for values in inputs.values.iter().filter(|values| !values.is_null()) {
                library.values.push(Layer::plain(values, usize::MAX, None)?);
            }
            for layer in &inputs.overrides {
                library.values.push(Layer::plain(&layer.values, layer.depth, layer.library.as_deref())?);
            }
            goal(&library, eval)
        });
        // A run stops at the first broken file, but the others can be named without running.
        output.map_err(|failure| {
            let mut problems = self.workspace.compile_errors(self.settings);
            add_new(&mut problems, failure);
            problems
        })
    }
}
