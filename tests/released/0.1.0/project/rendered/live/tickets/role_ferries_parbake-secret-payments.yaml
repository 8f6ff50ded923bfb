apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: parbake-secret-payments
  namespace: ferries
rules:
- apiGroups:
  - ""
  resources:
  - secrets
  resourceNames:
  - bank
  verbs:
  - get
  - watch
- apiGroups:
  - ""
  resources:
  - secrets
  resourceNames:
  - bank-address
  - payments
  - secret-payments-runtime-spec
  verbs:
  - get
  - watch
  - create
  - patch
