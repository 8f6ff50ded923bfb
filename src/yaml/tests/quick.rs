//! The quick reader takes everyday YAML, and reads whatever it takes as the full one does.

use super::random::Random;
use crate::yaml::{Dialect, Duplicates, ParseOptions, assert_readers_agree, to_string};

const EVERYDAY: &str = r#"# a manifest
apiVersion: apps/v1
metadata:
  name: web   # beside it
  labels: {app: web, "tier": 'it''s', ports: [80, "a\tb", {}]}
  note: a café's text that
    goes on

    and on
spec:
  empty:
  args:
  - --port=80
  - - 1.10
    - yes
  - name: url
    value: http://a/b#c
  script: |
    set -e

      # kept
  last:
    - |-
      x
--- #@ code
---
key: #@ value
"#;

fn is_taken(text: &str) -> bool {
    let template = ParseOptions { duplicates: Duplicates::Keep, comments: true, ..ParseOptions::default() };
    assert_readers_agree(text, template) & assert_readers_agree(text, ParseOptions::default())
}

#[test]
fn everyday_yaml_is_taken() {
    assert!(is_taken(EVERYDAY));
    assert!(!is_taken("a: &b 1") && !is_taken("a: 1\na: 2") && !is_taken("a:\n\tb: 1"));
}

#[test]
fn the_readers_agree_on_damaged_text() {
    const PIECES: [&str; 22] = [
        "", " ", "  ", "\n", "\n ", "-", "- ", ":", ": ", "#", " #", "'", "\"", "\\", "|", "[", "]", "{", "}", ",",
        "---", "é",
    ];
    let (mut random, mut taken) = (Random(0xD1FF), 0);
    for round in 0..6000 {
        let whole = if round % 3 == 0 { to_string(&random.node(3), Dialect::Manifest) } else { EVERYDAY.to_owned() };
        let mut text: Vec<char> = whole.chars().collect();
        text.truncate(if round % 5 == 0 { random.below(text.len()) + 1 } else { text.len() });
        for _ in 0..=random.below(2) {
            let at = random.below(text.len() + 1);
            let end = text.len().min(at + random.below(3));
            text.splice(at..end, PIECES[random.below(PIECES.len())].chars());
        }
        taken += usize::from(is_taken(&String::from_iter(text)));
    }
    assert!(taken > 1000, "only {taken} were compared");
}
