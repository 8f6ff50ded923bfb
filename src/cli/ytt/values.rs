//! Turns the `--data-value*` flags into layers of data values.

use super::files::Reader;
use super::flags::Flags;
use crate::cli::usage;
use crate::diagnostic::{Code, Diagnostic, FileName, Origin};
use crate::yaml::{self, Duplicates, Map, Node, ParseOptions, binary};
use crate::ytt::{FileKind, InputFile, Override};

type Read<T> = Result<T, Diagnostic>;

/// The kinds of flag apply in this order, whatever order they were given in.
pub(super) fn collect(flags: &Flags, reader: &mut Reader) -> Read<Vec<Override>> {
    let options =
        ParseOptions { duplicates: Duplicates::LastWins, comments: true, strict: flags.strict, authored: false };
    let as_text = |text: &str, origin| Ok(Node::new(text, origin));
    let as_yaml = |text: &str, origin: Origin| {
        let documents = yaml::parse(origin.file_name().unwrap_or_default().into(), text, options)?.documents;
        Ok(documents.into_iter().next().map_or(Node::new(yaml::Value::Null, origin), |document| document.root))
    };
    let mut layers = Vec::new();
    for argument in &flags.data_values_file {
        let (library, path) = split_library(argument)?;
        // Only below the top of a directory are files that are not YAML passed over.
        for file in reader
            .read(path)?
            .iter()
            .filter(|file| file.input.kind == FileKind::YamlTemplate || !file.found_as.contains('/'))
        {
            let documents = plain_documents(&file.input, options)?;
            layers.extend(documents.map(|values| Override { library: library.clone(), values, depth: usize::MAX }));
        }
    }
    for prefix in &flags.data_values_env {
        layers.extend(from_environment(prefix, as_text)?);
    }
    for prefix in &flags.data_values_env_yaml {
        layers.extend(from_environment(prefix, as_yaml)?);
    }
    for argument in &flags.data_value {
        layers.push(assignment("--data-value", argument, as_text)?);
    }
    for argument in &flags.data_value_yaml {
        layers.push(assignment("--data-value-yaml", argument, as_yaml)?);
    }
    for argument in &flags.data_value_file {
        layers.push(assignment("--data-value-file", argument, |path, origin| match reader.read(path)?.as_slice() {
            [file] => Ok(Node::new(binary::to_text(&file.input.content).as_ref(), origin)),
            _ => Err(usage(format!("`{path}` is a directory"), "--data-value-file takes one file")),
        })?);
    }
    Ok(layers)
}

fn plain_documents(file: &InputFile, options: ParseOptions) -> Read<impl Iterator<Item = Node>> {
    let stream = yaml::parse(file.shown_as, &yaml::decode_text(file.shown_as, &file.content)?, options)?;
    // Those after the last value belong to no document, and those on an empty one are passed over with it.
    let documents: Vec<_> =
        stream.documents.into_iter().map(|document| document.root).filter(|root| !root.is_null()).collect();
    let last_line = documents.last().map_or(0, last_line);
    if let Some(comment) =
        stream.comments.iter().find(|comment| comment.text.starts_with('@') && comment.origin.line <= last_line)
    {
        let error = Diagnostic::error(
            Code::TemplateInValues,
            comment.origin,
            "a file of plain data values cannot have `#@` comments",
        );
        return Err(error.with_hint("remove them, or pass the file with -f"));
    }
    Ok(documents.into_iter())
}

fn last_line(node: &Node) -> u32 {
    node.children().last().map_or(0, last_line).max(node.origin.line)
}

fn from_environment(argument: &str, read: impl Fn(&str, Origin) -> Read<Node>) -> Read<Vec<Override>> {
    let (library, prefix) = split_key(argument)?;
    let mut layers = Vec::new();
    for (name, value) in std::env::vars_os() {
        let name = name.to_string_lossy();
        if let Some(key) = name.strip_prefix(prefix).and_then(|rest| rest.strip_prefix('_')) {
            let origin = Origin::of_file(&format!("${name}"));
            let value = read(&binary::to_text(value.as_encoded_bytes()), origin)?;
            layers.push(nested(library.clone(), &key.split("__").collect::<Vec<_>>(), value, origin));
        }
    }
    Ok(layers)
}

fn assignment(flag: &str, argument: &str, read: impl FnOnce(&str, Origin) -> Read<Node>) -> Read<Override> {
    let (target, text) = argument
        .split_once('=')
        .ok_or_else(|| usage(format!("an argument of {flag} has no `=`"), "write KEY=VALUE"))?;
    let (library, key) = split_key(target)?;
    let origin = Origin::new(FileName::new(format!("{flag} {target}")), 0, 0);
    Ok(nested(library, &key.split('.').collect::<Vec<_>>(), read(text, origin)?, origin))
}

fn nested(library: Option<String>, keys: &[&str], value: Node, origin: Origin) -> Override {
    let values = keys.iter().rfold(value, |inner, key| {
        let mut map = Map::default();
        map.push(Node::new(*key, origin), inner);
        Node::new(map, origin)
    });
    Override { library, values, depth: keys.len() }
}

fn split_library(argument: &str) -> Read<(Option<String>, &str)> {
    match argument.split_once(':').filter(|_| argument.starts_with('@')) {
        Some(("@", _)) => Err(usage("`@:` names no library", "write @LIBRARY: before the key or path")),
        Some((library, rest)) => Ok((Some(library.to_owned()), rest)),
        None => Ok((None, argument)),
    }
}

fn split_key(argument: &str) -> Read<(Option<String>, &str)> {
    match split_library(argument)? {
        (_, key) if key.contains(':') => {
            Err(usage(format!("the key `{key}` has a `:`"), "a `:` may only follow @LIBRARY"))
        }
        parts => Ok(parts),
    }
}
