//! Finds a function by its name, and calls the overload that fits the arguments.

use super::{addresses, conversions, formatting, lists, quantities, strings, times, versions};
use crate::cel::outcome::{Budget, Outcome, Stop};
use crate::cel::value::Value;

/// Gives [`Stop::MISMATCH`] for arguments that it has no overload for. The target of a method is the first.
type Overloads = fn(&str, &[Value], &mut Budget) -> Outcome;

/// Each signature is a name, after a dot for a method, then a colon and each number of arguments that it takes.
const SUBJECTS: [(&str, Overloads); 9] = [
    (conversions::SIGNATURES, conversions::call),
    (strings::SIGNATURES, strings::call),
    (lists::SIGNATURES, lists::call),
    (formatting::SIGNATURES, formatting::call),
    (times::SIGNATURES, times::call),
    (quantities::SIGNATURES, quantities::call),
    (addresses::SIGNATURES, addresses::call),
    (versions::SIGNATURES, versions::call),
    (AUTHORIZER, |_, _, _| Err(Stop::Unknown)),
];

/// What a user may do is known only to the cluster.
const AUTHORIZER: &str = ".path:2 .group:2 .serviceAccount:3 .resource:2 .subresource:2 .namespace:2 .name:2 \
    .fieldSelector:2 .labelSelector:2 .check:2 .allowed:1 .reason:1 .errored:1 .error:1";

pub(in crate::cel) struct Function {
    name: &'static str,
    overloads: Vec<Overloads>,
}

/// Each name as it is written, the numbers of its arguments, and its code.
fn signatures() -> impl Iterator<Item = (&'static str, &'static str, Overloads)> {
    SUBJECTS.into_iter().flat_map(|(signatures, overloads)| {
        signatures.split(' ').filter_map(|one| one.split_once(':')).map(move |(name, counts)| (name, counts, overloads))
    })
}

impl Function {
    /// Whether there is such a function that is no method.
    pub fn exists(name: &str) -> bool {
        signatures().any(|(own, _, _)| own == name)
    }

    pub fn find(name: &str, is_method: bool, count: usize) -> Result<Self, String> {
        let bare = |own: &'static str| if is_method { own.strip_prefix('.') } else { Some(own) };
        let named: Vec<_> = signatures().filter(|(own, _, _)| bare(own) == Some(name)).collect();
        let (own, _, _) = named.first().ok_or_else(|| format!("the function `{name}` is not known"))?;
        let fits = |counts: &str| counts.chars().any(|own| own.to_digit(10) == u32::try_from(count).ok());
        let overloads: Vec<_> = named.iter().filter(|(_, counts, _)| fits(counts)).map(|(_, _, code)| *code).collect();
        if overloads.is_empty() {
            return Err(format!("`{name}` has the wrong number of arguments"));
        }
        Ok(Self { name: own.trim_start_matches('.'), overloads })
    }

    pub fn call(&self, args: &[Value], budget: &mut Budget) -> Outcome {
        for arg in args {
            match arg {
                // These do not look at the items.
                Value::List(_) if matches!(self.name, "size" | "type" | "dyn" | "optional.of") => {}
                Value::List(list) if !list.is_known() => return budget.spend_on(arg).and(Err(Stop::Unknown)),
                _ => budget.spend_on(arg)?,
            }
        }
        let mut outcomes = self.overloads.iter().map(|overloads| overloads(self.name, args, budget));
        let result = outcomes.find(|outcome| outcome.as_ref().err() != Some(&Stop::MISMATCH));
        match result.unwrap_or(Err(Stop::MISMATCH))? {
            Value::Unknown => Err(Stop::Unknown),
            result => budget.spend_on(&result).map(|()| result),
        }
    }
}
