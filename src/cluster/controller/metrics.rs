//! The controller's Prometheus metrics, and whether it is ready.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Mutex;
use std::time::Duration;

use k8s_openapi::jiff::Timestamp;
use prometheus_client::encoding::text;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

use super::key::{Key, OwnKind};
use super::lock::locked;
use super::outcome::State;

const STATUSES: [&str; 4] = ["Healthy", "Busy", "Unhealthy", "Maintenance"];
/// The upper bounds of a histogram's buckets, in seconds.
const BOUNDS: [f64; 12] = [0.05, 0.1, 0.25, 0.5, 1.0, 2.0, 5.0, 10.0, 30.0, 60.0, 300.0, 1800.0];

pub(super) struct Metrics {
    reconciliations: Family<[(&'static str, &'static str); 2], Counter>,
    target_writes: Counter,
    busy_duration: Histogram,
    propagation: Histogram,
    current: Mutex<Current>,
}

/// What the gauges are computed from at each scrape.
#[derive(Default)]
struct Current {
    /// Each object's status, and since when it has had it.
    objects: BTreeMap<Key, (&'static str, Timestamp)>,
    /// The kinds whose first list is complete.
    listed: BTreeSet<OwnKind>,
    is_standby: bool,
}

impl Default for Metrics {
    fn default() -> Self {
        Self {
            reconciliations: Family::default(),
            target_writes: Counter::default(),
            busy_duration: Histogram::new(BOUNDS),
            propagation: Histogram::new(BOUNDS),
            current: Mutex::default(),
        }
    }
}

impl Metrics {
    pub fn count_reconciliation(&self, kind: OwnKind, state: State) {
        self.reconciliations.get_or_create(&[("kind", kind.name()), ("reason", state.reason())]).inc();
    }

    /// `delay` is the time since the change to a source that caused the write, if one did.
    pub fn count_write(&self, delay: Option<Duration>) {
        self.target_writes.inc();
        if let Some(delay) = delay {
            self.propagation.observe(delay.as_secs_f64());
        }
    }

    /// `since` comes from the status, so a restart does not reset the time that an object has been Busy.
    pub fn note_status(&self, key: &Key, status: &'static str, since: Option<&str>) {
        let since = since.and_then(|text| text.parse().ok()).unwrap_or_else(Timestamp::now);
        let before = locked(&self.current).objects.insert(key.clone(), (status, since));
        if let Some(("Busy", began)) = before
            && status != "Busy"
        {
            self.busy_duration.observe(seconds_since(began));
        }
    }

    pub fn forget(&self, key: &Key) {
        locked(&self.current).objects.remove(key);
    }

    pub fn mark_listed(&self, kind: OwnKind) {
        locked(&self.current).listed.insert(kind);
    }

    pub fn set_standby(&self, is_standby: bool) {
        locked(&self.current).is_standby = is_standby;
    }

    /// A replica on standby is ready too, or a rolling update would never stop the leader.
    pub fn is_ready(&self) -> bool {
        let current = locked(&self.current);
        current.is_standby || current.is_working()
    }

    /// All metrics in the OpenMetrics text format. It adds `_total` to the name of a counter.
    pub fn encode(&self, watches: usize) -> Result<String, fmt::Error> {
        let mut registry = Registry::with_prefix("parbake");
        locked(&self.current).register_gauges(&mut registry);
        registry.register("busy_duration_seconds", "Periods of being Busy that have ended", self.busy_duration.clone());
        let help = "From seeing a source change to having written the target";
        registry.register("propagation_seconds", help, self.propagation.clone());
        registry.register("reconciliations", "Reconciliations by how they ended", self.reconciliations.clone());
        registry.register("target_writes", "Writes that changed a target", self.target_writes.clone());
        registry.register("watches", "Watches on sources and targets", ConstGauge::new(watches as i64));
        let mut encoded = String::new();
        text::encode(&mut encoded, &registry)?;
        Ok(encoded)
    }
}

impl Current {
    fn is_working(&self) -> bool {
        self.listed.len() == OwnKind::ALL.len()
    }

    fn register_gauges(&self, registry: &mut Registry) {
        let objects = Family::<_, Gauge>::default();
        let busy = Family::<_, Gauge>::default();
        for kind in OwnKind::ALL {
            for status in STATUSES {
                objects.get_or_create(&[("kind", kind.name()), ("status", status)]).set(0);
            }
        }
        for (Key { kind, namespace, name }, (status, since)) in &self.objects {
            objects.get_or_create(&[("kind", kind.name()), ("status", *status)]).inc();
            if *status == "Busy" {
                // Not `namespace`: Prometheus sets that label to the namespace of the pod that it scrapes.
                let labels = [("kind", kind.name()), ("object_namespace", namespace.as_str()), ("name", name.as_str())];
                let labels = labels.map(|(label, value)| (label, value.to_owned()));
                busy.get_or_create(&labels).set(seconds_since(*since) as i64);
            }
        }
        registry.register("objects", "Objects by status", objects);
        registry.register("busy_seconds", "How long each Busy object has been so", busy);
        registry.register(
            "leader",
            "Whether this replica does the work",
            ConstGauge::new(i64::from(self.is_working())),
        );
    }
}

fn seconds_since(time: Timestamp) -> f64 {
    Timestamp::now().duration_since(time).as_secs_f64().max(0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_labels_and_types_are_those_that_alerts_rely_on() {
        let (metrics, key) = (Metrics::default(), Key::new(OwnKind::Overlay, "a", "b"));
        metrics.note_status(&key, "Busy", None);
        metrics.count_reconciliation(OwnKind::Overlay, State::Waiting);
        metrics.count_write(Some(Duration::from_millis(200)));
        let text = metrics.encode(3).unwrap();
        for line in [
            "# TYPE parbake_objects gauge",
            "# TYPE parbake_busy_duration_seconds histogram",
            "# TYPE parbake_reconciliations counter",
            r#"parbake_objects{kind="Overlay",status="Busy"} 1"#,
            r#"parbake_objects{kind="RuntimeResource",status="Healthy"} 0"#,
            r#"parbake_reconciliations_total{kind="Overlay",reason="Waiting"} 1"#,
            r#"parbake_propagation_seconds_bucket{le="0.1"} 0"#,
            r#"parbake_propagation_seconds_bucket{le="0.25"} 1"#,
            "parbake_target_writes_total 1",
            "parbake_watches 3",
            "parbake_leader 0",
        ] {
            assert!(text.lines().any(|found| found == line), "{line} is not in {text}");
        }
        assert!(text.contains(r#"parbake_busy_seconds{kind="Overlay",object_namespace="a",name="b"} "#));
    }
}
