apiVersion: parbake.dev/v1alpha1
kind: RuntimeResource
metadata:
  name: secret-quay
  namespace: ferries
spec:
  serviceAccountName: parbake-secret-quay
  tokens:
    Pbkf5d3dd9aa4a0e2aaZ:
      generate:
        length: 12
        secretName: quay-generated
        key: pin
  resource:
    apiVersion: v1
    kind: Secret
    metadata:
      name: quay
      namespace: ferries
    data:
      pin: UGJrZjVkM2RkOWFhNGEwZTJhYVo=
