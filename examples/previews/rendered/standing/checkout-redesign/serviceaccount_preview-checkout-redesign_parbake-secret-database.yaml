apiVersion: v1
kind: ServiceAccount
metadata:
  name: parbake-secret-database
  namespace: preview-checkout-redesign
  annotations:
    parbake.dev/allow-impersonation: "true"
automountServiceAccountToken: false
