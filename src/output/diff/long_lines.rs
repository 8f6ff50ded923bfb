//! Shortens long lines to the parts of them that changed.

use std::ops::Range;

use similar::{Algorithm, DiffTag};

/// A line of up to this many bytes stays whole.
const LONGEST: usize = 300;
/// The bytes kept on either side of a change, and at the ends of a line.
const CONTEXT: usize = 40;
const GAP: &str = "[...]";

/// Takes some lines and those that replace them. Nothing that differs between the two is left out.
pub(super) fn shorten(sides: &mut [Vec<String>; 2]) {
    if sides.iter().flatten().all(|line| line.len() <= LONGEST) {
        return;
    }
    let [old, new] = sides.each_ref().map(|lines| lines.join("\n"));
    for (lines, changes) in sides.iter_mut().zip(changed_ranges(&old, &new)) {
        let mut start = 0;
        for line in lines {
            let end = start + line.len();
            if line.len() > LONGEST {
                let from_here = &changes[changes.partition_point(|change| change.end < start)..];
                let inside = from_here.iter().take_while(|change| change.start <= end);
                *line = around(line, inside.map(|change| change.start.max(start) - start..change.end.min(end) - start));
            }
            start = end + 1;
        }
    }
}

/// The byte ranges of each text that the other lacks. One is empty where the other text has an insertion.
fn changed_ranges(old: &str, new: &str) -> [Vec<Range<usize>>; 2] {
    let words = [old, new].map(|text| text.split_inclusive(|c: char| !c.is_alphanumeric()).collect::<Vec<_>>());
    let (mut ranges, mut offsets) = ([Vec::new(), Vec::new()], [0, 0]);
    for operation in similar::capture_diff_slices(Algorithm::Myers, &words[0], &words[1]) {
        let texts = [words[0][operation.old_range()].concat(), words[1][operation.new_range()].concat()];
        // Encoded data is one long word, of which little may have changed.
        let [one, other] = texts.each_ref().map(|text| text.as_bytes());
        let prefix = one.iter().zip(other).take_while(|(a, b)| a == b).count();
        let suffix = one[prefix..].iter().rev().zip(other[prefix..].iter().rev()).take_while(|(a, b)| a == b).count();
        for ((ranges, offset), text) in ranges.iter_mut().zip(&mut offsets).zip(&texts) {
            if operation.tag() != DiffTag::Equal {
                ranges.push(*offset + prefix..*offset + text.len() - suffix);
            }
            *offset += text.len();
        }
    }
    ranges
}

fn around(line: &str, changes: impl Iterator<Item = Range<usize>>) -> String {
    let (mut shown, mut done) = (String::new(), 0);
    for change in std::iter::once(0..0).chain(changes).chain(std::iter::once(line.len()..line.len())) {
        let start = line.floor_char_boundary(change.start.saturating_sub(CONTEXT));
        if start > done + GAP.len() {
            shown.push_str(GAP);
            done = start;
        }
        let end = line.floor_char_boundary(change.end + CONTEXT).max(done);
        shown.push_str(&line[done..end]);
        done = end;
    }
    shown
}
