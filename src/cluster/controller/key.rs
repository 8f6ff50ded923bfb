//! Names one Overlay or RuntimeResource.

use std::fmt;

use smol_str::SmolStr;

use super::api::Address;
use crate::resource::Kind;
use crate::resource::names::OWN_API_VERSION;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum OwnKind {
    Overlay,
    RuntimeResource,
}

impl OwnKind {
    pub const ALL: [Self; 2] = [Self::Overlay, Self::RuntimeResource];

    pub fn name(self) -> &'static str {
        match self {
            Self::Overlay => "Overlay",
            Self::RuntimeResource => "RuntimeResource",
        }
    }

    pub fn served(self) -> Kind {
        Kind::assumed(OWN_API_VERSION, self.name())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Key {
    pub kind: OwnKind,
    pub namespace: SmolStr,
    pub name: SmolStr,
}

impl Key {
    pub fn new(kind: OwnKind, namespace: &str, name: &str) -> Self {
        Self { kind, namespace: namespace.into(), name: name.into() }
    }

    pub fn address(&self) -> Address {
        Address::new(self.kind.served(), &self.namespace, &self.name)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}/{}", self.kind.name(), self.namespace, self.name)
    }
}
