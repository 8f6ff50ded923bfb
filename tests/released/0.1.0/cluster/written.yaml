apiVersion: v1
items:
- apiVersion: v1
  data:
    overlay: I0AgbG9hZCgiQHl0dDpvdmVybGF5IiwgIm92ZXJsYXkiKQojQG92ZXJsYXkvbWF0Y2ggYnk9b3ZlcmxheS5hbGwKLS0tCnN0cmluZ0RhdGE6CiAgI0BvdmVybGF5L21hdGNoIG1pc3Npbmdfb2s9VHJ1ZQogIGFkZHJlc3M6ICNAIGRhdGEudmFsdWVzLmFjY291bnQgKyAiQCIgKyBkYXRhLnZhbHVlcy5ob3N0Cg==
    scope: cmVzb3VyY2U=
    selected: W10=
    values: eyJhY2NvdW50IjoidGlsbCIsImhvc3QiOiJiYW5rLmV4YW1wbGUifQ==
  kind: Secret
  metadata:
    annotations:
      parbake.dev/written-for: Overlay/bank-address
    creationTimestamp: "2026-12-25T17:37:16Z"
    labels:
      parbake.dev/managed: "true"
      parbake.dev/overlay: bank
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:overlay: {}
          f:scope: {}
          f:selected: {}
          f:values: {}
        f:metadata:
          f:annotations:
            f:parbake.dev/written-for: {}
          f:labels:
            f:parbake.dev/managed: {}
            f:parbake.dev/overlay: {}
          f:ownerReferences:
            k:{"uid":"fd227c92-1d9f-4341-902b-0cab7422205b"}: {}
      manager: parbake
      operation: Apply
      time: "2026-12-25T17:37:16Z"
    name: bank-address
    namespace: ferries
    ownerReferences:
    - apiVersion: parbake.dev/v1alpha1
      controller: true
      kind: Overlay
      name: bank-address
      uid: fd227c92-1d9f-4341-902b-0cab7422205b
    resourceVersion: "245"
    uid: 2c0e2489-0316-4d0c-aa04-7fb9b4fb0317
  type: Opaque
- apiVersion: v1
  data:
    address: dGlsbEBiYW5rLmV4YW1wbGU=
    key: bWFkZS11cC1rZXk=
  kind: Secret
  metadata:
    annotations:
      parbake.dev/overlay-applied: bank
      parbake.dev/written-for: RuntimeResource/secret-payments
    creationTimestamp: "2026-12-25T17:37:16Z"
    labels:
      parbake.dev/managed: "true"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:address: {}
          f:key: {}
        f:metadata:
          f:annotations:
            f:parbake.dev/overlay-applied: {}
            f:parbake.dev/written-for: {}
          f:labels:
            f:parbake.dev/managed: {}
          f:ownerReferences:
            k:{"uid":"68ef6cd6-8cc7-44b7-a24b-31da5a660a1a"}: {}
      manager: parbake
      operation: Apply
      time: "2026-12-25T17:37:16Z"
    name: payments
    namespace: ferries
    ownerReferences:
    - apiVersion: parbake.dev/v1alpha1
      controller: true
      kind: RuntimeResource
      name: secret-payments
      uid: 68ef6cd6-8cc7-44b7-a24b-31da5a660a1a
    resourceVersion: "248"
    uid: 1e677131-0449-48d8-b63b-47c44ddb80e3
  type: Opaque
- apiVersion: v1
  data:
    pin: WWdTVUhIQ1hKRjNl
  kind: Secret
  metadata:
    annotations:
      parbake.dev/written-for: RuntimeResource/secret-quay
    creationTimestamp: "2026-12-25T17:37:15Z"
    labels:
      parbake.dev/managed: "true"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:pin: {}
        f:metadata:
          f:annotations:
            f:parbake.dev/written-for: {}
          f:labels:
            f:parbake.dev/managed: {}
          f:ownerReferences:
            k:{"uid":"00330630-aeec-465c-b9a0-1b12fd34975c"}: {}
      manager: parbake
      operation: Apply
      time: "2026-12-25T17:37:15Z"
    name: quay
    namespace: ferries
    ownerReferences:
    - apiVersion: parbake.dev/v1alpha1
      controller: true
      kind: RuntimeResource
      name: secret-quay
      uid: 00330630-aeec-465c-b9a0-1b12fd34975c
    resourceVersion: "242"
    uid: 636f5b90-5c8f-4c8c-9c7d-0eba6faf1302
  type: Opaque
