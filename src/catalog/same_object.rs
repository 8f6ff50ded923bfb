//! Tells when the matches of a search in several units are all one object.

use super::ids::ObjectId;
use super::query::Query;
use super::store::{Catalog, View};
use crate::overlay;
use crate::resolve::MOST_MATCHES;
use crate::resource::{copies, find_references, hooks};

/// How far the selectors of two copies are followed to show that they render alike.
const COPY_DEPTH: usize = 3;

/// Leaves one match if all are copies of one object in several units, or hook twins of it.
pub(super) fn one_of_each(catalog: &Catalog, mut matches: Vec<ObjectId>, view: View) -> Vec<ObjectId> {
    let identity = |id: &ObjectId| copies::in_cluster(&catalog.resource(*id).identity);
    if !(2..MOST_MATCHES).contains(&matches.len())
        || matches.iter().any(|other| identity(other) != identity(&matches[0]))
    {
        return matches;
    }
    let is_lasting = |id: &ObjectId| !hooks::is_hook(&catalog.resource(*id).node);
    if matches.iter().any(is_lasting) {
        matches.retain(is_lasting);
    }
    let view = if view == View::Authored { view } else { View::All };
    if matches[1..].iter().all(|other| render_alike(catalog, matches[0], *other, view, COPY_DEPTH)) {
        // What is secret in any copy must stay hidden. The rank keeps the choice the same in a partial render.
        matches.sort_by_cached_key(|id| {
            let rank = catalog.unit_of(*id).map(|unit| unit.about.rank);
            (std::cmp::Reverse(catalog.resource(*id).node.deepest_exposure()), rank)
        });
        matches.truncate(1);
    }
    matches
}

/// Whether two objects are identical, and so is what each finds in its own unit, `depth` selectors deep.
fn render_alike(catalog: &Catalog, one: ObjectId, other: ObjectId, view: View, depth: usize) -> bool {
    let (resource, units) = (catalog.resource(one), catalog.object(one).unit.zip(catalog.object(other).unit));
    if copies::in_cluster(&resource.identity) != copies::in_cluster(&catalog.resource(other).identity)
        || !copies::are_identical(resource, catalog.resource(other))
    {
        return false;
    }
    let Some((own, theirs)) = units.filter(|(own, theirs)| own != theirs) else { return true };
    let finds_alike = |query: Query| {
        let [in_own, in_theirs] = [own, theirs].map(|unit| query.run(catalog, &catalog.units()[unit].index, view));
        match (&in_own[..], &in_theirs[..]) {
            ([], []) => true,
            // The one that looks outward finds the same, if no third unit has it too.
            ([_], []) | ([], [_]) => query.run(catalog, catalog.whole_index(), view).len() == 1,
            // One that reads itself brings up nothing new.
            ([a], [b]) => (*a, *b) == (one, other) || (depth > 0 && render_alike(catalog, *a, *b, view, depth - 1)),
            _ => false,
        }
    };
    let references = find_references(&resource.node, &resource.identity, &mut Vec::new());
    let label = overlay::label_of(resource).ok().flatten();
    // The selectors inside an Overlay's template are not known before it is compiled.
    let hides_selectors = resource.is_overlay()
        && resource.node.str_at(&["spec", "overlay"]).is_some_and(|text| text.contains("selector"));
    !hides_selectors
        && references
            .iter()
            .all(|reference| finds_alike(Query::Selector(&reference.selector, catalog.namespace_of(one))))
        && label.is_none_or(|label| finds_alike(Query::OverlayLabel(&label)))
}
