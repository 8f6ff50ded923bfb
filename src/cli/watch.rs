//! `render --watch`: runs again whenever a source changes.

use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use notify::{Event, EventKind, RecursiveMode, Watcher};

use super::Exit;
use super::terminal::Terminal;
use crate::diagnostic::{Code, Diagnostic, Origin};

/// An editor's save, or a checkout, is many events.
const QUIET: Duration = Duration::from_millis(80);

/// Returns only if watching fails. `render` gives the paths that it writes, whose changes are its own.
pub(super) fn watch(directory: &Path, terminal: &Terminal, mut render: impl FnMut() -> Vec<PathBuf>) -> Exit {
    let (sender, events) = mpsc::channel();
    let watcher = directory.canonicalize().map_err(notify::Error::io).and_then(|root| {
        let mut watcher = notify::recommended_watcher(sender)?;
        watcher.watch(&root, RecursiveMode::Recursive).map(|()| watcher)
    });
    if let Err(error) = &watcher {
        let problem = Diagnostic::error(
            Code::CannotWatch,
            Origin::NONE,
            format!("cannot watch `{}`: {error}", directory.display()),
        );
        terminal.show(
            &[problem
                .with_hint("check the directory; on Linux a large one may need a higher fs.inotify.max_user_watches")],
            None,
        );
        return Exit::Failed;
    }
    loop {
        let written = render();
        terminal.summarize("watching for changes; Ctrl-C ends it");
        // An error may mean that events were lost.
        if !events.iter().any(|event| event.ok().is_none_or(|event| changes_a_source(&event, &written))) {
            return Exit::Failed;
        }
        while events.recv_timeout(QUIET).is_ok() {}
    }
}

fn changes_a_source(event: &Event, written: &[PathBuf]) -> bool {
    let is_source = |path: &PathBuf| {
        !written.iter().any(|own| path.starts_with(own) || own.starts_with(path))
            && path.iter().all(|name| name != ".git")
    };
    !matches!(event.kind, EventKind::Access(_)) && (event.need_rescan() || event.paths.iter().any(is_source))
}
