//! Tells when the matches of a search in several bundles are all one object.

use super::{Catalog, Directory};
use crate::overlay;
use crate::resolve::MOST_MATCHES;
use crate::resource::{copies, find_references, hooks};

/// How far the selectors of two copies are followed to show that they render alike.
const COPY_DEPTH: usize = 3;

impl Catalog {
    /// Leaves one number if all are copies of one object in several bundles, or hook twins of it.
    pub(super) fn one_of_each(&self, mut matches: Vec<usize>) -> Vec<usize> {
        let identity = |number: &usize| copies::in_cluster(&self.resource(*number).identity);
        if !(2..MOST_MATCHES).contains(&matches.len())
            || matches.iter().any(|other| identity(other) != identity(&matches[0]))
        {
            return matches;
        }
        let is_lasting = |number: &usize| !hooks::is_hook(&self.resource(*number).node);
        if matches.iter().any(is_lasting) {
            matches.retain(is_lasting);
        }
        if matches[1..].iter().all(|other| self.render_alike(matches[0], *other, COPY_DEPTH)) {
            // What is secret in any copy must stay hidden.
            matches.sort_by_cached_key(|number| std::cmp::Reverse(self.resource(*number).node.deepest_exposure()));
            matches.truncate(1);
        }
        matches
    }

    /// Whether two objects are identical, and so is what each finds in its own bundle, `depth` selectors deep.
    fn render_alike(&self, one: usize, other: usize, depth: usize) -> bool {
        let (resource, bundles) = (self.resource(one), self.objects[one].bundle.zip(self.objects[other].bundle));
        if copies::in_cluster(&resource.identity) != copies::in_cluster(&self.resource(other).identity)
            || !copies::are_identical(resource, self.resource(other))
        {
            return false;
        }
        let Some((own, theirs)) = bundles.filter(|(own, theirs)| own != theirs) else { return true };
        let find_alike = |search: &dyn Fn(&Directory) -> Vec<usize>| {
            match (&search(&self.own[own])[..], &search(&self.own[theirs])[..]) {
                ([], []) => true,
                // The one that looks outward finds the same, if no third bundle has it too.
                ([_], []) | ([], [_]) => search(self.wide()).len() == 1,
                // One that reads itself brings up nothing new.
                ([a], [b]) => (*a, *b) == (one, other) || (depth > 0 && self.render_alike(*a, *b, depth - 1)),
                _ => false,
            }
        };
        let references = find_references(&resource.node, &resource.identity, &mut Vec::new());
        let label = overlay::label_of(resource).ok().flatten();
        // The selectors inside an Overlay's template are not known before it is compiled.
        let hides_selectors = resource.is_overlay()
            && resource.node.str_at(&["spec", "overlay"]).is_some_and(|text| text.contains("selector"));
        !hides_selectors
            && references.iter().all(|reference| {
                find_alike(&|directory| self.matches_in(directory, &reference.selector, self.namespace_of(one)))
            })
            && label.is_none_or(|label| {
                find_alike(&|directory| directory.overlays_by_label.get(&label).cloned().unwrap_or_default())
            })
    }
}
