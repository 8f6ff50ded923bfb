apiVersion: v1
kind: ConfigMap
metadata:
  name: orders-connection
  namespace: messaging
  labels:
    shop.example/owner: commerce
data:
  url: nats://orders.messaging:4222
