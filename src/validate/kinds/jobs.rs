//! Jobs and CronJobs.

use jiff::tz::TimeZoneDatabase;

use super::field::{Field, distinct};
use super::{labels, pods, schedule};
use crate::resource::forms::Form;

/// The labels that the server gives a Job's Pods.
pub(in crate::validate) const JOB_LABELS: [&str; 4] =
    ["job-name", "controller-uid", "batch.kubernetes.io/job-name", "batch.kubernetes.io/controller-uid"];

pub(super) fn job(root: Field) {
    let (own, name) = (root.get("spec").require(), root.get("metadata").get("name"));
    let (selector, is_manual) = (own.get("selector"), own.get("manualSelector"));
    spec(own, true);
    if is_manual.is_true() {
        selector.require_when("with `manualSelector`");
        labels::selects_template(own);
    } else if is_manual.is_off() {
        if name.text().is_some_and(|text| text.len() > 63) {
            name.fail("is longer than 63 characters", "shorten it; it becomes a label of the Job's Pods");
        }
        if selector.get("matchLabels").entries().any(|(key, _)| !JOB_LABELS.contains(&key)) {
            selector.forbid("without `manualSelector: true`");
        }
    }
}

pub(super) fn cron_job(root: Field) {
    let own = root.get("spec").require();
    let (times, zone) = (own.get("schedule"), own.get("timeZone"));
    match times.text() {
        Some(text) if text.contains("TZ=") && root.release() < 29 => {}
        Some(text) if text.contains("TZ=") => times.fail("must not name a time zone", "put the zone under `timeZone`"),
        Some(text) if !schedule::is_valid(text) => times.invalid(
            "a cron schedule",
            "write the minute, hour, day, month and weekday (0 to 6), like `30 4 * * 1`, or a word like `@daily`",
        ),
        _ => {}
    }
    if zone.not_empty().text().is_some_and(|name| !is_time_zone(name)) {
        zone.invalid("the name of a time zone", "write it like `Europe/Oslo` or `Etc/UTC`");
    }
    for name in ["startingDeadlineSeconds", "successfulJobsHistoryLimit", "failedJobsHistoryLimit"] {
        own.get(name).at_least(0);
    }
    let job = own.get("jobTemplate").get("spec");
    spec(job, false);
    job.get("selector").forbid("in a CronJob");
    if job.get("manualSelector").is_true() {
        job.get("manualSelector").forbid("in a CronJob");
    }
}

/// The server's database may be newer than ours, so any name in a known region passes.
fn is_time_zone(name: &str) -> bool {
    const REGIONS: &str = "Africa America Antarctica Arctic Asia Atlantic Australia Europe Indian Pacific posix right";
    let is_in_region = name.split_once('/').is_some_and(|(region, city)| {
        REGIONS.split(' ').any(|known| known == region) && city.starts_with(char::is_uppercase) && !city.contains(' ')
    });
    is_in_region || TimeZoneDatabase::bundled().get(name).is_ok()
}

/// A Job of its own gets more defaults than the template of a CronJob.
fn spec(job: Field, is_job: bool) {
    let pod = job.get("template").get("spec").require();
    pods::spec(pod, None);
    let restart = pod.get("restartPolicy");
    if pod.is_set() && restart.text_or("Always") == Some("Always") {
        restart.invalid("`Never` or `OnFailure` in a Job", "set `restartPolicy: Never`");
    }
    let is_indexed = job.get("completionMode").not_empty().text_or("NonIndexed").map(|mode| mode == "Indexed");
    if is_indexed == Some(true) && (!is_job || job.get("parallelism").is_set()) {
        job.get("completions").require_when("with `completionMode: Indexed`");
    }
    for (name, field) in job.fields() {
        field.at_least(0);
        match name {
            "backoffLimitPerIndex" | "successPolicy" if is_indexed == Some(false) && job.release() >= 31 => {
                field.forbid("without `completionMode: Indexed`");
            }
            "maxFailedIndexes" if job.get("backoffLimitPerIndex").is_unset() && job.release() >= 29 => {
                field.forbid("without `backoffLimitPerIndex`");
            }
            "maxFailedIndexes"
                if job.release() >= 29 && job.get("completions").int().is_some_and(|all| field.int() > Some(all)) =>
            {
                field.fail("is more than `completions`", "lower it");
            }
            "podReplacementPolicy" if job.get("podFailurePolicy").is_set() => field.not_empty().one_of(&["Failed"]),
            "managedBy" if job.release() >= 32 => _ = field.not_empty().form(Form::DomainPath),
            "podFailurePolicy" => {
                if restart.is("OnFailure") {
                    restart.invalid("`Never` with a `podFailurePolicy`", "set `restartPolicy: Never`");
                }
                field.get("rules").items().for_each(|rule| failure_rule(rule, job, pod));
            }
            _ => {}
        }
    }
}

fn failure_rule(rule: Field, job: Field, pod: Field) {
    let (codes, conditions) = (rule.get("onExitCodes"), rule.get("onPodConditions"));
    if rule.get("action").is("FailIndex") {
        job.get("backoffLimitPerIndex").require_when("with `action: FailIndex`");
    }
    if codes.is_set() {
        conditions.forbid("beside `onExitCodes`");
    } else if codes.is_unset() {
        conditions.require_when("when there is no `onExitCodes`");
    }
    conditions.items().for_each(|condition| _ = condition.get("type").require().form(Form::QualifiedName));
    let name = codes.get("containerName").not_empty();
    if name
        .text()
        .is_some_and(|text| pod.get("containers").lacks_item(text) && pod.get("initContainers").lacks_item(text))
    {
        name.invalid("the name of a container", "correct the name, or remove it");
    }
    let values = codes.get("values");
    distinct(values.items().filter_map(|code| Some((code.int()?, code))));
    if !values.items().filter_map(Field::int).is_sorted() {
        values.fail("must be in rising order", "sort the exit codes");
    }
    if let Some(zero) = values.items().find(|code| code.int() == Some(0) && codes.get("operator").is("In")) {
        zero.forbid("with `operator: In`, since 0 is no failure");
    }
}
