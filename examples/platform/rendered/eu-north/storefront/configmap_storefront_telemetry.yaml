apiVersion: v1
kind: ConfigMap
metadata:
  name: telemetry
  namespace: storefront
  annotations:
    parbake.dev/overlay-applied: tracing
data:
  TRACING: "on"
  TRACING_ENDPOINT: 10.96.14.2:4317
