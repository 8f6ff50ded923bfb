apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: parbake-secret-database
  namespace: preview-search-ranking
rules:
- apiGroups:
  - ""
  resources:
  - secrets
  resourceNames:
  - database
  - search-ranking-generated
  - secret-database-runtime-spec
  verbs:
  - get
  - watch
  - create
  - patch
