//! Where a chart and each of its subcharts find their values in a release.

use crate::diagnostic::Diagnostic;
use crate::resource::{FieldPath, Segment, merge};
use crate::yaml::Node;

/// One use of a chart. A subchart with two aliases has two.
#[derive(Clone, Default)]
pub(in crate::helm) struct Placement {
    /// As in its own Chart.yaml.
    pub name: String,
    /// The keys that lead to its values; none for the release's own chart.
    pub scope: Vec<Segment>,
    /// Its defaults, without what the charts above it set for it.
    pub defaults: Node,
    /// For each step of `scope`, the entry under `dependencies`, or null.
    pub(super) declarations: Vec<Node>,
    /// Set if helm would not use an alias in `scope`, and so would read the values elsewhere.
    pub ignored_alias: Option<Diagnostic>,
}

impl Placement {
    /// What its templates see of a release's `values`.
    pub fn view(&self, values: &Node) -> Node {
        view(&self.scope, values)
    }

    /// Whether a `condition` or `tags` leaves it, or a chart above it, out of a release with these `values`.
    pub fn is_switched_off(&self, values: &Node) -> bool {
        self.declarations.iter().enumerate().any(|(depth, declaration)| {
            let parent = view(&self.scope[..depth], values);
            let mut conditions = declaration.str_at(&["condition"]).unwrap_or_default().trim().split(',');
            let decided = conditions.find_map(|path| parent.at(&path.split('.').collect::<Vec<_>>())?.as_bool());
            let tags = declaration.get("tags").into_iter().flat_map(Node::children);
            let tagged = || tags.filter_map(|tag| values.at(&["tags", tag.as_str()?])?.as_bool()).max();
            decided.or_else(tagged) == Some(false)
        })
    }

    /// Its own path for one of the release's: below its scope, or in the `global` of a chart above it.
    pub fn receives(&self, path: &[Segment]) -> Option<Vec<Segment>> {
        let shared = self.scope.iter().zip(path).take_while(|(own, other)| own == other).count();
        let rest = &path[shared..];
        let is_received = shared == self.scope.len() || rest.first().and_then(Segment::key) == Some("global");
        is_received.then(|| [&self.scope, rest].concat())
    }
}

/// The values at `scope`. The `global` of each chart above wins over those below it.
fn view(scope: &[Segment], values: &Node) -> Node {
    let at = |depth: usize| FieldPath(scope[..depth].to_vec()).get(values).filter(|node| node.as_map().is_some());
    let mut view = at(scope.len()).cloned().unwrap_or_else(|| Node::map([]));
    for global in (0..scope.len()).rev().filter_map(|depth| at(depth)?.get("global")) {
        if global.as_map().is_some() {
            merge(view.make_map().slot("global"), global);
        }
    }
    view
}
