//! The controller's side of a template's process, which answers each line of input with one line.

use std::io;
use std::path::PathBuf;
use std::process::Stdio;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command};

/// More than an API server accepts.
const LARGEST_ANSWER: u64 = 4 << 20;

/// It is killed when dropped.
pub(super) struct Process(Child);

impl Process {
    /// The child has no environment, and its stderr, where a crash could show a value, goes nowhere.
    pub fn start() -> io::Result<Self> {
        Command::new(own_program()?)
            .args(["--jobs=1", "controller", "run-template"])
            .env_clear()
            // The allocator reserves memory in large steps, inside which no limit applies.
            .env("MIMALLOC_ARENA_RESERVE", "32MiB")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .kill_on_drop(true)
            .spawn()
            .map(Self)
    }

    /// The answer is empty if the process has ended, and cut off if it is too long.
    pub async fn ask(&mut self, request: &[u8]) -> io::Result<Vec<u8>> {
        let mut answer = Vec::new();
        if let (Some(input), Some(output)) = (&mut self.0.stdin, &mut self.0.stdout) {
            input.write_all(request).await?;
            input.write_all(b"\n").await?;
            BufReader::new(output.take(LARGEST_ANSWER)).read_until(b'\n', &mut answer).await?;
        }
        Ok(answer)
    }
}

fn own_program() -> io::Result<PathBuf> {
    // This link still leads to the running version when the file has been replaced.
    let link = PathBuf::from("/proc/self/exe");
    if link.exists() { Ok(link) } else { std::env::current_exe() }
}
