apiVersion: v1
kind: ConfigMap
metadata:
  name: deck-values
  namespace: ferries
data:
  values.yaml: |
    title: north
    operator: ferries
    build: b9
    host: north.ferries.example
    pin: ""
    screen:
      width: 640
      height: 480
