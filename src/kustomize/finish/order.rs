//! `sortOptions`.

use rustc_hash::FxHashMap;

use crate::kustomize::config::{Fields, Text};
use crate::kustomize::id::{KindOrder, or};
use crate::kustomize::interface::Order;
use crate::kustomize::object::Object;
use crate::kustomize::problem::{Outcome, invalid};

pub(in crate::kustomize) struct SortOptions {
    order: Text,
    /// The kinds to put first, and last.
    kinds: Option<[Vec<Text>; 2]>,
}

impl SortOptions {
    pub fn read(fields: &mut Fields) -> Self {
        let kinds = |fields: &mut Fields| ["orderFirst", "orderLast"].map(|name| fields.texts(name));
        Self { order: fields.text("order"), kinds: fields.object("legacySortOptions", kinds) }
    }
}

pub(super) fn sort(objects: &mut [Object], options: Option<&SortOptions>, fallback: Order) -> Outcome<()> {
    let order = match options.map(|options| (&*options.order, &options.kinds, options.order.origin)) {
        None if fallback == Order::Input => return Ok(()),
        Some(("fifo", None, _)) => return Ok(()),
        None | Some(("legacy", None, _)) => KindOrder::default(),
        Some(("legacy", Some([first, last]), _)) => KindOrder {
            first: first.iter().map(|kind| &**kind).collect(),
            last: last.iter().map(|kind| &**kind).collect(),
        },
        Some((_, _, origin)) => {
            return Err(invalid(
                origin,
                "these sort options do not fit",
                "write `order: fifo`, or `order: legacy` with any `legacySortOptions`",
            ));
        }
    };
    let mut kinds = FxHashMap::default();
    objects.sort_by_cached_key(|Object { id, .. }| {
        let kind = kinds.entry(id.gvk.clone()).or_insert_with(|| std::rc::Rc::new(order.key(&id.gvk))).clone();
        (kind, [or(&id.namespace, "~X"), "|", &id.name].concat())
    });
    Ok(())
}
