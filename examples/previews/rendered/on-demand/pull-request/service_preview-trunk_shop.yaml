apiVersion: v1
kind: Service
metadata:
  name: shop
  namespace: preview-trunk
spec:
  selector:
    app.kubernetes.io/name: shop
  ports:
  - port: 8080
