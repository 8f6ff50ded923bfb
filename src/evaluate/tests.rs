//! Tests of planning and evaluation, and what they are handed.

use std::time::Duration;

use super::{Context, Plan, Purpose, Settled, State, run, run_and_receive};
use crate::catalog::Catalog;
use crate::catalog::tests::{add_output, catalog, config, id_of, value_of};
use crate::overrun::OverrunBudget;
use crate::project::Unresolved;
use crate::units::{Previous, Status};

/// Runs `test` with a context that has no baseline and the default limits.
pub(crate) fn with_context<T>(catalog: &Catalog, test: impl FnOnce(Context) -> T) -> T {
    test(Context {
        catalog,
        settled: &Settled::default(),
        previous: &Previous::default(),
        unresolved: Unresolved::Fail,
        has_gaps: false,
        templates: &Default::default(),
        limits: &Default::default(),
        budget: &OverrunBudget::new(Duration::MAX),
        progress: &Default::default(),
    })
}

fn value(catalog: &Catalog, purpose: Purpose, name: &str) -> Option<String> {
    with_context(catalog, |context| {
        let id = id_of(catalog, name);
        let evaluation = run(context, Plan::new(&context, purpose, vec![id]));
        Some(evaluation.outcome(id)?.view()?.str_at(&["data", "v"])?.to_owned())
    })
}

#[test]
fn a_plan_covers_just_what_is_wanted_and_what_that_reads() {
    let catalog = catalog("", &[&[config("a", &value_of("b")), config("b", "end"), config("idle", "x")].concat()]);
    with_context(&catalog, |context| {
        let plan = Plan::new(&context, Purpose::Output, vec![id_of(&catalog, "a")]);
        assert_eq!(plan.steps().map(|(id, _)| id).collect::<Vec<_>>(), ["a", "b"].map(|name| id_of(&catalog, name)));
    });
    assert_eq!(value(&catalog, Purpose::Output, "a").as_deref(), Some("end"));
}

#[test]
fn a_generator_sees_generated_objects_only_where_facts_and_bundles_have_no_value() {
    let facts = config("known", "fact") + &config("partial", "''");
    let readers = ["known", "partial", "new"].map(|name| config(&format!("reads-{name}"), &value_of(name))).concat();
    let mut catalog = catalog(&facts, &[&readers, &config("maker", "x")]);
    add_output(&mut catalog, "maker", &["known", "partial", "new"].map(|name| config(name, "made")).concat());
    let seen =
        |purpose| ["reads-known", "reads-partial", "reads-new"].map(|name| value(&catalog, purpose, name).unwrap());
    assert_eq!(seen(Purpose::Generators), ["fact", "made", "made"]);
    assert_eq!(seen(Purpose::Output), ["made"; 3]);
}

#[test]
fn waiting_for_a_generator_spreads_to_readers() {
    let catalog =
        catalog("", &[&[config("a", &value_of("b")), config("b", &value_of("none")), config("c", "x")].concat()]);
    with_context(&catalog, |context| {
        let waiting = Plan::new(&context, Purpose::Generators, catalog.objects().indices().collect()).waiting(&context);
        assert_eq!(["a", "b", "c"].map(|name| waiting.contains(&id_of(&catalog, name))), [true, true, false]);
    });
}

#[test]
fn each_object_is_received_once_and_only_what_is_read_is_kept() {
    let looped = config("one", &value_of("two")) + &config("two", &value_of("one"));
    let catalog = catalog("", &[&[config("a", &value_of("b")), config("b", "end"), looped].concat()]);
    with_context(&catalog, |context| {
        let plan = Plan::new(&context, Purpose::Output, catalog.objects().indices().collect());
        let (evaluation, statuses) = run_and_receive(context, plan, false, |_, _, outcome| Some(outcome.status()));
        let expected = [Status::Healthy, Status::Healthy, Status::Unhealthy, Status::Unhealthy];
        assert_eq!(statuses.raw, expected.map(Some));
        let outcome = |name| evaluation.outcome(id_of(&catalog, name)).unwrap();
        let is_kept = |name| matches!(&outcome(name).state, State::Ready(manifest) if !manifest.is_null());
        assert_eq!(["a", "b"].map(is_kept), [false, true]);
        assert_eq!(outcome("one").message, "selectors form a cycle: ConfigMap one -> ConfigMap two -> ConfigMap one");
    });
}
