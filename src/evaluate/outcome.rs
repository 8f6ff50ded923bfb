//! What became of one object.

use crate::catalog::ObjectId;
use crate::diagnostic::Diagnostic;
use crate::units::Status;
use crate::yaml::Node;

pub(crate) struct Outcome {
    pub state: State,
    pub message: String,
    pub diagnostics: Vec<Diagnostic>,
}

pub(crate) enum State {
    Ready(Node),
    Deferred(Box<Pending>),
    /// A generator or policy that has done its work, and is not written.
    Consumed(Node),
    /// An Overlay's inputs; `None` is one that is runtime-only.
    Values(Vec<Option<Node>>),
    Busy,
    Failed,
}

/// A manifest that the cluster must finish.
pub(crate) struct Pending {
    /// With all known values filled in.
    pub manifest: Node,
    /// What selectors see of it: all that may still change is runtime-only.
    pub view: Node,
    /// The positions of the references that remain.
    pub references: Vec<usize>,
    pub overlay: Option<ObjectId>,
}

impl Outcome {
    pub fn new(state: State, message: impl Into<String>, diagnostics: Vec<Diagnostic>) -> Self {
        Self { state, message: message.into(), diagnostics }
    }

    /// `otherwise` is the message when the error is another object's.
    pub fn failed(diagnostics: Vec<Diagnostic>, otherwise: &str) -> Self {
        let message =
            diagnostics.iter().find(|problem| problem.is_error()).map_or(otherwise, Diagnostic::message).to_owned();
        Self::new(State::Failed, message, diagnostics)
    }

    pub fn status(&self) -> Status {
        match &self.state {
            State::Values(values) if values.iter().all(Option::is_some) => Status::Healthy,
            State::Ready(_) | State::Consumed(_) => Status::Healthy,
            State::Deferred(_) | State::Values(_) => Status::Deferred,
            State::Busy => Status::Busy,
            State::Failed => Status::Unhealthy,
        }
    }

    /// What a selector sees of it, if it came to a manifest.
    pub fn view(&self) -> Option<&Node> {
        match &self.state {
            State::Ready(manifest) | State::Consumed(manifest) => Some(manifest),
            State::Deferred(pending) => Some(&pending.view),
            State::Values(_) | State::Busy | State::Failed => None,
        }
    }
}
