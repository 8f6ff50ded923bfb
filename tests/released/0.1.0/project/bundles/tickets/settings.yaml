apiVersion: v1
kind: Secret
metadata: {name: printer, namespace: ferries}
stringData: {code: made-up-printer-code}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: ferries}
data:
  currency:
    selector: {kind: ConfigMap, name: region, path: data.currency}
  printer:
    selector: {kind: Secret, name: printer, path: data.code}
