//! The error for a chart whose output depends on chance or the clock.

use super::answers::Trial;
use super::runner::{Runner, Site};
use super::trials::{affected, varying};
use crate::diagnostic::{Code, Diagnostic, Origin, listed};
use crate::helm::Difference;
use crate::helm::spec::Unstable;
use crate::resource::{FieldPath, Resource, Segment, secret};
use crate::yaml::Node;

const TEXT_FUNCTIONS: [&str; 5] = ["randAlphaNum", "randAlpha", "randNumeric", "randAscii", "uuidv4"];

/// Names the fields, each call behind them, and the chart's own keys that would avoid it.
/// `obstacle` is why `unstable: keep` does not help, and what would.
pub(super) fn refusal(runner: &Runner, unstable: &[Difference], obstacle: Option<(&str, &str)>) -> Diagnostic {
    const MOST_CAUSES: usize = 8;
    let Runner { release, variant, .. } = *runner;
    let message = format!("the chart `{}` renders differently each time, in {}", variant.chart.name, listed(unstable));
    let mut problem = Diagnostic::error(Code::UnstableChart, release.resource.origin(), message);
    let (traced, asked) = runner.attempt(Trial::Traced).unwrap_or_default();
    let mut sites = Site::all(varying(&traced, &asked)).into_iter();
    let matters = |site: &Site| !affected(runner, &traced, &asked, Some(&site.calls)).is_empty();
    let causes: Vec<_> = sites.by_ref().filter(matters).take(MOST_CAUSES).collect();
    let mut remedies = Vec::new();
    for site in &causes {
        let function = site.effect.call.function;
        problem = problem.with_note(site.origin(), format!("`{function}` is called here"));
        if let Some(top) = site.origins().skip(1).last() {
            problem = problem.with_note(top, "reached from here");
        }
        let remedy = remedy(runner, site, &affected(runner, &traced, &asked, Some(&site.calls)));
        remedies.extend(remedy.filter(|remedy| !remedies.contains(remedy)));
    }
    if let Some(first) = unstable.first().filter(|_| causes.is_empty()) {
        problem = problem.with_note(first.origin, "made here");
    }
    let is_text = |site: &Site| TEXT_FUNCTIONS.contains(&site.effect.call.function);
    let mut hints: Vec<_> = (!remedies.is_empty()).then(|| remedies.join("\nand ")).into_iter().collect();
    if variant.spec.unstable == Some(Unstable::Generate) {
        let cause =
            "`unstable: generate` takes only random text that the chart copies whole into a field, and not into a name";
        problem = problem.with_note(Origin::NONE, cause);
    } else if !causes.is_empty() && causes.iter().all(is_text) && !runner.invocation().engine.is_binary {
        hints.push("have the cluster make the random text once, with `unstable: generate`".to_owned());
    }
    if let Some((cause, _)) = obstacle {
        problem = problem.with_note(Origin::NONE, cause);
    }
    hints.push(
        obstacle.map_or("keep the first render's values, with `unstable: keep`", |(_, remedy)| remedy).to_owned(),
    );
    problem.with_hint(hints.join("\nor "))
}

/// Tries each empty value that led to a call. The best is one that takes the call's place in `fields`.
fn remedy(runner: &Runner, site: &Site, fields: &[Difference]) -> Option<String> {
    const SAMPLE: &str = "Sample0Value0Of0Parbake";
    const MOST_KEYS: usize = 24;
    let mut keys: Vec<_> = site.effect.avoided_by.iter().filter_map(|key| FieldPath::parse(key).ok()).collect();
    // A global would reach other charts too.
    keys.sort_by_key(|key| key.0.iter().any(|segment| segment.key() == Some("global")));
    let mut fallback = None;
    for key in keys.iter().take(MOST_KEYS) {
        let Some(names) = key.0.iter().map(Segment::key).collect::<Option<Vec<_>>>() else { continue };
        let is_switch = key.get(&runner.variant.values.merged).is_some_and(|value| value.as_bool().is_some());
        let mut values = runner.variant.values.supplied.clone();
        values.set_at(&names, if is_switch { Node::from(true) } else { SAMPLE.into() });
        let Some((rendered, asked)) = runner.attempt_with(&values, Trial::Ordinary) else { continue };
        let holds_sample = |found: &Difference| {
            let object = rendered.objects.iter().find(|object| object.identity == found.object);
            object.and_then(|object| text_of(object, &found.field)).is_some_and(|text| text.contains(SAMPLE))
        };
        let takes_its_place = fields.iter().any(holds_sample);
        if takes_its_place && TEXT_FUNCTIONS.contains(&site.effect.call.function) {
            return Some(format!(
                "give the chart that value under `runtime`, as in `{key}: {{generate: {{length: 32}}}}`"
            ));
        }
        if takes_its_place || !varying(&rendered, &asked).any(|effect| site.made(effect)) {
            fallback.get_or_insert(format!("set the value `{key}`{}", if is_switch { " to true" } else { "" }));
        }
    }
    fallback
}

fn text_of(object: &Resource, field: &FieldPath) -> Option<String> {
    let text = field.get(&object.node)?.as_str()?;
    match object.identity.is_secret() && field.starts_with(&["data"]) {
        true => secret::decode_text(text),
        false => Some(text.to_owned()),
    }
}
