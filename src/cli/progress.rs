//! A progress bar for renders that take long enough to need one.

use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::terminal::Terminal;
use crate::progress::Progress;

const FIRST_DRAW: Duration = Duration::from_millis(500);
const REDRAW: Duration = Duration::from_millis(100);

/// `requests` counts those to servers.
pub(super) fn shown_during<T>(
    progress: &Progress,
    requests: &Progress,
    terminal: &Terminal,
    work: impl FnOnce() -> T,
) -> T {
    if !terminal.is_interactive() {
        return work();
    }
    let (working, finished) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let is_running_after = |wait| finished.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
            if !is_running_after(FIRST_DRAW) {
                return;
            }
            let style = ProgressStyle::with_template("{spinner} rendering {bar:30} {pos}/{len}{msg}");
            let bar = ProgressBar::new(0).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
            while is_running_after(REDRAW) {
                bar.set_length(progress.total.load(Ordering::Relaxed) as u64);
                bar.set_position(progress.done.load(Ordering::Relaxed) as u64);
                let [done, all] = [&requests.done, &requests.total].map(|count| count.load(Ordering::Relaxed));
                bar.set_message(if done < all { format!(", fetching {done}/{all}") } else { String::new() });
                bar.tick();
            }
            bar.finish_and_clear();
        });
        let result = work();
        drop(working);
        result
    })
}
