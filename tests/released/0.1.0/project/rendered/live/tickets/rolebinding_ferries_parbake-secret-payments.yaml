apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: parbake-secret-payments
  namespace: ferries
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: parbake-secret-payments
subjects:
- kind: ServiceAccount
  name: parbake-secret-payments
  namespace: ferries
