//! The engine as its callers see it. tests/helm/ has whole charts with helm's output.

mod differential;
mod effects;
mod generator;
mod limits;

use jiff::Timestamp;

use super::{Capabilities, Chart, Dialect, Output, Release, Request, parse_values, render};
use crate::diagnostic::Checked;
use crate::gotemplate::value::Map;
use crate::gotemplate::{Call, Host, Limits};
use crate::helm::{Package, Place};
use crate::source::Memory;

/// A host whose chance counts up from a seed.
struct Counter(u64);

impl Host for Counter {
    fn below(&mut self, _: Call, bound: u64) -> u64 {
        self.0 += 1;
        self.0 % bound
    }

    fn now(&mut self, _: Call) -> Timestamp {
        Timestamp::constant(1_700_000_000, 0)
    }
}

/// A chart in the directory `chart`.
fn chart_of(files: &[(&str, &str)]) -> Memory {
    let all = [("Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}")].iter().chain(files);
    Memory(all.map(|(name, text)| (format!("chart/{name}"), (*text).to_owned())).collect())
}

fn render_values(files: &Memory, values: &Map, dialect: Dialect, host: &mut dyn Host, traces: bool) -> Checked<Output> {
    let chart = Chart::new(&Package::directory(files, "chart", Place::Anywhere)?, dialect)?;
    let request = Request {
        release: Release { name: "shop", namespace: "web", is_upgrade: false },
        values,
        capabilities: &Capabilities::assumed(dialect),
        checks_schemas: true,
        traces,
        limits: Limits { steps: 2_000_000, bytes: 64 << 20, ..Limits::default() },
    };
    render(&chart, &request, host)
}

fn render_with(files: &Memory, values: &str, dialect: Dialect, host: &mut dyn Host, traces: bool) -> Checked<Output> {
    render_values(files, &parse_values("values.yaml", values.as_bytes(), dialect)?, dialect, host, traces)
}

#[test]
fn a_chart_is_shared_between_threads() {
    fn shared<T: Send + Sync>(_: &T) {}
    let files = chart_of(&[
        ("values.yaml", "seen: {}"),
        ("templates/a.yaml", "before: {{ len .Values.seen }}{{ $_ := set .Values.seen `k` 1 }}"),
    ]);
    let chart = Chart::new(&Package::directory(&files, "chart", Place::Anywhere).unwrap(), Dialect::Helm4).unwrap();
    shared(&chart);
    let (values, capabilities) = (Map::new(), Capabilities::assumed(Dialect::Helm4));
    let release = Release { name: "shop", namespace: "web", is_upgrade: false };
    let request = Request {
        release,
        values: &values,
        capabilities: &capabilities,
        checks_schemas: true,
        traces: false,
        limits: Limits::default(),
    };
    for _ in 0..2 {
        assert_eq!(render(&chart, &request, &mut Counter(0)).unwrap().documents[0].text.lossy(), "before: 0");
    }
}
