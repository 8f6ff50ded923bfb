//! One render's view of the fetcher: the project's `sources`, its lock, and the pins that the render has used.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};

use super::address::Address;
use super::attempt::at;
use super::fetcher::Fetcher;
use super::lock::Pins;
use super::pin::{Pin, Subject, Update};
use crate::diagnostic::{Checked, Code, Diagnostic, Origin};
use crate::project::{Project, SourceEntry, SourceTarget};
use crate::source::{Source, path};
use crate::yaml::Located;

/// Downloads wait for the network, so their number does not depend on the cores.
const AT_ONCE: usize = 8;
/// Enough to read an index at the deepest nesting that the limits allow.
const STACK_BYTES: usize = 32 << 20;

pub(crate) struct Sources<'a> {
    pub(super) fetcher: &'a Fetcher,
    /// The files being rendered.
    pub files: &'a dyn Source,
    pub(super) source_branch: Option<&'a str>,
    pub(super) update: &'a Update,
    /// Longest prefix first.
    rules: Vec<Rule>,
    stored: OnceLock<Checked<Pins>>,
    used: Mutex<Pins>,
}

struct Rule {
    prefix: Located<Address>,
    target: Place,
    is_used: AtomicBool,
}

/// Where an address really is.
#[derive(Clone)]
pub(super) enum Place {
    Project(String),
    Remote(Address),
}

impl Rule {
    fn new(entry: &SourceEntry) -> Result<Self, Diagnostic> {
        let address = |text: &Located<String>| Address::parse(text).map_err(|problem| at(text.origin, problem));
        // Its scheme does not count, so it may be left out.
        let prefix = address(&entry.url).or_else(|problem| match entry.url.contains("://") {
            true => Err(problem),
            false => Address::parse(&format!("https://{}", entry.url.value)).map_err(|_| problem),
        });
        let target = match &entry.target {
            SourceTarget::Path(path) => Place::Project(path.clone()),
            SourceTarget::Mirror(mirror) => Place::Remote(address(mirror)?),
        };
        Ok(Self {
            prefix: Located { value: prefix?, origin: entry.url.origin },
            target,
            is_used: AtomicBool::new(false),
        })
    }
}

impl<'a> Sources<'a> {
    pub fn new(fetcher: &'a Fetcher, project: &'a Project, files: &'a dyn Source, update: &'a Update) -> Checked<Self> {
        let (mut rules, mut problems) = (Vec::<Rule>::new(), Vec::new());
        for rule in project.sources.iter().map(Rule::new) {
            let same = |new: &Rule| rules.iter().find(|old| old.prefix.identity() == new.prefix.identity());
            match rule {
                Ok(rule) if let Some(first) = same(&rule) => problems.push(
                    Diagnostic::error(Code::InvalidProject, rule.prefix.origin, "this address is in `sources` twice")
                        .with_note(first.prefix.origin, "first here")
                        .with_hint("keep one; the scheme, the user and `.git` do not count"),
                ),
                Ok(rule) => rules.push(rule),
                Err(problem) => problems.push(problem),
            }
        }
        if !problems.is_empty() {
            return Err(problems);
        }
        rules.sort_by_cached_key(|rule| std::cmp::Reverse(rule.prefix.identity().len()));
        Ok(Self { source_branch: project.source_branch.as_deref(), update, rules, ..Self::plain(fetcher, files) })
    }

    /// For a command that has no project, and so no `sources`.
    pub fn plain(fetcher: &'a Fetcher, files: &'a dyn Source) -> Self {
        let (rules, stored, used) = Default::default();
        Self { fetcher, files, source_branch: None, update: &Update::None, rules, stored, used }
    }

    /// `None` if no entry of `sources` covers it.
    pub(super) fn mapped(&self, address: &Address) -> Option<Place> {
        let (rule, rest) = self.rules.iter().find_map(|rule| Some((rule, address.below(&rule.prefix)?)))?;
        rule.is_used.store(true, Relaxed);
        Some(match &rule.target {
            Place::Project(path) => Place::Project(path::join(path, rest.strip_suffix(".git").unwrap_or(rest))),
            Place::Remote(mirror) => Place::Remote(mirror.join(rest)),
        })
    }

    /// Its pin in the lock file, unless that is being updated.
    pub(super) fn stored(&self, subject: &Subject) -> Checked<Option<&Located<Pin>>> {
        let stored = self.stored.get_or_init(|| Pins::read(self.files)).as_ref().map_err(Clone::clone)?;
        Ok(stored.get(subject).filter(|_| !self.update.covers(subject)))
    }

    /// Records a pin, and returns the one that holds for this render: two forms of an address may race with a push.
    pub(super) fn settle(&self, subject: &Subject, pin: Pin) -> Pin {
        self.used.lock().unwrap_or_else(PoisonError::into_inner).settle(subject.clone(), pin)
    }

    /// [`Address::parse`], for the reference at `origin`.
    pub fn address(text: &str, origin: Origin) -> Result<Address, Diagnostic> {
        Address::parse(text).map_err(|problem| at(origin, problem))
    }

    /// Calls `fetch` for each item, several at a time, on threads that are not rayon's. The results keep their order.
    pub fn at_once<T: Sync, R: Send + Sync>(&self, items: &[T], fetch: impl Fn(&T) -> R + Sync) -> Vec<R> {
        let (next, results): (_, Vec<_>) = (AtomicUsize::new(0), items.iter().map(|_| OnceLock::new()).collect());
        let work = || {
            let positions = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
            positions.take_while(|at| *at < items.len()).for_each(|at| _ = results[at].set(fetch(&items[at])));
        };
        std::thread::scope(|scope| {
            for _ in 1..items.len().min(AT_ONCE) {
                // If a thread does not start, the others do its share.
                let _ = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || {
                    self.fetcher.limits.apply_to_this_thread();
                    work();
                });
            }
            work();
        });
        results.into_iter().filter_map(OnceLock::into_inner).collect()
    }

    pub fn pins(&self) -> Pins {
        self.used.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// For a render of the whole project. A mistyped entry would let the download go to the original.
    pub fn unused_entries(&self) -> impl Iterator<Item = Diagnostic> {
        self.rules.iter().filter(|rule| !rule.is_used.load(Relaxed)).map(|rule| {
            let message = format!("nothing is fetched from {}", rule.prefix.identity());
            Diagnostic::warning(Code::UnusedSource, rule.prefix.origin, message)
                .with_hint("correct the address, or remove the entry; it must match whole segments")
        })
    }
}
