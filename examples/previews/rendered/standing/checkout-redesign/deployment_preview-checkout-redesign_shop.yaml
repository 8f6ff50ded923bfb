apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
  namespace: preview-checkout-redesign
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
        image: registry.shop.example/storefront:7.2.0-rc.1
        env:
        - name: API_URL
          value: https://checkout-redesign-api.preview.shop.example
