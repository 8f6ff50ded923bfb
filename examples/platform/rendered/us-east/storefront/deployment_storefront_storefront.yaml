apiVersion: apps/v1
kind: Deployment
metadata:
  name: storefront
  namespace: storefront
  annotations:
    parbake.dev/overlay-applied: catalog-address
spec:
  replicas: 3
  selector:
    matchLabels:
      app.kubernetes.io/name: storefront
  template:
    metadata:
      labels:
        app.kubernetes.io/name: storefront
    spec:
      containers:
      - name: web
        image: registry.shop.example/storefront:7.1.3
        envFrom:
        - configMapRef:
            name: telemetry
        env:
        - name: CATALOG_CA_FILE
          value: /etc/catalog/ca.crt
        - name: CATALOG_URL
          value: https://203.0.113.87:443
        volumeMounts:
        - name: catalog-ca
          mountPath: /etc/catalog
      volumes:
      - name: catalog-ca
        configMap:
          name: catalog-ca
