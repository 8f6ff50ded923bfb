//! A diff for a terminal.

use anstream::adapter::strip_str;
use anstyle::{AnsiColor, Style};

use super::{Diff, Kind};

impl Diff {
    pub fn to_text(&self, is_coloured: bool) -> String {
        let removals = self.of_kind(Kind::Removed).map(|resource| format!("- {}", resource.title())).collect();
        let warnings = self.warnings().map(|warning| format!("warning: {warning}")).collect();
        let blocks = self.blocks().into_iter().chain([removals, warnings]).filter(|block| !block.is_empty());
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
