apiVersion: v1
kind: Namespace
metadata:
  name: storefront
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: storefront
  namespace: storefront
  labels:
    # Eager: the storefront is useless without the catalog's address.
    parbake.dev/overlay: catalog-address
spec:
  replicas: 3
  selector:
    matchLabels: {app.kubernetes.io/name: storefront}
  template:
    metadata:
      labels: {app.kubernetes.io/name: storefront}
    spec:
      containers:
        - name: web
          image: registry.shop.example/storefront:7.1.3
          envFrom: [{configMapRef: {name: telemetry}}]
          env:
            - {name: CATALOG_CA_FILE, value: /etc/catalog/ca.crt}
          volumeMounts: [{name: catalog-ca, mountPath: /etc/catalog}]
      volumes: [{name: catalog-ca, configMap: {name: catalog-ca}}]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: catalog-ca
  namespace: storefront
data:
  ca.crt:
    selector: {kind: ConfigMap, namespace: catalog, name: serving-ca, path: data.ca\.crt}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: telemetry
  namespace: storefront
  labels:
    # Lazy: a region without a collector still gets its storefront.
    parbake.dev/overlay: tracing
    parbake.dev/overlay-apply: lazy
data:
  TRACING: "off"
