//! Undoes the CRLF that a checkout adds, so that the work tree and a commit give a render the same bytes.

use super::git::{Git, Text};
use super::object_id;

pub(super) fn has_crlf(content: &[u8]) -> bool {
    memchr::memchr_iter(b'\r', content).any(|at| content.get(at + 1) == Some(&b'\n'))
}

/// `content` with the line endings that `git add` would store. `staged` is the id that the index has for `file`.
pub(super) fn as_stored(git: &Git, file: &str, staged: Option<&str>, content: Vec<u8>) -> Vec<u8> {
    let is_staged = |content: &[u8]| staged.is_some_and(|id| object_id::names(id, content));
    if is_staged(&content) {
        return content;
    }
    let ends_line = |at: usize| content[at..].starts_with(b"\r\n");
    let converted: Vec<u8> = (0..content.len()).filter(|at| !ends_line(*at)).map(|at| content[at]).collect();
    let converts = match git.attributes(file) {
        // Without `git`, the index still shows what became of a file that was not edited.
        Err(_) => is_staged(&converted),
        Ok(attributes) if attributes.is_filtered => false,
        Ok(attributes) => match attributes.text.or_else(|| git.has_autocrlf().then_some(Text::Auto)) {
            Some(Text::Always) => true,
            Some(Text::Auto) => {
                is_staged(&converted) || !(looks_binary(&converted) || staged.is_some_and(|id| blob_has_crlf(git, id)))
            }
            Some(Text::Never) | None => false,
        },
    };
    if converts { converted } else { content }
}

/// Git's test, for content whose CRLF is already converted: a NUL, a lone CR, or many control characters.
fn looks_binary(content: &[u8]) -> bool {
    let controls = content.iter().filter(|byte| byte.is_ascii_control() && !b"\n\t\x08\x0c\x1b".contains(byte)).count();
    content.contains(&0) || content.contains(&b'\r') || (content.len() - controls) / 128 < controls
}

fn blob_has_crlf(git: &Git, id: &str) -> bool {
    super::git::run(&mut git.offline_command(&["cat-file", "blob", id]), b"").is_ok_and(|blob| has_crlf(&blob))
}
