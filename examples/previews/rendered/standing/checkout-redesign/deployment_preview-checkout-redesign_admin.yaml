apiVersion: apps/v1
kind: Deployment
metadata:
  name: admin
  namespace: preview-checkout-redesign
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: admin
  template:
    metadata:
      labels:
        app.kubernetes.io/name: admin
    spec:
      containers:
      - name: admin
        image: registry.shop.example/back-office:2.0.4
        env:
        - name: API_URL
          value: https://checkout-redesign-api.preview.shop.example
