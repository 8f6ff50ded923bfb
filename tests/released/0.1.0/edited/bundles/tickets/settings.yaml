apiVersion: v1
kind: Secret
metadata: {name: scanner, namespace: ferries}
stringData: {code: made-up-scanner-code}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: ferries}
data:
  language: nb
  printer: none
