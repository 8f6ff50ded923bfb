apiVersion: v1
kind: Service
metadata: {name: till}
spec:
  type: LoadBalancer
  sessionAffinity: None
  externalTrafficPolicy: Cluster
  ipFamilyPolicy: SingleStack
  ipFamilies: [IPv4]
  selector: {app: till}
  ports: [{name: http, port: 80, targetPort: http, protocol: TCP}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings.v2}
immutable: true
data: {.hidden_File-1: text}
binaryData: {logo: AAEC}
---
apiVersion: v1
kind: Secret
metadata: {name: keys}
type: Opaque
data: {a: "YQ==\n"}
stringData: {b: plain}
---
apiVersion: v1
kind: Namespace
metadata: {name: 1st-floor}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: till}
automountServiceAccountToken: false
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: orders}
spec: {accessModes: [ReadWriteOnce], volumeMode: Filesystem, resources: {requests: {storage: 5G}}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: disk}
spec:
  accessModes: [ReadWriteMany]
  capacity: {storage: 5Gi}
  persistentVolumeReclaimPolicy: Retain
  csi: {driver: disks.shop.example, volumeHandle: d1}
---
apiVersion: v1
kind: LimitRange
metadata: {name: limits}
spec: {limits: [{type: Container, max: {cpu: 2}}]}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: quota}
spec: {hard: {pods: 10}, scopes: [NotTerminating]}
---
apiVersion: v1
kind: Endpoints
metadata: {name: printer}
subsets: [{addresses: [{ip: 192.0.2.1}], ports: [{port: 631}]}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: printer}
addressType: IPv4
endpoints: [{addresses: [192.0.2.1], conditions: {ready: true}}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: till}
spec:
  tls: [{hosts: [shop.example], secretName: tls}]
  rules:
    - host: shop.example
      http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: till, port: {number: 80}}}}]}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: edge}
spec: {controller: shop.example/edge}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: till}
spec:
  podSelector: {}
  policyTypes: [Ingress]
  ingress: [{from: [{ipBlock: {cidr: 192.0.2.0/24}}], ports: [{port: 80, protocol: TCP}]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "shop:Reader"}
rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: "shop:readers"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: till, namespace: default}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: auditors}
roleRef: {kind: ClusterRole, name: view}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: fast}
provisioner: disks.shop.example
reclaimPolicy: Delete
volumeBindingMode: Immediate
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: disks.shop.example}
spec: {attachRequired: false}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: urgent}
value: 100
preemptionPolicy: Never
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: sandbox}
handler: sandbox
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: leader}
spec: {renewTime: "2030-01-31T12:00:00.000000Z"}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.stock.example}
spec: {group: stock.example, version: v1, groupPriorityMinimum: 100, versionPriority: 10}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: checks}
webhooks:
  - name: checks.shop.example
    sideEffects: None
    failurePolicy: Ignore
    admissionReviewVersions: [v1]
    clientConfig: {service: {namespace: default, name: checks}, caBundle: AAEC}
    rules: [{operations: [CREATE], apiGroups: [shop.example], apiVersions: [v1], resources: [tills]}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: defaults}
webhooks:
  - name: defaults.shop.example
    sideEffects: None
    admissionReviewVersions: [v1]
    clientConfig: {service: {namespace: default, name: defaults}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: rules}
spec:
  matchConstraints: {resourceRules: [{operations: ["*"], apiGroups: [apps], apiVersions: [v1], resources: ["*"]}]}
  validations: [{expression: "true"}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: shelves.stock.example}
spec:
  group: stock.example
  scope: Cluster
  names: {kind: Shelf, plural: shelves}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns: [{name: Height, type: integer, jsonPath: .height}]
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-validations: [{rule: "true"}]
          properties:
            height: {type: integer, default: 3, minimum: 0.5}
            goods: {type: array, items: {type: string}}
            prices: {type: object, additionalProperties: {type: number}}
