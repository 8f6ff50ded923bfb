apiVersion: v1
kind: ConfigMap
metadata:
  name: tides
  namespace: ferries
data:
  high: morning
