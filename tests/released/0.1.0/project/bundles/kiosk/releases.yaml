apiVersion: parbake.dev/v1alpha1
kind: HelmRender
metadata: {name: quay, namespace: ferries}
spec:
  chart: {path: charts/kiosk}
  valuesFiles: ["values/{env}/quay.yaml"]
  values: {title: Quay Side, operator: other}
  overrides: {screen.width: 800}
  runtime:
    build: {param: build}
    pin: {generate: {length: 12}}
  output: manifests
  hooks: install
  unstable: fail
---
apiVersion: parbake.dev/v1alpha1
kind: HelmRender
metadata: {name: deck, namespace: ferries}
spec:
  chart: {path: charts/kiosk}
  runtime:
    build: b9
    title: {selector: {kind: ConfigMap, name: pier, path: data.name}}
  output: values
---
apiVersion: parbake.dev/v1alpha1
kind: HelmRender
metadata: {name: tides, namespace: ferries}
spec:
  chart: {repository: "http://127.0.0.1:18731", name: tides, version: 0.4.0}
