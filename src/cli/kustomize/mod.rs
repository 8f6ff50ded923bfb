//! `parbake kustomize build`: kustomize's flags, output and exit codes, on the built-in engine.

mod disk;
mod flags;
mod host;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::mem::ManuallyDrop;
use std::path::Path;
use std::process::ExitCode;

use self::disk::FileSystem;
use self::flags::{Build, Command, Flags, Reorder, Restrictor};
use super::standalone::{self, finish, print, unwritable};
use super::usage;
use crate::diagnostic::{Checked, Diagnostic};
use crate::helm::engine::to_go_yaml;
use crate::kustomize::{Address, Built, Cache, Engine, Host, Options, Order, Restriction, VERSION};
use crate::source::unreadable;

pub(super) fn run(args: Vec<OsString>) -> ExitCode {
    match standalone::start("kustomize", args).map(|flags: Flags| flags.command) {
        Ok(Command::Build(build)) => standalone::run(&build.limits, || execute(&build)),
        Ok(Command::Version) => finish(print(format!("{VERSION}\n").as_bytes()).map(|()| Vec::new()), None),
        Err(exit) => exit,
    }
}

/// Returns the warnings.
fn execute(flags: &Build) -> Checked<Vec<Diagnostic>> {
    let resolve = |path: &str| disk::resolve(path).map_err(|error| unreadable(path, &error));
    let options = Options {
        restriction: if flags.load_restrictor == Restrictor::None { Restriction::None } else { Restriction::RootOnly },
        order: if flags.reorder == Reorder::None { Order::Input } else { Order::Legacy },
        traces: false,
        is_parallel: false,
        adds_managed_by_label: flags.enable_managedby_label
            || std::env::var_os("KUSTOMIZE_ENABLE_MANAGEDBY_LABEL").is_some_and(|switch| switch == "on"),
        working_directory: Some(resolve(".")?),
    };
    let is_remote = Address::parse(&flags.directory).is_some();
    let directory = if is_remote { flags.directory.clone() } else { resolve(&flags.directory)? };
    // The process is about to end, so nothing large is freed.
    let cache = ManuallyDrop::new(Cache::default());
    let build = |host: &dyn Host| Engine { source: &FileSystem, host, cache: &cache, options }.build(&directory);
    let output = ManuallyDrop::new(host::with_host(flags, &FileSystem, build)?);
    let texts = output.objects.iter().map(|object| to_go_yaml(&object.manifest)).collect::<Result<Vec<_>, _>>()?;
    match &flags.output {
        Some(directory) if directory.is_dir() => {
            file_names(&output.objects)?
                .iter()
                .zip(&texts)
                .try_for_each(|(name, text)| write(&directory.join(name), text))?;
        }
        Some(file) => write(file, &texts.join("---\n"))?,
        None => print(texts.join("---\n").as_bytes())?,
    }
    Ok(output.all_warnings())
}

fn write(file: &Path, text: &str) -> Result<(), Diagnostic> {
    fs::write(file, text).map_err(|error| unwritable(&format!("`{}`", file.display()), &error))
}

/// A name starts with the namespace only if the objects have several.
fn file_names(objects: &[Built]) -> Result<Vec<String>, Diagnostic> {
    let has_several =
        objects.iter().filter_map(|object| object.namespace.as_deref()).collect::<BTreeSet<_>>().len() > 1;
    let mut names = Vec::new();
    for Built { manifest, namespace, .. } in objects {
        let text = |path: &[&str]| manifest.at(path).and_then(|node| node.scalar_text()).unwrap_or_default();
        let namespace = namespace.clone().filter(|_| has_several).unwrap_or_default();
        let parts = [
            namespace,
            text(&["apiVersion"]).replacen('/', "_", 1).into(),
            text(&["kind"]),
            text(&["metadata", "name"]),
        ];
        let name =
            parts.iter().filter(|part| !part.is_empty()).map(|part| part.to_lowercase()).collect::<Vec<_>>().join("_");
        if name.contains('/') {
            return Err(usage(
                format!("`{name}` cannot be the name of a file"),
                "give --output a file, and not a directory",
            ));
        }
        names.push(name + ".yaml");
    }
    Ok(names)
}
