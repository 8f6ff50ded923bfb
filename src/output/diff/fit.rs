//! Fits blocks into a number of bytes. Small changes are kept first, and every cut is marked.

use super::blocks::Block;

/// For a line that says what was left out.
const NOTE_BYTES: usize = 40;
/// Less of a field than this tells a reviewer nothing.
const SMALLEST_EXCERPT: usize = 600;

pub(super) fn size(lines: &[String]) -> usize {
    lines.iter().map(|line| line.len() + 1).sum()
}

/// The lines of `blocks`. Titles always stay, even if they alone take more than `room`.
pub(super) fn fitted(mut blocks: Vec<Block>, room: usize) -> Vec<String> {
    let mut spare = room.saturating_sub(blocks.iter().map(|block| block.title.len() + NOTE_BYTES).sum());
    let mut parts: Vec<_> = blocks.iter_mut().flat_map(|block| &mut block.parts).collect();
    parts.sort_by_cached_key(|part| size(part));
    let count = parts.len();
    for (position, part) in parts.into_iter().enumerate() {
        if size(part) > spare {
            let share = (spare / (count - position)).max(SMALLEST_EXCERPT);
            *part = if share <= spare { excerpt(part, share) } else { Vec::new() };
        }
        spare = spare.saturating_sub(size(part));
    }
    let mut lines = Vec::new();
    for block in blocks {
        let omitted = block.parts.iter().filter(|part| part.is_empty()).count();
        lines.extend(block.into_lines());
        lines.extend((omitted > 0).then(|| format!("    ... changes not shown: {omitted}")));
        lines.push(String::new());
    }
    lines
}

/// The first removed and the first added lines, with equal room, so that neither crowds out the other.
fn excerpt(lines: &[String], room: usize) -> Vec<String> {
    let side_of = |line: &str| ['-', '+'].iter().position(|mark| line.starts_with(*mark)).unwrap_or(2);
    let mut needs = [0; 3];
    lines.iter().for_each(|line| needs[side_of(line)] += line.len() + 1);
    let room = room.saturating_sub(2 * NOTE_BYTES);
    let for_others = needs[2].min(room / if needs[0] + needs[1] == 0 { 1 } else { 4 });
    let for_changes = room - for_others;
    let for_removed = needs[0].min((for_changes / 2).max(for_changes.saturating_sub(needs[1])));
    let mut spare = [for_removed, for_changes - for_removed, for_others];
    let mut kept = Vec::new();
    for line in lines {
        let spare = &mut spare[side_of(line)];
        if line.len() < *spare {
            kept.push(line.clone());
        } else if *spare > NOTE_BYTES {
            kept.push(format!("{} [cut off]", &line[..line.floor_char_boundary(*spare - 1)]));
        }
        *spare = spare.saturating_sub(line.len() + 1);
    }
    let omitted = lines.len() - kept.len();
    kept.extend((omitted > 0).then(|| format!("    ... lines not shown: {omitted}")));
    kept
}
