apiVersion: parbake.dev/v1alpha1
kind: RuntimeResource
metadata:
  name: secret-database
  namespace: preview-search-ranking
spec:
  serviceAccountName: parbake-secret-database
  tokens:
    Pbk470761bf3dbe69a2c79403c35bc8Z:
      generate:
        length: 32
        secretName: search-ranking-generated
        key: database.password
  resource:
    apiVersion: v1
    kind: Secret
    metadata:
      name: database
      namespace: preview-search-ranking
    data:
      POSTGRES_PASSWORD: UGJrNDcwNzYxYmYzZGJlNjlhMmM3OTQwM2MzNWJjOFo=
      DATABASE_URL: cG9zdGdyZXM6Ly9zaG9wOlBiazQ3MDc2MWJmM2RiZTY5YTJjNzk0MDNjMzViYzhaQGRhdGFiYXNlL3Nob3A=
