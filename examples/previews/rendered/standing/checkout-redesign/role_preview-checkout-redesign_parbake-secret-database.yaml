apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: parbake-secret-database
  namespace: preview-checkout-redesign
rules:
- apiGroups:
  - ""
  resources:
  - secrets
  resourceNames:
  - checkout-redesign-generated
  - database
  - secret-database-runtime-spec
  verbs:
  - get
  - watch
  - create
  - patch
