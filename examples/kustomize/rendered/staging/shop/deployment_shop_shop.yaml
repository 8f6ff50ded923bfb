apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
  namespace: shop
  labels:
    shop.example/owner: commerce
spec:
  replicas: 1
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
        image: registry.example/shop:2.5.0-rc.1
        envFrom:
        - configMapRef:
            name: shop-47668c6k28
        env:
        - name: QUEUE_URL
          value: nats://orders.messaging:4222
