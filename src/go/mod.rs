//! Go's dialects of small formats, which the engines share.

pub(crate) mod duration;
pub(crate) mod float;
pub(crate) mod path;
pub(crate) mod percent;
pub(crate) mod regexp;
pub(crate) mod semver;
pub(crate) mod url;
pub(crate) mod yaml;
