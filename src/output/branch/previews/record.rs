//! `.parbake-preview`: what is remembered of one preview, as JSON in its directory.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::go::duration;
use crate::output::branch::source_commit::is_commit_id;

pub(in crate::output) const RECORD_FILE: &str = ".parbake-preview";
const VERSION: u64 = 1;

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Preview {
    /// As it was first typed. Another name with the same DNS label is not this preview.
    pub given_name: String,
    pub environment: String,
    #[serde(with = "as_text")]
    pub created: Timestamp,
    #[serde(with = "as_text")]
    pub ttl: Ttl,
    /// The `ttl` that its objects have, if `extend` could not render them again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rendered_ttl: Option<String>,
    /// Those given by `--param`.
    pub params: BTreeMap<String, String>,
    /// The commit that it was rendered from.
    pub source: String,
    /// The project's directory in that commit.
    pub project: String,
    pub inline_secrets: bool,
}

#[derive(Serialize)]
struct Versioned<'a> {
    version: u64,
    #[serde(flatten)]
    preview: &'a Preview,
}

impl Preview {
    pub fn expires(&self) -> Timestamp {
        self.created.checked_add(self.ttl.length).unwrap_or(Timestamp::MAX)
    }

    /// `file` is what messages call it.
    pub(super) fn parse(content: &[u8], file: &str) -> Result<Self, Diagnostic> {
        let invalid = |cause: &dyn fmt::Display| {
            Diagnostic::error(Code::InvalidPreview, Origin::NONE, format!("`{file}` is damaged: {cause}"))
                .with_hint("restore it from the branch's history, or remove the preview with `parbake preview down`")
        };
        let content = content.strip_prefix("\u{feff}".as_bytes()).unwrap_or(content);
        let fields: serde_json::Value = serde_json::from_slice(content).map_err(|error| invalid(&error))?;
        if fields["version"].as_u64().ok_or_else(|| invalid(&"it has no `version`"))? != VERSION {
            let message = format!("`{file}` has a format that this parbake does not know; it reads version {VERSION}");
            return Err(Diagnostic::error(Code::UnknownFormat, Origin::NONE, message).with_hint("upgrade parbake"));
        }
        let preview: Self = serde_json::from_value(fields).map_err(|error| invalid(&error))?;
        if !is_commit_id(&preview.source) {
            return Err(invalid(&"its `source` is not a commit"));
        }
        Ok(preview)
    }

    pub(super) fn to_text(&self) -> String {
        serde_json::to_string_pretty(&Versioned { version: VERSION, preview: self }).unwrap_or_default() + "\n"
    }
}

/// A time to live. It displays as it was typed, which is what templates get.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Ttl {
    text: String,
    pub length: SignedDuration,
}

impl Default for Ttl {
    fn default() -> Self {
        Self { text: "24h".to_owned(), length: SignedDuration::from_hours(24) }
    }
}

impl FromStr for Ttl {
    type Err = &'static str;

    /// A duration as Go writes it, which may start with whole days.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let nanoseconds = || {
            let (days, rest) = text.split_once('d').unwrap_or(("0", text));
            let rest = if rest.is_empty() { 0 } else { duration::parse(rest)? };
            days.parse::<i64>().ok()?.checked_mul(24 * duration::HOUR)?.checked_add(rest)
        };
        match nanoseconds().filter(|length| *length >= duration::SECOND && !text.contains(['+', '-'])) {
            Some(length) => Ok(Self { text: text.to_owned(), length: SignedDuration::from_nanos(length) }),
            None => Err("expected a time such as 72h, 90m or 7d, from a second to 290 years"),
        }
    }
}

impl fmt::Display for Ttl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

mod as_text {
    use std::fmt::Display;
    use std::str::FromStr;

    use serde::{Deserialize, Deserializer, Serializer, de};

    pub fn serialize<S: Serializer>(value: &impl Display, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(value)
    }

    pub fn deserialize<'d, T: FromStr<Err: Display>, D: Deserializer<'d>>(deserializer: D) -> Result<T, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const STORED: &str = r#"{
  "version": 1,
  "givenName": "Fix/Cart",
  "environment": "live",
  "created": "2026-01-30T10:00:00Z",
  "ttl": "1d12h",
  "params": {
    "tag": "abc"
  },
  "source": "0123456789012345678901234567890123456789",
  "project": ".",
  "inlineSecrets": false
}
"#;

    #[test]
    fn version_1_is_read_and_written() {
        let preview = Preview::parse(STORED.as_bytes(), "").unwrap();
        assert_eq!((preview.expires().to_string(), preview.to_text()), ("2026-01-31T22:00:00Z".into(), STORED.into()));
    }

    #[test]
    fn a_later_version_and_a_damaged_record_are_told_apart() {
        let code = |from, to| Preview::parse(STORED.replace(from, to).as_bytes(), "").err().unwrap().code().to_owned();
        assert_eq!(code(": 1,", ": 2,"), "unknown-format");
        for (from, to) in [("1d12h", "soon"), ("\"0123", "\"--12"), ("{\n", ""), ("\"version\"", "\"v\"")] {
            assert_eq!(code(from, to), "invalid-preview");
        }
    }

    #[test]
    fn a_time_to_live_is_positive_and_has_a_unit() {
        let minutes = |text: &str| text.parse::<Ttl>().ok().map(|ttl| ttl.length.as_mins());
        assert_eq!(["90m", "1.5h", "2d", "1d1m"].map(minutes), [90, 90, 2880, 1441].map(Some));
        for text in ["", "0", "0h", "72", "-1h", "2d-1h", "d", "1ms", "1w", "999999999d", "9999999h"] {
            assert_eq!(minutes(text), None, "{text}");
        }
    }
}
