//! One template in memory, evaluated with values that the host has already settled.

use std::sync::Arc;

use super::annotation::Kind;
use super::fault::Outcome;
use super::runtime::{Evaluator, Script, Session, Setup};
use super::template::{Plan, flatten_yaml};
use super::tree::Tree;
use super::workspace::Scope;
use super::{HostModule, Limits, Output, overlay};
use crate::diagnostic::{Checked, Code, Diagnostic, FileName, Origin};
use crate::yaml::{self, Duplicates, Exposure, Node, ParseOptions};

/// `data` is loaded already, and unknown comments are ignored.
#[derive(Debug)]
pub(crate) struct Snippet {
    script: Arc<Script>,
    placeholders: Vec<Placeholder>,
    warnings: Vec<Diagnostic>,
    origin: Origin,
}

/// A map in the template whose value the host supplies.
#[derive(Clone, Debug)]
pub(crate) struct Placeholder {
    /// As it was written.
    pub node: Node,
    /// The comments inside it that hold code or a computed value.
    pub computed: Vec<Origin>,
}

impl Snippet {
    /// Each map that `is_placeholder` accepts stands for one of the fills, and annotations inside it are ignored.
    /// In an overlay, a map item whose value is a placeholder is set whether or not it exists.
    pub fn compile(file: FileName, text: &str, is_placeholder: fn(&Node) -> bool) -> Checked<Self> {
        let stream = yaml::parse(
            file,
            text,
            ParseOptions { duplicates: Duplicates::Keep, comments: true, authored: true, strict: false },
        )?;
        let mut plan = Plan::default();
        plan.code(r#"load("@ytt:data", "data")"#, 1);
        let flattened = flatten_yaml(plan, &stream, Some(is_placeholder));
        if !flattened.errors.is_empty() {
            return Err(flattened.errors);
        }
        let script = Script::compile(file, flattened.plan, false)?;
        Ok(Self {
            script,
            placeholders: flattened.placeholders,
            warnings: flattened.warnings,
            origin: Origin::new(file, 1, 0),
        })
    }

    pub fn placeholders(&self) -> &[Placeholder] {
        &self.placeholders
    }

    /// Like [`Self::overlay_all`], for a template that must leave exactly one document.
    pub fn overlay(&self, target: Node, values: &Node, fills: &[Node], limits: &Limits) -> Checked<Output> {
        let output = self.overlay_all(vec![target], values, fills, limits)?;
        if output.documents.len() == 1 {
            return Ok(output);
        }
        let message = format!("the overlay leaves {} documents where there must be one", output.documents.len());
        let hint = "change the target in place; do not add, empty or remove documents";
        Err(Diagnostic::error(Code::OverlayResult, self.origin, message).with_hint(hint).into())
    }

    /// Applies the template's documents, which must all be overlays, to `targets`.
    pub fn overlay_all(&self, targets: Vec<Node>, values: &Node, fills: &[Node], limits: &Limits) -> Checked<Output> {
        let has_secrets = targets.iter().any(is_secret);
        let setup = Setup { limits: limits.clone(), fills: fills.to_vec(), has_secrets, ..Setup::default() };
        self.run(values, setup, |documents, eval| {
            let mut left = Tree::from(Node::from(targets));
            for document in documents.iter().filter(|document| document.has(Kind::Match) || !document.is_blank()) {
                if !document.has(Kind::Match) {
                    let problem =
                        Diagnostic::error(Code::NotAnOverlay, document.node.origin, "this document is not an overlay");
                    let hint = "start it with `#@overlay/match by=overlay.all` and `---`, after loading `overlay`";
                    return Err(problem.with_hint(hint).into());
                }
                overlay::apply_to_documents(&mut left, &mut Vec::new(), document, eval)?;
            }
            Ok(left.node.children().filter(|result| !result.is_null()).cloned().collect())
        })
    }

    /// Gives the template's documents that are not empty. No overlay is applied.
    pub fn evaluate(&self, values: &Node, limits: &Limits) -> Checked<Output> {
        self.evaluate_with(values, Vec::new(), limits)
    }

    /// Like [`Self::evaluate`], for a template that may load these modules.
    pub fn evaluate_with(&self, values: &Node, modules: Vec<HostModule>, limits: &Limits) -> Checked<Output> {
        let fills = self.placeholders.iter().map(|placeholder| placeholder.node.clone()).collect();
        self.run(values, Setup { limits: limits.clone(), fills, modules, ..Setup::default() }, |documents, _| {
            Ok(documents.into_iter().filter(|document| !document.is_blank()).map(|document| document.node).collect())
        })
    }

    fn run(
        &self,
        values: &Node,
        mut setup: Setup,
        finish: impl for<'v> FnOnce(Vec<Tree>, &mut Evaluator<'v, '_, '_>) -> Outcome<Vec<Node>>,
    ) -> Checked<Output> {
        let members = setup.modules.iter().map(|module| &module.members);
        setup.has_secrets |= is_secret(values) || setup.fills.iter().chain(members).any(is_secret);
        let mut output = Session::run(setup, |eval| {
            let product = self.script.run(Scope::without_files(values.clone()), eval)?;
            Ok(Output { documents: finish(product.documents, eval)?, ..Output::default() })
        })?;
        output.warnings.extend(self.warnings.iter().cloned());
        Ok(output)
    }
}

/// Makes the `starlark` crate build its builtins now. Parsing their documentation takes it as long as a small render.
pub(crate) fn warm_up() {
    let _ = Snippet::compile(FileName::new(""), "key: #@ len(data.values.text.upper())", |_| false);
}

fn is_secret(node: &Node) -> bool {
    node.deepest_exposure() != Exposure::Open
}
