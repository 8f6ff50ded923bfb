apiVersion: parbake.dev/v1alpha1
kind: RuntimeResource
metadata:
  name: secret-database
  namespace: preview-checkout-redesign
spec:
  serviceAccountName: parbake-secret-database
  tokens:
    Pbk6637e0e960553b2d588aba1803eaZ:
      generate:
        length: 32
        secretName: checkout-redesign-generated
        key: database.password
  resource:
    apiVersion: v1
    kind: Secret
    metadata:
      name: database
      namespace: preview-checkout-redesign
    data:
      POSTGRES_PASSWORD: UGJrNjYzN2UwZTk2MDU1M2IyZDU4OGFiYTE4MDNlYVo=
      DATABASE_URL: cG9zdGdyZXM6Ly9zaG9wOlBiazY2MzdlMGU5NjA1NTNiMmQ1ODhhYmExODAzZWFaQGRhdGFiYXNlL3Nob3A=
