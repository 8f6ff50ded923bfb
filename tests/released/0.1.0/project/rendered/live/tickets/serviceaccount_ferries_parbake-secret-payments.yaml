apiVersion: v1
kind: ServiceAccount
metadata:
  name: parbake-secret-payments
  namespace: ferries
  annotations:
    parbake.dev/allow-impersonation: "true"
automountServiceAccountToken: false
