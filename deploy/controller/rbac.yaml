apiVersion: v1
kind: Namespace
metadata:
  name: parbake-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: parbake-controller
  namespace: parbake-system
---
# It has no access to Secrets, sources or targets: for those it impersonates each object's ServiceAccount.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: parbake-controller
rules:
- apiGroups: [parbake.dev]
  resources: [overlays, runtimeresources]
  verbs: [get, list, watch]
- apiGroups: [parbake.dev]
  resources: [overlays/status, runtimeresources/status]
  verbs: [patch]
- apiGroups: [""]
  resources: [serviceaccounts]
  verbs: [get, impersonate]
- apiGroups: [""]
  resources: [events]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: parbake-controller
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: parbake-controller
subjects:
- kind: ServiceAccount
  name: parbake-controller
  namespace: parbake-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: parbake-controller
  namespace: parbake-system
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [parbake-controller]
  verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: parbake-controller
  namespace: parbake-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: parbake-controller
subjects:
- kind: ServiceAccount
  name: parbake-controller
  namespace: parbake-system
