apiVersion: v1
kind: Service
metadata:
  name: orders
  namespace: messaging
  labels:
    shop.example/owner: commerce
spec:
  selector:
    app: orders
  ports:
  - port: 4222
