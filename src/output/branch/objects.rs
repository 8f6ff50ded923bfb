//! Writes trees and commits, and moves no ref.

use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::output::Action;
use crate::output::changes::Change;
use crate::source::Git;
use crate::source::git::{git_failure, run_for_text};

/// A commit of `changes` on top of `parent`, by whom and signed as `git commit` would have it.
pub(super) fn write_render(
    git: &Git,
    parent: Option<&str>,
    changes: &[(String, &Change)],
    message: &str,
) -> Result<String, Diagnostic> {
    for role in ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"] {
        git.text(&["var", role]).map_err(|_| {
            Diagnostic::error(Code::NoIdentity, Origin::NONE, "Git has no identity to commit as")
                .with_hint("set one with `git config user.name ...` and `git config user.email ...`")
        })?;
    }
    let tree = format!("{}^{{tree}}", import(git, parent, changes, "")?);
    let mut command = git.command(&["commit-tree", &tree]);
    command.args(parent.into_iter().flat_map(|parent| ["-p", parent]));
    // commit-tree does not read this setting itself.
    let signs = git.text(&["config", "--type=bool", "commit.gpgSign"]).is_ok_and(|value| value == "true");
    run_for_text(command.args(signs.then_some("-S")), message.as_bytes()).map_err(|error| match signs {
        true => {
            git_failure("sign the commit", &error).with_hint("`commit.gpgSign` is set; check that `git commit` works")
        }
        false => git_failure("write the commit", &error),
    })
}

/// A commit without files, which needs no identity.
pub(super) fn write_marker(git: &Git, parent: Option<&str>, message: &str) -> Result<String, Diagnostic> {
    import(git, parent, &[], message)
}

/// One process writes all blobs and trees, with no index and no filter.
fn import(git: &Git, parent: Option<&str>, changes: &[(String, &Change)], message: &str) -> Result<String, Diagnostic> {
    // It is reset before the stream ends, so Git never creates it.
    const SCRATCH_REF: &str = "refs/parbake-import";
    let data = |text: &str| format!("data {}\n{text}\n", text.len());
    let mut stream = format!("commit {SCRATCH_REF}\nmark :1\ncommitter parbake <> now\n{}", data(message));
    stream.extend(parent.map(|parent| format!("from {parent}\n")));
    for (file, change) in changes {
        let quoted = file.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
        stream.push_str(&match change.action {
            Action::Delete => format!("D \"{quoted}\"\n"),
            Action::Create | Action::Update => format!("M 100644 inline \"{quoted}\"\n{}", data(&change.text)),
        });
    }
    stream.push_str(&format!("\nget-mark :1\nreset {SCRATCH_REF}\n\ndone\n"));
    let arguments = ["-c", "core.ignoreCase=false", "fast-import", "--quiet", "--done", "--date-format=now"];
    run_for_text(&mut git.command(&arguments), stream.as_bytes())
        .map_err(|error| git_failure("write the commit", &error))
}
