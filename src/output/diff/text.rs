//! A diff for a terminal.

use anstream::adapter::strip_str;
use anstyle::{AnsiColor, Style};

use super::blocks::Block;
use super::lines::LongLines;
use super::{Diff, FileDiff, Kind};

impl Diff {
    pub fn to_text(&self, is_coloured: bool) -> String {
        let removals = self.of_kind(Kind::Removed).map(|resource| format!("- {}", resource.title())).collect();
        let warnings = self.warnings().map(|warning| format!("warning: {warning}")).collect();
        let files = self.files.iter().map(FileDiff::line).collect();
        let blocks = self
            .blocks(LongLines::Whole)
            .into_iter()
            .map(Block::into_lines)
            .chain([removals, files, warnings])
            .filter(|block| !block.is_empty());
        let text = blocks
            .map(|block| block.iter().map(|line| styled(line)).collect::<String>())
            .collect::<Vec<_>>()
            .join("\n");
        if is_coloured { text } else { strip_str(&text).to_string() }
    }
}

fn styled(line: &str) -> String {
    let style = match line.as_bytes() {
        [b'+', ..] => AnsiColor::Green.on_default(),
        [b'-', ..] => AnsiColor::Red.on_default(),
        [b' ', ..] => Style::new(),
        _ => AnsiColor::Yellow.on_default().bold(),
    };
    format!("{style}{line}{style:#}\n")
}
