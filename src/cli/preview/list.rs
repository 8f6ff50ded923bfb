//! `parbake preview list`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use serde_json::json;

use super::{BranchFlags, now};
use crate::cli::report::{Conclusion, count};
use crate::cli::terminal::Terminal;
use crate::diagnostic::Checked;
use crate::output::{Preview, PreviewBranch};
use crate::printable;
use crate::render::Rendering;
use crate::source::Git;

/// Show each preview, when it expires, and its parameters
#[derive(Args)]
#[command(after_help = "Example:\n  parbake preview list --format json")]
pub(super) struct Arguments {
    /// The form of the list
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    format: Format,
    /// Do not ask the remote; show what this clone has
    #[arg(long)]
    offline: bool,
    #[command(flatten)]
    place: BranchFlags,
    /// The project directory
    #[arg(default_value = ".", value_name = "DIR")]
    pub directory: PathBuf,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

pub(super) fn run(arguments: &Arguments, git: &Git, terminal: &Terminal) -> Checked<Conclusion> {
    let (BranchFlags { branch, remote }, mut problems) = (&arguments.place, Vec::new());
    let stored = PreviewBranch::new(git, branch, remote, false)?.read(!arguments.offline, &mut problems)?;
    let read = |name| Some((name, stored.get(name).map_err(|problem| problems.push(problem)).ok()??));
    let previews: Vec<_> = stored.names().into_iter().filter_map(read).collect();
    terminal.print(&match arguments.format {
        Format::Text => table(&previews),
        Format::Json => printable::json(&format!("{:#}\n", previews.iter().map(entry).collect::<serde_json::Value>())),
    })?;
    Ok(Conclusion::new(Rendering::failed(problems), format!("{} on `{branch}`", count(previews.len(), "preview"))))
}

fn entry((name, preview): &(&str, Preview)) -> serde_json::Value {
    json!({
        "name": name,
        "givenName": preview.given_name,
        "environment": preview.environment,
        "created": preview.created.to_string(),
        "ttl": preview.ttl.to_string(),
        "expires": preview.expires().to_string(),
        "params": preview.params,
        "source": preview.source,
    })
}

fn table(previews: &[(&str, Preview)]) -> String {
    let now = now();
    let row = |(name, preview): &(&str, Preview)| {
        let params: Vec<_> = preview.params.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let expires = format!("{}{}", preview.expires(), if preview.expires() <= now { " (expired)" } else { "" });
        [name, preview.environment.as_str(), &expires, &params.join(" ")].map(printable::line)
    };
    let header = (!previews.is_empty()).then(|| ["NAME", "ENVIRONMENT", "EXPIRES", "PARAMS"].map(str::to_owned));
    let rows: Vec<_> = header.into_iter().chain(previews.iter().map(row)).collect();
    let [a, b, c] = [0, 1, 2].map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let line = |[name, environment, expires, params]: &[String; 4]| {
        format!("{name:a$}  {environment:b$}  {expires:c$}  {params}").trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}
