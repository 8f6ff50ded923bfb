//! `parbake ytt`: the ytt command line, with ytt's flags, output and exit codes.

mod files;
mod flags;
mod marks;
mod output;
mod values;

use std::ffi::OsString;
use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::process::ExitCode;

use super::standalone::{self, finish};
use super::usage;
use crate::diagnostic::{Checked, Diagnostic};
use crate::yaml::Node;
use crate::ytt::{Inputs, Options, Output, Program, YTT_VERSION};
use files::{Reader, Templates};
use flags::{Flags, Format};

pub(super) fn run(args: Vec<OsString>) -> ExitCode {
    let flags: Flags = match standalone::start("ytt", args) {
        Ok(flags) => flags,
        Err(exit) => return exit,
    };
    let work = || {
        let mut templates = Templates::default();
        let outcome = flags.limits.enforce(|| execute(&flags, &mut templates));
        finish(outcome, Some(&templates))
    };
    super::threads::on_threads(None, flags.limits.limits(), work)
        .unwrap_or_else(|problem| finish(Err(problem.into()), None))
}

/// Returns the warnings.
fn execute(flags: &Flags, templates: &mut Templates) -> Checked<Vec<Diagnostic>> {
    match if flags.version { Some("version") } else { flags.command.as_deref() } {
        Some("version") => output::print(format!("ytt version {YTT_VERSION}\n").as_bytes()).map(|()| Vec::new()),
        None | Some("template" | "tpl" | "t") => {
            // The process is about to end, and freeing a large tree takes as long as printing it.
            let mut rendered = ManuallyDrop::new(evaluate(flags, templates)?);
            // A failure to write to stderr cannot be reported.
            rendered.printed.iter().for_each(|line| drop(writeln!(io::stderr(), "{line}")));
            output::write(&mut rendered, flags)?;
            Ok(std::mem::take(&mut rendered.warnings))
        }
        Some(command @ ("fmt" | "website")) => {
            Err(usage(format!("`{command}` is not supported"), "use ytt itself for it").into())
        }
        Some(other) => Err(usage(format!("`{other}` is not a command"), "name each input with -f").into()),
    }
}

fn evaluate(flags: &Flags, templates: &mut Templates) -> Checked<Output> {
    let mut reader = Reader::new(flags);
    let mut found = Vec::new();
    for argument in &flags.files {
        found.extend(reader.read(argument)?);
    }
    templates.keep(&found);
    let options = Options {
        ignore_unknown_comments: flags.ignore_unknown_comments,
        implicit_map_key_overrides: flags.implicit_map_key_overrides,
        strict: flags.strict,
        skip_validation: flags.dangerous_data_values_disable_validation,
        limits: (&flags.limits.limits()).into(),
        ..Options::default()
    };
    let program = Program::new(marks::apply(found, &flags.file_marks)?, options);
    if flags.files_inspect {
        let paths = Some(program.paths()).filter(|paths| !paths.is_empty());
        return Ok(Output { documents: paths.map(Node::list).into_iter().collect(), ..Output::default() });
    }
    let inputs = Inputs { overrides: values::collect(flags, &mut reader)?, ..Inputs::default() };
    match (flags.data_values_schema_inspect, flags.formats.contains(&Format::OpenapiV3)) {
        (true, true) => program.openapi(),
        (false, false) if flags.data_values_inspect => program.data_values(&inputs),
        (false, false) => program.run(&inputs),
        _ => Err(usage(
            "a schema is exported as OpenAPI, and nothing else is",
            "give --data-values-schema-inspect and -o openapi-v3 together",
        )
        .into()),
    }
}
