apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: parbake-secret-quay
  namespace: ferries
rules:
- apiGroups:
  - ""
  resources:
  - secrets
  resourceNames:
  - quay
  - quay-generated
  - secret-quay-runtime-spec
  verbs:
  - get
  - watch
  - create
  - patch
