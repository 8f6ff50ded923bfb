apiVersion: parbake.dev/v1alpha1
kind: RuntimeResource
metadata:
  name: secret-database
  namespace: preview-trunk
spec:
  serviceAccountName: parbake-secret-database
  tokens:
    Pbkd07027282785f4780e8e94f6a5f4Z:
      generate:
        length: 32
        secretName: trunk-generated
        key: database.password
  resource:
    apiVersion: v1
    kind: Secret
    metadata:
      name: database
      namespace: preview-trunk
    data:
      POSTGRES_PASSWORD: UGJrZDA3MDI3MjgyNzg1ZjQ3ODBlOGU5NGY2YTVmNFo=
      DATABASE_URL: cG9zdGdyZXM6Ly9zaG9wOlBia2QwNzAyNzI4Mjc4NWY0NzgwZThlOTRmNmE1ZjRaQGRhdGFiYXNlL3Nob3A=
