//! Runs a bundle's ytt program so that its secrets stay marked in the result, and out of its messages.

use std::sync::Arc;

use crate::diagnostic::{Checked, Diagnostic, FileName};
use crate::project::Environment;
use crate::resource::secret::{self, STAND_INS, TemplateInputs};
use crate::resource::{TemplateRun, dns_label, identity_of};
use crate::yaml::{Exposure, Node};
use crate::ytt::{self, HostModule, InputFile, Limits, Mask, Output, Program};

pub(super) struct BundleProgram {
    program: Program,
    sources: Arc<[(FileName, Arc<[u8]>)]>,
}

pub(super) struct Evaluated {
    pub documents: Vec<Node>,
    pub warnings: Vec<Diagnostic>,
    /// The data values that its own files declare.
    pub declared: Node,
    pub run: Arc<TemplateRun>,
}

impl BundleProgram {
    pub fn new(files: Vec<InputFile>, limits: &Limits) -> Self {
        let sources = files.iter().map(|file| (file.shown_as, file.content.clone())).collect();
        let options = ytt::Options {
            ignore_unknown_comments: true,
            reject_duplicate_keys: true,
            limits: limits.clone(),
            ..Default::default()
        };
        Self { program: Program::new(files, options), sources }
    }

    /// `values` are layers of data values, lowest first.
    pub fn run(&self, environment: &Environment, values: &[Node]) -> Checked<Evaluated> {
        let run = |stand_in| self.program.run(&inputs(environment, values, stand_in));
        let mut output = run(None)
            .map_err(|problems| secret::without_secrets(problems, |text| run(Some(text)).err().unwrap_or_default()))?;
        secret::mark_credentials(&mut output.values);
        let seen = [&output.values].into_iter().chain(output.loads_host_module.then_some(&environment.params));
        let secrets = TemplateInputs::with_secrets(seen);
        if secrets.is_some() || !output.printed.is_empty() {
            let masked = STAND_INS.into_iter().find_map(|stand_in| run(Some(stand_in)).ok());
            masked.iter().flat_map(|masked| &masked.printed).for_each(|line| tracing::info!("print: {line}"));
            if let Some(secrets) = secrets {
                self.mark_derived(&mut output.documents, masked, &secrets);
            }
        }
        let run = Arc::new(TemplateRun { sources: self.sources.clone(), values: output.values });
        Ok(Evaluated { documents: output.documents, warnings: output.warnings, declared: output.declared, run })
    }

    fn mark_derived(&self, documents: &mut [Node], masked: Option<Output>, secrets: &TemplateInputs) {
        match masked.filter(|masked| masked.documents.len() == documents.len()) {
            Some(masked) => {
                for (document, counterpart) in documents.iter_mut().zip(&masked.documents) {
                    secret::mark_differences(document, counterpart, Exposure::Credential);
                }
            }
            None => {
                let text: String = self.sources.iter().map(|(_, source)| String::from_utf8_lossy(source)).collect();
                documents.iter_mut().for_each(|document| secrets.mark(document, &text));
            }
        }
    }
}

/// With a stand-in, the run sees that in place of every secret, also of those in the bundle's own files.
fn inputs(environment: &Environment, values: &[Node], stand_in: Option<&'static str>) -> ytt::Inputs {
    let (mut values, mut params) = (values.to_vec(), environment.params.clone());
    if let Some(stand_in) = stand_in {
        values.iter_mut().chain([&mut params]).for_each(|input| secret::mask(input, stand_in));
    }
    let members = Node::map([("environment", environment.name.as_str().into()), ("params", params)]);
    ytt::Inputs {
        values,
        modules: vec![HostModule { name: "@parbake:context", members, functions: &[("dns_label", dns_label)] }],
        mask: stand_in.map(|stand_in| Mask { values: mask_values, document: mask_document, stand_in }),
        ..Default::default()
    }
}

fn mask_values(values: &mut Node, stand_in: &str) {
    secret::mark_credentials(values);
    secret::mask(values, stand_in);
}

/// Overlays can read the documents that they are applied to.
fn mask_document(document: &mut Node, stand_in: &str) {
    secret::mark_values(document, &identity_of(document), |_| Exposure::Secret);
    secret::mask(document, stand_in);
}
