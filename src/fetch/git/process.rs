//! Runs a `git` that talks to a server, and ends it if it stalls or brings too much.

use std::fs;
use std::io::Read;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};

use crate::activity;
use crate::diagnostic::{Code, Diagnostic};
use crate::fetch::{Fetched, problem, stalled, too_large};
use crate::limits::Limits;

const SHOWN_LINES: usize = 6;

enum Printed {
    Output(Vec<u8>),
    Message(Vec<u8>),
}

/// The outer error is ours, and the inner one is Git's own. Whatever Git prints, progress included, is a sign of life.
/// `packs` is the directory that it downloads into.
pub(super) fn run(command: &mut Command, packs: &Path, limits: &Limits) -> Fetched<Fetched<Vec<u8>>> {
    let spawned = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = spawned.map_err(|error| cannot_run(&error))?;
    let printed = activity::with_child(child.id(), || watch(&mut child, packs, limits));
    if printed.is_err() {
        let _ = child.kill();
    }
    let status = child.wait().map_err(|error| cannot_run(&error))?;
    let (output, messages) = printed?;
    let hint = "check that `git ls-remote` works for this address without asking for a password";
    Ok(if status.success() { Ok(output) } else { Err(problem(Code::FetchFailed, summary(&messages), hint)) })
}

pub(super) fn cannot_run(error: &std::io::Error) -> Diagnostic {
    problem(
        Code::GitFailed,
        format!("`git` cannot run: {error}"),
        "it must be on PATH, with a temporary directory to write to",
    )
}

fn watch(child: &mut Child, packs: &Path, limits: &Limits) -> Fetched<(Vec<u8>, Vec<u8>)> {
    let (sender, receiver) = mpsc::sync_channel(16);
    forward(child.stdout.take(), Printed::Output, sender.clone())?;
    forward(child.stderr.take(), Printed::Message, sender)?;
    let (mut output, mut messages, mut downloaded) = (Vec::new(), Vec::new(), 0);
    loop {
        match receiver.recv_timeout(limits.fetch_silence) {
            Ok(Printed::Output(bytes)) => output.extend(bytes),
            Ok(Printed::Message(bytes)) => {
                messages.extend(bytes);
                let files = fs::read_dir(packs).into_iter().flatten().flatten();
                downloaded = files.filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum();
            }
            // An ssh that stays behind for later connections keeps the pipe open.
            Err(RecvTimeoutError::Timeout) if !matches!(child.try_wait(), Ok(Some(_))) => {
                return Err(stalled(&"its server", limits));
            }
            Err(_) => return Ok((output, messages)),
        }
        if downloaded.max((output.len() + messages.len()) as u64) > limits.download_bytes() {
            return Err(too_large(&"it", limits));
        }
    }
}

/// The thread is not joined, since a helper of Git may hold the pipe after Git has been ended.
fn forward(
    pipe: Option<impl Read + Send + 'static>,
    wrap: fn(Vec<u8>) -> Printed,
    sender: SyncSender<Printed>,
) -> Fetched<()> {
    let Some(mut pipe) = pipe else { return Ok(()) };
    let copy = move || {
        let mut buffer = vec![0; 64 << 10];
        while let Ok(length @ 1..) = pipe.read(&mut buffer)
            && sender.send(wrap(buffer[..length].to_vec())).is_ok()
        {}
    };
    std::thread::Builder::new().spawn(copy).map(drop).map_err(|error| cannot_run(&error))
}

/// Git's last words, without progress lines, and without the user part of any URL: `insteadOf` may put a token there.
fn summary(messages: &[u8]) -> String {
    let text = String::from_utf8_lossy(messages);
    let lines: Vec<_> = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.contains('\r')).collect();
    let without_user = |word: &str| match word.split_once("://").zip(word.rsplit_once('@')) {
        Some(((scheme, _), (_, rest))) => format!("{scheme}://{rest}"),
        None => word.to_owned(),
    };
    let words = lines[lines.len().saturating_sub(SHOWN_LINES)..].iter().flat_map(|line| line.split_whitespace());
    format!("git says: {}", words.map(without_user).collect::<Vec<_>>().join(" "))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_message_shows_no_token() {
        let printed = b"Counting: 1%\rCounting: 2%\nfatal: no Password for 'https://hunter2@git.example': disabled\n";
        assert_eq!(super::summary(printed), "git says: fatal: no Password for 'https://git.example': disabled");
    }
}
