//! Measures validation on one core, as the time that it adds to a render of many Deployments.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const DEPLOYMENTS: u32 = 20_000;
const ROUNDS: usize = 7;

const DEPLOYMENT: &str = "---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: NAME
  namespace: shop
  labels: {app.kubernetes.io/name: NAME, app.kubernetes.io/part-of: shop}
spec:
  replicas: 3
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}}
  selector: {matchLabels: {app.kubernetes.io/name: NAME}}
  template:
    metadata: {labels: {app.kubernetes.io/name: NAME}, annotations: {prometheus.io/port: '9090'}}
    spec:
      serviceAccountName: NAME
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: server
          image: registry.example/NAME:1.4.2
          args: [--port=8080, --log=json]
          ports: [{name: http, containerPort: 8080, protocol: TCP}]
          env:
            - {name: MODE, value: live}
            - {name: TOKEN, valueFrom: {secretKeyRef: {name: NAME, key: token}}}
          resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 256Mi}}
          livenessProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 10}
          readinessProbe: {httpGet: {path: /readyz, port: http}}
          volumeMounts: [{name: settings, mountPath: /etc/settings, readOnly: true}]
      volumes: [{name: settings, configMap: {name: NAME}}]
";

fn render(project: &Path, environment: &str) -> Duration {
    let mut command = Command::new(env!("CARGO_BIN_EXE_parbake"));
    command.args(["render", "--stdout", "--jobs", "1", "--env", environment]).arg(project);
    let start = Instant::now();
    let output = command.stdout(Stdio::null()).output().expect("parbake starts");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    start.elapsed()
}

/// The best times without and with validation. Turns alternate, so that other load affects both alike.
fn measure(deployments: u32, rounds: usize) -> std::io::Result<(Duration, Duration)> {
    let project = tempfile::tempdir()?;
    let header = "apiVersion: parbake.dev/v1alpha1\nkind: Project\n";
    let environments = "environments: [{name: unchecked, validate: off}, {name: checked, validate: strict}]\n";
    fs::write(project.path().join("parbake.yaml"), [header, environments].concat())?;
    let manifests: String =
        (0..deployments).map(|number| DEPLOYMENT.replace("NAME", &format!("app-{number}"))).collect();
    fs::write(project.path().join("all.yaml"), manifests)?;
    let times = (0..rounds).map(|_| (render(project.path(), "unchecked"), render(project.path(), "checked")));
    Ok(times.fold((Duration::MAX, Duration::MAX), |best, next| (best.0.min(next.0), best.1.min(next.1))))
}

fn main() -> std::io::Result<()> {
    let (without, with) = measure(1, 10 * ROUNDS)?;
    println!("1 Deployment: {without:.1?} without validation, {with:.1?} with it");
    let (without, with) = measure(DEPLOYMENTS, ROUNDS)?;
    println!("{DEPLOYMENTS} Deployments: {without:.2?} without validation, {with:.2?} with it");
    match with.saturating_sub(without).as_secs_f64() {
        0.0 => println!("other load hides the difference; run this on an idle machine"),
        seconds => println!("validation alone: {:.0} Deployments per second", f64::from(DEPLOYMENTS) / seconds),
    }
    Ok(())
}
