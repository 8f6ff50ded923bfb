apiVersion: v1
kind: ConfigMap
metadata:
  name: telemetry
  namespace: storefront
  labels:
    parbake.dev/overlay: tracing
    parbake.dev/overlay-apply: lazy
data:
  TRACING: "off"
