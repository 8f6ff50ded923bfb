//! Parses and compiles each file, once.

use std::sync::Arc;

use rayon::prelude::*;

use super::{Settings, Workspace};
use crate::diagnostic::{Checked, Code, Diagnostic, Origin};
use crate::yaml::{self, Duplicates, Node, ParseOptions, binary};
use crate::ytt::runtime::Script;
use crate::ytt::template::{Plan, flatten_text, flatten_yaml, is_templated};
use crate::ytt::{FileKind, InputFile};

/// Below this many bytes, handing files to other threads costs more than it saves.
const WORTH_SHARING: usize = 32 << 10;
const MOST_UNKNOWN_COMMENTS: usize = 5;

#[derive(Debug)]
pub(super) struct Compiled {
    body: Checked<Body>,
    pub warnings: Vec<Diagnostic>,
    unknown_comments: Vec<Origin>,
    pub has_values: bool,
    pub has_schema: bool,
}

#[derive(Debug)]
pub(super) enum Body {
    /// YAML with no templating, which never reaches Starlark.
    Documents(Vec<Node>),
    /// The file's own bytes.
    Verbatim,
    Script(Arc<Script>),
}

impl From<Checked<Body>> for Compiled {
    fn from(body: Checked<Body>) -> Self {
        Self { body, warnings: Vec::new(), unknown_comments: Vec::new(), has_values: false, has_schema: false }
    }
}

impl Compiled {
    pub fn body(&self, settings: Settings) -> Checked<&Body> {
        let unknown =
            self.unknown_comments.iter().take(if settings.ignore_unknown_comments { 0 } else { MOST_UNKNOWN_COMMENTS });
        let mut problems: Vec<_> = unknown.map(|origin| unknown_comment(*origin)).collect();
        match &self.body {
            Ok(body) if problems.is_empty() => return Ok(body),
            Ok(_) => {}
            Err(errors) => problems.extend(errors.iter().cloned()),
        }
        Err(problems)
    }
}

fn unknown_comment(origin: Origin) -> Diagnostic {
    Diagnostic::error(Code::UnknownComment, origin, "a comment in a template must start with `#!` or `#@`")
        .with_hint("write `#!` for a comment and `#@` for code, or pass --ignore-unknown-comments")
}

impl Workspace {
    pub(super) fn compiled(&self, file: usize, settings: Settings) -> &Compiled {
        let file = &self.files[file];
        let duplicates = if self.reject_duplicate_keys { Duplicates::Reject } else { Duplicates::LastWins };
        let plain = ParseOptions {
            duplicates,
            strict: settings.strict,
            authored: self.reject_duplicate_keys,
            ..ParseOptions::default()
        };
        file.compiled[usize::from(settings.strict)].get_or_init(|| compile(&file.input, plain))
    }

    /// The files that a run of a library evaluates.
    fn evaluated_files(&self, root: usize) -> impl Iterator<Item = usize> {
        self.visible_files(root)
            .into_iter()
            .filter(|file| self.input(*file).is_for_output() || self.input(*file).is_module())
    }

    /// Compiles a library's files in parallel, if that is worth it.
    pub(super) fn compile_ahead(&self, root: usize, settings: Settings) {
        let is_pending = |file: &usize| self.files[*file].compiled[usize::from(settings.strict)].get().is_none();
        let pending: Vec<usize> = self.evaluated_files(root).filter(is_pending).collect();
        if pending.len() > 1
            && pending.iter().map(|file| self.input(*file).content.len()).sum::<usize>() > WORTH_SHARING
        {
            pending.par_iter().for_each(|file| _ = self.compiled(*file, settings));
        }
    }

    pub fn compile_errors(&self, settings: Settings) -> Vec<Diagnostic> {
        self.evaluated_files(Self::ROOT)
            .filter_map(|file| self.compiled(file, settings).body(settings).err())
            .flatten()
            .collect()
    }
}

fn compile(input: &InputFile, plain: ParseOptions) -> Compiled {
    match input.kind {
        FileKind::YamlTemplate | FileKind::YamlPlain => {
            // A file that cannot be read may hold a schema or values, and nothing can be settled without those.
            compile_yaml(input, plain).unwrap_or_else(|error| Compiled { has_schema: true, ..Err(vec![error]).into() })
        }
        FileKind::TextTemplate | FileKind::Starlark => compile_text(input).into(),
        FileKind::TextPlain | FileKind::Data => Ok(Body::Verbatim).into(),
    }
}

fn compile_yaml(input: &InputFile, plain: ParseOptions) -> Result<Compiled, Diagnostic> {
    let text = yaml::decode_text(input.shown_as, &input.content)?;
    if input.kind == FileKind::YamlTemplate && memchr::memmem::find(text.as_bytes(), b"#@").is_some() {
        let stream =
            yaml::parse(input.shown_as, &text, ParseOptions { duplicates: Duplicates::Keep, comments: true, ..plain })?;
        if is_templated(&stream) {
            let flattened = flatten_yaml(Plan::default(), &stream, None);
            let script = match flattened.errors.as_slice() {
                [] => Script::compile(input.shown_as, flattened.plan, input.is_module()),
                _ => Err(flattened.errors),
            };
            return Ok(Compiled {
                body: script.map(Body::Script),
                warnings: flattened.warnings,
                unknown_comments: flattened.unknown_comments,
                has_values: flattened.has_values,
                has_schema: flattened.has_schema,
            });
        }
    }
    let documents = yaml::parse(input.shown_as, &text, plain)?.documents;
    Ok(Ok(Body::Documents(documents.into_iter().map(|document| document.root).collect())).into())
}

fn compile_text(input: &InputFile) -> Checked<Body> {
    let (text, mut plan) = (binary::to_text(&input.content), Plan::default());
    if input.kind == FileKind::Starlark {
        plan.code(text.strip_prefix('\u{FEFF}').unwrap_or(&text), 1);
    } else {
        flatten_text(&mut plan, &text, Origin::new(input.shown_as, 1, 0))?;
    }
    Script::compile(input.shown_as, plan, input.is_module()).map(Body::Script)
}
