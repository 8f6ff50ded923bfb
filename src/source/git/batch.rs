//! A `git` process that stays to answer one question after another.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::{Mutex, PoisonError};

use crate::source::{too_large, unavailable};

/// The process starts with the first question.
#[derive(Default)]
pub(super) struct Batch(Mutex<Option<Process>>);

pub(super) type Answers = BufReader<ChildStdout>;

struct Process {
    child: Child,
    answers: Answers,
}

impl Batch {
    pub fn ask<T>(
        &self,
        command: impl FnOnce() -> Command,
        question: &str,
        read: impl FnOnce(&mut Answers) -> io::Result<T>,
    ) -> io::Result<T> {
        let mut slot = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // After a failure the process is out of step, so it is not put back.
        let mut process = match slot.take() {
            Some(process) => process,
            None => Process::start(command())?,
        };
        process.child.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?.write_all(question.as_bytes())?;
        let answer = read(&mut process.answers)?;
        *slot = Some(process);
        Ok(answer)
    }
}

impl Process {
    fn start(mut command: Command) -> io::Result<Self> {
        command.env("GIT_FLUSH", "1").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().map_err(|error| io::Error::other(format!("`git` does not start: {error}")))?;
        let answers = BufReader::new(child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        Ok(Self { child, answers })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // It only reads, and may be blocked on an answer that nobody will take.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// One answer of `cat-file --batch`. The inner error leaves the process fit for the next question.
pub(super) fn read_object(answers: &mut Answers) -> io::Result<io::Result<Vec<u8>>> {
    let mut header = String::new();
    answers.read_line(&mut header)?;
    let Some(size) = header.split_whitespace().nth(2).and_then(|size| size.parse::<u64>().ok()) else {
        return Err(unavailable::MISSING_OBJECT.into());
    };
    if size > crate::limits::file_bytes() {
        io::copy(&mut answers.take(size + 1), &mut io::sink())?;
        return Ok(Err(too_large()));
    }
    let mut content = vec![0; size as usize + 1];
    answers.read_exact(&mut content)?;
    content.pop();
    Ok(Ok(content))
}
