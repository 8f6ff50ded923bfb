apiVersion: v1
kind: ServiceAccount
metadata:
  name: parbake-secret-database
  namespace: preview-search-ranking
  annotations:
    parbake.dev/allow-impersonation: "true"
automountServiceAccountToken: false
