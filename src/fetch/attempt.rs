//! Words a failure to fetch one reference.

use super::address::Address;
use super::pin::{Pin, Subject};
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::yaml::Located;

#[derive(Clone, Copy)]
pub(super) struct Attempt<'a> {
    pub subject: &'a Subject,
    /// As it is written at `origin`.
    pub address: &'a Address,
    pub origin: Origin,
    pub mirror: Option<&'a Address>,
    /// What the lock file has for it.
    pub stored: Option<&'a Located<Pin>>,
}

/// Gives a problem that has no place this one.
pub(super) fn at(origin: Origin, mut problem: Diagnostic) -> Diagnostic {
    problem.default_to(origin);
    problem
}

impl<'a> Attempt<'a> {
    pub fn new(subject: &'a Subject, address: &'a Address, origin: Origin) -> Self {
        Self { subject, address, origin, mirror: None, stored: None }
    }

    /// Says what was being fetched, from where, and for which line.
    pub fn failed(&self, mut problem: Diagnostic) -> Vec<Diagnostic> {
        if problem.origin().file.is_none() {
            let through = self.mirror.map(|mirror| format!(" from its mirror {mirror}")).unwrap_or_default();
            problem = at(self.origin, problem.prefixed(&format!("cannot fetch {}{through}", self.subject)));
        }
        // A pin that the server no longer has is the cause, though the reference itself may be right.
        let is_gone = problem.is(Code::NotPublished) && self.subject.can_move();
        if let Some(pin) = self.stored.filter(|_| is_gone) {
            let remedy =
                format!("it is pinned to {}; `parbake update {}` moves that", pin.value, self.subject.short_name());
            problem = problem.with_note(pin.origin, remedy);
        }
        if problem.is(Code::Offline) {
            problem = match self.stored {
                Some(pin) => {
                    problem.with_note(pin.origin, format!("it is pinned to {}, which is not in the cache", pin.value))
                }
                None if self.subject.can_move() => {
                    problem.with_note(Origin::NONE, "only a pin lets the cache answer for it")
                }
                None => problem,
            };
        }
        vec![if self.address.may_hold_secret() { problem.without_excerpt() } else { problem }]
    }
}
