apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders
  namespace: messaging
  labels:
    shop.example/owner: commerce
spec:
  selector:
    matchLabels:
      app: orders
  template:
    metadata:
      labels:
        app: orders
        shop.example/owner: commerce
    spec:
      containers:
      - name: queue
        image: registry.example/queue:3.1
