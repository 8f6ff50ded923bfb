//! YAML or JSON inside a string, which a replacement can reach into.
//!
//! Kustomize writes YAML back with its quotes, brackets and comments, in its own indentation and without blank lines.

use crate::diagnostic::{FileName, Origin};
use crate::kustomize::go_json;
use crate::kustomize::problem::Outcome;
use crate::kustomize::scalars::{self, is_blank, needs_quotes, text};
use crate::yaml::{self, Comment, Duplicates, Node, ParseOptions, Style, Value, reads_as_string};

pub(super) struct Embedded<'a> {
    pub root: Node,
    text: &'a str,
    comments: Vec<Comment>,
}

fn own_file() -> FileName {
    "(embedded)".into()
}

impl<'a> Embedded<'a> {
    /// `None` unless it holds a map or a list.
    pub fn parse(text: &'a str) -> Option<Self> {
        let options = ParseOptions { duplicates: Duplicates::Keep, comments: true, ..ParseOptions::default() };
        let stream = yaml::parse(own_file(), text, options).ok()?;
        let mut root = stream.documents.into_iter().next().map(|document| document.root).filter(Node::is_collection)?;
        scalars::reinterpret(&mut root);
        Some(Self { root, text, comments: stream.comments })
    }

    pub fn into_text(mut self) -> Outcome<String> {
        if self.text.trim_start().starts_with(['{', '[']) {
            scalars::settle(&mut self.root)?;
            let is_indented = self.text.contains('\n') && self.text.contains("  ");
            return Ok(if is_indented { go_json::indented(&self.root) } else { go_json::compact(&self.root) });
        }
        let mut writer = Writer { lines: self.text.lines().collect(), comments: &self.comments, out: String::new() };
        writer.block(&self.root, 0, false);
        writer.comments_before(u32::MAX, 0);
        Ok(writer.out.trim().to_owned())
    }
}

struct Writer<'a> {
    lines: Vec<&'a str>,
    /// Those not yet written.
    comments: &'a [Comment],
    out: String,
}

impl Writer<'_> {
    /// The line of a node that was in the text, else 0.
    fn line_of(origin: Origin) -> u32 {
        if origin.file == Some(own_file()) { origin.line } else { 0 }
    }

    /// The first character of a node that was in the text.
    fn opening(&self, node: &Node) -> Option<char> {
        let line = self.lines.get((Self::line_of(node.origin) as usize).checked_sub(1)?)?;
        let rest: String = line.chars().skip((node.origin.column as usize).saturating_sub(1)).take(16).collect();
        rest.strip_prefix("- ").unwrap_or(&rest).trim_start().chars().next()
    }

    fn comments_before(&mut self, line: u32, indent: usize) {
        while let Some((comment, rest)) = self.comments.split_first().filter(|(first, _)| first.origin.line < line) {
            self.out += &format!("\n{:indent$}#{}", "", comment.text);
            self.comments = rest;
        }
    }

    fn end_line(&mut self, origin: Origin) {
        if let Some((comment, rest)) =
            self.comments.split_first().filter(|(first, _)| first.origin.line == Self::line_of(origin))
        {
            self.out += &format!(" #{}", comment.text);
            self.comments = rest;
        }
    }

    fn is_block(&self, node: &Node) -> bool {
        node.is_collection() && !is_blank(node) && !matches!(self.opening(node), Some('[' | '{'))
    }

    /// With `continues_line`, the first entry follows a dash.
    fn block(&mut self, node: &Node, indent: usize, continues_line: bool) {
        for (position, value) in node.children().enumerate() {
            let key = node.as_map().map(|map| &map.entries()[position].key);
            let start = key.unwrap_or(value).origin;
            if position > 0 || !continues_line {
                self.comments_before(Self::line_of(start), indent);
                self.out += &format!("\n{:indent$}", "");
            }
            self.out += &key.map_or("- ".to_owned(), |key| self.scalar(key, false) + ":");
            if self.is_block(value) {
                if key.is_some() {
                    self.end_line(start);
                }
                self.block(
                    value,
                    if key.is_some() && value.as_list().is_some() { indent } else { indent + 2 },
                    key.is_none(),
                );
                continue;
            }
            self.out += if key.is_some() && value.style() != Style::Omitted { " " } else { "" };
            match value.as_str().filter(|content| self.is_literal(value, content)) {
                Some(content) => self.literal(content, indent + 2),
                None => {
                    self.out += &self.flow(value, false);
                    self.end_line(start);
                }
            }
        }
    }

    fn is_literal(&self, node: &Node, content: &str) -> bool {
        let was_block = node.literal_origin().is_some() || node.style() == Style::Folded;
        (was_block || (content.contains('\n') && self.opening(node) != Some('"')))
            && !content.is_empty()
            && !content.contains(" \n")
    }

    fn literal(&mut self, content: &str, indent: usize) {
        let ending = if content.ends_with("\n\n") {
            "+"
        } else if content.ends_with('\n') {
            ""
        } else {
            "-"
        };
        self.out.extend(["|", if content.starts_with([' ', '\n']) { "2" } else { "" }, ending]);
        for line in content.lines() {
            self.out += &format!("\n{:width$}{line}", "", width = if line.is_empty() { 0 } else { indent });
        }
    }

    fn flow(&self, node: &Node, is_in_brackets: bool) -> String {
        match &node.value {
            Value::List(items) => {
                format!("[{}]", items.iter().map(|item| self.flow(item, true)).collect::<Vec<_>>().join(", "))
            }
            Value::Map(map) => {
                let entries = map
                    .entries()
                    .iter()
                    .map(|entry| format!("{}: {}", self.scalar(&entry.key, true), self.flow(&entry.value, true)));
                format!("{{{}}}", entries.collect::<Vec<_>>().join(", "))
            }
            _ => self.scalar(node, is_in_brackets),
        }
    }

    fn scalar(&self, node: &Node, is_in_brackets: bool) -> String {
        let Some(content) = node.as_str() else { return text(node).into() };
        let is_as_it_looks = matches!(node.style(), Style::Untyped | Style::Mistyped)
            || (node.style() == Style::Plain
                && content.len() < "true".len()
                && Node::plain(content, Origin::NONE).as_bool().is_some());
        let quote = match self.opening(node).filter(|_| node.style() == Style::Quoted) {
            _ if content.contains(char::is_control) => '"',
            Some(quote @ ('"' | '\'')) => quote,
            _ if !reads_as_string(content) && is_as_it_looks => return content.to_owned(),
            _ if !reads_as_string(content) => '"',
            _ if needs_quotes(content) || (is_in_brackets && content.contains([',', '[', ']', '{', '}', ':', '?'])) => {
                '\''
            }
            _ => return content.to_owned(),
        };
        if quote == '"' {
            serde_json::Value::from(content).to_string()
        } else {
            format!("'{}'", content.replace('\'', "''"))
        }
    }
}
