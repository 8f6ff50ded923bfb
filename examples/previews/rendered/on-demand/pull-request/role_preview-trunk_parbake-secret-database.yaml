apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: parbake-secret-database
  namespace: preview-trunk
rules:
- apiGroups:
  - ""
  resources:
  - secrets
  resourceNames:
  - database
  - secret-database-runtime-spec
  - trunk-generated
  verbs:
  - get
  - watch
  - create
  - patch
