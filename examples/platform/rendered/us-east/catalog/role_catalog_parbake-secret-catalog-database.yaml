apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: parbake-secret-catalog-database
  namespace: catalog
rules:
- apiGroups:
  - ""
  resources:
  - secrets
  resourceNames:
  - catalog-database
  - secret-catalog-database-runtime-spec
  verbs:
  - get
  - watch
  - create
  - patch
