apiVersion: v1
kind: Namespace
metadata: {name: ferries}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: region, namespace: ferries}
data: {currency: NOK}
---
apiVersion: v1
kind: Secret
metadata: {name: bank, namespace: ferries}
stringData: {key: made-up-key, account: till}
