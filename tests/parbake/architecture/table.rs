//! Reads the tables of ARCHITECTURE.md.

use std::collections::{BTreeMap, BTreeSet};

pub struct Layer {
    pub line: usize,
    pub may_use: BTreeSet<String>,
}

fn quoted(cell: &str) -> Vec<String> {
    cell.split('`').skip(1).step_by(2).map(|name| name.trim_end_matches('/').trim_end_matches(".rs").into()).collect()
}

/// The cells and line of each row of the table that starts with `header`.
fn rows<'a>(document: &'a str, header: &'a str) -> impl Iterator<Item = (Vec<&'a str>, usize)> {
    let lines = document.lines().zip(1..).skip_while(move |(text, _)| !text.starts_with(header)).skip(2);
    let rows = lines.take_while(|(text, _)| text.starts_with('|'));
    rows.map(|(row, line)| (row.trim().trim_matches('|').split('|').collect(), line))
}

/// The files and folders that may import each other, each with the line of its group.
pub fn recursive_files(document: &str) -> BTreeMap<String, usize> {
    let groups = rows(document, "| Files that import each other");
    groups
        .flat_map(|(cells, line)| cells[0].split('`').skip(1).step_by(2).map(move |file| (file.into(), line)))
        .collect()
}

/// A module may use only those of earlier rows. Its last cell can narrow that: a list of nothing but names allows
/// those and what they may use, and names after `but` are taken out.
pub fn layers(document: &str) -> BTreeMap<String, Layer> {
    let mut layers = BTreeMap::<String, Layer>::new();
    for (cells, line) in rows(document, "| `src/`") {
        let last = cells[cells.len() - 1];
        let (allowed, excluded) = last.split_once(" but ").unwrap_or((last, ""));
        let mut may_use: BTreeSet<String> = layers.keys().cloned().collect();
        if !allowed.split('`').step_by(2).any(|words| words.contains(char::is_alphabetic)) {
            let named = quoted(allowed);
            let through = |name: &str| named.iter().flat_map(|n| layers.get(n)).any(|it| it.may_use.contains(name));
            may_use.retain(|name| named.contains(name) || through(name));
        }
        may_use.retain(|name| !quoted(excluded).contains(name));
        layers.extend(quoted(cells[0]).into_iter().map(|name| (name, Layer { line, may_use: may_use.clone() })));
    }
    layers
}
