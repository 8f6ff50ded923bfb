//! `--file-mark`: renames, retypes and leaves out input files.

use regex::Regex;

use super::files::Found;
use crate::cli::usage;
use crate::diagnostic::Diagnostic;
use crate::ytt::{FileKind, InputFile};

const KINDS: [(&str, FileKind); 6] = [
    ("yaml-template", FileKind::YamlTemplate),
    ("yaml-plain", FileKind::YamlPlain),
    ("text-template", FileKind::TextTemplate),
    ("text-plain", FileKind::TextPlain),
    ("starlark", FileKind::Starlark),
    ("data", FileKind::Data),
];

#[derive(Default)]
struct Marks {
    kind: Option<FileKind>,
    excluded: bool,
    exclusive: bool,
}

pub(super) fn apply(files: Vec<Found>, marks: &[String]) -> Result<Vec<InputFile>, Diagnostic> {
    let mut files: Vec<(Found, Marks)> = files.into_iter().map(|file| (file, Marks::default())).collect();
    for mark in marks {
        let parts =
            mark.split_once(':').and_then(|(pattern, setting)| Some((compile(pattern)?, setting.split_once('=')?)));
        let (pattern, setting) = parts.ok_or_else(|| invalid(mark))?;
        let mut matched =
            files.iter_mut().filter(|(file, marks)| !marks.excluded && pattern.is_match(&file.found_as)).peekable();
        if matched.peek().is_none() {
            return Err(usage(format!("the file mark `{mark}` matches no file"), "--files-inspect lists the paths"));
        }
        for (file, marks) in matched {
            match setting {
                ("path", path) => path.clone_into(&mut file.input.path),
                ("type", name) => {
                    marks.kind = Some(KINDS.iter().find(|(known, _)| *known == name).ok_or_else(|| invalid(mark))?.1)
                }
                ("exclude", "true") => marks.excluded = true,
                ("for-output", "true") => file.input.for_output = Some(true),
                ("exclusive-for-output", "true") => marks.exclusive = true,
                _ => return Err(invalid(mark)),
            }
        }
    }
    let any_exclusive = files.iter().any(|(_, marks)| marks.exclusive);
    let finish = |(Found { mut input, .. }, marks): (Found, Marks)| {
        input.kind = marks.kind.unwrap_or(FileKind::of(&input.path));
        if any_exclusive {
            input.for_output = Some(marks.exclusive);
        } else if matches!(marks.kind, Some(FileKind::YamlTemplate | FileKind::TextTemplate)) {
            input.for_output = Some(true);
        }
        input
    };
    Ok(files.into_iter().filter(|(_, marks)| !marks.excluded).map(finish).collect())
}

/// The first `**/*` stands for any path, and the first other `*` for any name.
fn compile(pattern: &str) -> Option<Regex> {
    let source = regex::escape(pattern).replacen(r"\*\*/\*", ".+", 1).replacen(r"\*", "[^/]+", 1);
    Regex::new(&format!("^{source}$")).ok()
}

fn invalid(mark: &str) -> Diagnostic {
    let kinds = KINDS.map(|(name, _)| name).join("|");
    let hint = format!(
        "write PATTERN: and then path=NEW, type={kinds}, exclude=true, for-output=true or exclusive-for-output=true"
    );
    usage(format!("`{mark}` is not a file mark"), &hint)
}
