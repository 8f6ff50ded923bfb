//! Prints or writes the documents as helm does.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use super::flags::Template;
use crate::cli::standalone::{print, unwritable};
use crate::cli::usage;
use crate::diagnostic::{Checked, Diagnostic};
use crate::go::path::Pattern;
use crate::gotemplate::{EffectKind, runes};
use crate::helm::engine::{self, Dialect, Document, Event, Output};

/// A source and its text.
type Piece<'a> = (&'a str, &'a [u8]);

fn append(out: &mut Vec<u8>, (source, text): Piece) {
    [b"---\n# Source: ", source.as_bytes(), b"\n", text, b"\n"].iter().for_each(|part| out.extend_from_slice(part));
}

pub(super) fn write(rendered: &Output, flags: &Template, release: &str, dialect: Dialect) -> Checked<()> {
    let switches = &flags.switches;
    let is_wanted =
        |hook: &&Document| !(switches.no_hooks || (switches.skip_tests && hook.events.contains(&Event::Test)));
    let (plain, hooks) =
        rendered.documents.split_at(rendered.documents.partition_point(|document| document.events.is_empty()));
    let crds = rendered.crds.iter().filter(|_| switches.include_crds).map(|file| (&*file.source, &*file.text));
    let manifests = crds.chain(plain.iter().map(|document| (&*document.source, &*document.text)));
    let hooks = hooks.iter().filter(is_wanted).map(|document| (&*document.source, &*document.text));
    if flags.trace {
        // A failure to write to stderr cannot be reported.
        let _ = io::stderr().write_all(trace(rendered).as_bytes());
    }
    if let Some(directory) = &flags.output_dir {
        return write_files(&directory.join(if switches.release_name { release } else { "" }), manifests.chain(hooks));
    }
    let mut out = Vec::new();
    manifests.for_each(|piece| append(&mut out, piece));
    out.truncate(runes::trim_end(&out, char::is_whitespace).len());
    out.push(b'\n');
    hooks.for_each(|piece| append(&mut out, piece));
    if flags.show_only.is_empty() { print(&out) } else { print(&select(&out, &flags.show_only, dialect)?) }
}

fn select(all: &[u8], patterns: &[String], dialect: Dialect) -> Result<Vec<u8>, Diagnostic> {
    let (documents, mut out) = (engine::split(all, dialect), Vec::new());
    for written in patterns {
        let (pattern, before) = (Pattern::new(written), out.len());
        for document in documents.iter().map(|range| &all[range.clone()]) {
            let text = String::from_utf8_lossy(document);
            let template = text.split_once("# Source: ").and_then(|(_, rest)| rest.lines().next()?.split_once('/'));
            if template.zip(pattern.as_ref()).is_some_and(|((_, template), pattern)| pattern.matches(template)) {
                out.extend([b"---\n", document, b"\n"].concat());
            }
        }
        if out.len() == before {
            return Err(usage(
                format!("could not find template {written} in chart"),
                "name one that has output, as in templates/service.yaml",
            ));
        }
    }
    Ok(out)
}

fn write_files<'a>(directory: &Path, pieces: impl Iterator<Item = Piece<'a>>) -> Checked<()> {
    let (mut files, mut report) = (BTreeMap::<_, Vec<u8>>::new(), String::new());
    for piece in pieces {
        let file = directory.join(piece.0);
        let _ = writeln!(report, "wrote {}", file.display());
        append(files.entry(file).or_default(), piece);
    }
    for (file, content) in files {
        let written = fs::create_dir_all(file.parent().unwrap_or(directory)).and_then(|()| fs::write(&file, content));
        written.map_err(|error| unwritable(&format!("`{}`", file.display()), &error))?;
    }
    print((report + "\n").as_bytes())
}

fn trace(rendered: &Output) -> String {
    let mut out = String::new();
    for document in &rendered.documents {
        let _ = writeln!(out, "--- {}", document.source);
        for (line, origin) in document
            .text
            .lossy()
            .lines()
            .zip(&document.origins)
            .filter_map(|(line, origin)| Some((line, origin.as_ref()?)))
        {
            let values: String = origin.values.iter().map(|path| format!(" .Values.{path}")).collect();
            let _ = writeln!(out, "{line}  # {}:{}{values}", origin.file, origin.line);
        }
    }
    for effect in &rendered.effects {
        let asked = match effect.kind {
            EffectKind::Chance => "chance",
            EffectKind::Clock => "clock",
            EffectKind::Lookup => "cluster",
        };
        let places: Vec<_> = effect
            .chain
            .iter()
            .map(|call| format!("{}:{}", call.file.as_deref().unwrap_or("(tpl)"), call.line))
            .collect();
        let remedy =
            effect.avoided_by.first().map(|path| format!(", since .Values.{path} is empty")).unwrap_or_default();
        let _ = writeln!(
            out,
            "{}. {asked}: {} at {}{remedy}",
            effect.call.index + 1,
            effect.call.function,
            places.join(" from ")
        );
    }
    out
}
