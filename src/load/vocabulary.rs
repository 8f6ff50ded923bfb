//! The names that a bundle's template code mentions.
//!
//! A value under a name that no code mentions cannot have been read. Going by the text, and not by what one run
//! read, keeps a value that is only needed under some condition from counting as unused.

use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use crate::ytt::{FileKind, InputFile};

#[derive(Default)]
pub(super) struct Vocabulary {
    words: FxHashSet<SmolStr>,
    /// Those that also stand with no `.field` after them, so that all below them may be used.
    used_whole: FxHashSet<SmolStr>,
}

impl Vocabulary {
    pub fn of(files: &[InputFile]) -> Self {
        let mut vocabulary = Self::default();
        for file in files {
            let text = || String::from_utf8_lossy(&file.content);
            match file.kind {
                FileKind::Starlark | FileKind::TextTemplate => text().lines().for_each(|line| vocabulary.add(line)),
                FileKind::YamlTemplate => vocabulary.add_template(&text()),
                FileKind::YamlPlain | FileKind::TextPlain | FileKind::Data => {}
            }
        }
        vocabulary
    }

    fn add_template(&mut self, text: &str) {
        // Code inside a string may span lines, so such a file counts whole.
        if text.contains("(@") {
            return text.lines().for_each(|line| self.add(line));
        }
        text.lines().filter_map(|line| line.split_once("#@")).for_each(|(_, code)| self.add(code));
    }

    fn add(&mut self, code: &str) {
        // These name `params` and `values` without using them.
        let is_declaration = code.trim_start().starts_with("load(") || code.starts_with("data/values");
        let mut rest = code;
        while let Some(start) = rest.find(is_word_part) {
            let end = rest[start..].find(|c| !is_word_part(c)).map_or(rest.len(), |length| start + length);
            let word = &rest[start..end];
            rest = &rest[end..];
            if !self.words.contains(word) {
                self.words.insert(word.into());
            }
            if !rest.starts_with('.') && !is_declaration && !self.used_whole.contains(word) {
                self.used_whole.insert(word.into());
            }
        }
    }

    /// A key such as `log-level` or `a.json` is mentioned if each of its words is.
    pub fn mentions(&self, key: &str) -> bool {
        key.split(|c| !is_word_part(c)).all(|word| word.is_empty() || self.words.contains(word))
    }

    /// Whether code may pass on, or loop over, the whole map under `key`.
    pub fn may_use_whole(&self, key: &str) -> bool {
        key.rsplit(|c| !is_word_part(c)).next().is_none_or(|last| self.used_whole.contains(last))
    }

    /// In no fixed order.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.words.iter().map(SmolStr::as_str)
    }
}

fn is_word_part(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_code_counts_and_a_field_access_is_no_use_of_the_whole() {
        let text = "#@ load('@parbake:context', 'params')\nplain: #@ data.values.db.host\nall: #@ data.values.labels\n";
        let vocabulary = Vocabulary::of(&[InputFile::new("a.yaml".into(), "a.yaml".into(), text.as_bytes().into())]);
        assert_eq!(["host", "plain"].map(|key| vocabulary.mentions(key)), [true, false]);
        assert_eq!(
            ["labels", "db", "values", "params"].map(|key| vocabulary.may_use_whole(key)),
            [true, false, false, false]
        );
    }
}
