//! Counts what the controller does, in Prometheus' text format.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::time::Duration;

use k8s_openapi::jiff::Timestamp;

use super::key::{Key, OwnKind};
use super::locked;
use super::outcome::State;

const STATUSES: [&str; 4] = ["Healthy", "Busy", "Unhealthy", "Maintenance"];
/// The upper bounds of a histogram's buckets, in seconds.
const BOUNDS: [f64; 12] = [0.05, 0.1, 0.25, 0.5, 1.0, 2.0, 5.0, 10.0, 30.0, 60.0, 300.0, 1800.0];

#[derive(Default)]
pub(super) struct Metrics(Mutex<Counts>);

#[derive(Default)]
struct Counts {
    /// Each object's status, and since when it has had it.
    objects: BTreeMap<Key, (&'static str, Timestamp)>,
    turns: BTreeMap<(OwnKind, &'static str), u64>,
    target_writes: u64,
    busy: Histogram,
    propagation: Histogram,
    listed: BTreeSet<OwnKind>,
    is_standby: bool,
}

#[derive(Default)]
struct Histogram {
    buckets: [u64; BOUNDS.len()],
    count: u64,
    sum: f64,
}

/// What follows a metric's name on one line, and the number.
type Sample = (String, f64);

impl Histogram {
    fn observe(&mut self, seconds: f64) {
        self.buckets.iter_mut().zip(BOUNDS).for_each(|(count, bound)| *count += u64::from(seconds <= bound));
        (self.count, self.sum) = (self.count + 1, self.sum + seconds);
    }

    fn samples(&self) -> Vec<Sample> {
        let buckets =
            BOUNDS.iter().zip(self.buckets).map(|(bound, count)| (format!("_bucket{{le=\"{bound}\"}}"), count));
        let counts = buckets.chain(["_bucket{le=\"+Inf\"}", "_count"].map(|suffix| (suffix.to_owned(), self.count)));
        counts.map(|(suffix, count)| (suffix, count as f64)).chain([("_sum".to_owned(), self.sum)]).collect()
    }
}

fn seconds_since(time: Timestamp) -> f64 {
    Timestamp::now().duration_since(time).as_secs_f64().max(0.0)
}

impl Metrics {
    pub fn count_turn(&self, kind: OwnKind, state: State) {
        *locked(&self.0).turns.entry((kind, state.reason())).or_default() += 1;
    }

    /// `delay` is the time since the change to a source that caused the write, if one did.
    pub fn count_write(&self, delay: Option<Duration>) {
        let mut counts = locked(&self.0);
        counts.target_writes += 1;
        delay.iter().for_each(|delay| counts.propagation.observe(delay.as_secs_f64()));
    }

    /// `since` comes from the status, so a restart does not reset the time that an object has been Busy.
    pub fn note_status(&self, key: &Key, status: &'static str, since: Option<&str>) {
        let since = since.and_then(|text| text.parse().ok()).unwrap_or_else(Timestamp::now);
        let mut counts = locked(&self.0);
        if let Some(("Busy", began)) = counts.objects.insert(key.clone(), (status, since)).filter(|_| status != "Busy")
        {
            counts.busy.observe(seconds_since(began));
        }
    }

    pub fn forget(&self, key: &Key) {
        locked(&self.0).objects.remove(key);
    }

    pub fn mark_listed(&self, kind: OwnKind) {
        locked(&self.0).listed.insert(kind);
    }

    pub fn set_standby(&self, is_standby: bool) {
        locked(&self.0).is_standby = is_standby;
    }

    /// A replica on standby is ready too, or a rolling update would never stop the leader.
    pub fn is_ready(&self) -> bool {
        let counts = locked(&self.0);
        counts.is_standby || counts.is_working()
    }

    pub fn exposition(&self, watches: usize) -> String {
        let counts = locked(&self.0);
        let single = |number: f64| vec![(String::new(), number)];
        let families = [
            ("objects", "gauge", "Objects by status.", counts.by_status()),
            ("busy_seconds", "gauge", "How long each Busy object has been so.", counts.busy_objects()),
            ("busy_duration_seconds", "histogram", "Spells of being Busy that have ended.", counts.busy.samples()),
            (
                "propagation_seconds",
                "histogram",
                "From seeing a source change to having written the target.",
                counts.propagation.samples(),
            ),
            ("reconciliations_total", "counter", "Reconciliations by how they ended.", counts.by_reason()),
            ("target_writes_total", "counter", "Writes that changed a target.", single(counts.target_writes as f64)),
            ("watches", "gauge", "Watches on sources and targets.", single(watches as f64)),
            ("leader", "gauge", "Whether this replica does the work.", single(u8::from(counts.is_working()).into())),
        ];
        let lines = families.into_iter().flat_map(|(name, kind, help, samples)| {
            let header = format!("# HELP parbake_{name} {help}\n# TYPE parbake_{name} {kind}\n");
            let samples = samples.into_iter().map(move |(suffix, number)| format!("parbake_{name}{suffix} {number}\n"));
            [header].into_iter().chain(samples)
        });
        lines.collect()
    }
}

impl Counts {
    fn is_working(&self) -> bool {
        self.listed.len() == OwnKind::ALL.len()
    }

    fn by_status(&self) -> Vec<Sample> {
        let sample = |kind: OwnKind, status: &str| {
            let count = self.objects.iter().filter(|(key, (has, _))| key.kind == kind && *has == status).count();
            (format!("{{kind=\"{}\",status=\"{status}\"}}", kind.name()), count as f64)
        };
        OwnKind::ALL.into_iter().flat_map(|kind| STATUSES.map(|status| sample(kind, status))).collect()
    }

    /// Prometheus gives the label `namespace` to the pod that it scrapes.
    fn busy_objects(&self) -> Vec<Sample> {
        let sample = |(Key { kind, namespace, name }, (_, since)): (&Key, &(&str, Timestamp))| {
            let labels = format!("{{kind=\"{}\",object_namespace=\"{namespace}\",name=\"{name}\"}}", kind.name());
            (labels, seconds_since(*since).floor())
        };
        self.objects.iter().filter(|(_, (status, _))| *status == "Busy").map(sample).collect()
    }

    fn by_reason(&self) -> Vec<Sample> {
        let labels = |kind: OwnKind, reason| format!("{{kind=\"{}\",reason=\"{reason}\"}}", kind.name());
        self.turns.iter().map(|((kind, reason), count)| (labels(*kind, reason), *count as f64)).collect()
    }
}
