//! What goes into an evaluation and what comes out.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use crate::diagnostic::{Diagnostic, FileName};
use crate::yaml::Node;

/// How far one evaluation may go before it is stopped.
#[derive(Clone, Debug)]
pub(crate) struct Limits {
    /// Calls and turns of loops.
    pub steps: u64,
    pub call_depth: usize,
    /// For Starlark values, and again for the YAML that is built.
    pub heap_bytes: usize,
    pub time: Duration,
}

impl From<&crate::limits::Limits> for Limits {
    fn from(all: &crate::limits::Limits) -> Self {
        let call_depth = all.call_depth.min(crate::limits::Limits::MOST_CALL_DEPTH).into();
        Self { steps: all.template_steps, call_depth, heap_bytes: all.template_bytes, time: all.template_time }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self::from(&crate::limits::Limits::DEFAULT)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct InputFile {
    /// Inside the program, with `/`.
    pub path: String,
    /// The file's name in origins.
    pub shown_as: FileName,
    pub content: Arc<[u8]>,
    pub kind: FileKind,
    /// Overrides what the kind and name say about whether the file is rendered.
    pub for_output: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileKind {
    YamlTemplate,
    YamlPlain,
    TextTemplate,
    TextPlain,
    Starlark,
    /// Only there for `data.read`.
    Data,
}

impl FileKind {
    pub fn of(path: &str) -> Self {
        match path.rsplit_once('.') {
            Some((_, "yaml" | "yml")) => Self::YamlTemplate,
            Some((_, "txt")) => Self::TextTemplate,
            Some((_, "star")) => Self::Starlark,
            _ => Self::Data,
        }
    }
}

impl InputFile {
    /// The kind comes from the name.
    pub fn new(path: String, shown_as: FileName, content: Arc<[u8]>) -> Self {
        Self { kind: FileKind::of(&path), path, shown_as, content, for_output: None }
    }

    pub(super) fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    /// Whether `load` accepts it.
    pub(super) fn is_module(&self) -> bool {
        let named_so = self.name().rsplit_once('.').is_some_and(|(stem, _)| stem.ends_with(".lib"));
        self.kind == FileKind::Starlark || (named_so && self.kind != FileKind::Data)
    }

    pub(super) fn is_for_output(&self) -> bool {
        self.for_output.unwrap_or(self.kind != FileKind::Data && !self.is_module())
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    pub ignore_unknown_comments: bool,
    /// In plain files too; a template always rejects them.
    pub reject_duplicate_keys: bool,
    /// Lets a repeated key in a template replace the earlier one.
    pub implicit_map_key_overrides: bool,
    /// Accepts only ytt's strict subset of YAML.
    pub strict: bool,
    pub skip_validation: bool,
    pub limits: Limits,
}

/// A module that the host offers to `load`.
#[derive(Clone, Debug)]
pub(crate) struct HostModule {
    pub name: &'static str,
    /// Each key of the map can be loaded, with maps as structs.
    pub members: Node,
    pub functions: &'static [TextFunction],
}

/// A name, and what it does with its one argument as text.
pub(crate) type TextFunction = (&'static str, fn(&str) -> String);

#[derive(Clone, Debug, Default)]
pub(crate) struct Inputs {
    /// Plain data values, layered as `--data-values-file` does.
    pub values: Vec<Node>,
    /// Layered after `values`.
    pub overrides: Vec<Override>,
    pub modules: Vec<HostModule>,
    pub mask: Option<Mask>,
}

/// Takes out the secrets that a program's own files hold, before code can read them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mask {
    /// Is given the data values of the program and of each library, and `stand_in`.
    pub values: fn(&mut Node, &str),
    /// Is given each document before overlays are applied, and `stand_in`.
    pub document: fn(&mut Node, &str),
    pub stand_in: &'static str,
}

/// Plain data values, for the program or one of its libraries.
#[derive(Clone, Debug)]
pub(crate) struct Override {
    /// Such as `@app@db~primary`.
    pub library: Option<String>,
    pub values: Node,
    /// How many levels of keys are merged. Below them a map replaces what was there.
    pub depth: usize,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Output {
    /// The YAML documents that are not empty, in ytt's order.
    pub documents: Vec<Node>,
    pub files: Vec<OutputFile>,
    pub warnings: Vec<Diagnostic>,
    /// The lines from `print()`. There are none if any input is secret.
    pub printed: Vec<String>,
    /// A program's final data values.
    pub values: Node,
    /// The same before [`Inputs::values`] were applied. Null if the inputs give no values.
    pub declared: Node,
    /// Whether any of [`Inputs::modules`] was loaded.
    pub loads_host_module: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct OutputFile {
    pub path: String,
    pub content: FileContent,
}

#[derive(Clone, Debug)]
pub(crate) enum FileContent {
    /// Positions in [`Output::documents`].
    Documents(Range<usize>),
    Text(Vec<u8>),
}
