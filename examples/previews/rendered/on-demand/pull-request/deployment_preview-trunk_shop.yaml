apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
  namespace: preview-trunk
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: shop
  template:
    metadata:
      labels:
        app.kubernetes.io/name: shop
    spec:
      containers:
      - name: shop
        image: registry.shop.example/storefront:7.1.3
        env:
        - name: API_URL
          value: https://trunk-api.preview.shop.example
