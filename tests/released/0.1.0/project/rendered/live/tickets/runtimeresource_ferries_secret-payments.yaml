apiVersion: parbake.dev/v1alpha1
kind: RuntimeResource
metadata:
  name: secret-payments
  namespace: ferries
spec:
  serviceAccountName: parbake-secret-payments
  overlayName: bank-address
  resource:
    apiVersion: v1
    kind: Secret
    metadata:
      name: payments
      namespace: ferries
      labels:
        parbake.dev/overlay: bank
    stringData:
      key:
        selector:
          apiVersion: v1
          kind: Secret
          name: bank
          path: data.key
