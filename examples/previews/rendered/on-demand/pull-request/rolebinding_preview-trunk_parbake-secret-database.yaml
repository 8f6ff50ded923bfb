apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: parbake-secret-database
  namespace: preview-trunk
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: parbake-secret-database
subjects:
- kind: ServiceAccount
  name: parbake-secret-database
  namespace: preview-trunk
