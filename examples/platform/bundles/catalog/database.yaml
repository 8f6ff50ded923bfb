# The database operator makes this password in the cluster. It must never be in
# Git, so this Secret is deferred and the controller copies the value across.
apiVersion: v1
kind: Secret
metadata:
  name: catalog-database
  namespace: catalog
stringData:
  user: catalog
  password:
    selector:
      kind: Secret
      namespace: postgres
      labels: {shop.example/database: catalog}
      path: data.password
