//! Prints the result, or writes it to a directory.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Component, Path};

use rayon::prelude::*;

use super::flags::{Flags, Format};
use crate::cli::usage;
use crate::diagnostic::{Checked, Code, Diagnostic, Origin};
use crate::yaml::{self, Dialect, Node};
use crate::ytt::{FileContent, Output, encode_json};

const SEPARATOR: &str = "---\n";
/// How many documents are held as text at a time.
const BATCH: usize = 512;

pub(super) fn write(output: &mut Output, flags: &Flags) -> Checked<()> {
    let given = |directory: &&String| !directory.is_empty();
    if let Some(directory) = flags.dangerous_emptied_output_directory.as_ref().filter(given) {
        check_paths(output, true)?;
        empty(directory.as_ref())?;
        return write_files(output, directory.as_ref());
    }
    if let Some(directory) = flags.output_files.as_ref().filter(given) {
        check_paths(output, false)?;
        return write_files(output, directory.as_ref());
    }
    if output.files.iter().any(|file| matches!(file.content, FileContent::Text(_))) {
        let warning = Diagnostic::warning(Code::TextNotPrinted, Origin::NONE, "text templates are not printed");
        output.warnings.push(warning.with_hint("write them with --output-files"));
    }
    match flags.formats.iter().find(|format| **format != Format::OpenapiV3) {
        Some(Format::Json) => print(output.documents.iter().map(to_json).collect::<Result<String, _>>()?.as_bytes()),
        _ => to_stdout(|stdout| write_yaml(stdout, &output.documents)),
    }
}

pub(super) fn print(bytes: &[u8]) -> Checked<()> {
    to_stdout(|stdout| stdout.write_all(bytes))
}

fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Checked<()> {
    let mut stdout = io::stdout().lock();
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(unwritable("standard output".as_ref(), &error).into())
        }
        _ => Ok(()),
    }
}

fn write_yaml(sink: &mut dyn Write, documents: &[Node]) -> io::Result<()> {
    let to_text = |documents: &[Node]| {
        let mut text = String::new();
        for document in documents {
            text.push_str(SEPARATOR);
            yaml::emit(&mut text, document, Dialect::Ytt);
        }
        text
    };
    let mut skipped = SEPARATOR.len();
    for batch in documents.chunks(BATCH) {
        for text in batch.par_chunks(BATCH / 8).map(to_text).collect::<Vec<_>>() {
            sink.write_all(&text.as_bytes()[std::mem::take(&mut skipped)..])?;
        }
    }
    Ok(())
}

fn to_json(document: &Node) -> Result<String, Diagnostic> {
    encode_json(document, 0, true).map_err(|problem| {
        Diagnostic::error(Code::NotJson, document.origin, problem).with_hint("print it as YAML instead")
    })
}

fn check_paths(output: &Output, must_be_distinct: bool) -> Result<(), Diagnostic> {
    let mut seen = HashSet::new();
    for path in output.files.iter().map(|file| &file.path) {
        if Path::new(path).components().any(|part| part == Component::ParentDir) {
            return Err(usage(
                format!("`{path}` would be written outside the output directory"),
                "give the file a name without `..`",
            ));
        }
        if !seen.insert(path) && must_be_distinct {
            return Err(usage(format!("two inputs would both be written to `{path}`"), "rename one with -f NAME=PATH"));
        }
    }
    Ok(())
}

fn empty(directory: &Path) -> Result<(), Diagnostic> {
    let here = std::env::current_dir().and_then(fs::canonicalize);
    if fs::canonicalize(directory).is_ok_and(|directory| here.is_ok_and(|here| here.starts_with(directory))) {
        return Err(usage(
            format!("emptying `{}` would delete the working directory", directory.display()),
            "name a directory of its own",
        ));
    }
    match fs::remove_dir_all(directory) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(unwritable(directory, &error)),
        _ => Ok(()),
    }
}

fn write_files(output: &Output, directory: &Path) -> Checked<()> {
    make_directory(directory).map_err(|error| unwritable(directory, &error))?;
    for file in &output.files {
        let path = directory.join(file.path.trim_start_matches('/'));
        let shown: std::path::PathBuf = path.components().filter(|part| *part != Component::CurDir).collect();
        print(format!("creating: {}\n", shown.display()).as_bytes())?;
        let written = create(&path).and_then(|mut sink| match &file.content {
            FileContent::Text(bytes) => sink.write_all(bytes),
            FileContent::Documents(range) => write_yaml(&mut sink, &output.documents[range.clone()]),
        });
        written.map_err(|error| unwritable(&path, &error))?;
    }
    Ok(())
}

/// As with ytt, only the owner can read what is written, and a rendered script can be run.
#[cfg(unix)]
const MODE: u32 = 0o700;

fn make_directory(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, MODE);
    builder.recursive(true).create(path)
}

fn create(path: &Path) -> io::Result<fs::File> {
    path.parent().map_or(Ok(()), make_directory)?;
    let mut options = fs::OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, MODE);
    options.write(true).create(true).truncate(true).open(path)
}

fn unwritable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(
        Code::UnwritableFile,
        Origin::of_file(&path.to_string_lossy()),
        format!("cannot write it: {error}"),
    )
    .with_hint("check the path, its permissions and the free space")
}
