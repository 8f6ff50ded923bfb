//! Maps. `set`, `unset` and the merges change their first argument. Go's order of keys is chance; here it is sorted.

use crate::gotemplate::Param::{Any, Dict, Str};
use crate::gotemplate::value::{Element, Map, Value, types};
use crate::gotemplate::{Function, Result, Run, fmt, function};

pub(super) static FUNCTIONS: &[Function] = &[
    function("dict", &[], dict).variadic(Any),
    function("get", &[Dict, Str], |run, a| Ok(run.read(&a[0].map(), a[1].str()).unwrap_or_else(|| "".into()))),
    function("hasKey", &[Dict, Str], |run, a| Ok(run.read(&a[0].map(), a[1].str()).is_some().into())),
    function("set", &[Dict, Str, Any], |run, a| {
        run.store(&a[0].map(), a[1].str().clone(), a[2].clone()).map(|()| a[0].clone())
    }),
    function("unset", &[Dict, Str], |_, a| {
        a[0].map().remove(a[1].str());
        Ok(a[0].clone())
    }),
    function("pluck", &[Str], |run, a| {
        Ok(types::SLICE.list(a[1..].iter().filter_map(|map| run.read(&map.map(), a[0].str()))))
    })
    .variadic(Dict),
    function("keys", &[], |_, a| {
        Ok(types::STRINGS.list(a.iter().flat_map(|map| map.map().snapshot()).map(|entry| entry.0)))
    })
    .variadic(Dict),
    function("values", &[Dict], |_, a| Ok(types::SLICE.list(a[0].map().snapshot().into_iter().map(|entry| entry.1)))),
    function("pick", &[Dict], |_, a| Ok(filtered(a, true))).variadic(Str),
    function("omit", &[Dict], |_, a| Ok(filtered(a, false))).variadic(Str),
    function("dig", &[Any, Any, Any], dig).variadic(Any),
    function("merge mustMerge", &[Dict], |run, a| merge_all(run, a, false)).variadic(Dict),
    function("mergeOverwrite mustMergeOverwrite", &[Dict], |run, a| merge_all(run, a, true)).variadic(Dict),
];

fn dict(run: &mut Run, a: &[Value]) -> Result<Value> {
    let mut entries = Vec::with_capacity(a.len().div_ceil(2));
    for pair in a.chunks(2) {
        entries.push((fmt::to_text(&pair[0], &run.budget)?, pair.get(1).cloned().unwrap_or_else(|| "".into())));
    }
    Ok(Map::from_entries(&types::MAP, entries).into())
}

fn filtered(a: &[Value], keeps_listed: bool) -> Value {
    let map = a[0].map();
    let kept = map
        .entries()
        .iter()
        .filter(|(key, _)| a[1..].iter().any(|listed| listed.str() == key) == keeps_listed)
        .cloned()
        .collect();
    Map::from_sorted(&types::MAP, kept).into()
}

fn dig(run: &mut Run, a: &[Value]) -> Result<Value> {
    let (keys, default, mut found) = (&a[..a.len() - 2], &a[a.len() - 2], a[a.len() - 1].clone());
    let require = |value: &Value, of: &'static types::Type| match value.of() == of {
        true => Ok(()),
        false => Err(format!("interface conversion: interface {{}} is {}, not {}", value.type_name(), of.name)),
    };
    keys.iter().try_for_each(|key| require(key, &types::STRING))?;
    for key in keys {
        require(&found, &types::MAP)?;
        match run.read(&found.map(), key.str()) {
            Some(value) => found = value,
            None => return Ok(default.clone()),
        }
    }
    Ok(found)
}

fn merge_all(run: &mut Run, a: &[Value], overwrites: bool) -> Result<Value> {
    let mut target = a[0].map();
    for source in a[1..].iter().filter(|source| !source.of().is_nil) {
        if target.of().is_nil {
            target = Map::new();
        }
        merge(run, &target, &source.map(), overwrites, 0)?;
    }
    Ok(target.into())
}

/// What the target lacks is shared with the source and not copied, so a later merge can change the source.
fn merge(run: &mut Run, target: &Map, source: &Map, overwrites: bool, depth: usize) -> Result<()> {
    if target.identity() == source.identity() || target.of().is_nil {
        return Ok(());
    }
    for (key, new) in source.snapshot() {
        run.budget.visit(depth, 0)?;
        let old = target.get(&key).unwrap_or(Value::Nil);
        let replaces = match (&old, &new) {
            (_, Value::Nil) => overwrites,
            (Value::Map(old), Value::Map(new)) => {
                merge(run, old, new, overwrites, depth + 1).map(|()| old.is_empty())?
            }
            _ => overwrites || !old.is_true(),
        };
        if replaces {
            if target.of().element != Element::Any && target.of().element != source.of().element {
                return Err(format!("cannot merge a {} into a {}", source.of().name, target.of().name).into());
            }
            run.store(target, key, new)?;
        }
    }
    Ok(())
}
