apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: parbake-secret-quay
  namespace: ferries
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: parbake-secret-quay
subjects:
- kind: ServiceAccount
  name: parbake-secret-quay
  namespace: ferries
