apiVersion: v1
items:
- apiVersion: parbake.dev/v1alpha1
  kind: Overlay
  metadata:
    creationTimestamp: "2026-12-25T17:37:15Z"
    generation: 1
    labels:
      parbake.dev/overlay: bank
    name: bank-address
    namespace: ferries
    resourceVersion: "246"
    uid: fd227c92-1d9f-4341-902b-0cab7422205b
  spec:
    data:
      account:
        selector:
          apiVersion: v1
          kind: Secret
          name: bank
          path: data.account
      host:
        value: bank.example
    overlay: |
      #@ load("@ytt:overlay", "overlay")
      #@overlay/match by=overlay.all
      ---
      stringData:
        #@overlay/match missing_ok=True
        address: #@ data.values.account + "@" + data.values.host
    scope: resource
    serviceAccountName: parbake-secret-payments
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T17:37:16Z"
      message: All values resolved
      observedGeneration: 1
      reason: Reconciled
      status: "True"
      type: Ready
    externalId: 2c0e2489-0316-4d0c-aa04-7fb9b4fb0317
    message: All values resolved
    observedGeneration: 1
    since: "2026-12-25T17:37:16Z"
    status: Healthy
- apiVersion: parbake.dev/v1alpha1
  kind: RuntimeResource
  metadata:
    creationTimestamp: "2026-12-25T17:37:15Z"
    generation: 1
    name: secret-payments
    namespace: ferries
    resourceVersion: "249"
    uid: 68ef6cd6-8cc7-44b7-a24b-31da5a660a1a
  spec:
    overlayName: bank-address
    resource:
      apiVersion: v1
      kind: Secret
      metadata:
        labels:
          parbake.dev/overlay: bank
        name: payments
        namespace: ferries
      stringData:
        key:
          selector:
            apiVersion: v1
            kind: Secret
            name: bank
            path: data.key
    serviceAccountName: parbake-secret-payments
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T17:37:16Z"
      message: Overlay applied successfully
      observedGeneration: 1
      reason: Reconciled
      status: "True"
      type: Ready
    externalId: 1e677131-0449-48d8-b63b-47c44ddb80e3
    message: Overlay applied successfully
    observedGeneration: 1
    overlayApplied: true
    since: "2026-12-25T17:37:16Z"
    status: Healthy
- apiVersion: parbake.dev/v1alpha1
  kind: RuntimeResource
  metadata:
    creationTimestamp: "2026-12-25T17:37:13Z"
    generation: 1
    name: secret-quay
    namespace: ferries
    resourceVersion: "243"
    uid: 00330630-aeec-465c-b9a0-1b12fd34975c
  spec:
    resource:
      apiVersion: v1
      data:
        pin: UGJrZjVkM2RkOWFhNGEwZTJhYVo=
      kind: Secret
      metadata:
        name: quay
        namespace: ferries
    serviceAccountName: parbake-secret-quay
    tokens:
      Pbkf5d3dd9aa4a0e2aaZ:
        generate:
          key: pin
          length: 12
          secretName: quay-generated
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T17:37:15Z"
      message: Applied successfully
      observedGeneration: 1
      reason: Reconciled
      status: "True"
      type: Ready
    externalId: 636f5b90-5c8f-4c8c-9c7d-0eba6faf1302
    message: Applied successfully
    observedGeneration: 1
    since: "2026-12-25T17:37:15Z"
    status: Healthy
kind: List
metadata:
  resourceVersion: ""
