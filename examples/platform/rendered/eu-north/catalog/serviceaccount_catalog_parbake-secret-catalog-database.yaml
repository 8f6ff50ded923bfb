apiVersion: v1
kind: ServiceAccount
metadata:
  name: parbake-secret-catalog-database
  namespace: catalog
  annotations:
    parbake.dev/allow-impersonation: "true"
automountServiceAccountToken: false
