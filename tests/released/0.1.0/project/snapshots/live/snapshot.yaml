# Written by `parbake snapshot`. Do not edit.
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: region
  namespace: ferries
data:
  currency: NOK
---
apiVersion: v1
kind: Secret
metadata:
  name: bank
  namespace: ferries
data:
  key: ""
  account: ""
---
apiVersion: parbake.dev/v1alpha1
kind: ClusterFacts
metadata:
  name: cluster
spec:
  kubeVersion: v1.34.3
  kinds:
  - apiVersion: v1
    kind: Binding
    plural: bindings
    namespaced: true
  - apiVersion: v1
    kind: ComponentStatus
    plural: componentstatuses
    namespaced: false
  - apiVersion: v1
    kind: ConfigMap
    plural: configmaps
    namespaced: true
  - apiVersion: v1
    kind: Endpoints
    plural: endpoints
    namespaced: true
  - apiVersion: v1
    kind: Event
    plural: events
    namespaced: true
  - apiVersion: v1
    kind: LimitRange
    plural: limitranges
    namespaced: true
  - apiVersion: v1
    kind: Namespace
    plural: namespaces
    namespaced: false
  - apiVersion: v1
    kind: Node
    plural: nodes
    namespaced: false
  - apiVersion: v1
    kind: PersistentVolume
    plural: persistentvolumes
    namespaced: false
  - apiVersion: v1
    kind: PersistentVolumeClaim
    plural: persistentvolumeclaims
    namespaced: true
  - apiVersion: v1
    kind: Pod
    plural: pods
    namespaced: true
  - apiVersion: v1
    kind: PodTemplate
    plural: podtemplates
    namespaced: true
  - apiVersion: v1
    kind: ReplicationController
    plural: replicationcontrollers
    namespaced: true
  - apiVersion: v1
    kind: ResourceQuota
    plural: resourcequotas
    namespaced: true
  - apiVersion: v1
    kind: Secret
    plural: secrets
    namespaced: true
  - apiVersion: v1
    kind: Service
    plural: services
    namespaced: true
  - apiVersion: v1
    kind: ServiceAccount
    plural: serviceaccounts
    namespaced: true
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingWebhookConfiguration
    plural: mutatingwebhookconfigurations
    namespaced: false
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    plural: validatingadmissionpolicies
    namespaced: false
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    plural: validatingadmissionpolicybindings
    namespaced: false
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    plural: validatingwebhookconfigurations
    namespaced: false
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    plural: customresourcedefinitions
    namespaced: false
  - apiVersion: apiregistration.k8s.io/v1
    kind: APIService
    plural: apiservices
    namespaced: false
  - apiVersion: apps/v1
    kind: ControllerRevision
    plural: controllerrevisions
    namespaced: true
  - apiVersion: apps/v1
    kind: DaemonSet
    plural: daemonsets
    namespaced: true
  - apiVersion: apps/v1
    kind: Deployment
    plural: deployments
    namespaced: true
  - apiVersion: apps/v1
    kind: ReplicaSet
    plural: replicasets
    namespaced: true
  - apiVersion: apps/v1
    kind: StatefulSet
    plural: statefulsets
    namespaced: true
  - apiVersion: authentication.k8s.io/v1
    kind: SelfSubjectReview
    plural: selfsubjectreviews
    namespaced: false
  - apiVersion: authentication.k8s.io/v1
    kind: TokenReview
    plural: tokenreviews
    namespaced: false
  - apiVersion: authorization.k8s.io/v1
    kind: LocalSubjectAccessReview
    plural: localsubjectaccessreviews
    namespaced: true
  - apiVersion: authorization.k8s.io/v1
    kind: SelfSubjectAccessReview
    plural: selfsubjectaccessreviews
    namespaced: false
  - apiVersion: authorization.k8s.io/v1
    kind: SelfSubjectRulesReview
    plural: selfsubjectrulesreviews
    namespaced: false
  - apiVersion: authorization.k8s.io/v1
    kind: SubjectAccessReview
    plural: subjectaccessreviews
    namespaced: false
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    plural: horizontalpodautoscalers
    namespaced: true
  - apiVersion: autoscaling/v1
    kind: HorizontalPodAutoscaler
    plural: horizontalpodautoscalers
    namespaced: true
  - apiVersion: batch/v1
    kind: CronJob
    plural: cronjobs
    namespaced: true
  - apiVersion: batch/v1
    kind: Job
    plural: jobs
    namespaced: true
  - apiVersion: certificates.k8s.io/v1
    kind: CertificateSigningRequest
    plural: certificatesigningrequests
    namespaced: false
  - apiVersion: coordination.k8s.io/v1
    kind: Lease
    plural: leases
    namespaced: true
  - apiVersion: discovery.k8s.io/v1
    kind: EndpointSlice
    plural: endpointslices
    namespaced: true
  - apiVersion: events.k8s.io/v1
    kind: Event
    plural: events
    namespaced: true
  - apiVersion: ferries.example/v1
    kind: Route
    plural: routes
    namespaced: true
  - apiVersion: flowcontrol.apiserver.k8s.io/v1
    kind: FlowSchema
    plural: flowschemas
    namespaced: false
  - apiVersion: flowcontrol.apiserver.k8s.io/v1
    kind: PriorityLevelConfiguration
    plural: prioritylevelconfigurations
    namespaced: false
  - apiVersion: networking.k8s.io/v1
    kind: IPAddress
    plural: ipaddresses
    namespaced: false
  - apiVersion: networking.k8s.io/v1
    kind: Ingress
    plural: ingresses
    namespaced: true
  - apiVersion: networking.k8s.io/v1
    kind: IngressClass
    plural: ingressclasses
    namespaced: false
  - apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    plural: networkpolicies
    namespaced: true
  - apiVersion: networking.k8s.io/v1
    kind: ServiceCIDR
    plural: servicecidrs
    namespaced: false
  - apiVersion: node.k8s.io/v1
    kind: RuntimeClass
    plural: runtimeclasses
    namespaced: false
  - apiVersion: parbake.dev/v1alpha1
    kind: Overlay
    plural: overlays
    namespaced: true
  - apiVersion: parbake.dev/v1alpha1
    kind: RuntimeResource
    plural: runtimeresources
    namespaced: true
  - apiVersion: policy/v1
    kind: PodDisruptionBudget
    plural: poddisruptionbudgets
    namespaced: true
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    plural: clusterroles
    namespaced: false
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    plural: clusterrolebindings
    namespaced: false
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    plural: roles
    namespaced: true
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    plural: rolebindings
    namespaced: true
  - apiVersion: resource.k8s.io/v1
    kind: DeviceClass
    plural: deviceclasses
    namespaced: false
  - apiVersion: resource.k8s.io/v1
    kind: ResourceClaim
    plural: resourceclaims
    namespaced: true
  - apiVersion: resource.k8s.io/v1
    kind: ResourceClaimTemplate
    plural: resourceclaimtemplates
    namespaced: true
  - apiVersion: resource.k8s.io/v1
    kind: ResourceSlice
    plural: resourceslices
    namespaced: false
  - apiVersion: scheduling.k8s.io/v1
    kind: PriorityClass
    plural: priorityclasses
    namespaced: false
  - apiVersion: storage.k8s.io/v1
    kind: CSIDriver
    plural: csidrivers
    namespaced: false
  - apiVersion: storage.k8s.io/v1
    kind: CSINode
    plural: csinodes
    namespaced: false
  - apiVersion: storage.k8s.io/v1
    kind: CSIStorageCapacity
    plural: csistoragecapacities
    namespaced: true
  - apiVersion: storage.k8s.io/v1
    kind: StorageClass
    plural: storageclasses
    namespaced: false
  - apiVersion: storage.k8s.io/v1
    kind: VolumeAttachment
    plural: volumeattachments
    namespaced: false
  - apiVersion: storage.k8s.io/v1
    kind: VolumeAttributesClass
    plural: volumeattributesclasses
    namespaced: false
  schemas:
    example.ferries.v1.Route:
      properties:
        apiVersion:
          type: string
        kind:
          type: string
        metadata:
          allOf:
          - $ref: '#/components/schemas/io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta'
        spec:
          properties:
            crossings:
              type: integer
            pier:
              type: string
            season:
              type: string
          type: object
      type: object
      x-kubernetes-group-version-kind:
      - group: ferries.example
        kind: Route
        version: v1
    io.k8s.api.core.v1.ConfigMap:
      properties:
        apiVersion:
          type: string
        binaryData:
          additionalProperties:
            format: byte
            type: string
          type: object
        data:
          additionalProperties:
            default: ""
            type: string
          type: object
        immutable:
          type: boolean
        kind:
          type: string
        metadata:
          allOf:
          - $ref: '#/components/schemas/io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta'
          default: {}
      type: object
      x-kubernetes-group-version-kind:
      - group: ""
        kind: ConfigMap
        version: v1
    io.k8s.api.core.v1.Secret:
      properties:
        apiVersion:
          type: string
        data:
          additionalProperties:
            format: byte
            type: string
          type: object
        immutable:
          type: boolean
        kind:
          type: string
        metadata:
          allOf:
          - $ref: '#/components/schemas/io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta'
          default: {}
        stringData:
          additionalProperties:
            default: ""
            type: string
          type: object
        type:
          type: string
      type: object
      x-kubernetes-group-version-kind:
      - group: ""
        kind: Secret
        version: v1
    io.k8s.apimachinery.pkg.apis.meta.v1.FieldsV1:
      type: object
    io.k8s.apimachinery.pkg.apis.meta.v1.ManagedFieldsEntry:
      properties:
        apiVersion:
          type: string
        fieldsType:
          type: string
        fieldsV1:
          allOf:
          - $ref: '#/components/schemas/io.k8s.apimachinery.pkg.apis.meta.v1.FieldsV1'
        manager:
          type: string
        operation:
          type: string
        subresource:
          type: string
        time:
          allOf:
          - $ref: '#/components/schemas/io.k8s.apimachinery.pkg.apis.meta.v1.Time'
      type: object
    io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta:
      properties:
        annotations:
          additionalProperties:
            default: ""
            type: string
          type: object
        creationTimestamp:
          allOf:
          - $ref: '#/components/schemas/io.k8s.apimachinery.pkg.apis.meta.v1.Time'
        deletionGracePeriodSeconds:
          format: int64
          type: integer
        deletionTimestamp:
          allOf:
          - $ref: '#/components/schemas/io.k8s.apimachinery.pkg.apis.meta.v1.Time'
        finalizers:
          items:
            default: ""
            type: string
          type: array
          x-kubernetes-list-type: set
          x-kubernetes-patch-strategy: merge
        generateName:
          type: string
        generation:
          format: int64
          type: integer
        labels:
          additionalProperties:
            default: ""
            type: string
          type: object
        managedFields:
          items:
            allOf:
            - $ref: '#/components/schemas/io.k8s.apimachinery.pkg.apis.meta.v1.ManagedFieldsEntry'
            default: {}
          type: array
          x-kubernetes-list-type: atomic
        name:
          type: string
        namespace:
          type: string
        ownerReferences:
          items:
            allOf:
            - $ref: '#/components/schemas/io.k8s.apimachinery.pkg.apis.meta.v1.OwnerReference'
            default: {}
          type: array
          x-kubernetes-list-map-keys:
          - uid
          x-kubernetes-list-type: map
          x-kubernetes-patch-merge-key: uid
          x-kubernetes-patch-strategy: merge
        resourceVersion:
          type: string
        selfLink:
          type: string
        uid:
          type: string
      type: object
    io.k8s.apimachinery.pkg.apis.meta.v1.OwnerReference:
      properties:
        apiVersion:
          default: ""
          type: string
        blockOwnerDeletion:
          type: boolean
        controller:
          type: boolean
        kind:
          default: ""
          type: string
        name:
          default: ""
          type: string
        uid:
          default: ""
          type: string
      required:
      - apiVersion
      - kind
      - name
      - uid
      type: object
      x-kubernetes-map-type: atomic
    io.k8s.apimachinery.pkg.apis.meta.v1.Time:
      format: date-time
      type: string
