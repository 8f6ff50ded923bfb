//! Kubernetes' label selectors in their text form, such as `app=web,tier in (a,b),!canary`.

use smol_str::SmolStr;

use crate::kustomize::scalars::text;
use crate::resource::forms::Form;
use crate::yaml::Node;

#[derive(Clone, Debug)]
pub(super) struct Requirement {
    key: SmolStr,
    test: Test,
    is_negated: bool,
}

#[derive(Clone, Debug)]
enum Test {
    Exists,
    OneOf(Vec<SmolStr>),
    Compared(std::cmp::Ordering, i64),
}

/// `None` if it is malformed.
pub(super) fn parse(selector: &str) -> Option<Vec<Requirement>> {
    if selector.trim().is_empty() {
        return Some(Vec::new());
    }
    let mut is_in_set = false;
    let ends_requirement = |c| {
        is_in_set = (is_in_set || c == '(') && c != ')';
        c == ',' && !is_in_set
    };
    selector.split(ends_requirement).map(|text| requirement(text.trim())).collect()
}

fn requirement(text: &str) -> Option<Requirement> {
    if let Some(key) = text.strip_prefix('!').map(str::trim_start) {
        return Form::QualifiedName.admits(key).then(|| Requirement {
            key: key.into(),
            test: Test::Exists,
            is_negated: true,
        });
    }
    let (key, rest) =
        text.split_at(text.find(|c: char| c.is_whitespace() || "=!<>(".contains(c)).unwrap_or(text.len()));
    let rest = rest.trim_start();
    let operator =
        ["==", "=", "!=", "<", ">", "in", "notin", ""].into_iter().find(|operator| rest.starts_with(operator))?;
    let operand = rest[operator.len()..].trim_start();
    let value = |text: &str| Some(text.trim()).filter(|text| Form::LabelValue.admits(text)).map(SmolStr::new);
    let test = match operator {
        "" => operand.is_empty().then_some(Test::Exists)?,
        "<" => Test::Compared(std::cmp::Ordering::Less, value(operand)?.parse().ok()?),
        ">" => Test::Compared(std::cmp::Ordering::Greater, value(operand)?.parse().ok()?),
        "in" | "notin" => {
            Test::OneOf(operand.strip_prefix('(')?.strip_suffix(')')?.split(',').map(value).collect::<Option<_>>()?)
        }
        _ => Test::OneOf(vec![value(operand)?]),
    };
    Form::QualifiedName.admits(key).then(|| Requirement {
        key: key.into(),
        test,
        is_negated: matches!(operator, "!=" | "notin"),
    })
}

impl Requirement {
    pub fn holds(&self, labels: Option<&Node>) -> bool {
        let passes = |value: SmolStr| match &self.test {
            Test::Exists => true,
            Test::OneOf(values) => values.contains(&value),
            Test::Compared(order, bound) => value.parse::<i64>().is_ok_and(|number| number.cmp(bound) == *order),
        };
        labels.and_then(|labels| labels.get(&self.key)).map(text).is_some_and(passes) != self.is_negated
    }
}
