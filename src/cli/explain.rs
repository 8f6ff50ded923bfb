//! `parbake explain`.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};

use super::Exit;
use super::report::{self, Conclusion, write_file};
use super::terminal::Terminal;
use super::workspace::{RenderFlags, Workspace};
use crate::diagnostic::{Checked, Code, Diagnostic, Origin};
use crate::explain;
use crate::printable;
use crate::render::{Options, Rendering};
use crate::resource::FieldPath;
use crate::source::Directory;

/// Show where a value came from, or why a resource waits
#[derive(Args)]
#[command(
    after_help = "Example:\n  parbake explain --env production Deployment/shop 'spec.template.spec.containers[0].image'"
)]
pub(super) struct Arguments {
    /// The resource; KIND/NAMESPACE/NAME works too
    #[arg(value_name = "KIND/NAME")]
    resource: String,
    /// A path, as in a selector; on a HelmRender, a key of its values
    #[arg(value_name = "FIELD")]
    field: Option<String>,
    /// Show secret values too
    #[arg(long)]
    reveal: bool,
    /// Write base.yml, overlay.yml and values.yml, with which `parbake ytt -f DIR` repeats the overlay
    #[arg(long, value_name = "DIR")]
    dump: Option<PathBuf>,
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    format: Format,
    #[command(flatten)]
    pub flags: RenderFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

pub(super) fn run(mut arguments: Arguments, terminal: &Terminal) -> Exit {
    // If FIELD is left out, clap puts the directory into that argument.
    let is_directory = |word: &mut String| {
        Path::new(word).is_dir() && !matches!(word.as_str(), "spec" | "data" | "metadata" | "status")
    };
    if let Some(directory) =
        arguments.field.take_if(|word| arguments.flags.project.directory() == Path::new(".") && is_directory(word))
    {
        arguments.flags.project.directory = Some(directory.into());
    }
    report::conclude(&arguments.flags, terminal, |directory| {
        answer(&arguments, &traced(&arguments.flags, directory, terminal)?, terminal)
    })
}

/// A render that keeps its traces, whether or not it succeeds.
pub(super) fn traced(flags: &RenderFlags, directory: &Directory, terminal: &Terminal) -> Checked<Rendering> {
    let workspace = Workspace::open(directory, flags, None)?;
    Ok(workspace.render(
        Some(&workspace.tree().baseline()?),
        &Options { keeps_traces: true, ..flags.options() },
        terminal,
    ))
}

/// The errors of a render, which may be why something is not in it.
pub(super) fn errors_of(rendering: &Rendering) -> Vec<Diagnostic> {
    rendering.diagnostics.iter().filter(|problem| problem.is_error()).cloned().collect()
}

fn answer(arguments: &Arguments, rendering: &Rendering, terminal: &Terminal) -> Checked<Conclusion> {
    let field = arguments.field.as_deref().map(FieldPath::parse).transpose().map_err(|cause| {
        Diagnostic::error(Code::InvalidPath, Origin::NONE, format!("the field is not a valid path: {cause}"))
            .with_hint(r"write it like `spec.ports[0].port` or `data.tls\.crt`")
    })?;
    let subjects = explain::find(rendering, &arguments.resource)
        .map_err(|problem| [errors_of(rendering), problem.into()].concat())?;
    // A field may exist in only some environments.
    let (explanations, refusals): (Vec<_>, Vec<_>) =
        subjects.iter().map(|subject| subject.explain(field.as_ref(), arguments.reveal)).partition(Result::is_ok);
    if explanations.is_empty() {
        return Err(refusals.into_iter().filter_map(Result::err).take(1).collect());
    }
    let (explanations, mut warnings): (Vec<_>, _) = (explanations.into_iter().flatten().collect(), Vec::new());
    match (&arguments.dump, &subjects[..]) {
        (None, _) => {}
        (Some(directory), [only]) => only
            .dump(arguments.reveal, &mut warnings)?
            .iter()
            .try_for_each(|(name, text)| write_file(&directory.join(name), text))?,
        (Some(_), _) => {
            let problem = Diagnostic::error(
                Code::UnknownName,
                Origin::NONE,
                format!("`--dump` needs one resource, but {} match", subjects.len()),
            );
            return Err(problem.with_hint("narrow it down with `--env`, `--bundle` or KIND/NAMESPACE/NAME").into());
        }
    }
    terminal.print(&match arguments.format {
        Format::Text => {
            let texts: Vec<_> = explanations.iter().map(|explanation| explanation.to_text()).collect();
            printable::lines(&texts.join("\n"))
        }
        Format::Json => {
            printable::json(&format!("{:#}\n", serde_json::json!({"version": 1, "resources": explanations})))
        }
    })?;
    Ok(Conclusion::of_diagnostics(warnings))
}
