//! A host for tests, which supplies nothing.

use std::rc::Rc;

use super::address::Address;
use super::interface::{Host, PublishedChart, Release, Repository};
use crate::diagnostic::{Checked, Code, Diagnostic, FileName, Origin};
use crate::yaml::Node;

pub(crate) struct LocalOnly;

fn refuse<T>(origin: Origin) -> Checked<T> {
    Err(Diagnostic::error(Code::FetchFailed, origin, "this needs a host").into())
}

impl Host for LocalOnly {
    fn repository(&self, _: &Address, origin: Origin) -> Checked<Rc<dyn Repository + '_>> {
        refuse(origin)
    }

    fn download(&self, _: &str, origin: Origin) -> Checked<Vec<u8>> {
        refuse(origin)
    }

    fn published_values(&self, _: &PublishedChart, origin: Origin) -> Checked<(FileName, Vec<u8>)> {
        refuse(origin)
    }

    fn render(&self, _: &Release, origin: Origin) -> Checked<Vec<Node>> {
        refuse(origin)
    }
}
