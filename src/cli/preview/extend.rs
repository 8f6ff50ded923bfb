//! `parbake preview extend`.

use std::cell::RefCell;

use clap::Args;

use super::render::{Plan, Renderer};
use super::{Name, WriteFlags};
use crate::cli::report::Conclusion;
use crate::cli::terminal::Terminal;
use crate::cli::usage;
use crate::cli::workspace::RenderFlags;
use crate::diagnostic::{Checked, Code, Diagnostic, Origin, Severity};
use crate::output::{Edit, Preview, PreviewBranch, StoredPreviews, Ttl};
use crate::render::Rendering;
use crate::source::{Directory, Git, GitTree, path};

/// Let a preview live longer, and change nothing else about it
#[derive(Args)]
#[command(after_help = "Example:\n  parbake preview extend pr-42 --ttl 168h --push")]
#[command(mut_args(|flag| match flag.get_id().as_str() {
    "bundles" | "shard" | "environments" | "params" | "secrets" => flag.hide(true),
    _ => flag,
}))]
pub(super) struct Arguments {
    /// The preview
    #[arg(value_parser = Name::parse)]
    name: Name,
    /// Its new time to live, counted from its creation
    #[arg(long, value_name = "TIME")]
    ttl: Ttl,
    #[command(flatten)]
    write: WriteFlags,
    #[command(flatten)]
    pub flags: RenderFlags,
}

pub(super) fn run(arguments: &Arguments, directory: &Directory, terminal: &Terminal) -> Checked<Conclusion> {
    let Arguments { name, ttl, write, flags } = arguments;
    let options = flags.options();
    if !flags.overrides().params.is_empty() || !options.selection.environments.is_empty() || options.inline_secrets {
        let hint = "`--env`, `--param` and `--secrets` stay as they were; `parbake preview up` changes them";
        return Err(usage("`extend` changes only the time to live", hint).into());
    }
    let (git, renderer) = (Git::open(directory.root())?, Renderer::new(name, flags, terminal)?);
    let branch = write.open(&git)?;
    let source = RefCell::new(None);
    let mut conclusion = renderer.publish("Extend", &branch, write, |stored| {
        let before = name.find(stored)?.ok_or_else(|| write.unknown(name, stored))?;
        if ttl.length < before.ttl.length {
            let message = format!("`{}` has {} to live, and {ttl} is shorter", name.label, before.ttl);
            let hint = format!("the time counts from its creation at {}, not from now", before.created);
            return Err(Diagnostic::error(Code::InvalidPreview, Origin::NONE, message).with_hint(hint).into());
        }
        let extended = Preview { ttl: ttl.clone(), rendered_ttl: None, ..before.clone() };
        let rendered_ttl = before.rendered_ttl.clone().or_else(|| Some(before.ttl.to_string()));
        let sources = source_of(&before, &git, &branch, flags);
        match sources.and_then(|sources| reproduce(&renderer, before, &sources, stored).map(|()| sources)) {
            Ok(sources) => renderer.render(extended, source.borrow_mut().insert(sources), stored),
            Err(cause) => {
                Ok(without_render(name, Preview { rendered_ttl, ..extended }, &cause, options.denies_warnings))
            }
        }
    })?;
    conclusion.source = source.into_inner().map(|sources| Box::new(sources) as _);
    Ok(conclusion)
}

/// The project as the preview was rendered from it, whatever is checked out. The error is a cause.
fn source_of(preview: &Preview, git: &Git, branch: &PreviewBranch, flags: &RenderFlags) -> Result<GitTree, String> {
    if !branch.obtain_source(preview, !flags.project.offline) {
        return Err(format!("its source, {:.12}, is not in this clone and cannot be fetched", preview.source));
    }
    let mut git = git.clone();
    git.prefix = path::normalize(&preview.project).unwrap_or_default();
    let sources = git.fetch_files(&preview.source).and_then(|()| git.revision(&preview.source));
    sources.map_err(|problem| problem.message().to_owned())
}

/// Checks that a render gives just what the branch has. An unpinned chart or live facts may have moved since.
fn reproduce(renderer: &Renderer, preview: Preview, sources: &GitTree, stored: &StoredPreviews) -> Result<(), String> {
    let (problems, changed) = match renderer.render(preview, sources, stored) {
        Ok(plan) => (plan.rendering.diagnostics, plan.edit.first_file().map(str::to_owned)),
        Err(problems) => (problems, None),
    };
    match (problems.iter().find(|problem| problem.severity() > Severity::Warning), changed) {
        (Some(problem), _) => Err(format!("its source no longer renders: {}", problem.message())),
        (None, Some(file)) => Err(format!("a render of its source would also change `{file}`")),
        (None, None) => Ok(()),
    }
}

/// Keeps the preview from being pruned, and its objects as they are.
fn without_render(name: &Name, preview: Preview, cause: &str, is_denied: bool) -> Plan {
    let severity = if is_denied { Severity::Error } else { Severity::Warning };
    let message = format!("the objects of `{}` keep their old `params.ttl`, since {cause}", name.label);
    let hint = format!("`parbake preview up {}` renders it from the commit that is checked out", name.label);
    let problem = Diagnostic::new(severity, Code::StalePreview, Origin::NONE, message).with_hint(hint);
    Plan { preview, rendering: Rendering::failed(vec![problem]), edit: Edit::default() }
}
