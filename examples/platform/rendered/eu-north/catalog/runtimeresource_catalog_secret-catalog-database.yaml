apiVersion: parbake.dev/v1alpha1
kind: RuntimeResource
metadata:
  name: secret-catalog-database
  namespace: catalog
spec:
  serviceAccountName: parbake-secret-catalog-database
  resource:
    apiVersion: v1
    kind: Secret
    metadata:
      name: catalog-database
      namespace: catalog
    stringData:
      user: catalog
      password:
        selector:
          apiVersion: v1
          kind: Secret
          namespace: postgres
          name: catalog-owner
          labels:
            shop.example/database: catalog
          path: data.password
