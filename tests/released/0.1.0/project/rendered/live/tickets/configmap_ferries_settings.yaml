apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  namespace: ferries
data:
  currency: NOK
  printer: made-up-printer-code
