//! The rules. Each violation is one line that starts with its place.

use std::collections::{BTreeMap, BTreeSet};

use super::imports::{self, Modules, route};
use super::table::{self, Layer};

const MOST_LINES: usize = 500;
const MAY_READ_THE_CLOCK: [&str; 5] = ["api", "cli", "cluster", "output", "system"];

/// `files` are named from `src/`.
pub fn violations(document: &str, files: &BTreeMap<String, String>) -> Vec<String> {
    let (layers, modules) = (table::layers(document), imports::modules(files));
    let circles = circles(&modules, &table::recursive_files(document));
    [unlisted(&layers, &modules), upward(&layers, &modules), circles, clocks(&modules), long(files), unsafe_code(files)]
        .concat()
}

fn unlisted(layers: &BTreeMap<String, Layer>, modules: &Modules) -> Vec<String> {
    let missing = modules.iter().filter(|(path, _)| path.len() == 2 && !layers.contains_key(&path[1]));
    let gone = layers.iter().filter(|(name, _)| !modules.contains_key(&vec!["crate".to_owned(), (*name).clone()]));
    let missing = missing.map(|(path, module)| format!("src/{}:1: `{}` is not in the table", module.file, path[1]));
    missing.chain(gone.map(|(name, at)| format!("ARCHITECTURE.md:{}: there is no module `{name}`", at.line))).collect()
}

fn upward(layers: &BTreeMap<String, Layer>, modules: &Modules) -> Vec<String> {
    let mut found = Vec::new();
    for (at, module) in modules {
        let Some((own, layer)) = at.get(1).and_then(|name| layers.get_key_value(name)) else { continue };
        for mention in module.mentions.iter().filter(|it| it.path.first().is_some_and(|s| s == "crate" || s == "super"))
        {
            let steps = route(modules, at, &mention.path);
            // Only the first other module counts: what that one re-exports is its own business.
            let used = steps.iter().flatten().filter_map(|step| step.get(1)).find(|name| *name != own);
            if let Some(used) = used.filter(|used| !layer.may_use.contains(*used)) {
                found.push(format!("src/{}:{}: `{own}` may not use `{used}`", module.file, mention.line));
            }
        }
    }
    found.dedup();
    found
}

fn circles(modules: &Modules, groups: &BTreeMap<String, usize>) -> Vec<String> {
    let mut edges = BTreeMap::<&str, BTreeMap<&str, _>>::new();
    for (at, module) in modules {
        for mention in &module.mentions {
            let Some(Some(target)) = route(modules, at, &mention.path).pop() else { continue };
            // What a module's files share may stand in its `mod.rs`.
            if !(at.starts_with(&target) || (mention.is_reexport && target.starts_with(at))) {
                edges.entry(&module.file).or_default().entry(&modules[&target].file).or_insert(mention);
            }
        }
    }
    let leads = |from: &str, to: &str| {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![from]);
        while let Some(file) = pending.pop() {
            pending.extend(edges.get(file).into_iter().flat_map(BTreeMap::keys).filter(|next| seen.insert(**next)));
        }
        seen.contains(to)
    };
    let all = edges.iter().flat_map(|(from, targets)| targets.iter().map(move |(to, mention)| (from, to, mention)));
    let group_of = |file: &str| groups.iter().find(|(start, _)| file.starts_with(*start)).map(|(_, line)| line);
    let needless = groups.iter().filter(|(start, _)| !edges.keys().any(|it| it.starts_with(*start) && leads(it, it)));
    all.filter(|(from, to, _)| leads(to, from) && group_of(from).is_none_or(|group| group_of(to) != Some(group)))
        .map(|(from, to, it)| format!("src/{from}:{}: circle through `{}` of {to}", it.line, it.path.join("::")))
        .chain(needless.map(|(file, line)| format!("ARCHITECTURE.md:{line}: {file} is in no circle")))
        .collect()
}

/// An `Instant` measures time spent, and tells no date.
fn clocks(modules: &Modules) -> Vec<String> {
    let reads_the_clock = |path: &[String]| match path {
        [.., owner, call] if call == "elapsed" => owner == "UNIX_EPOCH",
        [.., owner, call] if ["now", "now_utc", "now_local"].contains(&call.as_str()) => {
            owner != "Instant" && owner.starts_with(char::is_uppercase)
        }
        _ => false,
    };
    let bound = modules.iter().filter(|(at, _)| at.get(1).is_none_or(|top| !MAY_READ_THE_CLOCK.contains(&&**top)));
    let mentions = bound.flat_map(|(_, module)| module.mentions.iter().map(|mention| (&module.file, mention)));
    let reads = mentions.filter(|(_, mention)| reads_the_clock(&mention.path));
    reads.map(|(file, mention)| format!("src/{file}:{}: reads the clock", mention.line)).collect()
}

fn long(files: &BTreeMap<String, String>) -> Vec<String> {
    let long = files.iter().filter(|(file, text)| file.ends_with(".rs") && text.lines().count() > MOST_LINES);
    long.map(|(file, _)| format!("src/{file}:{}: over {MOST_LINES} lines", MOST_LINES + 1)).collect()
}

/// The compiler's lint must be off where a derive macro writes `unsafe`, so the text is searched too.
fn unsafe_code(files: &BTreeMap<String, String>) -> Vec<String> {
    let others = files.iter().filter(|(file, _)| !file.starts_with("cli/process/") && !file.ends_with("/primes.rs"));
    let lines = others.flat_map(|(file, text)| text.lines().zip(1..).map(move |(text, line)| (file, line, text)));
    let written =
        lines.filter(|(.., text)| ["unsafe {", "unsafe fn", "unsafe impl"].iter().any(|it| text.contains(it)));
    written.map(|(file, line, _)| format!("src/{file}:{line}: unsafe code outside cli/process")).collect()
}
