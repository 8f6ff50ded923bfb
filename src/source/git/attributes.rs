//! How Git converts a file between the repository and the work tree.

use std::io::{self, BufRead};

use super::Git;
use super::batch::Answers;

const NAMES: [&str; 6] = ["text", "crlf", "eol", "filter", "ident", "working-tree-encoding"];

/// Whether `git add` turns a file's CRLF into LF.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::source) enum Text {
    Always,
    /// Unless it looks binary, or the index has it with CRLF.
    Auto,
    Never,
}

pub(in crate::source) struct Attributes {
    /// `None` leaves it to `core.autocrlf`.
    pub text: Option<Text>,
    /// More than line endings is converted, so only the work tree's form has a meaning.
    pub is_filtered: bool,
}

impl Git {
    /// `file` is a path from the top of the work tree.
    pub(in crate::source) fn attributes(&self, file: &str) -> io::Result<Attributes> {
        let command = || self.offline_command(&[&["check-attr", "--stdin", "-z"], &NAMES[..]].concat());
        let [text, crlf, eol, filter, ident, encoding] =
            self.shared.attributes.ask(command, &format!("{file}\0"), read_values)?;
        let setting = |value: &str| match value {
            "set" | "input" => Some(Text::Always),
            "auto" => Some(Text::Auto),
            "unset" => Some(Text::Never),
            _ => None,
        };
        Ok(Attributes {
            text: setting(&text).or(setting(&crlf)).or(matches!(&*eol, "lf" | "crlf").then_some(Text::Always)),
            is_filtered: [filter, ident, encoding].iter().any(|value| !matches!(&**value, "unspecified" | "unset")),
        })
    }

    pub(in crate::source) fn has_autocrlf(&self) -> bool {
        *self.shared.autocrlf.get_or_init(|| {
            // `input` is no boolean, so `--type=bool` fails on it.
            let value = self.text(&["config", "--type=bool", "core.autocrlf"]);
            value.or_else(|_| self.text(&["config", "core.autocrlf"])).is_ok_and(|value| value != "false")
        })
    }
}

/// For each attribute Git prints the path, the name and the value.
fn read_values(answers: &mut Answers) -> io::Result<[String; NAMES.len()]> {
    let mut values = <[String; NAMES.len()]>::default();
    let mut fields = answers.split(0);
    for value in &mut values {
        *value = String::from_utf8_lossy(&fields.nth(2).ok_or(io::ErrorKind::UnexpectedEof)??).into_owned();
    }
    Ok(values)
}
