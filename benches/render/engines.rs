//! Projects for the built-in Helm and kustomize, and repositories of Flux and Argo CD.

use std::path::Path;
use std::process::Command;

use crate::bundles::{deployment, project, write};

const REPOSITORY: &str = "https://git.example/shop";

/// It makes a Deployment and a Service.
fn chart(root: &Path) {
    write(root, "web/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}");
    write(root, "web/values.yaml", "{tag: '1', env: {A: a, B: b, C: c}, resources: {limits: {cpu: 500m}}}");
    let labels = r#"{{ define "labels" }}app: {{ .Release.Name | trunc 63 | quote }}{{ end }}"#;
    write(root, "web/templates/_labels.tpl", labels);
    let objects = r#"apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels: {{- include "labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "labels" . | nindent 8 }}
    spec:
      containers:
      - name: main
        image: web:{{ .Values.tag }}
        resources: {{- toYaml .Values.resources | nindent 10 }}
        env:
        {{- range $name, $value := .Values.env }}
        - {name: {{ $name }}, value: {{ quote $value }}}
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
spec:
  selector: {{- include "labels" . | nindent 4 }}
  ports: [{port: 80}]
"#;
    write(root, "web/templates/objects.yaml", objects);
}

fn release(root: &Path, number: usize, tag: &str) {
    let head =
        format!("apiVersion: parbake.dev/v1alpha1\nkind: HelmRender\nmetadata: {{name: r{number}, namespace: shop}}");
    let text = format!("{head}\nspec: {{chart: {{path: web}}, values: {{tag: {tag}}}}}\n");
    write(root, &format!("bundles/r{number}/release.yaml"), &text);
}

pub fn charts(root: &Path, count: usize) {
    project(root, 1);
    chart(root);
    (0..count).for_each(|number| release(root, number, "old"));
}

/// [`charts`] as a commit, and one line changed since.
pub fn changed_release(root: &Path, count: usize) {
    charts(root, count);
    for words in ["init -q", "add --all", "-c user.name=bench -c user.email=bench@example.com commit -qm charts"] {
        assert!(Command::new("git").current_dir(root).args(words.split(' ')).status().unwrap().success());
    }
    release(root, 0, "new");
}

/// `tenants` overlays of one base of `count` Deployments.
pub fn kustomized(root: &Path, tenants: usize, count: usize) {
    project(root, 1);
    (0..count).for_each(|number| write(root, &format!("base/d{number}.yaml"), &deployment(&format!("d{number}"))));
    let files: String = (0..count).map(|number| format!("- d{number}.yaml\n")).collect();
    write(root, "base/kustomization.yaml", &format!("resources:\n{files}"));
    for tenant in 0..tenants {
        let text = format!(
            "resources: [../../base]
namespace: t{tenant}
namePrefix: t{tenant}-
labels: [{{pairs: {{tenant: t{tenant}}}, includeSelectors: true}}]
images: [{{name: shop, newTag: v{tenant}}}]
patches:
- target: {{kind: Deployment}}
  patch: '{{kind: Deployment, metadata: {{name: any}}, spec: {{replicas: 2}}}}'
"
        );
        write(root, &format!("bundles/t{tenant}/kustomization.yaml"), &text);
    }
}

fn adopting(root: &Path, tool: &str) {
    let settings =
        format!("sources: [{{url: '{REPOSITORY}', path: .}}]\nenvironments: [{{name: e0, {tool}: cluster}}]");
    write(root, "parbake.yaml", &format!("apiVersion: parbake.dev/v1alpha1\nkind: Project\n{settings}\n"));
    chart(root);
}

/// Each Kustomization substitutes a value into its HelmRelease.
pub fn flux(root: &Path, count: usize) {
    adopting(root, "flux");
    let source = "sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}";
    for number in 0..count {
        let kustomization = format!(
            "apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {{name: a{number}, namespace: flux-system}}
spec: {{interval: 1h, prune: true, {source}, path: apps/a{number}, postBuild: {{substitute: {{TAG: v{number}}}}}}}
"
        );
        write(root, &format!("cluster/a{number}.yaml"), &kustomization);
        let release = format!(
            "apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {{name: a{number}, namespace: shop}}
spec: {{interval: 1h, chart: {{spec: {{chart: ./web, {source}}}}}, values: {{tag: '${{TAG}}'}}}}
"
        );
        write(root, &format!("apps/a{number}/release.yaml"), &release);
    }
}

/// One ApplicationSet, with an Application of the chart for each element.
pub fn argocd(root: &Path, count: usize) {
    adopting(root, "argocd");
    let elements: String = (0..count).map(|number| format!("      - name: a{number}\n")).collect();
    let set = format!(
        "apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {{name: all, namespace: argocd}}
spec:
  goTemplate: true
  generators:
  - list:
      elements:
{elements}  template:
    metadata: {{name: '{{{{ .name }}}}'}}
    spec:
      project: default
      source: {{repoURL: '{REPOSITORY}', path: web}}
      destination: {{server: 'https://kubernetes.default.svc', namespace: shop}}
"
    );
    write(root, "cluster/all.yaml", &set);
}
