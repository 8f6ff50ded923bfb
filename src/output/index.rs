//! `.parbake-index`: the manifests that parbake owns in one directory.
//!
//! After the header, each line is a file name, then optionally a tab and a JSON [`FileRecord`].
//! A line per file lets Git merge most changes; of a conflict, both sides count as owned.

use std::collections::BTreeSet;

use crate::diagnostic::{Code, Diagnostic, Origin};
pub(super) use crate::units::KUSTOMIZATION;
use crate::units::{FileRecord, Records};

const HEADER: &str = "parbake-index";
const VERSION: &str = "1";

/// Lines that name no plain manifest file are passed over, so no edit can aim a deletion elsewhere.
pub(crate) fn parse(text: &str, origin: Origin) -> Result<Records, Diagnostic> {
    let mut records = Records::new();
    for (line, number) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
        if let Some((HEADER, version)) = line.split_once(' ')
            && version.trim() != VERSION
        {
            let message =
                format!("this index has a format that this parbake does not know; it reads version {VERSION}");
            let problem = Diagnostic::error(Code::UnknownFormat, Origin { line: number, ..origin }, message);
            return Err(problem.with_hint("upgrade parbake"));
        }
        let (name, details) = line.split_once('\t').unwrap_or((line.trim_end(), ""));
        if is_manifest_name(name) {
            let record = records.entry(name.to_owned()).or_default();
            if !details.is_empty() {
                record.absorb(&serde_json::from_str(details).unwrap_or_default());
            }
        }
    }
    Ok(records)
}

fn is_manifest_name(name: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '.' | '-' | '_');
    name.ends_with(".yaml") && name != KUSTOMIZATION && !name.starts_with('.') && name.chars().all(is_plain)
}

pub(crate) fn format(records: &Records) -> String {
    let mut text = format!("{HEADER} {VERSION}\n{KUSTOMIZATION}\n");
    for (name, record) in records {
        text.push_str(name);
        if let Some(details) = (*record != FileRecord::default()).then(|| serde_json::to_string(record).ok()).flatten()
        {
            text.push('\t');
            text.push_str(&details);
        }
        text.push('\n');
    }
    text
}

/// Whether two indexes say the same but for which values are secret, as when a later release recognises more of them.
pub(super) fn differ_only_in_secrecy(stored: &str, wanted: &str) -> bool {
    let (Ok(mut old), Ok(mut new)) = (parse(stored, Origin::NONE), parse(wanted, Origin::NONE)) else { return false };
    // Parsing passes over conflict markers and stray lines.
    if format(&old) != stored.replace("\r\n", "\n") {
        return false;
    }
    for (old, new) in old.values_mut().zip(new.values_mut()) {
        old.secret.clear();
        new.secret.clear();
        let hidden = new.values.iter().flatten().filter_map(|entry| entry.strip_suffix("=secret"));
        let hidden: BTreeSet<String> = hidden.map(str::to_owned).collect();
        for entry in old.values.iter_mut().flatten() {
            if let Some((key, _)) = entry.rsplit_once('=').filter(|(key, _)| hidden.contains(*key)) {
                *entry = format!("{key}=secret");
            }
        }
    }
    old == new
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_1_is_read_and_written() {
        let text = "parbake-index 1\nkustomization.yaml\nrole_a.yaml\t{\"for\":[\"/Secret//a\"]}\n\
                    widget_w.yaml\t{\"secret\":[\"spec.password\"]}\nwidget_x.yaml\n";
        let records = parse(text, Origin::NONE).unwrap();
        assert_eq!(records["role_a.yaml"].owners, ["/Secret//a"]);
        assert_eq!(records["widget_w.yaml"].secret, ["spec.password"]);
        assert_eq!(format(&records), text);
    }

    #[test]
    fn both_sides_of_a_conflict_are_owned_and_nothing_else() {
        let text = "parbake-index 1\r\n<<<<<<< HEAD\r\na.yaml\r\n=======\r\nb.yaml\r\n>>>>>>> x.yaml\r\n../c.yaml\n/d.yaml\nOWNERS\n";
        assert_eq!(parse(text, Origin::NONE).unwrap().keys().collect::<Vec<_>>(), ["a.yaml", "b.yaml"]);
    }

    #[test]
    fn only_marks_and_the_digest_of_a_secret_are_secrecy() {
        let index = |details: &str| format!("parbake-index 1\nkustomization.yaml\na.yaml\t{{{details}}}\n");
        let wanted = index(r#""secret":["data.p"],"values":["password=secret","tag=11"]"#);
        let stored = index(r#""values":["password=00","tag=11"]"#);
        assert!(differ_only_in_secrecy(&stored, &wanted));
        for (right, wrong) in
            [("tag=11", "tag=22"), ("password", "token"), ("a.yaml", "b.yaml"), ("}\n", "}\n=======\n")]
        {
            assert!(!differ_only_in_secrecy(&stored.replace(right, wrong), &wanted), "{wrong}");
        }
    }

    #[test]
    fn a_later_version_is_refused() {
        assert_eq!(parse("parbake-index 2\n", Origin::NONE).unwrap_err().code(), "unknown-format");
    }
}
