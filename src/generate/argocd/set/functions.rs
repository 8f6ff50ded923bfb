//! The functions of an ApplicationSet's Go templates.

use std::sync::LazyLock;

use crate::gotemplate::Param::{Any, Str};
use crate::gotemplate::value::Value;
use crate::gotemplate::{Function, Functions, function, sprig};
use crate::helm::engine::STRICT_YAML;

static OWN: &[Function] = &[
    function("normalize", &[Str], |_, a| Ok(normalize(&a[0].str().lossy()).into())),
    function("slugify", &[], |_, a| match a {
        [Value::Str(name)] => Ok(slugify(&name.lossy(), 50, true).into()),
        [Value::Int(length, _), Value::Str(name)] => Ok(slugify(&name.lossy(), *length, true).into()),
        [Value::Int(length, _), Value::Bool(is_smart), Value::Str(name)] => {
            Ok(slugify(&name.lossy(), *length, *is_smart).into())
        }
        _ => Err("slugify takes a length and a boolean, both optional, and then text".into()),
    })
    .variadic(Any),
];

pub(super) static FUNCTIONS: LazyLock<Functions> =
    LazyLock::new(|| Functions::new(sprig::FAMILIES.iter().copied().chain([STRICT_YAML, OWN])));

/// As the name of a Kubernetes object.
pub(super) fn normalize(name: &str) -> String {
    let plain = |c: char| if matches!(c, 'a'..='z' | '0'..='9' | '.') { c } else { '-' };
    name.to_lowercase().chars().map(plain).take(253).collect::<String>().trim_matches(['-', '.']).to_owned()
}

/// A smart cut is made between words.
fn slugify(name: &str, longest: i64, is_smart: bool) -> String {
    let (mut name, longest) = (normalize(name), usize::try_from(longest).unwrap_or_default());
    if !is_smart {
        name.truncate(longest);
    }
    let slug = name.split(['-', '.']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    match slug.get(..=longest).filter(|_| is_smart && longest > 0) {
        Some(start) => start[..start.rfind('-').unwrap_or(longest)].to_owned(),
        None => slug,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_become_plain() {
        assert_eq!(normalize("_Feature/Größe.v2_"), "feature-gr--e.v2");
        let slug = |longest, is_smart| slugify("Fix/the.CART__page", longest, is_smart);
        assert_eq!(
            [slug(50, true), slug(12, true), slug(11, true), slug(2, true)],
            ["fix-the-cart-page", "fix-the-cart", "fix-the", "fi"]
        );
        assert_eq!([slug(10, false), slug(8, false)], ["fix-the-ca", "fix-the"]);
    }
}
