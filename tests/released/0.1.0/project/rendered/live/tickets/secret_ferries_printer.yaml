apiVersion: v1
kind: Secret
metadata:
  name: printer
  namespace: ferries
stringData:
  code: made-up-printer-code
