apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  replicas: 1
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      containers:
        - name: shop
          image: registry.example/shop
          envFrom:
            - configMapRef: {name: shop}
          env:
            # From the output of the chart in the bundle `queue`.
            - name: QUEUE_URL
              value:
                selector: {kind: ConfigMap, namespace: messaging, name: orders-connection, path: data.url}
