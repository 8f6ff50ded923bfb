apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: overlays.parbake.dev
spec:
  group: parbake.dev
  scope: Namespaced
  names:
    kind: Overlay
    plural: overlays
    singular: overlay
    categories: [parbake]
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - {name: Status, type: string, jsonPath: .status.status}
    - {name: Message, type: string, jsonPath: .status.message}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    schema:
      openAPIV3Schema:
        description: A ytt template, and the values that it needs from the cluster.
        type: object
        required: [spec]
        properties:
          spec:
            type: object
            required: [overlay]
            properties:
              serviceAccountName:
                description: The ServiceAccount in this namespace that the controller reads and writes as.
                type: string
                maxLength: 253
                pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
              data:
                description: The template's `data.values`, by name. Each has a `value` or a `selector`.
                type: object
                additionalProperties:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
              overlay:
                description: A ytt template of overlay documents.
                type: string
              scope:
                description: Whether the template transforms the target's `spec` or all of it.
                type: string
                enum: [spec, resource]
              suspend:
                description: Stops the controller from changing anything.
                type: boolean
          status:
            type: object
            # Without a status, Flux would take a new object for healthy.
            default: {observedGeneration: -1}
            properties:
              status: {type: string, enum: [Healthy, Busy, Unhealthy, Maintenance]}
              message: {type: string}
              since: {type: string, format: date-time, description: When `status` last changed.}
              observedGeneration: {type: integer, format: int64}
              externalId: {type: string, description: The uid of the Overlay's Secret.}
              conditions:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [type]
                items:
                  type: object
                  required: [type, status]
                  properties:
                    type: {type: string}
                    status: {type: string}
                    reason: {type: string}
                    message: {type: string}
                    observedGeneration: {type: integer, format: int64}
                    lastTransitionTime: {type: string, format: date-time}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: runtimeresources.parbake.dev
spec:
  group: parbake.dev
  scope: Namespaced
  names:
    kind: RuntimeResource
    plural: runtimeresources
    singular: runtimeresource
    categories: [parbake]
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - {name: Kind, type: string, jsonPath: .spec.resource.kind}
    - {name: Target, type: string, jsonPath: .spec.resource.metadata.name}
    - {name: Status, type: string, jsonPath: .status.status}
    - {name: Message, type: string, jsonPath: .status.message}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    schema:
      openAPIV3Schema:
        description: A manifest that the controller finishes and applies.
        type: object
        required: [spec]
        properties:
          spec:
            type: object
            required: [serviceAccountName, resource]
            properties:
              serviceAccountName:
                description: The ServiceAccount in this namespace that the controller reads and writes as.
                type: string
                maxLength: 253
                pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
              resource:
                description: The manifest, with selectors or tokens for the values that only the cluster knows.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              overlayName:
                description: The Overlay to apply. The default is the one with the manifest's `overlay` label.
                type: string
              tokens:
                description: What replaces each token in the manifest's strings.
                type: object
                additionalProperties:
                  type: object
                  properties:
                    selector:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    generate:
                      description: A random alphanumeric value, made once and kept in a Secret.
                      type: object
                      required: [length, secretName, key]
                      properties:
                        length: {type: integer, minimum: 1}
                        secretName: {type: string}
                        key: {type: string}
                        namespace: {type: string}
              suspend:
                description: Stops the controller from changing anything.
                type: boolean
          status:
            type: object
            # Without a status, Flux would take a new object for healthy.
            default: {observedGeneration: -1}
            properties:
              status: {type: string, enum: [Healthy, Busy, Unhealthy, Maintenance]}
              message: {type: string}
              since: {type: string, format: date-time, description: When `status` last changed.}
              observedGeneration: {type: integer, format: int64}
              externalId: {type: string, description: The uid of the target.}
              overlayApplied: {type: boolean, description: Whether the target was last written with an Overlay.}
              conditions:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [type]
                items:
                  type: object
                  required: [type, status]
                  properties:
                    type: {type: string}
                    status: {type: string}
                    reason: {type: string}
                    message: {type: string}
                    observedGeneration: {type: integer, format: int64}
                    lastTransitionTime: {type: string, format: date-time}
---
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
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: parbake-controller
  namespace: parbake-system
  labels:
    app.kubernetes.io/name: parbake-controller
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: parbake-controller
  template:
    metadata:
      labels:
        app.kubernetes.io/name: parbake-controller
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      serviceAccountName: parbake-controller
      terminationGracePeriodSeconds: 20
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: controller
        image: ghcr.io/OWNER/parbake:0.1.0
        command: [parbake, controller, run]
        args: [--leader-elect, "--listen=[$(POD_IP)]:8080", --log-format=json, --verbose]
        env:
        - name: POD_IP
          valueFrom:
            fieldRef:
              fieldPath: status.podIP
        ports:
        - name: metrics
          containerPort: 8080
        livenessProbe:
          httpGet: {path: /healthz, port: metrics}
          timeoutSeconds: 5
        readinessProbe:
          httpGet: {path: /readyz, port: metrics}
          timeoutSeconds: 5
        resources:
          requests: {cpu: 50m, memory: 128Mi}
          # The controller, and four templates at their limit.
          limits: {memory: 1Gi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
