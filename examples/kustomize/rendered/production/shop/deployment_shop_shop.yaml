apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
  namespace: shop
  labels:
    shop.example/owner: commerce
spec:
  replicas: 4
  selector:
    matchLabels:
      app: shop
  template:
    metadata:
      labels:
        app: shop
        shop.example/owner: commerce
    spec:
      containers:
      - name: shop
        image: registry.example/shop:2.4.1
        envFrom:
        - configMapRef:
            name: shop-hf678c7m2b
        env:
        - name: QUEUE_URL
          value: nats://orders.messaging:4222
        resources:
          requests:
            cpu: 500m
            memory: 256Mi
