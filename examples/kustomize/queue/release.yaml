apiVersion: parbake.dev/v1alpha1
kind: HelmRender
metadata:
  name: orders
spec:
  chart: {path: charts/queue}
