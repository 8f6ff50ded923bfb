//! A document of data values or schema, on its way to the library that it is meant for.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::yaml::Node;
use crate::ytt::annotation::Kind;
use crate::ytt::fault::Outcome;
use crate::ytt::overlay;
use crate::ytt::runtime::Session;
use crate::ytt::tree::Tree;

/// A library by its path, its alias, or both. What is not given is empty.
#[derive(Clone, Debug, Default)]
pub(in crate::ytt) struct Reference {
    pub path: String,
    pub alias: String,
}

impl Reference {
    fn selects(&self, library: &Self) -> bool {
        match (self.path.as_str(), self.alias.as_str()) {
            (path, "") => path == library.path,
            (path, alias) => alias == library.alias && (path.is_empty() || path == library.path),
        }
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "@{}{}{}", self.path, if self.alias.is_empty() { "" } else { "~" }, self.alias)
    }
}

#[derive(Clone, Debug)]
pub(in crate::ytt) struct Layer {
    pub(super) tree: Tree,
    /// The libraries that it has yet to pass through.
    pub(super) route: Vec<Reference>,
    /// Whether it goes on top of what `with_data_values` gives.
    comes_last: bool,
    delivered: Arc<AtomicBool>,
}

impl From<Tree> for Layer {
    fn from(tree: Tree) -> Self {
        Self { tree, route: Vec::new(), comes_last: false, delivered: Arc::default() }
    }
}

impl Layer {
    pub fn plain(values: &Node, depth: usize, library: Option<&str>) -> Outcome<Self> {
        let route = library.map(|library| parse_route(library, values.origin)).transpose()?;
        Ok(Self { route: route.unwrap_or_default(), ..overlay::plain(values, depth).into() })
    }

    pub(super) fn annotated(document: Tree, session: &Session) -> Outcome<Self> {
        let mut layer = Self::from(document);
        if let Some(reference) = session.annotation(&layer.tree, Kind::LibraryRef) {
            layer.route = parse_route(reference.single_text()?, reference.mark.origin)?;
        }
        if let Some(values) = session.annotation(&layer.tree, Kind::Values) {
            let [after] = values.keywords(["after_library_module"])?;
            if after.is_some() && layer.route.is_empty() {
                return Err(values.mark.misuse("has `after_library_module` but names no library", "add @library/ref"));
            }
            layer.comes_last = values.flag("after_library_module", after)?;
        }
        Ok(layer)
    }

    /// The layers that are for `library` or for one inside it, in the order in which they apply.
    pub(super) fn deliver(layers: &[Self], library: &Reference) -> Vec<Self> {
        let mut selected = Vec::new();
        for layer in layers.iter().filter(|layer| layer.route.first().is_none_or(|next| next.selects(library))) {
            layer.delivered.store(true, Ordering::Relaxed);
            let route = layer.route.iter().skip(1).cloned().collect();
            selected.push(Self { route, comes_last: layer.comes_last, ..layer.tree.clone().into() });
        }
        selected.sort_by_key(|layer| layer.comes_last);
        selected
    }

    pub(super) fn undelivered(&self) -> Option<Diagnostic> {
        let next = self.route.first().filter(|_| !self.delivered.load(Ordering::Relaxed))?;
        let origin = self.tree.mark(Kind::LibraryRef).map_or(self.tree.node.origin, |mark| mark.origin);
        let message = format!("this document is for the library `{next}`, which no template evaluates");
        Some(
            Diagnostic::error(Code::UnusedLibraryValues, origin, message)
                .with_hint("check the name against the calls to library.get"),
        )
    }
}

fn parse_route(text: &str, origin: Origin) -> Result<Vec<Reference>, Diagnostic> {
    let reference = |piece: &str| match piece.split_once('~') {
        None => Some(Reference { path: piece.to_owned(), alias: String::new() }),
        Some((_, alias)) if alias.is_empty() || alias.contains('~') => None,
        Some((path, alias)) => Some(Reference { path: path.to_owned(), alias: alias.to_owned() }),
    };
    text.strip_prefix('@').and_then(|route| route.split('@').map(reference).collect()).ok_or_else(|| {
        Diagnostic::error(Code::InvalidAnnotation, origin, format!("`{text}` does not refer to a library"))
            .with_hint("write @path, @~alias or @path~alias, and chain them for nested libraries")
    })
}