- apiVersion: v1
  data:
    pin: WWdTVUhIQ1hKRjNl
  kind: Secret
  metadata:
    annotations:
      parbake.dev/written-for: generated-values
    creationTimestamp: "2026-12-25T17:37:15Z"
    labels:
      parbake.dev/managed: "true"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:pin: {}
        f:metadata:
          f:annotations:
            f:parbake.dev/written-for: {}
          f:labels:
            f:parbake.dev/managed: {}
      manager: parbake
      operation: Apply
      time: "2026-12-25T17:37:15Z"
    name: quay-generated
    namespace: ferries
    resourceVersion: "239"
    uid: 08bd4ddc-91d2-4f7f-888c-64078ec13d2a
  type: Opaque
- apiVersion: v1
  data:
    runtimeSpec: eyJhcGlWZXJzaW9uIjoidjEiLCJraW5kIjoiU2VjcmV0IiwibWV0YWRhdGEiOnsibGFiZWxzIjp7InBhcmJha2UuZGV2L292ZXJsYXkiOiJiYW5rIn0sIm5hbWUiOiJwYXltZW50cyIsIm5hbWVzcGFjZSI6ImZlcnJpZXMifSwic3RyaW5nRGF0YSI6eyJrZXkiOiJtYWRlLXVwLWtleSJ9fQ==
  kind: Secret
  metadata:
    annotations:
      parbake.dev/written-for: RuntimeResource/secret-payments
    creationTimestamp: "2026-12-25T17:37:15Z"
    labels:
      parbake.dev/managed: "true"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:runtimeSpec: {}
        f:metadata:
          f:annotations:
            f:parbake.dev/written-for: {}
          f:labels:
            f:parbake.dev/managed: {}
          f:ownerReferences:
            k:{"uid":"68ef6cd6-8cc7-44b7-a24b-31da5a660a1a"}: {}
      manager: parbake
      operation: Apply
      time: "2026-12-25T17:37:15Z"
    name: secret-payments-runtime-spec
    namespace: ferries
    ownerReferences:
    - apiVersion: parbake.dev/v1alpha1
      controller: true
      kind: RuntimeResource
      name: secret-payments
      uid: 68ef6cd6-8cc7-44b7-a24b-31da5a660a1a
    resourceVersion: "240"
    uid: 3ceaf919-e850-41ab-820c-92733f888717
  type: Opaque
- apiVersion: v1
  data:
    runtimeSpec: eyJhcGlWZXJzaW9uIjoidjEiLCJkYXRhIjp7InBpbiI6IldXZFRWVWhJUTFoS1JqTmwifSwia2luZCI6IlNlY3JldCIsIm1ldGFkYXRhIjp7Im5hbWUiOiJxdWF5IiwibmFtZXNwYWNlIjoiZmVycmllcyJ9fQ==
  kind: Secret
  metadata:
    annotations:
      parbake.dev/written-for: RuntimeResource/secret-quay
    creationTimestamp: "2026-12-25T17:37:15Z"
    labels:
      parbake.dev/managed: "true"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:runtimeSpec: {}
        f:metadata:
          f:annotations:
            f:parbake.dev/written-for: {}
          f:labels:
            f:parbake.dev/managed: {}
          f:ownerReferences:
            k:{"uid":"00330630-aeec-465c-b9a0-1b12fd34975c"}: {}
      manager: parbake
      operation: Apply
      time: "2026-12-25T17:37:15Z"
    name: secret-quay-runtime-spec
    namespace: ferries
    ownerReferences:
    - apiVersion: parbake.dev/v1alpha1
      controller: true
      kind: RuntimeResource
      name: secret-quay
      uid: 00330630-aeec-465c-b9a0-1b12fd34975c
    resourceVersion: "241"
    uid: 6b8c6cdf-1550-402d-a4c0-915752f248ba
  type: Opaque
kind: List
metadata:
  resourceVersion: ""
