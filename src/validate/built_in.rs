//! The embedded schemas of Kubernetes' own kinds.

use std::sync::LazyLock;

use super::library::Library;
use super::shape::{Dialect, Shape, Source};
use crate::yaml::Node;

pub(super) const OBJECT_META: &str = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta";

/// Lines of a name and its schema, written by scripts/kubernetes-schemas.
const TEXT: &str = include_str!("built_in.txt");

pub(super) static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    // `str::lines` is several times slower, and every run waits for this.
    let lines = memchr::memchr_iter(b'\n', TEXT.as_bytes())
        .scan(0, |start, end| TEXT.get(std::mem::replace(start, end + 1)..end));
    let components = lines.filter_map(|line| line.split_once(' ')).map(|(name, schema)| {
        let name = smol_str::SmolStr::new_static(name);
        (name.clone(), Shape::new(Source::Json(schema), Dialect::BuiltIn, name))
    });
    Library { components: components.collect(), definitions: Node::default() }
});
