apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: parbake-secret-catalog-database.catalog
  namespace: postgres
rules:
- apiGroups:
  - ""
  resources:
  - secrets
  resourceNames:
  - catalog-owner
  verbs:
  - get
  - watch
