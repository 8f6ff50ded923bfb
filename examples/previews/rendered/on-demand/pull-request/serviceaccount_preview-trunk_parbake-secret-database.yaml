apiVersion: v1
kind: ServiceAccount
metadata:
  name: parbake-secret-database
  namespace: preview-trunk
  annotations:
    parbake.dev/allow-impersonation: "true"
automountServiceAccountToken: false
