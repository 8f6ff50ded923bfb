//! A diff that fits a GitHub comment.
//!
//! Whatever came from a manifest stands in a code block that it cannot close, so it can neither
//! format the page nor mention anyone. Room goes first to warnings, then to deletions, then to detail.

use std::collections::BTreeMap;

use super::blocks::Block;
use super::fit::{fitted, size};
use super::lines::{LongLines, visible};
use super::{Diff, Kind};

/// GitHub allows 65,536 characters; the rest is for whoever posts it.
const MAX_BYTES: usize = 60_000;
/// For the headings, fences and notes of the sections that follow one.
const RESERVE: usize = 1_200;
const MAX_TABLE_ROWS: usize = 100;

impl Diff {
    pub fn to_markdown(&self) -> String {
        if self.is_empty() {
            return "No rendered resource changes.\n".to_owned();
        }
        let mut page = format!("**{}**\n\n{}", self.summary(), self.table());
        let (warnings, removals) = (self.warnings().collect::<Vec<_>>(), self.removals());
        let room = MAX_BYTES.saturating_sub(page.len() + RESERVE);
        // Warnings about deletions come first among the warnings, so a share of the room keeps those.
        let for_warnings = room.saturating_sub(size(&removals)).max(room / 4);
        page += &section("### :warning: Look closely", "text", warnings, for_warnings);
        page += &section("### Removed", "diff", removals, MAX_BYTES.saturating_sub(page.len() + RESERVE));
        page += &self.details(MAX_BYTES.saturating_sub(page.len() + RESERVE / 2));
        page
    }

    fn table(&self) -> String {
        if self.resources.is_empty() {
            return String::new();
        }
        let mut counts = BTreeMap::<&str, [usize; 3]>::new();
        for (resource, (kind, _)) in self.resources.iter().filter_map(|resource| Some((resource, resource.shown()?))) {
            counts.entry(&resource.unit.environment).or_default()[kind as usize] += 1;
        }
        let row = |(name, [added, changed, removed]): (&&str, &[usize; 3])| {
            let name: String =
                visible(name).chars().take(60).map(|c| if matches!(c, '`' | '|') { '?' } else { c }).collect();
            format!("| `{name}` | {added} | {changed} | {removed} |\n")
        };
        let more =
            (counts.len() > MAX_TABLE_ROWS).then(|| format!("| {} more | | | |\n", counts.len() - MAX_TABLE_ROWS));
        let rows: String = counts.iter().take(MAX_TABLE_ROWS).map(row).chain(more).collect();
        format!("| Environment | Added | Changed | Removed |\n|---|--:|--:|--:|\n{rows}")
    }

    /// A line for each; when that is too long, only names, under their unit, kind and namespace.
    fn removals(&self) -> Vec<String> {
        let lines: Vec<_> = self.of_kind(Kind::Removed).map(|resource| format!("- {}", resource.title())).collect();
        if size(&lines) < MAX_BYTES / 3 {
            return lines;
        }
        let mut groups = BTreeMap::<String, Vec<&str>>::new();
        for resource in self.of_kind(Kind::Removed) {
            let place =
                resource.identity.namespace.as_ref().map(|namespace| format!(" in {namespace}")).unwrap_or_default();
            groups
                .entry(format!("{}: {}{place}", resource.unit, resource.identity.kind))
                .or_default()
                .push(&resource.identity.name);
        }
        groups
            .iter()
            .flat_map(|(group, names)| {
                names.chunks(40).map(move |names| visible(&format!("- {group}: {}", names.join(" "))))
            })
            .collect()
    }

    fn details(&self, room: usize) -> String {
        let mut blocks = self.blocks(LongLines::Shortened);
        blocks.extend(self.files.iter().map(|file| Block { title: file.line(), parts: Vec::new() }));
        let lines = fitted(blocks, room.saturating_sub(RESERVE / 2));
        let body = section("", "diff", lines, room);
        if body.is_empty() {
            body
        } else {
            format!(
                "\n<details open><summary>Added and changed (<code>parbake diff</code> shows all)</summary>{body}\n</details>\n"
            )
        }
    }
}

/// As many of the lines as fit into `room`, in a fence longer than any run of backticks among them.
fn section(heading: &str, language: &str, mut lines: Vec<String>, room: usize) -> String {
    if lines.is_empty() {
        return String::new();
    }
    let longest_run = lines.iter().flat_map(|line| line.split(|c| c != '`')).map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    let mut used = 2 * fence.len();
    let fitting = lines.iter().take_while(|line| {
        used += line.len() + 1;
        used <= room
    });
    let omitted = lines.split_off(fitting.count()).len();
    let note = if omitted > 0 {
        format!("\n{omitted} more lines do not fit; run `parbake diff` to see them.\n")
    } else {
        String::new()
    };
    let block = if lines.is_empty() {
        String::new()
    } else {
        format!("{fence}{language}\n{}\n{fence}\n", lines.join("\n").trim_end())
    };
    format!("\n{heading}\n\n{block}{note}")
}
