apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: parbake-secret-catalog-database
  namespace: catalog
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: parbake-secret-catalog-database
subjects:
- kind: ServiceAccount
  name: parbake-secret-catalog-database
  namespace: catalog
