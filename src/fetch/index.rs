//! The `index.yaml` of a chart repository.
//!
//! It may have tens of megabytes, of which a render needs a few charts. So one pass over the lines finds where each
//! chart's entries are, and only those are parsed. An index in any other layout is parsed whole.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use serde::Deserialize;

use super::{Fetched, problem};
use crate::activity;
use crate::diagnostic::{Code, Diagnostic, FileName, suggest};
use crate::memo::Memo;
use crate::yaml::{self, Node};

/// One published version of a chart.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub(crate) struct Entry {
    pub version: String,
    pub urls: Option<Vec<String>>,
    /// Hexadecimal SHA-256 of the archive. Some repositories leave it out.
    pub digest: Option<String>,
}

type Charts = BTreeMap<String, Arc<[Entry]>>;

pub(crate) struct Index {
    /// Its address, which is named if reading it takes all memory or time.
    place: FileName,
    text: String,
    /// By chart, if the layout is that of `helm repo index`.
    sections: Option<BTreeMap<String, Range<usize>>>,
    parsed_sections: Memo<String, Option<Arc<[Entry]>>>,
    whole: OnceLock<Fetched<Charts>>,
}

impl Index {
    pub fn new(place: &str, content: Vec<u8>) -> Self {
        let place = FileName::new(place);
        let text = match yaml::decode_text(place, &content) {
            Ok(Cow::Owned(converted)) => converted,
            // One description in another encoding must not cost the whole repository.
            _ => String::from_utf8(content).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into()),
        };
        Self { place, sections: sections(&text), text, parsed_sections: Memo::default(), whole: OnceLock::new() }
    }

    /// The versions of a chart that can be downloaded.
    pub fn entries(&self, chart: &str) -> Fetched<Arc<[Entry]>> {
        if let Some(sections) = &self.sections {
            let section = sections.get(chart).ok_or_else(|| unknown(chart, sections.keys()))?;
            let parse = || charts_in(&parse_yaml(&self.text[section.clone()]).ok()?)?.remove(chart);
            // It fails if it uses an anchor of another section.
            if let Some(entries) = self.parsed_sections.get(chart.to_owned(), || activity::in_file(self.place, parse)) {
                return Ok(entries);
            }
        }
        let charts = self.whole()?;
        charts.get(chart).cloned().ok_or_else(|| unknown(chart, charts.keys()))
    }

    pub fn whole(&self) -> Fetched<&Charts> {
        let parse = || match parse_json(&self.text) {
            Some(charts) => Ok(charts),
            None => {
                parse_yaml(&self.text)?.get("entries").and_then(charts_in).ok_or_else(|| invalid("it has no `entries`"))
            }
        };
        self.whole.get_or_init(|| activity::in_file(self.place, parse)).as_ref().map_err(Clone::clone)
    }
}

fn invalid(cause: &str) -> Diagnostic {
    let hint = "give the address that `helm repo add` takes; this one may be a web page, or the file is damaged";
    problem(Code::InvalidDownload, format!("its index.yaml is no chart index: {cause}"), hint)
}

fn unknown<'n>(chart: &str, known: impl Iterator<Item = &'n String> + Clone) -> Diagnostic {
    problem(Code::NotPublished, "the repository has no such chart", suggest(chart, known.map(String::as_str)))
}

fn sections(text: &str) -> Option<BTreeMap<String, Range<usize>>> {
    let mut lines = text.split_inclusive('\n').scan(0, |next, line| {
        *next += line.len();
        Some((*next - line.len(), line.trim_ascii_end()))
    });
    lines.find(|(_, line)| *line == "entries:")?;
    let (mut starts, mut end, mut key_indent) = (Vec::new(), text.len(), None);
    for (offset, line) in lines {
        let content = line.trim_start_matches(' ');
        let indent = line.len() - content.len();
        if content.is_empty() || content.trim_ascii_start().starts_with('#') {
            continue;
        }
        if indent == 0 && content.starts_with(char::is_alphabetic) {
            end = offset;
            break;
        }
        let key_indent = *key_indent.get_or_insert(indent.max(1));
        if indent > key_indent || (indent == key_indent && (content == "-" || content.starts_with("- "))) {
            continue;
        }
        let name = content.strip_suffix(':').or_else(|| content.strip_suffix(": []"))?.trim_matches(['"', '\'']);
        if indent < key_indent || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-+".contains(&byte)) {
            return None;
        }
        starts.push((name, offset));
    }
    let ends = starts.iter().skip(1).map(|(_, start)| *start).chain([end]);
    Some(starts.iter().zip(ends).map(|((name, start), end)| ((*name).to_owned(), *start..end)).collect())
}

