//! Turns a failed request into a diagnostic, with the hint that fits both the failure and what was asked.

use crate::cluster::error::{ApiError, CHECK_CREDENTIALS, Cause};
use crate::cluster::proxy::Proxy;
use crate::diagnostic::{Code, Diagnostic, Origin};

/// What a request asked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Asked {
    /// The version or the list of API groups, which every API server answers itself.
    Server,
    /// The kinds or schemas of one API version, which may be served by an aggregated API.
    ApiVersion,
    /// The objects of the selector at this place.
    Objects(Origin),
}

const CHECK_SERVER: &str = "check the context's server with `kubectl cluster-info`";
const CHECK_PROXY: &str =
    "check the proxy's address and credentials; NO_PROXY exempts a server, but not from `proxy-url`";
const CHECK_API: &str = "try again; `kubectl get apiservices` shows an API that is down";

pub(super) fn diagnostic(action: &str, asked: Asked, error: &ApiError, proxy: Option<&Proxy>) -> Diagnostic {
    let (code, hint) = match (error.cause, error.code) {
        (Cause::Credentials, _) => (Code::ClusterDenied, CHECK_CREDENTIALS),
        (Cause::Proxy, _) | (_, Some(407)) => (Code::ClusterUnreachable, CHECK_PROXY),
        (Cause::Tls, _) => (
            Code::ClusterUnreachable,
            "check the cluster's `server`, `certificate-authority` and `tls-server-name`, and the user's certificate",
        ),
        (Cause::ForeignAnswer, _) => {
            (Code::ClusterUnreachable, "a proxy or login page may be in the way; check the context's `server`")
        }
        (Cause::Timeout, _) if asked == Asked::ApiVersion => (Code::ClusterUnreachable, CHECK_API),
        (_, None) => (Code::ClusterUnreachable, CHECK_SERVER),
        (_, Some(401)) => (Code::ClusterDenied, "log in again; the server does not accept the context's credentials"),
        (_, Some(403)) if asked == Asked::Server => (
            Code::ClusterDenied,
            "any logged-in user may read this; check that the context has a user with credentials",
        ),
        (_, Some(403)) => {
            (Code::ClusterDenied, "grant this to the context's user; `kubectl auth can-i --list` shows what it may do")
        }
        (_, Some(429)) => (Code::ClusterFailed, "the server is limiting requests; try again later"),
        (_, Some(..500)) if asked == Asked::Server => (
            Code::ClusterFailed,
            "check that the context's `server` is an API server, with the right scheme, port and path",
        ),
        _ if asked == Asked::Server => {
            (Code::ClusterFailed, "the server or a gateway before it is down; try again later")
        }
        _ if asked == Asked::ApiVersion => (Code::ClusterFailed, CHECK_API),
        (_, Some(400)) => (Code::ClusterFailed, "check that the selector's labels are valid label names and values"),
        (_, Some(405)) => (
            Code::ClusterFailed,
            "this kind cannot be read in this way; `kubectl api-resources -o wide` lists its verbs",
        ),
        (_, Some(410)) => (Code::ClusterFailed, "the list expired between two pages; try again"),
        _ => (Code::ClusterFailed, CHECK_API),
    };
    let origin = if let Asked::Objects(origin) = asked { origin } else { Origin::NONE };
    let problem = Diagnostic::error(code, origin, format!("cannot {action}: {error}")).with_hint(hint);
    match proxy {
        Some(proxy) if asked == Asked::Server && error.cause != Cause::Proxy => {
            problem.with_note(Origin::NONE, format!("the request went through {proxy}"))
        }
        _ => problem,
    }
}
