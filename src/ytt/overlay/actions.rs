//! Finds what one overlay item matches, and merges, removes, replaces, inserts or asserts there.

use starlark::values::Value;
use starlark::values::list::ListRef;
use starlark::values::tuple::TupleRef;

use super::expectation::{Expectation, MatchOutcome, mismatch};
use super::matcher::{Matcher, is_subset};
use super::{Level, Overlay};
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::yaml::Node;
use crate::ytt::annotation::{Annotation, Kind, Mark};
use crate::ytt::fault::Outcome;
use crate::ytt::runtime::{to_tree, to_value};
use crate::ytt::tree::{Tree, key_text};

/// The overlay item being applied.
#[derive(Clone, Copy)]
struct Item<'t> {
    key: Option<&'t Node>,
    tree: &'t Tree,
}

impl Item<'_> {
    fn origin(self) -> Origin {
        self.key.unwrap_or(&self.tree.node).origin
    }
}

impl<'v> Overlay<'_, 'v, '_, '_> {
    /// Applies `right`, one item of a map, list or set of documents, to such a collection.
    pub(super) fn item(
        &mut self,
        left: &mut Tree,
        level: &mut Level,
        key: Option<&Node>,
        right: &Tree,
        defaults: Expectation<'v>,
    ) -> Outcome<()> {
        let item = Item { key, tree: right };
        self.act(left, level, item, defaults)
            .map_err(|fault| fault.or_at(right.mark(Kind::Match).map_or(item.origin(), |mark| mark.origin)))
    }

    fn act(&mut self, left: &mut Tree, level: &mut Level, item: Item, defaults: Expectation<'v>) -> Outcome<()> {
        let action = self.session.arguments_of(action_of(item, level)?);
        if action.mark.kind == Kind::Append {
            return add(left, level, item.key, item.tree.clone());
        }
        let Some(matches) = self.matches(left, level, item, defaults)? else { return Ok(()) };
        match action.mark.kind {
            Kind::Remove => {
                matches.iter().rev().for_each(|index| remove(left, level, *index));
                Ok(())
            }
            Kind::Replace | Kind::Outright => self.replace(left, level, item, action, &matches),
            Kind::Insert => self.insert(left, level, item, action, &matches),
            Kind::Assert => self.assert(left, item, action, &matches, defaults),
            // A document that matches nothing is not added, unlike an item.
            _ if matches.is_empty() && !matches!(level, Level::Documents(_)) => {
                add(left, level, item.key, item.tree.clone())
            }
            _ => {
                let defaults = self.child_defaults(item.tree, defaults)?;
                matches
                    .iter()
                    .try_for_each(|index| left.edit(*index, |matched| self.merge(matched, item.tree, defaults)))
            }
        }
    }

    /// The positions that the item applies to, or none if a `when` turns it off.
    fn matches(
        &mut self,
        left: &Tree,
        level: &Level,
        item: Item,
        defaults: Expectation<'v>,
    ) -> Outcome<Option<Vec<usize>>> {
        let annotation = self.session.annotation(item.tree, Kind::Match);
        let keywords = annotation.map(|annotation| annotation.keywords(["by", "expects", "missing_ok", "when"]));
        let [by, expects, missing_ok, when] = keywords.transpose()?.unwrap_or_default();
        let matches = match (level, by) {
            (Level::Only, _) => vec![0],
            (Level::Map, None) => item.key.and_then(|key| left.position(key)).into_iter().collect(),
            (Level::List, None) if annotation.is_none() => return Ok(Some(Vec::new())),
            (_, None) => {
                let mark = annotation.map_or(Mark::bare(Kind::Match, item.origin()), |annotation| annotation.mark);
                return Err(mark.misuse(
                    "needs `by` on a document or list item",
                    "add by=overlay.all, by=overlay.subset({...}) or a function",
                ));
            }
            (_, Some(by)) => Matcher::new(by, !matches!(level, Level::Documents(_)), self.eval)?
                .search(left, item.tree, self.eval)?,
        };
        if item.tree.has(Kind::Optional) || (item.tree.has(Kind::Outright) && by.is_none() && when.is_none()) {
            return Ok(Some(matches));
        }
        match (Expectation { expects, missing_ok, when }).or(defaults).check(matches.len(), self.eval)? {
            MatchOutcome::Met => Ok(Some(matches)),
            MatchOutcome::Skip => Ok(None),
            MatchOutcome::Unmet(wanted) => {
                let origin = annotation.map_or(item.origin(), |annotation| annotation.mark.origin);
                Err(mismatch(origin, left, item.key.filter(|_| by.is_none()), &matches, &wanted).into())
            }
        }
    }

    fn child_defaults(&self, right: &Tree, inherited: Expectation<'v>) -> Outcome<Expectation<'v>> {
        let Some(annotation) = self.session.annotation(right, Kind::MatchChildDefaults) else { return Ok(inherited) };
        let [expects, missing_ok, when] = annotation.keywords(["expects", "missing_ok", "when"])?;
        Ok(Expectation { expects, missing_ok, when }.or(inherited))
    }

    fn merge(&mut self, left: &mut Tree, right: &Tree, defaults: Expectation<'v>) -> Outcome<()> {
        if left.node.is_null() || !right.is_collection() {
            left.set_value(right.clone());
            return Ok(());
        }
        self.merge_items(left, right, defaults)
    }

    fn replace(
        &mut self,
        left: &mut Tree,
        level: &mut Level,
        item: Item,
        action: Annotation<'v>,
        matches: &[usize],
    ) -> Outcome<()> {
        let [via, or_add] = action.keywords(["via", "or_add"])?;
        let (via, or_add) = (action.function("via", via)?, action.flag("or_add", or_add)?);
        for &index in matches {
            let value = self.derive(via, &left.child(index), item.tree, action)?;
            left.edit(index, |matched| *matched = value);
            if let Some(key) = item.key.filter(|key| left.key(index) != Some(key)) {
                left.position(key).filter(|other| *other != index).map_or(Ok(()), |_| Err(repeated_key(key)))?;
                left.set_key(index, key);
            }
        }
        if matches.is_empty() && (or_add || action.mark.kind == Kind::Outright) {
            let value = self.derive(via, &Tree::default(), item.tree, action)?;
            add(left, level, item.key, value)?;
        }
        Ok(())
    }

    fn insert(
        &mut self,
        left: &mut Tree,
        level: &mut Level,
        item: Item,
        action: Annotation<'v>,
        matches: &[usize],
    ) -> Outcome<()> {
        if action.named.is_empty() {
            return Err(action.mark.misuse("does not say where", "add before=True or after=True"));
        }
        let [before, after, via] = action.keywords(["before", "after", "via"])?;
        let (before, after, via) =
            (action.flag("before", before)?, action.flag("after", after)?, action.function("via", via)?);
        // Each overlay can triple the list, so a few dozen of them could fill any memory.
        self.session.spend(2 * matches.len() * size_of::<Node>())?;
        let old = left.clone();
        left.clear();
        let mut sources = Vec::new();
        for (index, (_, existing)) in old.children().enumerate() {
            let new = matches
                .binary_search(&index)
                .is_ok()
                .then(|| self.derive(via, &existing, item.tree, action))
                .transpose()?;
            for value in [new.clone().filter(|_| before), Some(existing), new.filter(|_| after)].into_iter().flatten() {
                left.push(None, value);
                sources.push(index);
            }
        }
        if let Level::Documents(files) = level {
            **files = sources.iter().filter_map(|index| files.get(*index).copied()).collect();
        }
        Ok(())
    }

    /// What a `via` function makes of the two sides, or the right side if there is none.
    fn derive(&mut self, via: Option<Value<'v>>, left: &Tree, right: &Tree, action: Annotation<'v>) -> Outcome<Tree> {
        let Some(via) = via else { return Ok(right.clone()) };
        let result = self.call(via, left, right)?;
        Ok(to_tree(result, action.mark.origin, self.eval)?.with_marks(right.marks()))
    }

    fn call(&mut self, function: Value<'v>, left: &Tree, right: &Tree) -> Outcome<Value<'v>> {
        let heap = self.eval.heap();
        Ok(self.eval.eval_function(function, &[to_value(left, heap)?, to_value(right, heap)?], &[])?)
    }

    fn assert(
        &mut self,
        left: &mut Tree,
        item: Item,
        action: Annotation<'v>,
        matches: &[usize],
        defaults: Expectation<'v>,
    ) -> Outcome<()> {
        let [via] = action.keywords(["via"])?;
        let (via, defaults) = (action.function("via", via)?, self.child_defaults(item.tree, defaults)?);
        for &index in matches {
            let matched = left.child(index);
            let objection = match via {
                Some(via) => objection(self.call(via, &matched, item.tree)?, action)?,
                None => (!is_subset(&item.tree.node, &matched.node)).then_some("the values differ"),
            };
            if let Some(objection) = objection {
                let error = Diagnostic::error(
                    Code::OverlayAssertion,
                    action.mark.origin,
                    format!("the assertion failed: {objection}"),
                );
                return Err(error
                    .with_note(matched.node.origin, "it was made of this value")
                    .with_hint("change the value or the assertion")
                    .into());
            }
            left.edit(index, |matched| self.merge_items(matched, item.tree, defaults))?;
        }
        Ok(())
    }
}

/// Why an assertion's function rejects the value, if it does.
fn objection<'v>(result: Value<'v>, action: Annotation<'v>) -> Outcome<Option<&'v str>> {
    let pair = TupleRef::from_value(result)
        .map(TupleRef::content)
        .or_else(|| ListRef::from_value(result).map(ListRef::content));
    let answer = match pair {
        Some([passed, message]) => passed.unpack_bool().zip(message.unpack_str()),
        _ if result.is_none() => Some((true, "")),
        _ => result.unpack_bool().map(|passed| (passed, "the function returned False")),
    };
    let wanted = "a function that returns None, a boolean, or a boolean and a message";
    let (passed, message) = answer.ok_or_else(|| action.wrong_type("the result of `via`", wanted, result))?;
    Ok((!passed).then_some(message))
}

fn action_of(item: Item, level: &Level) -> Outcome<Mark> {
    let mut actions = item.tree.marks().iter().rev().filter(|mark| mark.kind.is_overlay_action());
    let written = actions.next().copied();
    if let (Some(one), Some(other)) = (written, actions.find(|mark| Some(mark.kind) != written.map(|one| one.kind))) {
        return Err(one.misuse(format!("conflicts with @{}", other.kind.name()), "keep one of them"));
    }
    let outright = item.tree.mark(Kind::Outright).filter(|_| matches!(level, Level::Map | Level::Only));
    match written {
        Some(mark @ Mark { kind: Kind::Insert | Kind::Append, .. }) if matches!(level, Level::Map) => {
            Err(mark.misuse("is for list items and documents", "to add a key, use @overlay/match missing_ok=True"))
        }
        Some(mark) if mark.kind != Kind::Merge => Ok(mark),
        _ => Ok(outright.unwrap_or(Mark::bare(Kind::Merge, item.origin()))),
    }
}

fn add(left: &mut Tree, level: &mut Level, key: Option<&Node>, value: Tree) -> Outcome<()> {
    if let Some(key) = key.filter(|key| left.position(key).is_some()) {
        return Err(repeated_key(key).into());
    }
    if let Level::Documents(files) = level {
        files.extend(files.last().copied());
    }
    left.push(key.cloned(), value);
    Ok(())
}

fn remove(left: &mut Tree, level: &mut Level, index: usize) {
    left.remove(index);
    if let Level::Documents(files) = level
        && index < files.len()
    {
        files.remove(index);
    }
}

fn repeated_key(key: &Node) -> Diagnostic {
    Diagnostic::error(
        Code::DuplicateKey,
        key.origin,
        format!("this overlay would put the key `{}` in a map twice", key_text(key)),
    )
    .with_hint("match the existing key, or use another one")
}