fn parse_yaml(text: &str) -> Fetched<Node> {
    // The reader's own message for a syntax error could quote a page that was meant for the user alone.
    let roots = yaml::parse_last_wins("index.yaml".into(), text).map_err(|fault| match fault.origin().line {
        line if fault.is(Code::YamlLimit) => {
            let message = format!("in line {line} of its index.yaml, {}", fault.message());
            problem(Code::YamlLimit, message, fault.hint().unwrap_or_default())
        }
        line => invalid(&format!("line {line} is not YAML ({})", fault.code())),
    })?;
    roots.into_iter().next().ok_or_else(|| invalid("it is empty"))
}

/// As helm does, it passes over entries that are of no use.
fn charts_in(entries: &Node) -> Option<Charts> {
    let text = |node: &Node| node.scalar_text().filter(|_| !node.is_null()).map(String::from);
    let entry = |node: &Node| {
        let urls = node.get("urls")?.as_list()?.iter().map(text).collect();
        Some(Entry { version: text(node.get("version")?)?, urls, digest: node.get("digest").and_then(text) })
    };
    let versions = |list: &Node| downloadable(list.as_list().unwrap_or_default().iter().map(entry));
    Some(
        entries
            .as_map()?
            .entries()
            .iter()
            .filter_map(|chart| Some((text(&chart.key)?, versions(&chart.value))))
            .collect(),
    )
}

/// What `helm repo index --json` writes.
fn parse_json(text: &str) -> Option<Charts> {
    #[derive(Deserialize)]
    struct File {
        entries: BTreeMap<String, Vec<Option<Entry>>>,
    }
    let file: File = serde_json::from_str(text).ok()?;
    Some(file.entries.into_iter().map(|(name, entries)| (name, downloadable(entries.into_iter()))).collect())
}

fn downloadable(entries: impl Iterator<Item = Option<Entry>>) -> Arc<[Entry]> {
    entries.flatten().filter(|entry| entry.urls.as_ref().is_some_and(|urls| !urls.is_empty())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAIN: &str = "apiVersion: v1
entries:
  none: []
  queue:
  - description: |
      web:
      - version: 9.9.9

    urls:
    - queue-1.10.tgz
    version: 1.10
  # A comment.
  - {version: 0.1.0, urls: []}
  -
  \"web\":
    - {version: 2.0.0, urls: [web.tgz], digest: 0123}
generated: today
";

    fn versions(text: &str, chart: &str) -> Vec<String> {
        Index::new("index.yaml", text.into())
            .entries(chart)
            .unwrap()
            .iter()
            .map(|entry| entry.version.clone())
            .collect()
    }

    #[test]
    fn a_section_reads_as_it_does_in_the_whole_file() {
        for text in [PLAIN.to_owned(), format!("\u{FEFF}{}", PLAIN.replace('\n', "\r\n"))] {
            let index = Index::new("index.yaml", text.clone().into());
            let found = ["none", "queue", "web"].map(|chart| (chart.to_owned(), index.entries(chart).unwrap()));
            assert!(index.whole.get().is_none(), "the whole file was parsed");
            assert_eq!(&Charts::from(found), index.whole().unwrap());
            assert_eq!([versions(&text, "queue"), versions(&text, "web")], [["1.10"], ["2.0.0"]]);
        }
    }

    #[test]
    fn other_layouts_are_parsed_whole() {
        for text in [
            r#"{"entries": {"web": [null, {"version": "2.0.0", "urls": ["w"]}, {"version": "3.0.0", "urls": null}]}}"#,
            "entries:\n  web:\n\t# A comment.\n  - {version: 2.0.0, urls: [w]}\n...\n",
            "entries: {web: [{version: 2.0.0, urls: [w]}]}",
            "entries:\n  api:\n  - {version: 1.0.0, urls: &u [w]}\n  web:\n  - {version: 2.0.0, urls: *u}\n",
            "entries:\n  api: &all\n  - {version: 2.0.0, urls: [w]}\n  web: *all\n",
        ] {
            assert_eq!(versions(text, "web"), ["2.0.0"], "{text}");
        }
    }

    #[test]
    fn utf16_is_read() {
        let units = || "\u{FEFF}".encode_utf16().chain(PLAIN.encode_utf16());
        for content in [units().flat_map(u16::to_le_bytes).collect(), units().flat_map(u16::to_be_bytes).collect()] {
            assert_eq!(Index::new("index.yaml", content).entries("web").unwrap()[0].version, "2.0.0");
        }
    }

    #[test]
    fn a_wrong_name_or_a_web_page_is_explained() {
        assert_eq!(
            Index::new("index.yaml", PLAIN.into()).entries("qeue").unwrap_err().hint(),
            Some("did you mean `queue`?")
        );
        for page in ["<!doctype html>\n<p>Sign in: here: now", "", "Not found"] {
            assert!(Index::new("index.yaml", page.into()).entries("queue").unwrap_err().is(Code::InvalidDownload));
        }
    }
}
