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
                    urlEscape:
                      description: A selected value, percent-encoded for any part of a URL.
                      type: object
                      required: [selector]
                      properties:
                        selector:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        times: {type: integer, minimum: 1, maximum: 255, description: The default is once.}
                    generate:
                      description: A random value, made once and kept in a Secret.
                      type: object
                      required: [length, secretName, key]
                      properties:
                        length: {type: integer, minimum: 1}
                        secretName: {type: string}
                        key: {type: string}
                        namespace: {type: string}
                        format: {type: string, enum: [letters, digits, uuid], description: The default is letters and digits.}
              restart:
                description: The workloads in this namespace to roll when the data of the target, a Secret or ConfigMap, changes.
                type: array
                items:
                  type: object
                  required: [kind, name]
                  properties:
                    kind: {type: string, enum: [DaemonSet, Deployment, StatefulSet]}
                    name: {type: string}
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
              generatedSecrets:
                description: The Secrets whose generated values the target was last written with, as namespace/name.
                type: array
                items: {type: string}
              restartedFor: {type: string, description: The change of the target that its workloads were last rolled for.}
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
